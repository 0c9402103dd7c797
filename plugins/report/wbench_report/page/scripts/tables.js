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

/** Shades each cell of `[cell, value]` pairs by its share of the largest value, or of `usualTop`. */
function shade(cells, usualTop = 0) {
  const top = cells.reduce((most, [, value]) => Math.max(most, Math.abs(value ?? 0)), usualTop) || 1;
  for (const [cell, value] of cells) {
    cell.style.setProperty("--heat", Math.abs(value ?? 0) / top);
    cell.classList.toggle("negative", value < 0);
  }
}

/** Each row is `{ title, cells }`, and each cell `{ value, content, title }` or nothing. */
export function heatTable(corner, titles, rows, usualTop) {
  const cells = [];
  const body = rows.map((row) => {
    const data = row.cells.map((cell) => {
      const element = h("td", { title: cell?.title ?? "" }, cell?.content);
      cells.push([element, cell?.value]);
      return element;
    });
    return h("tr", {}, h("th.name", { scope: "row" }, row.title), data);
  });
  shade(cells, usualTop);
  const columns = titles.map((title) => h("th", { scope: "col" }, title));
  const head = h("thead", {}, h("tr", {}, h("th.name", { scope: "col" }, corner), columns));
  return scrolling(h("table.heat", {}, head, h("tbody", {}, body)));
}
