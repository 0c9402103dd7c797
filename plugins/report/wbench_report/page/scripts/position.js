// Where the reader was at each step of the history, so that Back returns there.

const positions = new Map();
let step = null;

history.scrollRestoration = "manual";

const inView = (selector) => [
  ...document.querySelectorAll(`.game:not([hidden]) .view:not([hidden]) ${selector}`),
];
const moment = () => new Promise((resolve) => setTimeout(resolve, 20));

/** Notes the position on the page that is left, and returns the one noted for this step, if there is one. */
export function enterStep() {
  if (step) {
    positions.set(step, {
      top: scrollY,
      folds: inView("details").map((fold) => fold.open),
      lengths: inView("tbody").map((body) => body.rows.length),
      panes: inView(".scroll").map((pane) => [pane.scrollLeft, pane.scrollTop]),
    });
  }
  if (!history.state) history.replaceState(String(Math.random()), "");
  const entered = history.state;
  step = null; // A page that is left before it is whole has no position worth keeping.
  return { position: positions.get(entered), arrive: () => (step = entered) };
}

/** Waits until the view has its final height. A chart has that from the start. */
export async function laidOut(isWanted) {
  while (isWanted() && inView("[aria-busy=true]:not(.chart)").length) await moment();
  await Promise.allSettled(inView("img").map((image) => image.decode()));
}

export async function restore({ top, folds, lengths, panes }) {
  inView("details").forEach((fold, index) => (fold.open = folds[index] ?? fold.open));
  await moment(); // A fold makes its table when it hears that it is open.
  inView("tbody").forEach((body, index) => body.growTo?.(lengths[index]));
  inView(".scroll").forEach((pane, index) => pane.scrollTo(...(panes[index] ?? [0, 0])));
  scrollTo(0, top);
}

/** Puts what the address points at, an entry or a solution, at the top of the window. */
export function revealTarget() {
  const [target] = inView(".target");
  target?.querySelector("h3")?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "start" });
}
