// Filters and sorts the leaderboard. Each filter's table is already in the page.

import { go } from "report/address.js";
import { h } from "report/dom.js";

export function leaderboard(section, place) {
  const slices = [...section.querySelectorAll("[data-slice]")];
  const chosen = slices.find((slice) => slice.dataset.slice === place.slice) ?? slices[0];
  for (const slice of slices) slice.hidden = slice !== chosen;
  section.classList.toggle("every-metric", Boolean(place.all));

  const select = section.querySelector("[name=slice]");
  if (select) {
    select.value = chosen.dataset.slice;
    select.onchange = () => go({ ...place, slice: select.value });
  }
  const all = section.querySelector("[name=all]");
  if (all) {
    all.checked = Boolean(place.all);
    all.onchange = () => go({ ...place, all: all.checked ? 1 : null });
  }
  for (const table of section.querySelectorAll("table")) if (!table.closest("[hidden]")) sort(table, place);
}

function sort(table, place) {
  const headers = [...table.querySelectorAll("th[data-sort]")];
  const asked = headers.find((header) => header.dataset.sort === place.sort);
  const sorted = asked ?? headers[0];
  // The order belongs to its column, so a table without that column is by rank, the best first.
  const order =
    asked && ["ascending", "descending"].includes(place.order) ? place.order : sorted.dataset.first;
  for (const header of headers) {
    if (!header.firstElementChild) header.append(h("button", { type: "button" }, [...header.childNodes]));
    const reverse = order === "ascending" ? "descending" : "ascending";
    const next = header === sorted ? reverse : header.dataset.first;
    header.ariaSort = header === sorted ? order : null;
    header.firstElementChild.onclick = () => go({ ...place, sort: header.dataset.sort, order: next });
  }

  const body = table.tBodies[0];
  const valueOf = (row, column = sorted.cellIndex) => parseFloat(row.cells[column].dataset.value);
  const sign = order === "ascending" ? 1 : -1;
  const compare = (a, b) =>
    isNaN(valueOf(a)) - isNaN(valueOf(b)) ||
    sign * (valueOf(a) - valueOf(b)) ||
    valueOf(a, 0) - valueOf(b, 0);
  body.append(...[...body.rows].sort(compare));

  const barred = sorted.matches(".estimate") ? sorted : table.querySelector(".deciding");
  for (const row of body.rows) {
    for (const cell of row.cells) cell.classList.toggle("barred", cell.cellIndex === barred?.cellIndex);
  }

  // The names stay at the left edge, so whatever is scrolled to must stop beside them.
  const pane = table.closest(".scroll");
  const covered = table.querySelector(".name").offsetWidth;
  const reveal = (header) => {
    const [cell, frame] = [header, pane].map((element) => element.getBoundingClientRect());
    const hidden = cell.left - (frame.left + covered);
    if (header.cellIndex > 1 && (hidden < 0 || cell.right > frame.right)) pane.scrollLeft += hidden;
  };
  for (const header of headers) {
    header.firstElementChild.onfocus = ({ target }) => target.matches(":focus-visible") && reveal(header);
  }
  if (asked) reveal(asked);
}
