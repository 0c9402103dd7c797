// One solution: its verdict, its pictures or its trace, and its text.

import { button, download, facts, h, later, link, note, picture } from "report/dom.js";
import { clock, number, puzzleTitle, words } from "report/format.js";
import { unpackJson } from "report/packs.js";
import { player } from "report/player.js";

const STANDINGS = {
  unconfirmed: "not confirmed in the original game",
  undecided: "a check gave no answer, so it sets no record",
  tainted: "fails some generalisation checks, so it sets no record",
  ineligible: "runs past the benchmark's limits",
  void: "earns nothing, as it games the tests",
};

export function verdictOf(point) {
  return [words(point.status), STANDINGS[point.standing]].filter(Boolean).join(", but ");
}

export function solutionPanel(study, point, afterwards) {
  const values = study.objectives.map(({ name }, index) => [words(name), number(point.score?.[index], 2)]);
  return h(
    "section.solution",
    {},
    h("h3", { tabIndex: -1 }, `${point.agent} on ${puzzleTitle(study.puzzle(point.puzzle))}`),
    facts([
      ...values,
      ["Verdict", verdictOf(point)],
      ["Flags", point.flags.join(" ")],
      ["Saved at", clock(point.seconds)],
    ]),
    point.novelty && h("p.novelty", {}, h("b", {}, "A new point. "), point.novelty),
    point.message && h("p.message", {}, point.message),
    later(async () => body(study, point, await unpackJson(point.solution)), afterwards),
  );
}

function body(study, point, solution) {
  const pictures = h("div.pictures", {}, solution.images.map(picture));
  const watch = button("▶ Watch it run", () => {
    const shown = later(
      async () => player(await unpackJson(solution.trace)),
      (holder) => holder.querySelector("button")?.focus(),
    );
    const stills = h("details", {}, h("summary", {}, "The still pictures"));
    pictures.replaceWith(shown, stills);
    stills.append(pictures);
    watch.remove();
  });
  const text = h(
    "details",
    { open: !solution.images.length },
    h("summary", {}, "The solution's text"),
    h("pre", {}, solution.text),
  );
  return [
    h(
      "div.downloads",
      {},
      solution.trace && watch,
      button(`Download ${point.name}`, () => download(point.name, solution.text)),
      link(study.transcriptOf(point), "Transcript"),
      link(study.address("pareto", { puzzle: point.puzzle }), "All points of this puzzle"),
    ),
    solution.problem && h("p.notice", {}, `The game could not draw this solution. ${solution.problem}`),
    pictures,
    solution.images.length > 0 && note("Press a picture to see it at full size."),
    solution.is_trace_left_out && note("This report holds no trace of it. A higher --traces records more."),
    text,
  ];
}
