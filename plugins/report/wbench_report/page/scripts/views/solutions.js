// A gallery of solutions, or one of them in full.

import { controls, episodeFilters, filter, paged, passesFilter } from "report/controls.js";
import { empty, h, imageSource, later } from "report/dom.js";
import { score, words } from "report/format.js";
import { unpackJson } from "report/packs.js";
import { isSetApart, solutionPanel, UNDER_PASS_MARK } from "report/solution.js";

const PAGE_SIZE = 12;

function outcomeOf(point) {
  if (point.novelty) return "new point";
  if (point.is_under_pass_mark) return UNDER_PASS_MARK;
  return isSetApart(point) ? point.standing : point.status;
}

export function solutions(study, place) {
  const all = study.points.filter((point) => point.file);
  const chosen = study.solution(place.agent, place.solution);
  if (chosen) return [solutionPanel(study, chosen)];
  const wanted = passesFilter(place);
  const found = all.filter(
    (point) =>
      wanted("agent", point.agent) && wanted("puzzle", point.puzzle) && wanted("outcome", outcomeOf(point)),
  );
  const [points, pager] = paged(place, varied(found), PAGE_SIZE);
  return [
    controls(episodeFilters(study, place), filter(place, "outcome", "Outcome", all.map(outcomeOf), words)),
    points.length
      ? h(
          "ul.gallery",
          {},
          points.map((point) => card(study, point)),
        )
      : empty("There are no such solutions."),
    pager,
  ];
}

/** New points first, then a solution of each puzzle in turn. */
function varied(points) {
  const seen = new Map();
  const ranked = points.map((point) => {
    seen.set(point.puzzle, (seen.get(point.puzzle) ?? 0) + 1);
    return { point, turn: point.novelty ? 0 : seen.get(point.puzzle) };
  });
  return ranked.sort((a, b) => a.turn - b.turn).map(({ point }) => point);
}

function card(study, point) {
  const preview = later(async () => {
    const { images, text } = await unpackJson(point.solution);
    return images.length
      ? h("img", { src: imageSource(images[0]), alt: "" })
      : h("pre", {}, text.slice(0, 600));
  });
  preview.classList.add("preview");
  const puzzle = study.puzzle(point.puzzle);
  const unit = study.objectives.length === 1 ? `${words(study.objectives[0].name)} ` : "";
  const caveat = point.is_under_pass_mark ? UNDER_PASS_MARK : point.standing !== "clean" && point.standing;
  const outcome = point.counts
    ? [unit + score(point.score), point.novelty && h("span.new", {}, "new"), caveat && `, ${caveat}`]
    : words(outcomeOf(point));
  const href = study.address("solutions", { agent: point.agent, solution: point.file });
  return h(
    "li",
    {},
    h(
      "a",
      { href },
      preview,
      h("b", {}, puzzle.name || puzzle.id),
      h("span", {}, outcome),
      h("small", {}, study.whose(point)),
    ),
  );
}
