// Controls that keep their choice in the address.

import { address, go } from "report/address.js";
import { h, link } from "report/dom.js";
import { number, puzzleTitle, words } from "report/format.js";

// A suite with more puzzles than this gets a box to type in, in place of a list.
const MOST_LISTED = 500;

export const controls = (...children) => h("div.controls", {}, children);

const dropped = (names) => Object.fromEntries(names.map((name) => [name, null]));

/** `options` are pairs of a value and a label. A change drops the choices named in `resets`. */
export function choice(place, name, label, options, value = place[name] ?? "", resets = ["page"]) {
  const onchange = (event) => go({ ...place, ...dropped(resets), [name]: event.target.value });
  const items = options.map(([key, text]) => h("option", { value: key }, text));
  return h("label", {}, label, h("select", { name, value, onchange }, items));
}

export function metricChoice(study, place) {
  const options = study.metrics.map(({ name }) => [name, words(name)]);
  return choice(place, "metric", "Metric", options, study.metric(place.metric).name);
}

/** Scores over many puzzles compare only within a table. */
export function tableChoice(study, place) {
  const options = study.tables.map(({ id, title }) => [id, title]);
  return options.length > 1 && choice(place, "table", "Table", options, study.table(place.table).id);
}

export function objectiveChoice(study, place, name, label, index) {
  const options = study.objectives.map((objective) => [objective.name, words(objective.name)]);
  return options.length > 1 && choice(place, name, label, options, options[index][0]);
}

/** The puzzles of the set `starred` come first. */
export function puzzleChoice(study, place, chosen, starred = new Set()) {
  const resets = ["page", "point", "by"];
  const options = [...starred, ...study.puzzles.filter((puzzle) => !starred.has(puzzle))].map((puzzle) => [
    puzzle.id,
    (starred.has(puzzle) ? "☆ " : "") + puzzleTitle(puzzle),
  ]);
  if (options.length > MOST_LISTED) return puzzleBox(study, place, chosen, resets);
  if (!chosen) options.unshift(["", "All"]);
  return choice(place, "puzzle", "Puzzle", options, chosen?.id, resets);
}

function puzzleBox(study, place, chosen, resets) {
  const box = h("input", { type: "search", name: "puzzle", value: chosen?.id ?? place.puzzle ?? "" });
  box.oninput = () => box.setCustomValidity("");
  box.onchange = () => {
    const typed = box.value.trim();
    const mentions = (puzzle) => puzzleTitle(puzzle).toLowerCase().includes(typed.toLowerCase());
    const puzzle = study.puzzle(typed) ?? study.puzzles.find(mentions);
    if (puzzle) return go({ ...place, ...dropped(resets), puzzle: typed && puzzle.id });
    box.setCustomValidity("No puzzle has that in its id or its name.");
    box.reportValidity();
  };
  return h("label", {}, "Puzzle, by id or name", box);
}

/** A choice among some values, or all of them. */
export function filter(place, name, label, values, labelOf = (value) => value) {
  const options = [...new Set(values)].map((value) => [value, labelOf(value)]);
  return choice(place, name, label, [["", "All"], ...options]);
}

export const passesFilter = (place) => (name, value) => !place[name] || place[name] === value;

export function episodeFilters(study, place) {
  const names = study.runs.map((run) => run.name);
  return [filter(place, "agent", "Agent", names), puzzleChoice(study, place, null)];
}

/** It searches on Enter or when it is emptied. A search on leaving it would swallow the click that left. */
export function searchBox(place, label) {
  const box = h("input", {
    type: "search",
    name: "q",
    value: place.q ?? "",
    placeholder: "Type, then Enter",
  });
  const search = () => go({ ...place, page: null, entry: null, saved: null, q: box.value.trim() });
  box.onkeydown = (event) => void (event.key === "Enter" && search());
  box.oninput = () => place.q && !box.value && search();
  return h("label", {}, label, box);
}

/** One page of a long list, and the links to its neighbours. */
export function paged(place, items, size) {
  const pages = Math.ceil(items.length / size);
  const page = Math.max(1, Math.min(pages, parseInt(place.page) || 1));
  const turn = (to, text) => to >= 1 && to <= pages && link(address({ ...place, page: to }), text);
  const position = h("span", {}, `Page ${page} of ${number(pages)}`);
  const pager = h(
    "nav.pager",
    { ariaLabel: "Pages" },
    turn(page - 1, "Previous"),
    position,
    turn(page + 1, "Next"),
  );
  return [items.slice((page - 1) * size, page * size), pages > 1 && pager];
}
