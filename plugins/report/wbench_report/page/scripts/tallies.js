// What How agents played counts, and the choice of some of it in an address.

import { words } from "report/format.js";

const asWritten = (tool) => tool;

export const TALLIES = {
  calls: { title: "Calls by tool", noun: "Calls", none: "No agent has made a call.", label: asWritten },
  failures: {
    title: "Failed runs by cause",
    noun: "Failed runs",
    none: "No run of a solution has failed.",
    label: words,
  },
  refused: {
    title: "Refused calls by tool",
    noun: "Refused calls",
    none: "No call was refused.",
    label: asWritten,
  },
};

export const tallyChoices = (key, kinds) => ({ tally: key, kind: kinds.join("\n") });

/** The kinds of entry that the address asks for, or null. */
export function chosenTally(place) {
  if (!Object.hasOwn(TALLIES, place.tally) || !place.kind) return null;
  const { noun, label } = TALLIES[place.tally];
  const kinds = place.kind.split("\n");
  return {
    title: `${noun}: ${kinds.map(label).join(", ")}`,
    choices: tallyChoices(place.tally, kinds),
    counts: (entry) => Boolean(entry.tallies?.[place.tally]?.some((kind) => kinds.includes(kind))),
    countIn: (episode) =>
      Object.entries(episode.tallies[place.tally]).reduce(
        (sum, [kind, count]) => sum + (kinds.includes(kind) ? count : 0),
        0,
      ),
  };
}
