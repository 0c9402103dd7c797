// One puzzle's frontiers, the chosen solution, and the new points of all puzzles.

import { address } from "report/address.js";
import { choice, controls, puzzleChoice } from "report/controls.js";
import { empty, h, link, note } from "report/dom.js";
import { clock, counted, number, puzzleTitle, score, words } from "report/format.js";
import { referencePoints, frontiers } from "report/frontiers.js";
import { isSetApart, solutionPanel, verdictOf } from "report/solution.js";
import { maybeLink, numbers, table } from "report/tables.js";

const ROWS_UNFOLDED = 12;
const NEW_POINTS_AT_FIRST = 5;

export function pareto(study, asked) {
  const puzzle = study.featured(asked.puzzle, asked.agent);
  const place = { ...asked, puzzle: puzzle.id };
  const all = study.points.filter((point) => point.puzzle === puzzle.id);
  const points = all.filter((point) => point.counts && isShown(point, place.agent));
  const chosen = study.solution(place.by, place.point);
  const addressOf = (point) =>
    point.file && address({ ...place, puzzle: point.puzzle, by: point.agent, point: point.file });
  const agents = study.agents.map(({ name }) => [name, name]);
  if (study.runs.length < agents.length) agents.unshift(["*", "Without the published"]);
  agents.unshift(["", "All"]);
  const novel = study.points.filter((point) => point.novelty && isShown(point, place.agent));
  const [own, published] = [novel.filter((point) => point.file), novel.filter((point) => !point.file)];
  const starred = new Set(own.map((point) => study.puzzle(point.puzzle)));
  const panel = chosen && solutionPanel(study, chosen);
  panel?.classList.add("target");
  return [
    own.length > 0 && [
      h("h3.first", {}, `The runs' ${counted(own.length, "new point")}`),
      newPoints(study, own, addressOf, NEW_POINTS_AT_FIRST),
    ],
    controls(puzzleChoice(study, place, puzzle, starred), choice(place, "agent", "Agents", agents)),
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
    panel,
    !novel.some((point) => point.file || point.agent === place.agent) &&
      puzzle.holds_records &&
      note(
        `${study.agent(place.agent) ? `${place.agent} has no` : "No run has a"} point that the reference lacks.`,
      ),
    published.length > 0 &&
      numbers(
        () => newPoints(study, published, addressOf),
        `The published models' ${counted(published.length, "new point")}`,
      ),
  ];
}

const isShown = (point, agent) => !agent || (agent === "*" ? point.file : point.agent === agent);

function savedAt({ lineage, seconds }) {
  if (!lineage) return clock(seconds);
  return lineage.is_find ? "found" : "a start";
}

function pointTable(study, puzzle, points, addressOf) {
  const objectives = study.objectives.map(({ name }) => words(name));
  const values = (point) => objectives.map((_, index) => number(point.score?.[index]));
  const badge = (point) => point.novelty && h("span.new", {}, "new");
  const runsTable = (own) =>
    table(
      ["Solution", "Agent", ...objectives, "Saved at", "Verdict"],
      `ll${"r".repeat(objectives.length)}rl`,
      own.map((point) => [
        [link(addressOf(point), point.name), badge(point)],
        study.whose(point),
        ...values(point),
        link(study.transcriptOf(point), savedAt(point)),
        verdictOf(point),
      ]),
    );
  const apart = points.filter(isSetApart);
  const own = points
    .filter((point) => point.file && !isSetApart(point))
    .sort((a, b) => !a.novelty - !b.novelty);
  const outside = [...referencePoints(puzzle), ...points.filter((point) => !point.file)];
  const outsideTable = () =>
    table(
      ["Source", ...objectives],
      "l",
      outside.map((point) => [[point.agent, badge(point)], ...values(point)]),
    );
  return [
    own.length > ROWS_UNFOLDED
      ? numbers(() => runsTable(own), `The runs' ${own.length} solutions`)
      : own.length > 0 && runsTable(own),
    apart.length > 0 &&
      h("section.apart", {}, h("h3", {}, "Set apart: these set no record"), runsTable(apart)),
    outside.length > 0 && numbers(outsideTable, "The reference and the published points"),
  ];
}

function newPoints(study, points, addressOf, rowsAtFirst) {
  const objectives = words(study.objectives.map(({ name }) => name).join("/"));
  const row = (point) => [
    link(study.address("pareto", { puzzle: point.puzzle }), puzzleTitle(study.puzzle(point.puzzle))),
    study.whose(point),
    maybeLink(addressOf(point), score(point.score)),
    [point.novelty, point.lineage?.is_find === false && " The search began with it."],
  ];
  const titles = ["Puzzle", "Agent", objectives, "What it adds"];
  return h("div.new-points", {}, table(titles, "llrl", points.map(row), rowsAtFirst));
}
