// The list of episodes, a search through their transcripts, or one of them in full.

import { address } from "report/address.js";
import { causes } from "report/causes.js";
import { controls, episodeFilters, filter, paged, passesFilter, searchBox } from "report/controls.js";
import { empty, failure, h, link } from "report/dom.js";
import { clock, counted, fixed, isBilled, number, price, puzzleTitle, words } from "report/format.js";
import { unpackJson } from "report/packs.js";
import { table } from "report/tables.js";
import { chosenTally } from "report/tallies.js";
import { marked, matcher, textsOf, transcript } from "report/transcript.js";

const PAGE_SIZE = 100;
const CONTEXT_LENGTH = 70;

export function transcripts(study, place) {
  const slice = study.slices.find((each) => each.key === place.slice);
  const tally = chosenTally(place);
  const wanted = passesFilter(place);
  const found = study.episodes.filter(
    (episode) =>
      ["agent", "puzzle", "ending"].every((name) => wanted(name, episode[name])) &&
      wanted("episode", episode.id) &&
      (!tally || tally.countIn(episode) > 0) &&
      (!slice || study.puzzle(episode.puzzle).groups[slice.group] === slice.value),
  );
  if (found.length === 1 && place.agent && (place.episode || place.puzzle))
    return transcript(study, place, found[0]);
  const isSearchable = study.episodes.some((episode) => episode.transcript);
  const sliceLabel = (key) => words(key.replace(":", ": "));
  const list = { ...place, episode: null };
  return [
    controls(
      episodeFilters(study, list),
      study.slices.length > 0 &&
        filter(
          list,
          "slice",
          "Label",
          study.slices.map((each) => each.key),
          sliceLabel,
        ),
      filter(
        list,
        "ending",
        "Ending",
        study.episodes.map((episode) => episode.ending),
        words,
      ),
      isSearchable && searchBox(list, "Search the transcripts"),
    ),
    tally &&
      h(
        "p.notice",
        {},
        `${tally.title}. `,
        link(address({ ...list, tally: null, kind: null, page: null }), "Show all episodes"),
      ),
    results(study, place, found, isSearchable),
  ];
}

function results(study, place, found, hasTranscripts) {
  const tally = chosenTally(place);
  if (!found.length) return empty("There are no such episodes.");
  if (hasTranscripts && place.q) return matches(study, place.q, found);
  if (hasTranscripts && tally)
    return causes(study, place, tally, found, (episode) => episodeLink(study, episode));
  return episodeTable(study, place, found);
}

function episodeLink(study, episode, choices = {}) {
  const href = study.address("transcripts", { agent: episode.agent, episode: episode.id, ...choices });
  return link(
    href,
    puzzleTitle(study.puzzle(episode.puzzle)),
    study.agent(episode.agent).repeats > 1 && `, repeat ${episode.repeat}`,
  );
}

function episodeTable(study, place, found) {
  const [episodes, pager] = paged(place, found, PAGE_SIZE);
  const main = study.metrics[0].name;
  const rows = episodes.map((episode) => [
    episodeLink(study, episode),
    episode.agent,
    words(episode.ending),
    fixed(episode.metrics[main]),
    ...[clock(episode.seconds), number(episode.turns), number(episode.calls)].map(
      (text) => episode.has_begun && text,
    ),
    episode.tokens ? number(episode.tokens) : "",
    isBilled(episode) ? price(episode) : "",
  ]);
  return [
    table(
      ["Episode", "Agent", "Ending", words(main), "Time", "Turns", "Calls", "Tokens", "Cost"],
      "lll",
      rows,
    ),
    pager,
  ];
}

/** Unpacks one transcript at a time, and stops when the reader moves on. */
function matches(study, query, episodes) {
  const pattern = matcher(query);
  const status = h("p.note", { role: "status" });
  const list = h("ul.matches");
  const holder = h("div", { ariaBusy: "true" }, status, list);
  const scan = async () => {
    for (const [index, episode] of episodes.entries()) {
      const entries = await unpackJson(episode.transcript);
      if (!holder.isConnected) return;
      const texts = entries.flatMap(textsOf).filter((text) => pattern.test(text));
      if (texts.length) {
        const start = Math.max(0, texts[0].search(pattern) - CONTEXT_LENGTH);
        const excerpt = h(
          "p",
          {},
          marked(texts[0].slice(start, start + query.length + 2 * CONTEXT_LENGTH), pattern),
        );
        const about = h("small", {}, ` ${episode.agent} · ${counted(texts.length, "passage")}`);
        list.append(h("li", {}, episodeLink(study, episode, { q: query }), about, excerpt));
      }
      const progress = index + 1 < episodes.length ? `, with ${episodes.length - index - 1} to go` : "";
      status.textContent = `Found in ${list.childElementCount} of ${counted(episodes.length, "episode")}${progress}.`;
    }
  };
  scan()
    .catch((error) => holder.append(failure(error)))
    .finally(() => (holder.ariaBusy = null));
  return holder;
}
