// Building elements. Strings become text nodes, so no text is ever read as markup.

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

/** An element that `work` fills when its nodes are ready. `afterwards` runs once they are on the page. */
export function later(work, afterwards) {
  const holder = h("div", { ariaBusy: "true" });
  work()
    .catch(failure)
    .then((nodes) => {
      holder.append(h("div", {}, nodes));
      holder.ariaBusy = null;
      if (holder.isConnected) afterwards?.(holder);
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
  return h("figure.picture", {}, zoomable(img), image.caption && h("figcaption", {}, image.caption));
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
