// The spread of each agent's results, and the heat map of every agent on every puzzle.

import { axis, chart, colour, hover, look, marker, rowAxis } from "report/chart.js";
import { controls, metricChoice } from "report/controls.js";
import { h, note } from "report/dom.js";
import { number, puzzleTitle, words } from "report/format.js";
import { shade } from "report/tables.js";

export function puzzles(study, place, section) {
  const metric = study.metric(place.metric);
  fill(section.querySelector("table.by-puzzle"), study, metric);
  return [
    controls(metricChoice(study, place)),
    h("h3", {}, "Spread across puzzles"),
    spread(study, metric),
    note("A dot is a puzzle. A box holds the middle half of them, and its line is the median."),
  ];
}

function fill(table, study, metric) {
  const decimals = metric.bounds?.[1] === 100 ? 0 : 1;
  table.caption.textContent = words(metric.name);
  const cells = study.puzzles.flatMap((puzzle) =>
    study.agents.map((agent) => {
      const cell = table.tBodies[0].rows[puzzle.index].cells[agent.index + 1];
      const value = agent.by_puzzle[metric.name]?.[puzzle.index];
      const anchor = cell.firstElementChild;
      (anchor ?? cell).textContent = value == null && anchor ? "–" : number(value, decimals);
      return [cell, value];
    }),
  );
  shade(cells, metric.bounds?.[1]);
}

function spread(study, metric) {
  const agents = study.agents.filter((agent) => agent.by_puzzle[metric.name]);
  const traces = agents.flatMap((agent, row) => {
    const values = agent.by_puzzle[metric.name];
    const scored = study.puzzles.filter((puzzle) => values[puzzle.index] != null);
    const x = scored.map((puzzle) => values[puzzle.index]);
    const color = agent.is_run ? look(agent.index).color : colour("faint");
    const box = { type: "box", orientation: "h", x, y: x.map(() => row), width: 0.7, boxpoints: false };
    const addressOf = ({ id }) =>
      study.transcriptsOf(agent, { puzzle: id }) ?? study.address("pareto", { puzzle: id });
    return [
      { ...box, line: { color, width: 1.2 }, fillcolor: "rgba(0,0,0,0)", whiskerwidth: 0, hoverinfo: "skip" },
      {
        mode: "markers",
        x,
        // The golden ratio scatters equal values evenly, and the same way every time.
        y: x.map((_, index) => row + (((index * 0.618) % 1) - 0.5) * 0.5),
        marker: { ...marker(0, 6), color, opacity: 0.75 },
        hovertext: scored.map((puzzle, index) => hover(agent.name, puzzleTitle(puzzle), number(x[index]))),
        customdata: scored.map(addressOf),
      },
    ];
  });
  const layout = { xaxis: axis(words(metric.name)), yaxis: rowAxis(agents.map((agent) => agent.name)) };
  return chart(`${words(metric.name)} of each agent on each puzzle`, traces, layout, 90 + 26 * agents.length);
}
