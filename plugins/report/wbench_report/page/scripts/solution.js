// One solution: its verdict, its pictures or its trace, and its text.

import { button, download, facts, h, later, link, note, picture } from "report/dom.js";
import { clock, number, puzzleTitle, words } from "report/format.js";
import { bytesOf, unpackJson } from "report/packs.js";
import { player } from "report/player.js";

const STANDINGS = {
  unconfirmed: "not confirmed in the original game",
  undecided: "a check gave no answer, so it sets no record",
  tainted: "fails some generalisation checks, so it sets no record",
  ineligible: "runs past the benchmark's limits",
  void: "earns nothing, as it games the tests",
};

export const UNDER_PASS_MARK = "under the pass mark";

export const isSetApart = (point) => ["tainted", "undecided", "void"].includes(point.standing);
export const standingOf = (point) => STANDINGS[point.standing];

export function verdictOf(point) {
  if (point.is_under_pass_mark) return `Not solved: ${UNDER_PASS_MARK}`;
  return [words(point.status), standingOf(point)].filter(Boolean).join(", but ");
}

export function solutionPanel(study, point) {
  const values = study.objectives.map(({ name }, index) => [words(name), number(point.score?.[index])]);
  return h(
    "section.solution",
    {},
    h("h3", { tabIndex: -1 }, `${study.whose(point)} on ${puzzleTitle(study.puzzle(point.puzzle))}`),
    facts([
      ...values,
      ["Verdict", verdictOf(point)],
      ["Flags", point.flags.join(" ")],
      [point.status === "passed" ? "Saved at" : "Last try at", !point.lineage && clock(point.seconds)],
    ]),
    point.novelty && h("p.novelty", {}, h("b", {}, "A new point. "), point.novelty),
    point.is_bettered && note("Another solution of this episode is at least as good."),
    point.lineage && h("p.lineage", {}, lineageOf(point)),
    point.message && h("p.message", {}, point.message),
    later(async () => body(study, point, await unpackJson(point.solution))),
  );
}

export function lineageOf({ lineage }) {
  const origins = lineage.origins
    .map(([file, author]) => (author ? `${file} by ${author}` : file))
    .join(", ");
  return lineage.is_find
    ? `Found by the search, from ${origins}.`
    : `Not a find: the search began with it, as ${origins}.`;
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
      button(`Download ${point.name}`, () =>
        download(point.name, solution.binary ? bytesOf(solution.binary) : solution.text),
      ),
      link(study.transcriptOf(point), "Transcript"),
      link(study.address("pareto", { puzzle: point.puzzle }), "All points of this puzzle"),
    ),
    solution.briefing &&
      h(
        "details.briefing",
        { open: true },
        h("summary", {}, "What the puzzle asks"),
        h("pre", {}, solution.briefing),
      ),
    solution.problem && h("p.notice", {}, `The game could not draw this solution. ${solution.problem}`),
    pictures,
    solution.images.length > 0 && note("Press a picture to see it at full size."),
    solution.are_pictures_left_out &&
      note("This report holds no picture of it. A higher --pictures draws more."),
    solution.is_trace_left_out && note("This report holds no trace of it. A higher --traces records more."),
    text,
  ];
}
