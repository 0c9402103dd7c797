// One episode, entry by entry.

import { address } from "report/address.js";
import { controls, searchBox } from "report/controls.js";
import { empty, facts, h, later, link, note, picture } from "report/dom.js";
import { clock, counted, fixed, isBilled, number, price, puzzleTitle, words } from "report/format.js";
import { unpackJson } from "report/packs.js";
import { maybeLink } from "report/tables.js";
import { chosenTally } from "report/tallies.js";

const HEADINGS = {
  start: "Start",
  turn: "Model",
  spend: "Billed, with no reply",
  call: "Call",
  note: "Note",
  resume: "Resumed",
  end: "End",
};
const FOLDED_ROLES = ["instructions", "reasoning"];
const FOLDED_LINES = 40;

/** Matches the query as plain text, whatever its case. */
export function matcher(query) {
  return new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "i");
}

export function marked(text, pattern) {
  return pattern
    ? text.split(pattern).map((piece, index) => (index % 2 ? h("mark", {}, piece) : piece))
    : text;
}

const nameOf = (file) => file.split("/").at(-1);

export const textsOf = (entry) => [
  entry.title,
  ...entry.parts.map(([, text]) => text),
  ...(entry.saved ?? []).map(nameOf),
];

export function transcript(study, place, episode) {
  const main = study.metrics[0].name;
  const here = { game: study.game, view: "transcripts", agent: episode.agent, episode: episode.id };
  const back = link(study.address("transcripts", { agent: episode.agent }), "All its episodes");
  const points = link(study.address("pareto", { puzzle: episode.puzzle }), "All points of this puzzle");
  const summary = [
    h("h3.first", {}, `${study.whose(episode)} on ${puzzleTitle(study.puzzle(episode.puzzle))}`),
    facts([
      [words(main), fixed(episode.metrics[main])],
      ["Ending", words(episode.ending)],
      ["Time", clock(episode.seconds)],
      ["Turns", number(episode.turns)],
      ["Tokens", episode.tokens ? number(episode.tokens) : null],
      ["Cost", isBilled(episode) ? price(episode) : null],
      ["Truncated replies", episode.truncated_replies || null],
      ["Answered by", episode.answered_by.join("; ")],
    ]),
    episode.error && h("p.notice", {}, episode.error),
    h("div.downloads", {}, back, points),
  ];
  if (!episode.transcript) return [summary, empty("This report was made without transcripts.")];
  const load = async () => entryList(study, { ...place, ...here }, await unpackJson(episode.transcript));
  return [summary, controls(searchBox({ ...place, ...here }, "Search this transcript")), later(load)];
}

function entryList(study, place, entries) {
  if (!entries.length) return empty("This episode has not begun.");
  const pattern = place.q && matcher(place.q);
  const tally = chosenTally(place);
  const wanted = entries.map(
    (entry) =>
      (!tally || tally.counts(entry)) && (!pattern || textsOf(entry).some((text) => pattern.test(text))),
  );
  const target = place.entry ? Number(place.entry) : savedIn(entries, place.saved);
  const items = entries.map(
    (entry, index) => wanted[index] && entryItem(study, place, entry, index, pattern),
  );
  if (items[target]) items[target].classList.add("target");
  const found = wanted.filter(Boolean).length;
  return [
    (pattern || tally) &&
      note(
        tally && `${tally.title}. `,
        `Found in ${found} of ${counted(entries.length, "entry", "entries")}. A time leads to its entry in the whole transcript.`,
      ),
    h("ol.transcript", {}, items),
  ];
}

/** Times cannot tell, since under --turn-seconds all the calls of a turn have the same. */
function savedIn(entries, file) {
  return file ? entries.findIndex((entry) => entry.saved?.includes(file) || entry.tried === file) : -1;
}

function bill(entry) {
  const tokens = entry.tokens && counted(entry.tokens, "token");
  return [tokens, price(entry, "cost unknown")].filter(Boolean).join(" · ");
}

export function entryItem(study, place, entry, index, pattern = null) {
  const time = link(
    address({ ...place, q: null, saved: null, tally: null, kind: null, entry: index }),
    clock(entry.seconds),
  );
  const spent = "cost" in entry && isBilled(entry) && h("small", {}, bill(entry));
  const cut = entry.is_truncated && h("p.refused", {}, "Cut off at the length limit");
  const title = entry.title && h("code", {}, marked(entry.title, pattern));
  const solution = (file, text) =>
    maybeLink(
      study.solution(place.agent, file) && study.address("solutions", { agent: place.agent, solution: file }),
      text,
    );
  const saved = [
    entry.saved?.map((file) => h("p.saved", {}, "Saved ", solution(file, marked(nameOf(file), pattern)))),
    entry.tried && h("p.saved", {}, solution(entry.tried, "The last try")),
  ];
  const parts = entry.parts.map(([role, text]) => part(role, text, pattern));
  const header = h("header", {}, h("b", {}, HEADINGS[entry.kind] ?? entry.kind), title, spent);
  const item = h(
    "li",
    {},
    h("time", {}, time),
    h("div", {}, header, parts, cut, entry.images?.map(picture), saved),
  );
  item.dataset.kind = entry.kind;
  return item;
}

function part(role, text, pattern) {
  const body = h(`pre.role-${role}`, {}, marked(text, pattern));
  const lines = text.split("\n").length;
  if (!FOLDED_ROLES.includes(role) && lines <= FOLDED_LINES) {
    return role === "refusal" ? [h("p.refused", {}, "Refused"), body] : body;
  }
  const summary = h("summary", {}, `${words(role)} `, h("small", {}, text.slice(0, 200)));
  return h("details", { open: role === "text" || Boolean(pattern && pattern.test(text)) }, summary, body);
}
