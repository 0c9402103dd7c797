// The best result so far against the clock: on one puzzle, and over all of them.

import { axis, axisFromZero, chart, colour, hover, keyOf, legend, line, marker } from "report/chart.js";
import { controls, metricChoice, objectiveChoice, puzzleChoice, tableChoice } from "report/controls.js";
import { empty, h, link, note } from "report/dom.js";
import { clock, fixed, number, puzzleTitle, words } from "report/format.js";
import { isSetApart, standingOf } from "report/solution.js";
import { numbers, table } from "report/tables.js";

export function search(study, place) {
  const puzzle = study.featured(place.puzzle);
  const objective = study.objective(place.objective);
  return [
    controls(
      puzzleChoice(study, place, puzzle),
      objectiveChoice(study, place, "objective", "Objective", objective),
    ),
    onePuzzle(study, puzzle, objective),
    h("h3", {}, "Over all puzzles"),
    controls(tableChoice(study, place), metricChoice(study, place)),
    allPuzzles(study, study.table(place.table).agents, study.metric(place.metric).name),
  ];
}

function timeUnit(longest) {
  const [title, seconds] = longest > 180 ? ["Minutes", 60] : ["Seconds", 1];
  return {
    axis: axisFromZero(`${title} on the episode's clock`),
    of: (time) => time / seconds,
  };
}

const latest = (times) => times.reduce((most, time) => Math.max(most, time), 0);

function onePuzzle(study, puzzle, objective) {
  const episodes = study.episodes.filter(
    (episode) =>
      episode.puzzle === puzzle.id &&
      !study.agent(episode.agent).is_search &&
      episode.gains[objective].length,
  );
  if (!episodes.length) {
    const isSearched = study.points.some((point) => point.puzzle === puzzle.id && point.file && point.counts);
    return empty(
      isSearched
        ? "Only a search has solved this puzzle, and it has no clock."
        : "No run has solved this puzzle.",
    );
  }
  const name = words(study.objectives[objective].name);
  const record = puzzle.records?.[objective];
  const end = latest(episodes.map((episode) => episode.seconds));
  const unit = timeUnit(end);
  const addressOf = (episode, { file }) =>
    study.transcriptOf({ agent: episode.agent, episode: episode.id, file });
  const solutionOf = (episode, { file }) =>
    study.address("solutions", { agent: episode.agent, solution: file });
  const traces = episodes.flatMap((episode) => {
    const gains = episode.gains[objective];
    const { index } = study.agent(episode.agent);
    const [x, y] = [gains.map((gain) => unit.of(gain.seconds)), gains.map((gain) => gain.value)];
    const hovertext = gains.map((gain) =>
      hover(study.whose(episode), `${number(gain.value)} at ${clock(gain.seconds)}`, standingOf(gain)),
    );
    return [
      {
        mode: "lines",
        x: [...x, unit.of(episode.seconds)],
        y: [...y, y.at(-1)],
        line: line(index),
        hoverinfo: "skip",
      },
      {
        mode: "markers",
        x,
        y,
        marker: marker(index, 9, gains.some(isSetApart)),
        hovertext,
        customdata: gains.map((gain) => addressOf(episode, gain)),
      },
    ];
  });
  if (record != null) {
    const style = { color: colour("ink"), width: 1 };
    traces.unshift({
      mode: "lines",
      x: [0, unit.of(end)],
      y: [record, record],
      line: style,
      hoverinfo: "skip",
    });
  }
  const runs = study.runs.filter((run) => episodes.some((episode) => episode.agent === run.name));
  const rows = () =>
    episodes.flatMap((episode) =>
      episode.gains[objective].map((gain) => [
        study.whose(episode),
        link(addressOf(episode, gain), clock(gain.seconds)),
        [
          link(solutionOf(episode, gain), number(gain.value)),
          standingOf(gain) && h("small", {}, ` ${standingOf(gain)}`),
        ],
      ]),
    );
  const layout = {
    xaxis: unit.axis,
    yaxis: axis(
      `${name}, best so far`,
      traces.flatMap((trace) => trace.y),
    ),
  };
  const recordName = puzzle.holds_records ? "The record" : "The reference";
  const keys = [
    ...runs.map((run) => keyOf(run.index, run.name)),
    record != null && ["―", colour("ink"), `${recordName}, ${number(record)}`],
    episodes.some((episode) => episode.gains[objective].some(isSetApart)) && [
      "○",
      colour("muted"),
      "Hollow: sets no record",
    ],
  ];
  return [
    legend(keys),
    chart(`${name} over time on ${puzzleTitle(puzzle)}`, traces, layout, { keys, agents: runs }),
    puzzle.source && note(`Reference: ${puzzle.source}`),
    numbers(() => table(["Agent", "Time", name], "l", rows())),
  ];
}

function allPuzzles(study, agents, metric) {
  const runs = agents.filter((run) => run.timeline?.means[metric] && run.timeline.seconds.at(-1));
  if (!runs.length) return empty("No run has saved a solution.");
  const unit = timeUnit(latest(runs.map((run) => run.timeline.seconds.at(-1))));
  const stops = (run) =>
    run.timeline.seconds
      .map((seconds, step) => [seconds, run.timeline.means[metric][step]])
      .filter(([, mean]) => mean != null);
  const traces = runs.map((run) => ({
    mode: "lines+markers",
    x: stops(run).map(([seconds]) => unit.of(seconds)),
    y: stops(run).map(([, mean]) => mean),
    line: line(run.index),
    marker: marker(run.index, 7),
    hovertext: stops(run).map(([seconds, mean]) => hover(run.name, `${fixed(mean)} at ${clock(seconds)}`)),
    customdata: stops(run).map(() => study.transcriptsOf(run)),
  }));
  const rows = () =>
    runs.flatMap((run) => stops(run).map(([seconds, mean]) => [run.name, clock(seconds), fixed(mean)]));
  const keys = runs.map((run) => keyOf(run.index, run.name));
  return [
    legend(keys),
    chart(
      `${words(metric)} over time`,
      traces,
      { xaxis: unit.axis, yaxis: axisFromZero(words(metric)) },
      { keys, agents: runs },
    ),
    note("The score of each run, had all its finished episodes been stopped at that time."),
    numbers(() => table(["Agent", "Time", words(metric)], "l", rows())),
  ];
}
