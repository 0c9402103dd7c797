// Score against cost, tokens and game calls, and the score that a dollar buys.

import {
  axis,
  axisFromZero,
  chart,
  colour,
  hover,
  keyOf,
  legend,
  look,
  marker,
  rowAxis,
  whiskers,
} from "report/chart.js";
import { controls, metricChoice, tableChoice } from "report/controls.js";
import { empty, h, note } from "report/dom.js";
import { number, plain, price, significant, withInterval, words } from "report/format.js";
import { maybeLink, table } from "report/tables.js";

const OF_SUITE = "the cost is a mean over the whole suite";
const DOLLARS = { key: "least_cost", title: "Dollars per episode", show: price };
const MEASURES = [
  DOLLARS,
  { key: "tokens", title: "Tokens per episode", show: ({ tokens }) => number(tokens, 0) },
  { key: "calls", title: "Game calls per episode", show: ({ calls }) => number(calls) },
];

export function cost(study, place) {
  const metric = study.metric(place.metric);
  const rows = study.table(place.table).spending.map((row) => rowOf(study, row, metric));
  const scored = rows.filter((row) => row.estimate);
  const frontier = costFrontier(scored, metric);
  const [first, ...others] = MEASURES.filter(({ key }) => scored.some((row) => row.spent[key])).map(
    (measure) => panel(scored, metric, measure, measure === DOLLARS ? frontier : []),
  );
  const cells = (row) => [
    [
      maybeLink(row.address, row.name),
      frontier.includes(row) && h("span.new", {}, "frontier"),
      h("small", {}, notesOn(row).join("; ")),
    ],
    row.estimate && withInterval(row.estimate),
    ...MEASURES.map(({ show }) => show(row.spent)),
    row.perDollar != null && perDollarText(row),
  ];
  return [
    controls(tableChoice(study, place), metricChoice(study, place)),
    first
      ? [legend(keysOf(scored, frontier)), first, h("div.panels", {}, others)]
      : empty("No run has both a score and some spending yet."),
    note(
      "Spending is the mean over the episodes that were begun, and a score that over the finished ones. The charts of tokens and calls leave out the agents that used none. A cost that is only partly known, as when the clock cut off a reply, is drawn at that part. The cost frontier joins the ranked agents of known cost that no cheaper one equals or beats.",
    ),
    perDollar(scored, metric),
    table(
      ["Agent", words(metric.name), ...MEASURES.map(({ title }) => title), "For each dollar"],
      "l",
      rows.map(cells),
    ),
  ];
}

function rowOf(study, row, metric) {
  const agent = study.agent(row.name);
  const run = agent?.is_run ? agent : null;
  const estimate = row.estimates[metric.name];
  // A count is a sum over puzzles, so its price is that of an episode on each.
  const dollars = row.spent.least_cost * (metric.total ? row.puzzles : 1);
  return {
    ...row,
    run,
    estimate,
    isBound: row.spent.cost == null,
    address: run && study.transcriptsOf(run),
    color: run ? look(run.index).color : colour("faint"),
    perDollar: estimate && dollars && metric.higher_is_better ? estimate.mean / dollars : null,
  };
}

function costFrontier(rows, metric) {
  const merit = (row) => (metric.higher_is_better ? row.estimate.mean : -row.estimate.mean);
  const rivals = rows.filter((row) => row.is_ranked && row.spent.cost != null);
  const frontier = [];
  for (const row of rivals.sort((a, b) => a.spent.cost - b.spent.cost || merit(b) - merit(a))) {
    if (!frontier.length || merit(row) > merit(frontier.at(-1))) frontier.push(row);
  }
  return rivals.length > 1 ? frontier : [];
}

function notesOn({ run, spent }) {
  return run ? run.marks : ["published", spent.is_of_suite && OF_SUITE].filter(Boolean);
}

function keysOf(rows, frontier) {
  const publishedKey = `Published models${rows.some((row) => row.spent.is_of_suite) ? `: ${OF_SUITE}` : ""}`;
  return [
    ...rows
      .filter((row) => row.run)
      .map((row) => keyOf(row.run.index, row.name + (row.is_ranked ? "" : ", not ranked"))),
    rows.some((row) => !row.run) && ["●", colour("faint"), publishedKey],
    frontier.length > 1 && ["―", colour("ink"), "Cost frontier"],
    rows.some((row) => row.estimate.low != null) && ["│", colour("muted"), "Whiskers: 95% intervals"],
  ].filter(Boolean);
}

function panel(allRows, metric, { key, title, show }, frontier) {
  const isFree = (row) => key === DOLLARS.key && row.spent.cost === 0;
  const rows = allRows.filter((row) => row.spent[key] || isFree(row));
  const traces = rows.map((row) => ({
    mode: "markers",
    x: [row.spent[key]],
    y: [row.estimate.mean],
    error_y: whiskers([row.estimate], row.color),
    marker: row.run ? marker(row.run.index, 12, !row.is_ranked) : { color: row.color, size: 9 },
    hovertext: [hover(row.name, ...notesOn(row), withInterval(row.estimate), `${title}: ${show(row.spent)}`)],
    customdata: [row.address],
  }));
  const steps = frontier.length > 1 && {
    mode: "lines",
    x: frontier.map((row) => row.spent[key]),
    y: frontier.map((row) => row.estimate.mean),
    line: { shape: "hv", width: 1, color: colour("ink") },
    hoverinfo: "skip",
  };
  // The panels share one scale, whichever agents each leaves out.
  const ends = allRows.flatMap(({ estimate }) => Object.values(estimate));
  const [low, high] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const xaxis = axisFromZero(
    title,
    rows.map((row) => row.spent[key]),
  );
  const layout = {
    xaxis,
    yaxis: { range: [1.05 * low, 1.05 * high || (low ? 0 : 1)], ...axis(words(metric.name)) },
    annotations: [
      ...rows.filter((row) => !row.run).map((row) => tag(row, plain(row.name), key, xaxis, rows)),
      ...rows
        .filter((row) => row.isBound && key === DOLLARS.key)
        .map((row) => tag(row, "at least", key, xaxis, rows)),
    ],
  };
  const keys = keysOf(rows, frontier);
  return chart(`${words(metric.name)} against ${title.toLowerCase()}`, [steps, ...traces], layout, {
    keys,
    agents: rows.map((row) => row.run),
  });
}

/** Words beside a point, on the side with more room and over any line. Published models need their names. */
function tag(row, text, key, xaxis, rows) {
  const isLog = xaxis.type === "log";
  const placeOf = ({ spent }) => (isLog ? Math.log10(spent[key]) : spent[key]);
  const [x, places] = [placeOf(row), rows.map(placeOf)];
  const middle = ((isLog ? Math.min(...places) : 0) + Math.max(...places)) / 2;
  const side = x > middle ? { xanchor: "right", xshift: -6 } : { xanchor: "left", xshift: 6 };
  return { text, x, y: row.estimate.mean, showarrow: false, bgcolor: colour("paper"), borderpad: 0, ...side };
}

/** A larger cost would bring the figure nearer to zero. */
function perDollarText({ isBound, perDollar }) {
  const bound = perDollar < 0 ? "at least " : "at most ";
  return (isBound && perDollar ? bound : "") + significant(perDollar);
}

function perDollar(scored, metric) {
  const rows = scored.filter((row) => row.perDollar != null).sort((a, b) => b.perDollar - a.perDollar);
  if (!rows.length) return null;
  const title = `${words(metric.name)} for each dollar`;
  const bars = {
    type: "bar",
    orientation: "h",
    x: rows.map((row) => row.perDollar),
    y: rows.map((_, index) => index),
    width: 0.66,
    text: rows.map(perDollarText),
    textposition: "outside",
    textfont: { color: colour("ink") },
    marker: { color: rows.map((row) => row.color), opacity: rows.map((row) => (row.is_ranked ? 1 : 0.5)) },
    hovertext: rows.map((row) => hover(row.name, ...notesOn(row), perDollarText(row))),
    customdata: rows.map((row) => row.address),
  };
  // The range leaves room for the figures beyond the bars' ends.
  const range = [1.3 * Math.min(0, ...bars.x), 1.3 * Math.max(0, ...bars.x) || 1];
  const xaxis = { ...axis(title), range, fixedrange: true };
  const layout = { xaxis, yaxis: rowAxis(rows.map((row) => row.name)) };
  return [
    h("h3", {}, "Score for each dollar"),
    chart(title, [bars], layout, { height: 90 + 30 * rows.length, agents: rows.map((row) => row.run) }),
  ];
}
