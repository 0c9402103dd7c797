// Results by the puzzles' labels, and a map of the puzzles by their records.

import { axis, chart, hover, keyOf, legend, marker, sample, sampleNote } from "report/chart.js";
import { choice, controls, metricChoice, objectiveChoice, tableChoice } from "report/controls.js";
import { empty, h, link, note } from "report/dom.js";
import { number, puzzleTitle, score, withInterval, words } from "report/format.js";
import { heatTable, maybeLink, numbers, table } from "report/tables.js";

const ALWAYS_SHOWN = ["solved", "new_frontier_points"];

export function groups(study, place) {
  const names = [...new Set(study.slices.map((slice) => slice.group))];
  const group = names.includes(place.group) ? place.group : names[0];
  const slices = study.slices.filter((slice) => slice.group === group);
  const { agents, slices: scores } = study.table(place.table);
  const columns = slices
    .filter(({ key }) => scores[key])
    .map((slice) => ({ ...slice, ...scores[slice.key] }));
  const usual = study.metrics.filter((metric) => ALWAYS_SHOWN.includes(metric.name));
  const metrics = [...new Set([study.metric(place.metric), ...usual])];
  const style = `--least: ${10 + 3.3 * slices.length}rem`;
  return [
    group && [
      controls(
        tableChoice(study, place),
        choice(
          place,
          "group",
          "Split by",
          names.map((name) => [name, words(name)]),
          group,
        ),
        metricChoice(study, place),
      ),
      columns.length
        ? h(
            "div.panels",
            { style },
            metrics.map((metric) => byGroup(study, agents, columns, metric)),
          )
        : empty("This table's puzzles have no such label."),
      note(
        "A column's number of puzzles is in brackets. A run that finished only some of them is scored on those.",
      ),
    ],
    study.puzzles.some((puzzle) => puzzle.holds_records) && recordMap(study, place, group, slices),
  ];
}

function byGroup(study, agents, slices, metric) {
  const estimates = slices.map((slice) => new Map(slice.rows));
  const rows = agents.map((agent) => ({
    title: maybeLink(study.transcriptsOf(agent), agent.name),
    cells: slices.map((slice, column) => {
      const estimate = estimates[column].get(agent.name)?.[metric.name];
      if (!estimate) return null;
      const content = maybeLink(study.transcriptsOf(agent, { slice: slice.key }), number(estimate.mean));
      return { value: estimate.mean, content, title: withInterval(estimate) };
    }),
  }));
  const titles = slices.map((slice) => [words(slice.value), h("small", {}, `(${slice.puzzles})`)]);
  const heading = h("h3", {}, `${words(metric.name)} by ${slices[0].group}`);
  return h("section", {}, heading, heatTable("Agent", titles, rows, metric));
}

function recordMap(study, place, group, slices) {
  const [x, y] = [study.objective(place.x), study.objective(place.y, Infinity)];
  const mapped = study.puzzles.filter((puzzle) => puzzle.holds_records);
  const labelOf = (puzzle) => puzzle.groups[group] ?? "other";
  const used = new Set(mapped.map(labelOf));
  const labels = [...new Set([...slices.map((slice) => slice.value), "other"])].filter((label) =>
    used.has(label),
  );
  // Sampled in the order of their labels, since a generated suite takes its levels in turn.
  const dots = sample(labels.flatMap((label) => mapped.filter((puzzle) => labelOf(puzzle) === label)));
  const keys = group ? labels.map((label, index) => keyOf(index, `${words(group)} ${label}`)) : [];
  const addressOf = (puzzle) => study.address("pareto", { puzzle: puzzle.id });
  const traces = labels.map((label, index) => {
    const puzzles = dots.filter((puzzle) => labelOf(puzzle) === label);
    return {
      mode: "markers",
      x: puzzles.map((puzzle) => puzzle.records[x]),
      y: puzzles.map((puzzle) => puzzle.records[y]),
      marker: marker(index, 11),
      hovertext: puzzles.map((puzzle) => hover(puzzleTitle(puzzle), `Records: ${score(puzzle.records)}`)),
      customdata: puzzles.map(addressOf),
    };
  });
  const recordAxis = (index) =>
    axis(
      `Record in ${study.objectives[index].name}`,
      mapped.map((puzzle) => puzzle.records[index]),
    );
  const rows = () =>
    mapped.map((puzzle) => [
      link(addressOf(puzzle), puzzleTitle(puzzle)),
      ...puzzle.records.map((value) => number(value)),
    ]);
  return [
    h("h3", {}, "The puzzles by their records"),
    controls(objectiveChoice(study, place, "x", "Across", x), objectiveChoice(study, place, "y", "Up", y)),
    group && legend(keys),
    chart(
      "Each puzzle at its records",
      traces,
      { xaxis: recordAxis(x), yaxis: recordAxis(y) },
      { height: 440, keys },
    ),
    note(
      "A point is a puzzle, and leads to its frontier. Its records may come from different solutions.",
      sampleNote(mapped.length),
    ),
    numbers(() => table(["Puzzle", ...study.objectives.map(({ name }) => words(name))], "l", rows())),
  ];
}
