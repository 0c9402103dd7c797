// Charts, drawn by plotly in the page's colours. Each series differs in shape as well as in colour.

import { fileButtons } from "report/chart_files.js";
import { failure, h } from "report/dom.js";
import { plain } from "report/format.js";
import { unpack } from "report/packs.js";

const COLOURS = 7;
const SYMBOLS = [
  ["circle", "●"],
  ["square", "■"],
  ["diamond", "◆"],
  ["triangle-up", "▲"],
  ["cross", "✚"],
  ["triangle-down", "▼"],
  ["x", "✖"],
  ["triangle-left", "◀"],
  ["triangle-right", "▶"],
];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];
// Values that span more than this factor get a logarithmic axis.
const WIDE_SPAN = 7;
// A count up to this stays on a plain axis.
const SMALL_COUNT = 30;
const MOST_DOTS = 500;

const drawn = new Map();
let library;

function loadPlotly() {
  library ??= unpack("plotly")
    .then((response) => response.text())
    .then((text) => document.head.append(h("script", { text })));
  return library;
}

export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export const hover = (...lines) => lines.filter(Boolean).map(plain).join("<br>");

export function look(index) {
  const [symbol, glyph] = SYMBOLS[index % SYMBOLS.length];
  const dash = DASHES[index % DASHES.length];
  return { color: colour(`series-${index % COLOURS}`), symbol, glyph, dash };
}

/** A hollow marker is for what is set apart. */
export function marker(index, size = 10, isHollow = false) {
  const { color, symbol } = look(index);
  if (isHollow) return { color, symbol: `${symbol}-open`, size, line: { color, width: 1.6 } };
  return { color, symbol, size, line: { color: colour("paper"), width: 1 } };
}

export function line(index) {
  const { color, dash } = look(index);
  return { color, dash, width: 2, shape: "hv" };
}

/** A key that several charts share. Each item is a glyph, its colour and a label. */
export function legend(items) {
  const item = ([glyph, color, label]) =>
    h("li", {}, h("span", { style: `color:${color}`, ariaHidden: "true" }, glyph), " ", label);
  return h("ul.legend", {}, items.filter(Boolean).map(item));
}

export const keyOf = (index, label) => [look(index).glyph, look(index).color, label];

/** An axis for these values, with whole ticks if they are few whole numbers. */
export function axis(title, values = []) {
  const low = values.reduce((least, value) => Math.min(least, value), Infinity);
  const high = values.reduce((most, value) => Math.max(most, value), -Infinity);
  const settings = { title: { text: plain(title), standoff: 10 } };
  const isWhole = values.length > 0 && values.every(Number.isInteger);
  if (low > 0 && high / low > WIDE_SPAN && !(isWhole && high <= SMALL_COUNT)) {
    settings.title.text += " (log scale)";
    return { ...settings, type: "log", dtick: high / low > 500 ? 1 : "D2", minorloglabels: "complete" };
  }
  return isWhole && high - low < 6 ? { ...settings, dtick: 1 } : settings;
}

/** An axis that starts at zero, unless it is logarithmic. */
export function axisFromZero(title, values = []) {
  const fitted = axis(title, values);
  return fitted.type === "log" ? fitted : { ...axis(title), rangemode: "tozero" };
}

/** An axis with a row for each name, from the top. Traces place their values at 0, 1, 2 and so on.
 * Long names are shortened on the page, and whole in its files. */
export function rowAxis(names) {
  const longest = innerWidth < 700 ? 16 : 40;
  const short = (name) => (name.length > longest ? `${name.slice(0, longest - 9)}…${name.slice(-8)}` : name);
  const ticks = { tickvals: names.map((_, row) => row), ticktext: names.map((name) => plain(short(name))) };
  return {
    ...ticks,
    wholeNames: names.map(plain),
    range: [names.length - 0.4, -0.6],
    showgrid: false,
    showline: false,
    ticks: "",
    ticklabelstandoff: 8,
    fixedrange: true,
  };
}

export function whiskers(estimates, color) {
  const array = estimates.map(({ mean, high }) => (high ?? mean) - mean);
  const arrayminus = estimates.map(({ mean, low }) => mean - (low ?? mean));
  return { type: "data", symmetric: false, array, arrayminus, color, thickness: 1.2, width: 0 };
}

function themed(layout) {
  const lines = { gridcolor: colour("grid"), linecolor: colour("rule"), tickcolor: colour("rule") };
  const base = { ...lines, showline: true, zeroline: false, automargin: true, ticks: "outside", ticklen: 4 };
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("muted") };
  return {
    font,
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    margin: { l: 8, r: 16, t: 12, b: 8 },
    showlegend: false,
    hovermode: "closest",
    // On a touch screen, a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    hoverlabel: {
      bgcolor: colour("ink"),
      bordercolor: colour("ink"),
      font: { ...font, color: colour("paper") },
    },
    ...layout,
    xaxis: { ...base, ...layout.xaxis },
    yaxis: { ...base, ...layout.yaxis },
  };
}

/** At most `MOST_DOTS` of the items, evenly spaced, since a browser draws each dot as an element. */
export function sample(items) {
  const stride = Math.ceil(items.length / MOST_DOTS);
  return items.filter((_, index) => index % stride === 0);
}

export const sampleNote = (count) =>
  count > MOST_DOTS ? ` The dots are one puzzle in ${Math.ceil(count / MOST_DOTS)}.` : "";

/** A click on a point goes to the address in its `customdata`. Its files get `keys` and the marks of `agents`. */
export function chart(description, traces, layout, { height = 360, keys = [], agents = [] } = {}) {
  const element = h("div.chart", { role: "img", ariaLabel: description, ariaBusy: "true" });
  element.style.height = `${height}px`;
  const data = traces.filter(Boolean).map((trace) => ({ hoverinfo: "text", cliponaxis: false, ...trace }));
  const observer = new ResizeObserver(async ([{ contentRect }]) => {
    try {
      await loadPlotly();
      if (!contentRect.width || !drawn.has(element)) return;
      if (element.data) return void (await Plotly.relayout(element, { width: contentRect.width }));
      const size = { width: contentRect.width, height };
      await Plotly.newPlot(element, data, themed({ ...layout, ...size }), { displayModeBar: false });
      element.on?.(
        "plotly_click",
        ({ points }) => points[0].customdata && (location.hash = points[0].customdata),
      );
      element.ariaBusy = null;
    } catch (error) {
      if (drawn.has(element)) element.replaceWith(failure(error));
    }
  });
  drawn.set(element, observer);
  observer.observe(element);
  const files = fileButtons(element, description, keys.filter(Boolean), agents.filter(Boolean));
  return h("div.chart-frame", {}, element, files);
}

/** Frees the charts on the page, before others take their place. */
export function discardCharts() {
  for (const [element, observer] of drawn) {
    if (!element.isConnected) continue;
    observer.disconnect();
    drawn.delete(element);
    window.Plotly?.purge(element);
  }
}
