"""Testing a game or an agent against the contract."""

import functools
import json
import pickle
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from wbench._authoring import game_checks
from wbench._authoring.playthrough import CheckFailed, Playthrough, play, require
from wbench._contract.errors import UsageError, unknown
from wbench._contract.game import Game, load_suite
from wbench._contract.records import Puzzle
from wbench._episode.agent import Agent
from wbench._registry import configured_game, registry

_PLAYS_WANTED = 2
_PUZZLES_TRIED = 60


@attrs.frozen
class Finding:
    """The result of one check. `problem` is None if it passed."""

    subject: str
    check: str
    problem: str | None


def check(
    subject: str | Game | Agent,
    *,
    game: str | Game | None = None,
    suite: str | Path | None = None,
    game_options: Mapping[str, Any] | None = None,
    agent_options: Mapping[str, Any] | None = None,
) -> list[Finding]:
    """Test a game or an agent, as `wbench check` does, on `suite` or else the game's default one.

    An agent plays `game`, or else each game that it can play and that is ready and has puzzles.
    """
    if isinstance(subject, Game) or (isinstance(subject, str) and subject in registry().games()):
        return list(_check_game(configured_game(subject, game_options).settled(), suite, agent_options or {}))
    findings: list[Finding] = []
    refusals: list[UsageError] = []
    for name in [game] if game else _games_of(subject):
        played = configured_game(name, game_options).settled()
        try:
            played.check_ready()
            puzzle = load_suite(played, suite)[0]
        except UsageError as refusal:
            refusals.append(refusal)
            continue
        findings += _check_agent(_agent(subject, played, agent_options or {}), played, puzzle)
    if refusals and not findings:
        raise refusals[0]
    return findings


def _games_of(subject: str | Agent) -> list[str]:
    agents = (
        [subject] if isinstance(subject, Agent) else [a for a in registry().agents() if a.name == subject]
    )
    if not agents:
        names = [*registry().games(), *(agent.name for agent in registry().agents())]
        raise UsageError(unknown("game or agent", str(subject), names))
    return [name for name in registry().games() if any(not a.games or name in a.games for a in agents)]


def _agent(subject: str | Agent, game: Game, options: Mapping[str, Any]) -> Agent:
    agent = subject if isinstance(subject, Agent) else registry().agent(subject, game.name).configure(options)
    agent.check(game)
    return agent


def _check_game(game: Game, suite: str | Path | None, agent_options: Mapping[str, Any]) -> Iterator[Finding]:
    plays: list[Playthrough] = []

    def starts() -> None:
        game.check_ready()
        agent = _agent(game.baseline, game, agent_options)
        for puzzle in load_suite(game, suite)[:_PUZZLES_TRIED]:
            played = play(game, agent, puzzle)
            if not plays or played.outcome.files or played.outcome.result.error:
                plays.append(played)
            if len(plays) > _PLAYS_WANTED:
                return

    yield _run(game.name, "starts", starts)
    if not plays:
        return
    yield _run(game.name, "puzzles", functools.partial(game_checks.puzzles, game, suite))
    for each in game_checks.checks_for(game):
        yield _run(game.name, each.__name__, functools.partial(each, game, plays))


def _check_agent(agent: Agent, game: Game, puzzle: Puzzle) -> Iterator[Finding]:
    first = functools.cache(lambda: play(game, agent, puzzle))

    def declaration() -> None:
        require(
            agent.configure(json.loads(json.dumps(agent.options()))) == agent, "Its options change in JSON."
        )
        require(pickle.loads(pickle.dumps(agent)) == agent, "It changes when it is pickled.")

    def plays() -> None:
        require(first().outcome.result.error is None, f"It ended in an error: {first().outcome.result.error}")

    def seeded_repeats() -> None:
        # A model need not repeat itself.
        turns = [event for event in first().events if event.kind == "turn"]
        if not any(event.data["usage"]["output_tokens"] for event in turns):
            require(play(game, agent, puzzle).moves == first().moves, "It played another way. Use seat.seed.")

    def resuming() -> None:
        resumed = play(game, agent, puzzle, [event for event in first().events if event.kind != "end"])
        require(resumed.moves == first().moves, "It left its logged path. Ask models inside seat.turn.")

    for each in (declaration, plays, *((seeded_repeats, resuming) if agent.repeatable else ())):
        yield _run(f"{agent.name} on {game.name}", each.__name__, each)


def _run(subject: str, name: str, one_check: Callable[[], None]) -> Finding:
    try:
        one_check()
    except (CheckFailed, UsageError) as failure:
        return Finding(subject, name, str(failure))
    except Exception as error:
        return Finding(subject, name, f"{type(error).__name__}: {error}")
    return Finding(subject, name, None)
