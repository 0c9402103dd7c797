// One puzzle's frontiers, the chosen solution, and the new points of all puzzles.

import { address } from "report/address.js";
import { axis, chart, colour, hover, keyOf, legend, marker, rowAxis } from "report/chart.js";
import { choice, controls, puzzleChoice } from "report/controls.js";
import { empty, h, link, note } from "report/dom.js";
import { clock, number, puzzleTitle, score, words } from "report/format.js";
import { solutionPanel, verdictOf } from "report/solution.js";
import { numbers, table } from "report/tables.js";

const ROWS_UNFOLDED = 12;

export function pareto(study, asked) {
  const puzzle = study.featured(asked.puzzle);
  const place = { ...asked, puzzle: puzzle.id };
  const all = study.points.filter((point) => point.puzzle === puzzle.id);
  const points = all.filter((point) => point.counts && isShown(point, place.agent));
  const chosen = all.find((point) => point.file && point.file === place.point && point.agent === place.by);
  const addressOf = (point) => point.file && address({ ...place, puzzle: point.puzzle, by: point.agent, point: point.file });
  const agents = [["", "Runs and published"], ["*", "Runs only"], ...study.agents.map(({ name }) => [name, name])];
  const reveal = (holder) => {
    holder.closest(".solution").querySelector("h3").focus({ preventScroll: true });
    holder.closest(".solution").scrollIntoView({ block: "start" });
  };
  return [
    controls(puzzleChoice(study, place, puzzle), choice(place, "agent", "Agents", agents)),
    points.length || puzzle.reference.length
      ? frontiers(study, puzzle, points, chosen, addressOf)
      : empty("No agent has solved this puzzle."),
    pointTable(study, puzzle, all.filter((point) => isShown(point, place.agent)), addressOf),
    chosen && solutionPanel(study, chosen, reveal),
    study.puzzles.some((each) => each.records) && newPoints(study, addressOf),
  ];
}

const isShown = (point, agent) => !agent || (agent === "*" ? point.file : point.agent === agent);

function frontiers(study, puzzle, points, chosen, addressOf) {
  const community = puzzle.reference.map((values) => ({ agent: "Community", score: values }));
  const ring = (size, color, width, symbol = "circle-open") => ({ symbol, size, color, line: { color, width } });
  const layers = [
    { points: points.filter((point) => !point.file), key: ["•", colour("faint"), "Published models"], marker: { size: 5, color: colour("faint") } },
    { points: community, key: ["○", colour("ink"), "Community frontier"], marker: ring(13, colour("ink"), 1.2) },
    { points: points.filter((point) => point.novelty), key: ["☆", colour("novel"), "New point"], marker: ring(19, colour("novel"), 1.4, "star-open") },
    { points: chosen?.counts ? [chosen] : [], key: ["□", colour("ink"), "Chosen"], marker: ring(22, colour("ink"), 2, "square-open") },
    ...study.runs.map((run) => ({
      points: points.filter((point) => point.agent === run.name),
      key: keyOf(run.index, run.name),
      marker: marker(run.index, 9),
    })),
  ].filter((layer) => layer.points.length);

  const everything = layers.flatMap((layer) => layer.points);
  const names = [...new Set(everything.map((point) => point.agent))];
  const axisOf = (index) => {
    const { name, higher_is_better } = study.objectives[index];
    return axis(words(name) + (higher_is_better ? " (higher is better)" : ""), everything.map((point) => point.score[index]));
  };
  // A single objective has no second axis, so each agent gets a row.
  const panel = ([x, y]) => {
    const traces = layers.map((layer) => ({
      mode: "markers",
      marker: layer.marker,
      x: layer.points.map((point) => point.score[x]),
      y: layer.points.map((point) => (y == null ? names.indexOf(point.agent) : point.score[y])),
      hovertext: layer.points.map((point) => hover(point.agent, score(point.score), point.novelty && "A new point")),
      customdata: layer.points.map(addressOf),
    }));
    const layout = { xaxis: axisOf(x), yaxis: y == null ? rowAxis(names) : axisOf(y) };
    return chart(`The frontiers of ${puzzleTitle(puzzle)}`, traces, layout, y == null ? 90 + 30 * names.length : 380);
  };
  const others = study.objectives.map((_, index) => [0, index]).slice(1).reverse();
  return [
    legend(layers.map((layer) => layer.key)),
    h("div.panels", {}, (others.length ? others : [[0]]).map(panel)),
    others.length > 1 && note("Each chart shows two of the objectives, so a point that looks beaten in one may lead in the other."),
  ];
}

function pointTable(study, puzzle, points, addressOf) {
  const titles = ["Agent", ...study.objectives.map(({ name }) => words(name)), "Verdict", "Saved at", "Solution"];
  const values = (point) => study.objectives.map((_, index) => number(point.score?.[index], 2));
  const make = (rows) => table(titles, `l${"r".repeat(study.objectives.length)}lrl`, rows);
  const own = points.filter((point) => point.file).map((point) => [
    point.agent,
    ...values(point),
    [verdictOf(point), point.novelty && h("span.new", {}, "new")],
    link(study.transcriptOf(point), clock(point.seconds)),
    link(addressOf(point), point.name),
  ]);
  const outside = [...puzzle.reference.map((values) => ({ agent: "Community", score: values })), ...points.filter((point) => !point.file)];
  const outsideRows = () => outside.map((point) => [point.agent, ...values(point), point.novelty && h("span.new", {}, "new")]);
  return [
    own.length > ROWS_UNFOLDED ? numbers(() => make(own), `The runs' ${own.length} solutions`) : own.length > 0 && make(own),
    outside.length > 0 && numbers(() => table([...titles.slice(0, -3), ""], "l", outsideRows()), "The community's and the published points"),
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
  const titles = ["Puzzle", "Agent", words(study.objectives.map(({ name }) => name).join("/")), "What it adds"];
  return [
    h("h3", {}, "New points on all puzzles"),
    own.length ? table(titles, "llrl", own.map(row)) : empty("No run has a point that the community's frontier lacks."),
    published.length > 0 && numbers(() => table(titles, "llrl", published.map(row)), `The published models' ${published.length} new points`),
  ];
}
