// Shows the game and the view that the address names.

import { address, currentPlace, takeControl } from "report/address.js";
import { discardCharts } from "report/chart.js";
import { failure } from "report/dom.js";
import { enterStep, laidOut, restore, revealTarget } from "report/position.js";
import { loadStudy } from "report/study.js";
import { assisted } from "report/views/assisted.js";
import { cost } from "report/views/cost.js";
import { groups } from "report/views/groups.js";
import { leaderboard } from "report/views/leaderboard.js";
import { methods } from "report/views/methods.js";
import { pareto } from "report/views/pareto.js";
import { play } from "report/views/play.js";
import { puzzles } from "report/views/puzzles.js";
import { search } from "report/views/search.js";
import { solutions } from "report/views/solutions.js";
import { transcripts } from "report/views/transcripts.js";

// A plain view adjusts its HTML. A drawn view returns the nodes of its slot.
const PLAIN = { leaderboard, methods };
const DRAWN = { cost, puzzles, groups, assisted, pareto, search, play, solutions, transcripts };
const TITLE = document.title;

let shownPage = null;
let latestVisit = 0;

function showOnly(elements, kind, name, links) {
  const chosen = [...elements].find((element) => element.dataset[kind] === name) ?? elements[0];
  for (const element of elements) element.hidden = element !== chosen;
  for (const link of links) link.ariaCurrent = link.dataset[kind] === chosen.dataset[kind] ? "page" : null;
  return chosen;
}

async function visit() {
  const number = ++latestVisit;
  const isWanted = () => number === latestVisit;
  const { position, arrive } = enterStep();
  const focused = takeControl();
  const asked = currentPlace();
  const all = (parent, selector) => parent.querySelectorAll(selector);
  const article = showOnly(all(document, ".game"), "game", asked.game, all(document, ".games a"));
  const section = showOnly(all(article, ".view"), "view", asked.view, all(article, ".views a"));
  const place = { ...asked, game: article.dataset.game, view: section.dataset.view };
  const heading = section.querySelector("h2");
  document.title = `${heading.textContent} · ${article.dataset.title} · ${TITLE}`;
  for (const tab of all(document, ".games a"))
    tab.href = address({ game: tab.dataset.game, view: place.view });

  const page = JSON.stringify([
    place.game,
    place.view,
    place.puzzle,
    place.episode,
    place.solution,
    place.page,
  ]);
  const isNewPage = page !== shownPage;
  if (isNewPage) document.querySelector(".overview")?.toggleAttribute("open", place.view === "leaderboard");
  if (isNewPage && shownPage) {
    heading.focus({ preventScroll: true });
    scrollTo(0, Math.min(scrollY, article.offsetTop));
  }
  shownPage = page;
  const tab = article.querySelector(".views [aria-current]");
  tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 3;

  if (place.view in PLAIN) {
    emptySlots();
    PLAIN[place.view](section, place);
  } else {
    await draw(section, place, isNewPage, isWanted);
  }
  if (!isWanted()) return;
  // A control that redrew its view has been replaced, and its successor takes the focus.
  if (focused) section.querySelector(`[name="${focused}"]`)?.focus({ preventScroll: true });
  await laidOut(isWanted);
  if (!isWanted()) return;
  if (position) await restore(position);
  else if (!focused) revealTarget();
  if (!isWanted()) return;
  arrive();
  document.body.dataset.shown = location.hash;
}

/** This also stops a trace that is playing and a search that is under way. */
function emptySlots() {
  discardCharts();
  for (const slot of document.querySelectorAll(".slot")) slot.replaceChildren();
}

async function draw(section, place, isNewPage, isWanted) {
  const slot = section.querySelector(".slot");
  // Holding the height keeps the page from jumping while a control redraws its view.
  const inSight = Math.min(slot.offsetHeight, innerHeight - slot.getBoundingClientRect().top);
  slot.style.minHeight = isNewPage ? "" : `${inSight}px`;
  slot.ariaBusy = "true";
  let nodes;
  try {
    const study = await loadStudy(section.closest(".game").dataset);
    if (!isWanted()) return;
    nodes = DRAWN[place.view](study, place);
  } catch (error) {
    nodes = [failure(error)];
  } finally {
    slot.ariaBusy = null;
  }
  emptySlots();
  slot.append(...nodes.flat(Infinity).filter(Boolean));
}

addEventListener("hashchange", visit);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", visit);
document.querySelector(".skip").onclick = () =>
  document.querySelector(".game:not([hidden]) .view:not([hidden]) h2").focus();
visit();
