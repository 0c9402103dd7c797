// Building elements. Strings become text nodes, so no text is ever read as markup.

import { tooltipLayer } from "report/tooltips.js";

export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return Object.assign(element, properties);
}

export const link = (href, ...children) => h("a", { href }, children);
export const button = (label, onclick) => h("button", { type: "button", onclick }, label);
export const note = (...children) => h("p.note", {}, children);
export const empty = (text) => h("p.empty", {}, text);
export const failure = (error) => h("p.notice.failure", { role: "alert" }, error.message);

export function facts(pairs) {
  const known = pairs.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    {},
    known.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** An element that `work` fills when its nodes are ready. */
export function later(work) {
  const holder = h("div", { ariaBusy: "true" });
  work()
    .catch(failure)
    .then((nodes) => {
      holder.append(h("div", {}, nodes));
      holder.ariaBusy = null;
    });
  return holder;
}

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** In an `img`, a game's SVG can run no script and load nothing. */
export function imageSource(image) {
  if (image.png) return `data:image/png;base64,${image.png}`;
  return `data:image/svg+xml;charset=utf-8,${encodeURIComponent(image.svg)}`;
}

export function picture(image) {
  const img = h("img", { src: imageSource(image), alt: image.caption || "The game's picture" });
  const tip = h("output", {}, "Point at a shape, or touch it, for more.");
  const layer = image.svg && tooltipLayer(image.svg, (text) => (tip.textContent = text));
  const caption = (image.caption || layer) && h("figcaption", {}, image.caption, layer && tip);
  return h("figure.picture", {}, zoomable(layer ? h("span.stage", {}, img, layer) : img), caption);
}

/** Fits its content to the page, and shows it at full size when pressed. */
export function zoomable(content) {
  const frame = h(
    "button.zoom",
    { type: "button", ariaPressed: "false", title: "Fit, or full size" },
    content,
  );
  frame.onclick = () => (frame.ariaPressed = String(frame.ariaPressed === "false"));
  return h("div.scroll", {}, frame);
}
