// One puzzle's points in the space of its objectives, two objectives to a chart.

import { axis, chart, colour, hover, keyOf, legend, marker, rowAxis } from "report/chart.js";
import { h, note } from "report/dom.js";
import { puzzleTitle, score, words } from "report/format.js";
import { isSetApart, standingOf } from "report/solution.js";

const NAMED_ON_HOVER = 6;

export const referencePoints = (puzzle) =>
  puzzle.reference.map((values) => ({ agent: "Reference", score: values }));

export function frontiers(study, puzzle, points, chosen, addressOf) {
  const layers = layersOf(study, puzzle, points, chosen).filter((layer) => layer.points.length);
  const others = study.objectives
    .map((_, index) => index)
    .slice(1)
    .reverse();
  const panels = (others.length ? others : [null]).map((y) => panel(study, puzzle, layers, y, addressOf));
  return [
    legend(layers.map((layer) => layer.key)),
    h("div.panels", {}, panels),
    others.length > 1 &&
      note(
        "Each chart shows two of the objectives, so a point that looks beaten in one may lead in the other. With a mouse, drag to zoom and double-click to go back.",
      ),
  ];
}

/** From the back to the front. */
function layersOf(study, puzzle, points, chosen) {
  const ring = (label, glyph, symbol, size, color) => ({
    key: [glyph, color, label],
    marker: { symbol, size, color, line: { color, width: 1.3 } },
  });
  const published = {
    key: ["•", colour("faint"), "Published models"],
    marker: { size: 5, color: colour("faint") },
  };
  const where = (test) => ({ points: points.filter(test) });
  const apart = (label, glyph, symbol, standing) => ({
    ...ring(`${label}: sets no record`, glyph, symbol, 9, colour("muted")),
    ...where((point) => point.standing === standing),
  });
  const starts = study.episodes
    .filter(
      (episode) => episode.puzzle === puzzle.id && points.some((point) => point.agent === episode.agent),
    )
    .flatMap((episode) => episode.starts.map((values) => ({ agent: "The search's start", score: values })));
  return [
    { ...published, ...where((point) => !point.file) },
    { ...ring("Reference frontier", "○", "circle-open", 12, colour("ink")), points: referencePoints(puzzle) },
    { ...ring("The search's starts", "+", "cross-thin-open", 16, colour("muted")), points: starts },
    apart("Fails some checks", "×", "x-thin-open", "tainted"),
    apart("A check is undecided", "△", "triangle-up-open", "undecided"),
    { ...ring("Chosen", "□", "square-open", 22, colour("ink")), points: chosen?.counts ? [chosen] : [] },
    {
      ...ring("New point", "☆", "star-open", 16, colour("novel")),
      ...where((point) => point.file && point.novelty),
    },
    ...study.runs.map((run) => ({
      key: keyOf(run.index, run.name),
      marker: marker(run.index, 9),
      ...where((point) => point.agent === run.name && !isSetApart(point)),
    })),
  ];
}

/** The first objective against objective `y`. If there is no other, each agent gets a row. */
function panel(study, puzzle, layers, y, addressOf) {
  const everything = layers.flatMap((layer) => layer.points);
  const names = [...new Set(everything.map((point) => point.agent))];
  const axisOf = (index) => {
    const { name, higher_is_better } = study.objectives[index];
    return axis(
      words(name) + (higher_is_better ? ", higher is better" : ""),
      everything.map((point) => point.score[index]),
    );
  };
  const spotOf = (point) => [point.score[0], y ? point.score[y] : names.indexOf(point.agent)];
  const spots = new Map(everything.map((point) => [String(spotOf(point)), new Set()]));
  for (const point of everything) spots.get(String(spotOf(point))).add(point);
  // Plotly picks any one of the points on a spot, so each speaks for all, the runs' first.
  const sharing = (point) =>
    [...spots.get(String(spotOf(point)))].sort((a, b) => !a.file - !b.file || isSetApart(a) - isSetApart(b));
  const traces = layers.map((layer) => ({
    mode: "markers",
    marker: layer.marker,
    x: layer.points.map((point) => spotOf(point)[0]),
    y: layer.points.map((point) => spotOf(point)[1]),
    hovertext: layer.points.map((point) => describe(study, sharing(point))),
    customdata: layer.points.map((point) => addressOf(sharing(point)[0])),
  }));
  const layout = { xaxis: axisOf(0), yaxis: y ? axisOf(y) : rowAxis(names) };
  const height = y ? 380 : 90 + 30 * names.length;
  return chart(
    `The frontiers of ${puzzleTitle(puzzle)}`,
    [y && staircase(study, puzzle, y), ...traces],
    layout,
    { height, keys: layers.map((layer) => layer.key), agents: names.map((name) => study.agent(name)) },
  );
}

function describe(study, points) {
  const line = (point) =>
    [`${study.whose(point)}: ${score(point.score)}`, point.novelty && "new", standingOf(point)]
      .filter(Boolean)
      .join(", ");
  const more = points.length - NAMED_ON_HOVER;
  return hover(...points.slice(0, NAMED_ON_HOVER).map(line), more > 0 && `and ${more} more`);
}

/** The edge of the reference points as this chart sees them. */
function staircase(study, puzzle, y) {
  const cost = (values, index) => (study.objectives[index].higher_is_better ? -values[index] : values[index]);
  const steps = [];
  for (const values of [...puzzle.reference].sort((a, b) => cost(a, 0) - cost(b, 0))) {
    if (!steps.length || cost(values, y) < cost(steps.at(-1), y)) steps.push(values);
  }
  const line = { shape: "hv", width: 1, color: colour("muted") };
  return {
    mode: "lines",
    x: steps.map((step) => step[0]),
    y: steps.map((step) => step[y]),
    line,
    hoverinfo: "skip",
  };
}
