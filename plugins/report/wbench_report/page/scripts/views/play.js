// Calls by tool, failed runs by cause, and endings.

import { axis, chart, colour, hover, legend, look, rowAxis } from "report/chart.js";
import { empty, h, link } from "report/dom.js";
import { number, words } from "report/format.js";
import { heatTable, numbers } from "report/tables.js";

// Each hatching, with the glyph that stands for it. Rarer kinds share one bar, and the table has them all.
const FILLS = Object.entries({ "": "■", "/": "▨", "|": "▥", "\\": "▧", "-": "▤", x: "▩", "+": "▦" });
const TALLIES = [
  {
    key: "calls",
    title: "Calls by tool",
    unit: "Calls per episode",
    none: "No agent has made a call.",
    label: (tool) => tool,
  },
  {
    key: "failures",
    title: "Failed runs by cause",
    unit: "Failed runs per episode",
    none: "No run of a solution has failed.",
    label: words,
  },
  {
    key: "refused",
    title: "Refused calls by tool",
    unit: "Refused calls per episode",
    none: "No call was refused.",
    label: (tool) => tool,
  },
  { key: "endings", title: "Endings", unit: "Share of episodes", label: words, filter: "ending" },
];

export function play(study) {
  return TALLIES.map((tally) => [h("h3", {}, tally.title), show(study, tally)]);
}

function show(study, tally) {
  const runs = study.runs.filter((run) => run[tally.key].length);
  if (!runs.length) return empty(tally.none);
  const counts = runs.map((run) => new Map(run[tally.key]));
  const totals = new Map();
  for (const [kind, count] of runs.flatMap((run) => run[tally.key]))
    totals.set(kind, (totals.get(kind) ?? 0) + count);
  const kinds = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
  const addressOf = (run, kind) => study.transcriptsOf(run, tally.filter ? { [tally.filter]: kind } : {});

  const series = FILLS.slice(0, kinds.length).map(([shape, glyph], index) => ({
    members: [kinds[index]],
    key: [glyph, look(index).color, tally.label(kinds[index])],
    pattern: { shape, fillmode: "overlay", fgcolor: colour("paper"), fgopacity: 0.7, size: 6, solidity: 0.2 },
  }));
  const rest = kinds.slice(FILLS.length);
  if (rest.length) series.push({ members: rest, key: ["■", colour("faint"), "Others"] });
  const traces = series.map(({ members, key: [, color, name], pattern }) => {
    const sums = counts.map((count) => members.reduce((sum, kind) => sum + (count.get(kind) ?? 0), 0));
    return {
      type: "bar",
      orientation: "h",
      x: sums.map((sum, row) => sum / runs[row].episodes),
      y: runs.map((_, row) => row),
      width: 0.66,
      marker: { color, pattern, line: { color: colour("paper"), width: 1 } },
      hovertext: runs.map((run, row) => hover(run.name, `${name}: ${number(sums[row])} in all`)),
      customdata: runs.map((run) => addressOf(run, members.length === 1 ? members[0] : null)),
    };
  });
  const layout = {
    barmode: "stack",
    xaxis: { ...axis(tally.unit), fixedrange: true },
    yaxis: rowAxis(runs.map((run) => run.name)),
  };
  const rows = runs.map((run, row) => ({
    title: link(study.transcriptsOf(run), run.name),
    cells: kinds.map((kind) => ({ value: counts[row].get(kind), content: number(counts[row].get(kind)) })),
  }));
  return [
    legend(series.map(({ key }) => key)),
    chart(tally.title, traces, layout, 90 + 30 * runs.length),
    numbers(() => heatTable("Agent", kinds.map(tally.label), rows), "The counts"),
  ];
}
