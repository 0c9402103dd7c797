// Score against cost, tokens and game calls.

import { axis, axisFromZero, chart, hover, keyOf, legend, look, marker, whiskers } from "report/chart.js";
import { controls, metricChoice } from "report/controls.js";
import { empty, h, link, note } from "report/dom.js";
import { number, price, withInterval, words } from "report/format.js";
import { table } from "report/tables.js";

const MEASURES = [
  { key: "cost", title: "Dollars per episode", show: price },
  { key: "tokens", title: "Tokens per episode", show: ({ tokens }) => number(tokens, 0) },
  { key: "calls", title: "Game calls per episode", show: ({ calls }) => number(calls) },
];

export function cost(study, place) {
  const metric = study.metric(place.metric);
  const runs = study.runs.filter((run) => run.estimates[metric.name]);
  const measures = MEASURES.filter(({ key }) => runs.some((run) => run.spent[key]));
  const rows = runs.map((run) => [
    link(study.transcriptsOf(run), run.name),
    withInterval(run.estimates[metric.name]),
    ...MEASURES.map(({ show }) => show(run.spent)),
  ]);
  const panels = measures.map((measure) => panel(study, runs, metric, measure));
  return [
    controls(metricChoice(study, place)),
    panels.length
      ? [legend(runs.map((run) => keyOf(run.index, run.name))), h("div.panels", {}, panels)]
      : empty("No run has spent anything yet."),
    table(["Agent", words(metric.name), ...MEASURES.map(({ title }) => title)], "lrrrr", rows),
    note("A chart leaves out the runs that spent none of its measure, or whose cost is not fully known."),
  ];
}

function panel(study, allRuns, metric, { key, title, show }) {
  const runs = allRuns.filter((run) => run.spent[key]);
  const traces = runs.map((run) => {
    const estimate = run.estimates[metric.name];
    return {
      mode: "markers",
      x: [run.spent[key]],
      y: [estimate.mean],
      error_y: whiskers([estimate], look(run.index).color),
      marker: marker(run.index, 12),
      hovertext: [hover(run.name, withInterval(estimate), `${title}: ${show(run.spent)}`)],
      customdata: [study.transcriptsOf(run)],
    };
  });
  // The panels share one scale, whichever runs each leaves out.
  const ends = allRuns.flatMap(({ estimates }) => Object.values(estimates[metric.name]));
  const range = [Math.min(0, ...ends), 1.05 * Math.max(...ends) || 1];
  const layout = {
    xaxis: axisFromZero(
      title,
      runs.map((run) => run.spent[key]),
    ),
    yaxis: { range, ...axis(words(metric.name)) },
  };
  return chart(`${words(metric.name)} against ${title}`, traces, layout);
}
