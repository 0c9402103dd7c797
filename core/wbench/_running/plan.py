"""From a user's settings to a run that is known to be able to start."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs.validators import gt, le, max_len

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game, load_suite, require_sound
from wbench._contract.options import Configurable, option, option_key
from wbench._contract.records import Puzzle
from wbench._contract.results import Result
from wbench._contract.text import printable
from wbench._episode.agent import Agent
from wbench._episode.executor import Executor
from wbench._episode.spec import EpisodeSpec, Limits
from wbench._registry import configured_game, registry
from wbench._scoring.order import fair_order
from wbench._store.manifest import aliases_for

MODEL_AGENT = "llm"
MAX_EPISODES = 1_000_000
_MAX_LABEL_LENGTH = 200


def _one_line(_: object, field: "attrs.Attribute[str]", text: str) -> None:
    if not text.strip() or printable(text) != text or "\n" in text:
        raise ValueError(f"{field.name!r} must be one line of text.")


@attrs.frozen(kw_only=True)
class Settings(Configurable):
    """A run's settings, under the same names on the command line, in a sweep's file and in Python."""

    name = "run"

    model: str | None = option(None, "The model to evaluate. It selects the LLM agent.")
    base_url: str | None = option(None, "The address of the model's server.")
    label: str | None = option(None, "The agent's name in results.", _one_line, max_len(_MAX_LABEL_LENGTH))
    suite: str | Path | None = option(None, "A suite's name, or a file of puzzles.")
    puzzles: tuple[str, ...] = option((), "Only this puzzle. Repeat it for more.")
    limit: int | None = option(None, "At most this many puzzles, as a fair sample of the suite.", gt(0))
    repeats: int = option(1, "Episodes on each puzzle.", gt(0))
    seed: int = option(0, "Seeds every episode and agent.")
    jobs: int = option(8, "Episodes at once.", gt(0), le(10_000))
    minutes: float | None = option(None, "Time limit of an episode, in place of the puzzle's.", gt(0))
    max_turns: int | None = option(None, "End an episode after this many turns.", gt(0))
    max_tokens: int | None = option(None, "End an episode after this many tokens, in and out.", gt(0))
    max_episode_cost: float | None = option(None, "End an episode after this many US dollars.", gt(0))
    turn_seconds: float | None = option(None, "Use a virtual clock, where a turn takes this long.", gt(0))
    max_cost: float | None = option(None, "Stop after this many US dollars; it can be resumed.", gt(0))
    executor: str = option("local", "Where episodes run.")
    game_options: Mapping[str, Any] = attrs.field(factory=dict)
    agent_options: Mapping[str, Any] = attrs.field(factory=dict)
    executor_options: Mapping[str, Any] = attrs.field(factory=dict)

    @property
    def limits(self) -> Limits:
        return Limits(
            minutes=self.minutes,
            turns=self.max_turns,
            tokens=self.max_tokens,
            cost_usd=self.max_episode_cost,
            turn_seconds=self.turn_seconds,
        )


@attrs.frozen(kw_only=True)
class Plan:
    """A run with everything looked up. `order` is that of play, and may go on past its `puzzles`."""

    game: Game
    agent: Agent
    executor: Executor
    suite: str
    suite_puzzles: Sequence[Puzzle]
    order: Sequence[Puzzle] = ()
    puzzles: Sequence[Puzzle]
    repeats: int
    seed: int
    jobs: int
    limits: Limits
    max_cost: float | None
    label: str = attrs.Factory(lambda self: self.agent.label, takes_self=True)
    aliases: Mapping[str, str] = attrs.Factory(lambda self: aliases_for(self.puzzles), takes_self=True)

    def __attrs_post_init__(self) -> None:
        _require_few_episodes(len(self.puzzles) * self.repeats)
        self.require_price(self.limits.cost_usd or self.max_cost)

    @property
    def episodes_at_once(self) -> int:
        return min(self.jobs, self.agent.max_jobs or self.jobs, len(self.puzzles) * self.repeats)

    def require_price(self, cost_limit: float | None) -> None:
        if cost_limit is not None and not self.agent.knows_its_cost:
            raise no_price(self.agent)

    def in_order_of_play(self) -> list[Puzzle]:
        own = {puzzle.id: puzzle for puzzle in self.puzzles}
        return [*(own.pop(puzzle.id) for puzzle in self.order if puzzle.id in own), *own.values()]

    def open_specs(self, results: Iterable[Result], run_folder: Path | None = None) -> list[EpisodeSpec]:
        """The episodes that have not finished, in the order of play."""
        finished = {(result.puzzle, result.repeat) for result in results if result.is_finished}
        pairs = itertools.product(range(self.repeats), self.in_order_of_play())
        return [self.spec(p, repeat, run_folder) for repeat, p in pairs if (p.id, repeat) not in finished]

    def spec(self, puzzle: Puzzle, repeat: int = 0, run_folder: Path | None = None) -> EpisodeSpec:
        alias = self.aliases.get(puzzle.id)
        return EpisodeSpec(self.game, puzzle, repeat, self.seed, self.limits, run_folder, alias=alias)

    def specs(self) -> Iterator[EpisodeSpec]:
        return (self.spec(puzzle, repeat) for repeat in range(self.repeats) for puzzle in self.puzzles)


def no_price(agent: Agent) -> UsageError:
    fix = "Leave out the limit."
    if "input_price" in agent.option_fields():
        fix = "Give the agent's options input_price and output_price, or leave out the limit."
    return UsageError(f"A cost limit cannot hold: the price of {agent.label} is unknown. {fix}")


def make_plan(game: str | Game, agent: str | Agent | None, settings: Settings) -> Plan:
    game = configured_game(game, settings.game_options).settled()
    game.check_ready()
    agent = _choose_agent(game, agent, settings)
    agent.check(game)
    suite = game.default_suite if settings.suite is None else str(settings.suite)
    suite_puzzles = load_suite(game, suite)
    order = _order(game, suite_puzzles, settings)
    return Plan(
        game=game,
        agent=agent,
        executor=registry().executor(settings.executor).configure(settings.executor_options),
        suite=suite_name(game, suite),
        suite_puzzles=suite_puzzles,
        order=order,
        puzzles=_choose(order, suite_puzzles, settings),
        repeats=settings.repeats,
        seed=settings.seed,
        jobs=settings.jobs,
        limits=settings.limits,
        max_cost=settings.max_cost,
        label=" ".join(settings.label.split()) if settings.label else agent.label,
    )


def options_by_game(games: Sequence[type[Game]], options: Mapping[str, Any]) -> list[dict[str, Any]]:
    """An option goes to the games that have it. One that none has goes to all, to be refused."""
    fields = [game.option_fields() for game in games]
    keyed = {option_key(key): value for key, value in options.items()}
    strange = keyed.keys() - {key for own in fields for key in own}
    return [{key: value for key, value in keyed.items() if key in own or key in strange} for own in fields]


def suite_name(game: Game, suite: str) -> str:
    """As a run records it: a path still holds when the run is resumed from elsewhere."""
    return suite if suite in game.suites else str(Path(suite).resolve())


def episode_specs(game: str | Game, **settings: Any) -> list[EpisodeSpec]:
    """The episodes that `evaluate` would play with these settings, for a bridge that drives them itself."""
    checked = Settings.configure(settings)
    game = configured_game(game, checked.game_options).settled()
    game.check_ready()
    suite_puzzles = load_suite(game, checked.suite)
    puzzles = _choose(_order(game, suite_puzzles, checked), suite_puzzles, checked)
    aliases = aliases_for(puzzles)
    return [
        EpisodeSpec(game, puzzle, repeat, checked.seed, checked.limits, alias=aliases.get(puzzle.id))
        for repeat, puzzle in itertools.product(range(checked.repeats), puzzles)
    ]


def find_puzzle(game: Game, puzzle_id: str, suite: str | Path | None) -> Puzzle:
    """Look in the suite or, if none is named, among all of the game's puzzles."""
    puzzles = {p.id: p for p in (game.known_puzzles() if suite is None else load_suite(game, suite))}
    if puzzle_id not in puzzles:
        raise UsageError(game.why_missing(puzzle_id) or unknown("puzzle", puzzle_id, puzzles))
    return puzzles[puzzle_id]


def _choose_agent(game: Game, agent: str | Agent | None, settings: Settings) -> Agent:
    model = {"model": settings.model, "base_url": settings.base_url}
    options = {**{key: value for key, value in model.items() if value is not None}, **settings.agent_options}
    if isinstance(agent, Agent):
        return agent.with_options(options)
    if agent is None and settings.base_url and "model" not in options:
        raise UsageError("--base-url needs --model.")
    name = agent or (MODEL_AGENT if "model" in options else game.baseline)
    kind = registry().agent(name, game.name)
    if settings.model is not None and "model" not in kind.option_fields():
        raise UsageError(f"The agent {name} uses no model. Leave out --agent or --model.")
    return kind.configure(options)


def _order(game: Game, suite_puzzles: Sequence[Puzzle], settings: Settings) -> Sequence[Puzzle]:
    """The puzzles that a limit takes from, in the order of play."""
    if not settings.puzzles:
        return fair_order(game, suite_puzzles)
    by_id = {puzzle.id: puzzle for puzzle in suite_puzzles}
    named = [
        by_id.get(key) or find_puzzle(game, key, settings.suite) for key in dict.fromkeys(settings.puzzles)
    ]
    return fair_order(game, named) if settings.limit else named


def _choose(order: Sequence[Puzzle], suite_puzzles: Sequence[Puzzle], settings: Settings) -> list[Puzzle]:
    chosen = order[: settings.limit]
    _require_few_episodes(len(chosen) * settings.repeats)
    require_sound(chosen)
    return list(chosen) if settings.puzzles else as_in_suite(chosen, suite_puzzles)


def as_in_suite(puzzles: Sequence[Puzzle], suite_puzzles: Sequence[Puzzle]) -> list[Puzzle]:
    """A run lists its puzzles and results in the suite's own order, whatever the order of play."""
    places = {puzzle.id: place for place, puzzle in enumerate(suite_puzzles)}
    return sorted(puzzles, key=lambda puzzle: places.get(puzzle.id, len(places)))


def _require_few_episodes(count: int) -> None:
    if count > MAX_EPISODES:
        raise UsageError(f"This is past the limit of {MAX_EPISODES:,} episodes in a run.")
