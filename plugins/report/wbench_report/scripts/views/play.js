// Calls by tool, failed runs by cause, and endings.

import { axis, chart, colour, hover, look, plain, rowAxis } from "report/chart.js";
import { empty, h, link } from "report/dom.js";
import { number, words } from "report/format.js";
import { heatTable, numbers } from "report/tables.js";

// More kinds than this cannot be told apart in a bar. The table has them all.
const KINDS_DRAWN = 7;
const TALLIES = [
  { key: "calls", title: "Calls by tool", noun: "calls", none: "No agent has made a call.", label: (tool) => tool },
  { key: "failures", title: "Failed runs by cause", noun: "failed runs", none: "No run of a solution has failed.", label: words },
  { key: "refused", title: "Refused calls by tool", noun: "refused calls", none: "No call was refused.", label: (tool) => tool },
  { key: "endings", title: "Endings", noun: "episodes", label: words, filter: "ending" },
];

export function play(study) {
  return TALLIES.map((tally) => [h("h3", {}, tally.title), show(study, tally)]);
}

function show(study, tally) {
  const runs = study.runs.filter((run) => run[tally.key].length);
  if (!runs.length) return empty(tally.none);
  const counts = runs.map((run) => new Map(run[tally.key]));
  const totals = new Map();
  for (const [kind, count] of runs.flatMap((run) => run[tally.key])) totals.set(kind, (totals.get(kind) ?? 0) + count);
  const kinds = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
  const addressOf = (run, kind) => study.transcriptsOf(run, tally.filter ? { [tally.filter]: kind } : {});

  const bar = (name, members, fill) => {
    const x = counts.map((count) => members.reduce((sum, kind) => sum + (count.get(kind) ?? 0), 0));
    return {
      type: "bar",
      orientation: "h",
      name: plain(name),
      x,
      y: runs.map((_, row) => row),
      width: 0.66,
      marker: { ...fill, line: { color: colour("paper"), width: 1 } },
      hovertext: runs.map((run, row) => hover(run.name, `${name}: ${number(x[row])}`)),
      customdata: runs.map((run) => addressOf(run, members.length === 1 ? members[0] : null)),
    };
  };
  const traces = kinds.slice(0, KINDS_DRAWN).map((kind, index) => {
    const { color, pattern } = look(index);
    const hatching = { shape: pattern, fillmode: "overlay", fgcolor: colour("paper"), fgopacity: 0.7, size: 6, solidity: 0.2 };
    return bar(tally.label(kind), [kind], { color, pattern: hatching });
  });
  if (kinds.length > KINDS_DRAWN) traces.push(bar("Others", kinds.slice(KINDS_DRAWN), { color: colour("faint") }));
  const layout = {
    barmode: "stack",
    barnorm: "percent",
    showlegend: true,
    legend: { orientation: "h", traceorder: "normal", xref: "container", x: 0, y: 1, yanchor: "bottom" },
    xaxis: { ...axis(`Share of the agent's ${tally.noun}`), range: [0, 100], ticksuffix: "%", fixedrange: true },
    yaxis: rowAxis(runs.map((run) => run.name)),
  };
  const rows = runs.map((run, row) => ({
    title: link(study.transcriptsOf(run), run.name),
    cells: kinds.map((kind) => ({ value: counts[row].get(kind), content: number(counts[row].get(kind)) })),
  }));
  const legendHeight = 20 * Math.ceil(traces.length / (innerWidth < 700 ? 2 : 6));
  return [
    chart(tally.title, traces, layout, 90 + legendHeight + 32 * runs.length),
    numbers(() => heatTable("Agent", kinds.map(tally.label), rows), "The counts"),
  ];
}
