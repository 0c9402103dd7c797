"""From a user's settings to a run that is known to be able to start."""

import itertools
from collections.abc import Container, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from attrs.validators import gt, le, max_len

from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game, load_suite, require_sound
from wbench._contract.options import Configurable, option, option_key
from wbench._contract.records import Puzzle
from wbench._contract.text import printable
from wbench._episode.agent import Agent
from wbench._episode.executor import Executor
from wbench._episode.spec import EpisodeSpec, Limits
from wbench._registry import configured_game, registry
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
    limit: int | None = option(None, "At most this many puzzles, spread evenly over levels.", gt(0))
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
    """A run with everything looked up. Its `puzzles` are taken from `choices`: the suite, or those named."""

    game: Game
    agent: Agent
    executor: Executor
    suite: str
    suite_puzzles: Sequence[Puzzle]
    choices: Sequence[Puzzle] = ()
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

    def spec(self, puzzle: Puzzle, repeat: int = 0, run_folder: Path | None = None) -> EpisodeSpec:
        alias = self.aliases.get(puzzle.id)
        return EpisodeSpec(self.game, puzzle, repeat, self.seed, self.limits, run_folder, alias=alias)

    def specs(self, run_folder: Path | None = None) -> Iterator[EpisodeSpec]:
        return (self.spec(p, repeat, run_folder) for repeat in range(self.repeats) for p in self.puzzles)


def no_price(agent: Agent) -> UsageError:
    takes_prices = "input_price" in agent.option_fields()
    fix = "Give the agent's options input_price and output_price" if takes_prices else "Price its turns"
    return UsageError(
        f"A cost limit cannot hold: the price of {agent.label} is unknown. {fix}, or leave out the limit."
    )


def make_plan(game: str | Game, agent: str | Agent | None, settings: Settings) -> Plan:
    game = configured_game(game, settings.game_options).settled()
    game.check_ready()
    agent = _choose_agent(game, agent, settings)
    agent.check(game)
    suite = game.default_suite if settings.suite is None else str(settings.suite)
    suite_puzzles = load_suite(game, suite)
    choices = _choices(game, suite_puzzles, settings)
    return Plan(
        game=game,
        agent=agent,
        executor=registry().executor(settings.executor).configure(settings.executor_options),
        suite=suite_name(game, suite),
        suite_puzzles=suite_puzzles,
        choices=choices,
        puzzles=_choose(game, choices, settings),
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
    puzzles = _choose(game, _choices(game, load_suite(game, checked.suite), checked), checked)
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


def _choices(game: Game, suite_puzzles: Sequence[Puzzle], settings: Settings) -> Sequence[Puzzle]:
    if not settings.puzzles:
        return suite_puzzles
    by_id = {puzzle.id: puzzle for puzzle in suite_puzzles}
    return [
        by_id.get(key) or find_puzzle(game, key, settings.suite) for key in dict.fromkeys(settings.puzzles)
    ]


def _choose(game: Game, choices: Sequence[Puzzle], settings: Settings) -> Sequence[Puzzle]:
    _require_few_episodes(min(settings.limit or len(choices), len(choices)) * settings.repeats)
    return first_in_order(game, choices, settings.limit or len(choices))


def first_in_order(
    game: Game, choices: Sequence[Puzzle], count: int, kept: Container[str] = ()
) -> Sequence[Puzzle]:
    """Those that are `kept`, filled up by the order of play. They are listed as among the choices."""
    if count < len(choices):
        ordered = sorted(fair_order(game, choices), key=lambda puzzle: puzzle.id not in kept)
        chosen = {puzzle.id for puzzle in ordered[:count]}
        choices = [puzzle for puzzle in choices if puzzle.id in chosen]
    require_sound(choices)
    return choices


def _require_few_episodes(count: int) -> None:
    if count > MAX_EPISODES:
        raise UsageError(f"This is past the limit of {MAX_EPISODES:,} episodes in a run.")


def fair_order(game: Game, puzzles: Sequence[Puzzle]) -> list[Puzzle]:
    piles: dict[str, list[Puzzle]] = {}
    for puzzle in puzzles:
        piles.setdefault(puzzle.groups.get(game.spread_by or "", ""), []).append(puzzle)
    rounds = itertools.zip_longest(*(piles[value] for value in sorted(piles)))
    return [puzzle for row in rounds for puzzle in row if puzzle]
