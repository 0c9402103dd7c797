// One game's figures, with the look-ups and addresses that views share.

import { address } from "report/address.js";
import { unpackJson } from "report/packs.js";

const loaded = new Map();

export function loadStudy({ game, figures }) {
  if (!loaded.has(game))
    loaded.set(
      game,
      unpackJson(figures).then((data) => new Study(game, data)),
    );
  return loaded.get(game);
}

class Study {
  #puzzles;
  #agents;
  #solutions;

  constructor(game, figures) {
    Object.assign(this, figures, { game });
    this.agents.forEach((agent, index) => (agent.index = index));
    this.puzzles.forEach((puzzle, index) => (puzzle.index = index));
    this.runs = this.agents.filter((agent) => agent.is_run);
    this.playedRuns = this.runs.filter((run) => !run.is_search);
    this.#puzzles = new Map(this.puzzles.map((puzzle) => [puzzle.id, puzzle]));
    this.#agents = new Map(this.agents.map((agent) => [agent.name, agent]));
    const solutions = [...this.points, ...this.bettered];
    this.#solutions = new Map(solutions.map((point) => [JSON.stringify([point.agent, point.file]), point]));
  }

  puzzle(id) {
    return this.#puzzles.get(id);
  }

  agent(name) {
    return this.#agents.get(name);
  }

  /** The agent of an episode or a point, with the repeat if its run has several. */
  whose({ agent, repeat }) {
    return this.agent(agent)?.repeats > 1 ? `${agent}, repeat ${repeat}` : agent;
  }

  /** The point of a run's file, if the report holds that solution. */
  solution(agent, file) {
    return file ? this.#solutions.get(JSON.stringify([agent, file])) : undefined;
  }

  /** The named table, or else the first, with its agents and puzzles. */
  table(id) {
    const table = this.tables.find((each) => each.id === id) ?? this.tables[0];
    const agents = table.agents.map((name) => this.agent(name));
    return { ...table, agents, puzzles: table.puzzles.map((puzzle) => this.puzzle(puzzle)) };
  }

  /** The named metric, or else the main one. */
  metric(name) {
    return this.metrics.find((metric) => metric.name === name) ?? this.metrics[0];
  }

  /** The position of the named objective, or else `fallback`. */
  objective(name, fallback = 0) {
    const index = this.objectives.findIndex((objective) => objective.name === name);
    return index < 0 ? Math.min(fallback, this.objectives.length - 1) : index;
  }

  /** The named puzzle, or else one where a run has a new point, or else the one where the runs found most scores. */
  featured(id, agent) {
    if (this.puzzle(id)) return this.puzzle(id);
    const own = this.points.filter(
      (point) => point.file && point.counts && (!this.agent(agent)?.is_run || point.agent === agent),
    );
    const scores = new Map(this.puzzles.map((puzzle) => [puzzle.id, new Set()]));
    for (const point of own) scores.get(point.puzzle).add(String(point.score));
    const [richest] = [...scores].reduce((best, next) => (next[1].size > best[1].size ? next : best));
    return this.puzzle(own.find((point) => point.novelty)?.puzzle ?? richest);
  }

  address(view, choices = {}) {
    return address({ game: this.game, view, ...choices });
  }

  /** A published agent has no transcripts, and so no address. */
  transcriptsOf(agent, choices = {}) {
    return agent.is_run ? this.address("transcripts", { agent: agent.name, ...choices }) : null;
  }

  transcriptOf(point) {
    return this.address("transcripts", { agent: point.agent, episode: point.episode, saved: point.file });
  }
}
