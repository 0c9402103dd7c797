// Standard against assisted runs, puzzle by puzzle.

import { axis, chart, colour, hover, keyOf, legend, marker, sample, sampleNote } from "report/chart.js";
import { controls, metricChoice } from "report/controls.js";
import { h, link, note } from "report/dom.js";
import { counted, fixed, number, puzzleTitle, withInterval, words } from "report/format.js";
import { numbers, table } from "report/tables.js";

export function assisted(study, place) {
  const { name } = study.metric(place.metric);
  const scores = (pair, side) => pair.scores[side][name] ?? [];
  const measures = [
    { title: words(name), valuesOf: scores },
    { title: "Minutes to the last gain", valuesOf: (pair, side) => pair.last_gain[side].by_puzzle },
    { title: "Minutes played", valuesOf: (pair, side) => pair.played[side].by_puzzle },
  ];
  return [
    controls(metricChoice(study, place)),
    table(
      [
        "Runs",
        "Puzzles",
        "Standard",
        "Assisted",
        "Difference (95% interval)",
        measures[1].title,
        measures[2].title,
      ],
      "l",
      study.pairs.map((pair) => summary(study, pair, pair.differences[name])),
    ),
    study.pairs.map(
      (pair) =>
        pair.left_out > 0 &&
        note(
          `Left out for ${pair.assisted}: ${counted(pair.left_out, "episode")} that a fault or a stop left unfinished.`,
        ),
    ),
    legend(keysOf(study)),
    h(
      "div.panels",
      {},
      measures.map((measure) => h("section", {}, h("h3", {}, measure.title), panel(study, measure))),
    ),
    note(
      "A point is a puzzle. Above the diagonal, the assisted run has the larger value. The last gain is the latest solution on the frontier, so it covers the puzzles solved both ways.",
      sampleNote(Math.max(...study.pairs.map((pair) => pair.puzzles.length))),
    ),
    numbers(() =>
      table(["Runs", "Puzzle", ...measures.map(({ title }) => title)], "ll", byPuzzle(study, measures)),
    ),
  ];
}

const nameOf = (pair) => `${pair.assisted} against ${pair.standard}`;
const keysOf = (study) => study.pairs.map((pair, index) => keyOf(index, nameOf(pair)));

const change = (before, after) => `${number(before) || "–"} → ${number(after) || "–"}`;

function summary(study, pair, difference) {
  const side = (name) =>
    difference && link(study.transcriptsOf(study.agent(pair[name])), fixed(difference[name]));
  const minutes = ["last_gain", "played"].map((key) =>
    change(pair[key].standard.mean, pair[key].assisted.mean),
  );
  return [
    nameOf(pair),
    difference?.puzzles ?? 0,
    side("standard"),
    side("assisted"),
    difference && withInterval(difference),
    ...minutes,
  ];
}

function byPuzzle(study, measures) {
  return study.pairs.flatMap((pair) => {
    const columns = measures.map(({ valuesOf }) => [valuesOf(pair, "standard"), valuesOf(pair, "assisted")]);
    return pair.puzzles.map((id, row) => [
      nameOf(pair),
      link(study.address("transcripts", { puzzle: id }), puzzleTitle(study.puzzle(id))),
      ...columns.map(([before, after]) => change(before[row], after[row])),
    ]);
  });
}

function panel(study, { title, valuesOf }) {
  const traces = study.pairs.map((pair, index) => {
    const [x, y, ids] = [valuesOf(pair, "standard"), valuesOf(pair, "assisted"), pair.puzzles].map(sample);
    return {
      mode: "markers",
      x,
      y,
      marker: marker(index, 9),
      hovertext: ids.map((id, row) =>
        hover(nameOf(pair), puzzleTitle(study.puzzle(id)), change(x[row], y[row])),
      ),
      customdata: ids.map((id) => study.transcriptsOf(study.agent(pair.assisted), { puzzle: id })),
    };
  });
  const values = traces.flatMap(({ x, y }) => [...x, ...y]);
  const [bottom, top] = [Math.min(0, ...values), 1.05 * Math.max(0, ...values) || 1];
  const diagonal = {
    type: "line",
    x0: bottom,
    y0: bottom,
    x1: top,
    y1: top,
    layer: "below",
    line: { color: colour("faint"), width: 1, dash: "dot" },
  };
  const side = (name) => ({ ...axis(name), range: [bottom - 0.03 * (top - bottom), top] });
  return chart(
    `${title}, standard against assisted`,
    traces,
    { xaxis: side("Standard"), yaxis: side("Assisted"), shapes: [diagonal] },
    {
      height: 320,
      keys: keysOf(study),
      agents: study.pairs.flatMap((pair) => [study.agent(pair.standard), study.agent(pair.assisted)]),
    },
  );
}
