// The spread of each agent's results, and the heat map of every agent on every puzzle.

import { axis, chart, colour, hover, look, marker, rowAxis, sample, sampleNote } from "report/chart.js";
import { choice, controls, metricChoice, paged, tableChoice } from "report/controls.js";
import { empty, h, link, note } from "report/dom.js";
import { number, puzzleTitle, words } from "report/format.js";
import { heatTable, maybeLink } from "report/tables.js";

const PAGE_SIZE = 100;
const ANY_ONE = "*";
const SPREAD_KEY = "A dot is a puzzle. A box holds the middle half of them, and its line is the median.";

export function puzzles(study, place) {
  const metric = study.metric(place.metric);
  const agents = place.agents === "runs" ? study.runs : study.agents;
  const table = study.table(place.table);
  const whose = [
    ["", "All"],
    ["runs", "Without the published"],
  ];
  const solvers = [
    ["", "All"],
    [ANY_ONE, "Solved by only one agent"],
    ...agents.map(({ name }) => [name, `Solved only by ${name}`]),
  ];
  const [solver, rival] = [study.agent(place.only), study.agent(place.rival)];
  const pair = solver && rival && solver !== rival ? [solver, rival] : null;
  const rivals = agents.filter((agent) => agent !== solver).map(({ name }) => [name, name]);
  // A search or an assisted run had help, so it is nobody's rival unless it is chosen.
  const field = pair ?? agents.filter((agent) => agent === solver || !(agent.is_search || agent.is_assisted));
  const wanted = study.puzzles.filter((puzzle) => !place.only || isSolvedOnlyBy(place.only, field, puzzle));
  const [shown, pager] = paged(place, wanted, PAGE_SIZE);
  return [
    controls(
      metricChoice(study, place),
      study.runs.length < study.agents.length &&
        choice(place, "agents", "Agents", whose, place.agents ?? "", ["page", "only", "rival"]),
      agents.length > 1 && choice(place, "only", "Puzzles", solvers),
      solver && choice(place, "rival", "And not by", [["", "Any unaided agent"], ...rivals]),
    ),
    shown.length ? heatMap(study, metric, pair ?? agents, shown) : empty("There are no such puzzles."),
    pager,
    note(
      "A cell is the mean over finished repeats, and is empty where there is no result. A run's cell leads to its transcript.",
    ),
    h("h3", {}, "Spread across all puzzles"),
    controls(tableChoice(study, place)),
    spread(
      study,
      metric,
      table.agents.filter((agent) => agents.includes(agent)),
      table.puzzles,
    ),
    note(SPREAD_KEY, sampleNote(table.puzzles.length)),
  ];
}

/** Another agent must have tried the puzzle and failed, or it shows no difference between them. */
function isSolvedOnlyBy(name, agents, puzzle) {
  const solved = (agent) => agent.by_puzzle.solved?.[puzzle.index];
  const solvers = agents.filter((agent) => solved(agent) > 0);
  const hasFailed = agents.some((agent) => solved(agent) === 0);
  return hasFailed && solvers.length === 1 && [ANY_ONE, solvers[0].name].includes(name);
}

function heatMap(study, metric, agents, shown) {
  const group = study.spread_by;
  const about = (puzzle) =>
    [puzzle.name, puzzle.groups[group] && `${group} ${puzzle.groups[group]}`].filter(Boolean).join(" · ");
  const rows = shown.map((puzzle) => ({
    title: [
      link(study.address("pareto", { puzzle: puzzle.id }), puzzle.id),
      " ",
      h("small", {}, about(puzzle)),
    ],
    cells: agents.map((agent) => {
      const value = agent.by_puzzle[metric.name]?.[puzzle.index];
      if (value == null) return null;
      return {
        value,
        title: agent.name,
        content: maybeLink(study.transcriptsOf(agent, { puzzle: puzzle.id }), number(value)),
      };
    }),
  }));
  const titles = agents.map((agent) => h(agent.is_run ? "b" : "span", {}, agent.name));
  const pane = heatTable("Puzzle", titles, rows, metric);
  pane.classList.add("tall");
  pane.firstElementChild.classList.add("by-puzzle");
  pane.firstElementChild.createCaption().textContent = words(metric.name);
  return pane;
}

function spread(study, metric, allAgents, puzzles) {
  const agents = allAgents.filter((agent) => agent.by_puzzle[metric.name]);
  const traces = agents.flatMap((agent, row) => {
    const values = agent.by_puzzle[metric.name];
    const scored = puzzles.filter((puzzle) => values[puzzle.index] != null);
    const x = scored.map((puzzle) => values[puzzle.index]);
    const dots = sample(scored);
    const color = agent.is_run ? look(agent.index).color : colour("faint");
    const box = { type: "box", orientation: "h", x, y: x.map(() => row), width: 0.7, boxpoints: false };
    const addressOf = ({ id }) =>
      study.transcriptsOf(agent, { puzzle: id }) ?? study.address("pareto", { puzzle: id });
    return [
      { ...box, line: { color, width: 1.2 }, fillcolor: "rgba(0,0,0,0)", whiskerwidth: 0, hoverinfo: "skip" },
      {
        mode: "markers",
        x: sample(x),
        // The golden ratio scatters equal values evenly, and the same way every time.
        y: dots.map((_, index) => row + (((index * 0.618) % 1) - 0.5) * 0.5),
        marker: { ...marker(0, 6), color, opacity: 0.75 },
        hovertext: dots.map((puzzle) => hover(agent.name, puzzleTitle(puzzle), number(values[puzzle.index]))),
        customdata: dots.map(addressOf),
      },
    ];
  });
  const layout = { xaxis: axis(words(metric.name)), yaxis: rowAxis(agents.map((agent) => agent.name)) };
  return chart(`${words(metric.name)} of each agent on each puzzle`, traces, layout, {
    height: 90 + 26 * agents.length,
    keys: [["•", colour("muted"), SPREAD_KEY]],
    agents,
  });
}
