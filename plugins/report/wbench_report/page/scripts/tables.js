// Tables. Each chart has one too, which serves keyboards and screen readers.

import { h, link } from "report/dom.js";

/** `align` has an `l` or an `r` for each column. A row's first cell heads it. */
export function table(titles, align, rows) {
  const cell = (tag, scope) => (content, index) =>
    h(tag(index), { scope, className: align[index] === "l" ? "text" : "" }, content);
  const head = h("tr", {}, titles.map(cell(() => "th", "col")));
  const body = rows.map((row) => h("tr", {}, row.map(cell((index) => (index ? "td" : "th"), "row"))));
  return scrolling(h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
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
export function shade(cells, usualTop = 0) {
  const top = cells.reduce((most, [, value]) => Math.max(most, value ?? 0), usualTop) || 1;
  for (const [cell, value] of cells) cell.style.setProperty("--heat", Math.max(0, value ?? 0) / top);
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
