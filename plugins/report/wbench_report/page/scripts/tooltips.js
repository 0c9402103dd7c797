// The tooltips of a game's SVG. An `img` shows none, so invisible copies of their shapes lie over it.

const SVG = "http://www.w3.org/2000/svg";
// Only geometry is copied, so nothing of the game's can run, load or link.
const SHAPES = ["svg", "g", "rect", "circle", "ellipse", "polygon", "polyline", "path", "text"];
const GEOMETRY =
  "viewBox x y width height cx cy r rx ry points d transform font-family font-size text-anchor".split(" ");

const titleOf = (element) => [...element.children].find((child) => child.localName === "title");

/** The layer, or null if the picture has no tooltips. `show` hears each text, as a touch screen has no hover. */
export function tooltipLayer(markup, show) {
  const root = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  titleOf(root)?.remove();
  const layer = copy(root, false, show);
  if (!layer) return null;
  const [width, height] = ["width", "height"].map((side) => parseFloat(root.getAttribute(side)));
  if (!layer.hasAttribute("viewBox")) layer.setAttribute("viewBox", `0 0 ${width || 0} ${height || 0}`);
  layer.classList.add("tooltips");
  layer.ariaHidden = "true";
  return layer;
}

function copy(source, isInTooltip, show) {
  if (!SHAPES.includes(source.localName) || !(isInTooltip || source.querySelector("title"))) return null;
  const shape = document.createElementNS(SVG, source.localName);
  for (const name of GEOMETRY)
    if (source.hasAttribute(name)) shape.setAttribute(name, source.getAttribute(name));
  const tooltip = titleOf(source)?.textContent;
  if (tooltip) {
    shape.appendChild(document.createElementNS(SVG, "title")).textContent = tooltip;
    shape.onpointerenter = () => show(tooltip);
  }
  for (const child of source.childNodes) {
    if (child.nodeType === Node.TEXT_NODE) shape.append(child.data);
    else if (child.localName) shape.append(copy(child, isInTooltip || Boolean(tooltip), show) ?? "");
  }
  return shape;
}
