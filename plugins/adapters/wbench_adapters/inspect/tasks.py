"""The task, its solver, its scorer and its metrics."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import anyio
import attrs
import cattrs
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import sample_limits

import wbench
from wbench import Episode, EpisodeSpec, Event, ProviderFault, Result, Seat
from wbench_adapters.bridging.conversation import converse
from wbench_adapters.bridging.episodes import scored, shared_outcome, split_arguments
from wbench_adapters.bridging.secret_options import concealed, revealed, unredacted
from wbench_adapters.inspect.chat import InspectChat

_SETUP, _EVENTS, _FAULT = "wbench:setup", "wbench:events", "wbench:fault"
_specs_by_setup: dict[tuple[str, str], dict[str, EpisodeSpec]] = {}
_Factory = TypeVar("_Factory", bound=Callable[..., Any])


def _in_wbench(factory: _Factory) -> _Factory:
    """Inspect puts the package of a thing's module before its name, and has no way to give another."""
    factory.__module__ = "wbench"
    return factory


def register_games() -> None:
    """Register a task for each game in `wbench.registry()`."""
    for name in wbench.registry().games():
        task(name=name)(_task_factory(name))


def _task_factory(game: str) -> Callable[..., Task]:
    @_in_wbench
    def game_task(**arguments: Any) -> Task:
        settings, options = split_arguments(arguments)
        specs = wbench.episode_specs(game, game_options=revealed(game, options), **settings)
        settled = specs[0].game
        settled.warm_up()
        # Each sample says how its episode was set up, so that a log can be scored again.
        recorded = json.dumps({**settings, "game_options": concealed(settled)}, default=str)
        _specs_by_setup[game, recorded] = {spec.puzzle.id: spec for spec in specs}
        setup = {_SETUP: {"game": game, "arguments": recorded}}
        puzzles = [spec.puzzle for spec in specs]
        samples = [Sample(p.name or p.id, id=p.id, metadata={**p.groups, **setup}) for p in puzzles]
        return Task(
            dataset=MemoryDataset(samples, name=Path(settings.get("suite") or settled.default_suite).name),
            solver=play(),
            scorer=verification(),
            version=settled.version,
            fail_on_error=False,
            score_on_error=True,
            metadata={"variant": settled.variant},
        )

    return game_task


def _specs(game: str, arguments: str) -> dict[str, EpisodeSpec]:
    """The episodes of a task of this process, or else those of a log, which may be someone else's."""
    if (game, arguments) not in _specs_by_setup:
        settings, options = split_arguments(json.loads(arguments))
        fields = wbench.registry().game(game).option_fields()
        safe = {
            key: value
            for key, value in options.items()
            if key in fields and not fields[key].metadata.get("runs_code")
        }
        specs = wbench.episode_specs(game, game_options=revealed(game, safe), **settings)
        _specs_by_setup[game, arguments] = {spec.puzzle.id: spec for spec in specs}
    return _specs_by_setup[game, arguments]


def _spec_of(state: TaskState) -> EpisodeSpec:
    return attrs.evolve(_specs(**state.metadata[_SETUP])[str(state.sample_id)], repeat=state.epoch - 1)


@solver
@_in_wbench
def play() -> Solver:
    """Let the model play. The episode's log goes to the sample's store, however play ends."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        events: list[Event] = []
        working = sample_limits().working  # It leaves out waits for rate limits and connections.
        spec = _spec_of(state)
        seat = Seat(await asyncio.to_thread(Episode, spec, events.append, lambda: working.usage))
        try:
            await converse(seat, InspectChat(seat, state))
        except ProviderFault as fault:
            state.store.set(_FAULT, str(fault))
            raise
        finally:
            with anyio.CancelScope(shield=True):
                await seat.end()
            state.store.set(_EVENTS, spec.game.redact(spec.puzzle, [attrs.asdict(event) for event in events]))
        return state

    return solve


@metric(scores="unreduced")
@_in_wbench
def estimates() -> Metric:
    """The metrics of `wbench eval`, with the 95% intervals of those that it prints."""

    def compute(scores: list[SampleScore]) -> Value:
        if not scores:
            return {}
        results = [cattrs.structure((s.score.metadata or {})["result"], Result) for s in scores]
        specs = list(_specs(**(scores[0].sample_metadata or {})[_SETUP]).values())
        table = wbench.score_table(specs[0].game, [spec.puzzle for spec in specs], results)
        found = table.estimates()
        values: dict[str, float | None] = {name: estimate.mean for name, estimate in found.items()}
        values["reward"] = sum(result.reward for result in results) / len(results)
        values["truncated_replies"] = sum(result.truncated_replies for result in results)
        for name, estimate in found.items():
            if table.metrics[name].headline:
                values |= {f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        return values

    return compute


@scorer(metrics=[estimates()])
@_in_wbench
def verification() -> Scorer:
    """Verify afresh what the episode saved. The score is the game's reward, unless the provider failed."""

    async def score(state: TaskState, target: Target) -> Score:
        if (fault := state.store.get(_FAULT)) is not None:
            return Score.unscored(explanation=f"The provider failed: {fault}")
        spec = _spec_of(state)
        logged = unredacted(spec.game, spec.puzzle, state.store.get(_EVENTS) or [])
        events = [Event(**event) for event in logged]
        outcome = await asyncio.to_thread(lambda: scored(Episode(spec, events=events)))
        result = outcome.result
        return Score(
            value=result.reward,
            explanation=f"Ending: {result.ending}. Saved solutions: {len(result.submissions)}.",
            metadata=shared_outcome(spec, outcome),
        )

    return score
