// One puzzle's frontiers, the chosen solution, and the new points of all puzzles.

import { address } from "report/address.js";
import { choice, controls, puzzleChoice } from "report/controls.js";
import { empty, h, link, note } from "report/dom.js";
import { clock, counted, number, puzzleTitle, score, words } from "report/format.js";
import { referencePoints, frontiers } from "report/frontiers.js";
import { solutionPanel, verdictOf } from "report/solution.js";
import { numbers, table } from "report/tables.js";

const ROWS_UNFOLDED = 12;

export function pareto(study, asked) {
  const puzzle = study.featured(asked.puzzle);
  const place = { ...asked, puzzle: puzzle.id };
  const all = study.points.filter((point) => point.puzzle === puzzle.id);
  const points = all.filter((point) => point.counts && isShown(point, place.agent));
  const chosen = all.find((point) => point.file && point.file === place.point && point.agent === place.by);
  const addressOf = (point) =>
    point.file && address({ ...place, puzzle: point.puzzle, by: point.agent, point: point.file });
  const agents = study.agents.map(({ name }) => [name, name]);
  if (study.runs.length < agents.length) agents.unshift(["*", "Without the published"]);
  agents.unshift(["", "All"]);
  const reveal = (holder) => {
    holder.closest(".solution").querySelector("h3").focus({ preventScroll: true });
    holder.closest(".solution").scrollIntoView({ block: "start" });
  };
  return [
    controls(puzzleChoice(study, place, puzzle), choice(place, "agent", "Agents", agents)),
    points.length || puzzle.reference.length
      ? frontiers(study, puzzle, points, chosen, addressOf)
      : empty("No agent has solved this puzzle."),
    puzzle.source && note(`Reference: ${puzzle.source}`),
    pointTable(
      study,
      puzzle,
      all.filter((point) => isShown(point, place.agent)),
      addressOf,
    ),
    chosen && solutionPanel(study, chosen, reveal),
    study.puzzles.some((each) => each.records) && newPoints(study, addressOf),
  ];
}

const isShown = (point, agent) => !agent || (agent === "*" ? point.file : point.agent === agent);

function pointTable(study, puzzle, points, addressOf) {
  const objectives = study.objectives.map(({ name }) => words(name));
  const values = (point) => objectives.map((_, index) => number(point.score?.[index], 2));
  const badge = (point) => point.novelty && h("span.new", {}, "new");
  const own = points.filter((point) => point.file);
  const ownTable = () =>
    table(
      ["Solution", "Agent", ...objectives, "Saved at", "Verdict"],
      `ll${"r".repeat(objectives.length)}rl`,
      own.map((point) => [
        [link(addressOf(point), point.name), badge(point)],
        point.agent,
        ...values(point),
        link(study.transcriptOf(point), clock(point.seconds)),
        verdictOf(point),
      ]),
    );
  const outside = [...referencePoints(puzzle), ...points.filter((point) => !point.file)];
  const outsideTable = () =>
    table(
      ["Source", ...objectives],
      "l",
      outside.map((point) => [[point.agent, badge(point)], ...values(point)]),
    );
  return [
    own.length > ROWS_UNFOLDED
      ? numbers(ownTable, `The runs' ${own.length} solutions`)
      : own.length > 0 && ownTable(),
    outside.length > 0 && numbers(outsideTable, "The reference and the published points"),
  ];
}

function newPoints(study, addressOf) {
  const found = study.points.filter((point) => point.novelty);
  const [own, published] = [found.filter((point) => point.file), found.filter((point) => !point.file)];
  const row = (point) => [
    link(study.address("pareto", { puzzle: point.puzzle }), puzzleTitle(study.puzzle(point.puzzle))),
    point.agent,
    point.file ? link(addressOf(point), score(point.score)) : score(point.score),
    point.novelty + (point.standing === "unconfirmed" ? " Not confirmed in the original game." : ""),
  ];
  const titles = [
    "Puzzle",
    "Agent",
    words(study.objectives.map(({ name }) => name).join("/")),
    "What it adds",
  ];
  return [
    h("h3", {}, "New points on all puzzles"),
    own.length
      ? table(titles, "llrl", own.map(row))
      : empty("No run has a point that the reference frontier lacks."),
    published.length > 0 &&
      numbers(
        () => table(titles, "llrl", published.map(row)),
        `The published models' ${counted(published.length, "new point")}`,
      ),
  ];
}
