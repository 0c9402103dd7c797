// The very entries that a bar of How agents played counts, from every episode that has some.

import { paged } from "report/controls.js";
import { h, later, link, note } from "report/dom.js";
import { counted } from "report/format.js";
import { unpackJson } from "report/packs.js";
import { entryItem } from "report/transcript.js";

const EPISODES_A_PAGE = 10;
const ENTRIES_AN_EPISODE = 5;

export function causes(study, place, tally, episodes, episodeLink) {
  const [shown, pager] = paged(place, episodes, EPISODES_A_PAGE);
  const total = episodes.reduce((sum, episode) => sum + tally.countIn(episode), 0);
  const excerpt = async (episode) => {
    const here = { game: study.game, view: "transcripts", agent: episode.agent, episode: episode.id };
    const entries = [...(await unpackJson(episode.transcript)).entries()].filter(([, entry]) =>
      tally.counts(entry),
    );
    const items = entries
      .slice(0, ENTRIES_AN_EPISODE)
      .map(([index, entry]) => entryItem(study, here, entry, index));
    const all = study.address("transcripts", { ...here, ...tally.choices });
    return [
      h("ol.transcript", {}, items),
      entries.length > items.length && note(link(all, `All ${entries.length} in this episode`)),
    ];
  };
  return [
    note(
      `${counted(total, "entry", "entries")} in ${counted(episodes.length, "episode")}. A time leads to its entry in the whole transcript.`,
    ),
    shown.map((episode) => [
      h("h3", {}, episodeLink(episode), " ", h("small", {}, episode.agent)),
      later(() => excerpt(episode)),
    ]),
    pager,
  ];
}
