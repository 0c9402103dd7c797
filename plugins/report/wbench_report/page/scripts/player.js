// Steps through a recorded trace, by laying one frame at a time over its board.

import { button, h, imageSource, note, zoomable } from "report/dom.js";

const FRAMES_PER_SECOND = [2, 6, 20];
const NARROW = 700;

export function player({ board, frames, panels, is_cut_short }) {
  const last = frames.length - 1;
  const overlay = h("img", { alt: "" });
  const caption = h("figcaption");
  const slider = h("input", { type: "range", min: 0, max: last, value: 0, ariaLabel: "Frame" });
  const rates = FRAMES_PER_SECOND.map((rate) => h("option", { value: rate }, `${rate} a second`));
  const speed = h("select", { ariaLabel: "Frames a second", value: FRAMES_PER_SECOND[1] }, rates);
  const toggle = button("Play", () => (timer ? pause() : play()));
  let timer = null;

  function show(index) {
    slider.value = index;
    const frame = frames[slider.valueAsNumber];
    overlay.src = imageSource(frame);
    caption.textContent =
      slider.ariaValueText = `Frame ${slider.valueAsNumber + 1} of ${frames.length}. ${frame.caption}`;
  }

  function pause() {
    clearTimeout(timer);
    timer = null;
    toggle.textContent = "Play";
  }

  function play() {
    show(slider.valueAsNumber === last ? 0 : slider.valueAsNumber + 1);
    if (slider.valueAsNumber === last || !overlay.isConnected) return pause();
    toggle.textContent = "Pause";
    timer = setTimeout(play, 1000 / speed.value);
  }

  function step(by) {
    pause();
    show(slider.valueAsNumber + by);
  }

  slider.oninput = () => step(0);
  show(0);
  const stage = h("span.stage", {}, h("img", { src: imageSource(board), alt: board.caption }), overlay);
  const view = h("span.window", {}, stage);
  const bar = h(
    "div.transport",
    {},
    toggle,
    button("Back", () => step(-1)),
    button("Step", () => step(1)),
    slider,
    speed,
    panels.length > 1 && panelChoice(view, panels),
  );
  const cut =
    is_cut_short &&
    note(
      `This trace is cut short: the run goes on after frame ${frames.length}. A higher --frames records more.`,
    );
  return h("figure.picture.player", {}, bar, cut, caption, zoomable(view));
}

/** Crops the board to one of its panels. A narrow screen opens with the first. */
function panelChoice(view, panels) {
  const options = [["All panels"], ...panels].map(([name]) => h("option", {}, name));
  const select = h(
    "select",
    { name: "panel", ariaLabel: "Panel", selectedIndex: Number(innerWidth < NARROW) },
    options,
  );
  const board = view.querySelector("img");
  const crop = () => {
    const [left, top, width, height] = panels[select.selectedIndex - 1]?.[1] ?? [0, 0, 1, 1];
    const [across, down] = [board.naturalWidth * width, board.naturalHeight * height];
    view.style = select.selectedIndex
      ? `width: ${across}px; aspect-ratio: ${across} / ${down}; --left: ${left}; --top: ${top}; --width: ${width}`
      : "";
    view.classList.toggle("cropped", select.selectedIndex > 0);
  };
  select.onchange = board.onload = crop;
  return select;
}
