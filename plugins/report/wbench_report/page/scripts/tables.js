// Tables. Each chart has one too, which serves keyboards and screen readers.

import { button, h, link } from "report/dom.js";
import { number } from "report/format.js";

const ROWS_AT_A_TIME = 200;

/** `align` has an `l` or an `r` for each column. A row's first cell heads it. A long table grows on demand. */
export function table(titles, align, rows, rowsAtFirst = ROWS_AT_A_TIME) {
  const cell = (tag, scope) => (content, index) =>
    h(tag(index), { scope, className: align[index] === "l" ? "text" : "" }, content);
  const head = h("tr", {}, titles.map(cell(() => "th", "col")));
  const body = h("tbody");
  const more = button("", () => body.growTo(body.rows.length + ROWS_AT_A_TIME));
  body.growTo = (length = 0) => {
    const added = rows.slice(body.rows.length, length);
    body.append(...added.map((row) => h("tr", {}, row.map(cell((index) => (index ? "td" : "th"), "row")))));
    more.textContent = `Show more (${number(rows.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === rows.length;
  };
  body.growTo(rowsAtFirst);
  return h("div", {}, scrolling(h("table", {}, h("thead", {}, head), body)), more);
}

export function scrolling(content) {
  return h("div.scroll", { tabIndex: 0 }, content);
}

/** A table that stays folded until it is wanted. */
export function numbers(makeTable, summary = "The numbers") {
  const details = h("details.numbers", {}, h("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(makeTable()), { once: true });
  return details;
}

export const maybeLink = (href, ...children) => (href ? link(href, children) : children);

/** From a value to its share of the full shade. */
function heatOf(values, metric) {
  if (!metric || metric.bounds || values.some((value) => value < 0)) {
    const usualTop = metric?.bounds && !metric.total ? metric.bounds[1] : 0;
    const top = values.reduce((most, value) => Math.max(most, Math.abs(value)), usualTop) || 1;
    return (value) => Math.abs(value) / top;
  }
  // Without a range, one huge value would leave all others in one shade. So they go by rank, the best darkest.
  const ranked = [...new Set(values)].sort((a, b) => (metric.higher_is_better ? a - b : b - a));
  const shares = new Map(ranked.map((value, rank) => [value, (rank + 1) / ranked.length]));
  return (value) => shares.get(value);
}

/** Each row is `{ title, cells }`, and each cell `{ value, content, title }` or nothing. */
export function heatTable(corner, titles, rows, metric) {
  const values = rows.flatMap((row) => row.cells.filter(Boolean).map((cell) => cell.value));
  const heat = heatOf(values, metric);
  const body = rows.map((row) => {
    const data = row.cells.map((cell) => {
      const element = h("td", { title: cell?.title ?? "" }, cell?.content);
      if (cell) element.style.setProperty("--heat", heat(cell.value));
      element.classList.toggle("negative", cell?.value < 0);
      return element;
    });
    return h("tr", {}, h("th.name", { scope: "row" }, row.title), data);
  });
  const columns = titles.map((title) => h("th", { scope: "col" }, title));
  const head = h("thead", {}, h("tr", {}, h("th.name", { scope: "col" }, corner), columns));
  return scrolling(h("table.heat", {}, head, h("tbody", {}, body)));
}
