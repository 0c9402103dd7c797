// Calls by tool, failed runs by cause, and endings.

import { axis, chart, colour, hover, legend, look, rowAxis } from "report/chart.js";
import { empty, h, link, note } from "report/dom.js";
import { number, words } from "report/format.js";
import { heatTable, numbers } from "report/tables.js";
import { TALLIES, tallyChoices } from "report/tallies.js";

// Each hatching, with the glyph that stands for it. Rarer kinds share one bar, and the table has them all.
const FILLS = Object.entries({ "": "■", "/": "▨", "|": "▥", "\\": "▧", "-": "▤", x: "▩", "+": "▦" });
const ENDINGS = {
  title: "Endings",
  unit: "Share of all episodes",
  label: words,
  countsIn: (episode) => ({ [episode.ending]: 1 }),
  isCounted: () => true,
  choices: ([ending, other]) => (other ? {} : { ending }),
};
const CHARTS = [
  ...Object.entries(TALLIES).map(([key, tally]) => ({
    ...tally,
    unit: `${tally.noun} per episode`,
    countsIn: (episode) => episode.tallies[key],
    isCounted: (episode) => episode.has_begun,
    choices: (kinds) => tallyChoices(key, kinds),
  })),
  ENDINGS,
];

export function play(study) {
  return [
    note("A bar, or a count in its table, leads to those very entries in the transcripts."),
    CHARTS.map((tally) => [h("h3", {}, tally.title), show(study, tally)]),
  ];
}

function countsOf(study, run, tally) {
  const episodes = study.episodes.filter((episode) => episode.agent === run.name && tally.isCounted(episode));
  const counts = new Map();
  for (const [kind, count] of episodes.flatMap((episode) => Object.entries(tally.countsIn(episode))))
    counts.set(kind, (counts.get(kind) ?? 0) + count);
  return { ...run, episodes: episodes.length, counts };
}

function show(study, tally) {
  const runs = study.playedRuns.map((run) => countsOf(study, run, tally)).filter((run) => run.counts.size);
  if (!runs.length) return empty(tally.none);
  const counts = runs.map((run) => run.counts);
  const totals = new Map();
  for (const [kind, count] of runs.flatMap((run) => [...run.counts]))
    totals.set(kind, (totals.get(kind) ?? 0) + count);
  const kinds = [...totals.keys()].sort((a, b) => totals.get(b) - totals.get(a));
  const addressOf = (run, members) => study.transcriptsOf(run, tally.choices(members));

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
      customdata: runs.map((run) => addressOf(run, members)),
    };
  });
  const layout = {
    barmode: "stack",
    xaxis: { ...axis(tally.unit), fixedrange: true },
    yaxis: rowAxis(runs.map((run) => run.name)),
  };
  const rows = runs.map((run, row) => ({
    title: link(study.transcriptsOf(run), run.name),
    cells: kinds.map((kind) => {
      const value = counts[row].get(kind);
      return value && { value, content: link(addressOf(run, [kind]), number(value)) };
    }),
  }));
  const keys = series.map(({ key }) => key);
  return [
    legend(keys),
    chart(tally.title, traces, layout, { height: 90 + 30 * runs.length, keys, agents: runs }),
    numbers(() => heatTable("Agent", kinds.map(tally.label), rows), "The counts"),
  ];
}
