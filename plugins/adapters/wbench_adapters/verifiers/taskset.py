"""A task for each puzzle. It holds all that defines its episode, so it can be sent to a worker."""

import asyncio
from collections.abc import Iterator
from typing import Any

import attrs
import cattrs
import verifiers.v1 as vf

import wbench
from wbench import Episode, EpisodeSpec, Limits, Observation, Puzzle, Seat
from wbench_adapters.bridging.episodes import scored, shared_outcome
from wbench_adapters.bridging.secret_options import concealed, revealed
from wbench_adapters.bridging.wording import data_url
from wbench_adapters.llm.prompts import system_prompt


class GameTasksetConfig(vf.TasksetConfig):
    game: str = ""
    """The game; see wbench games."""
    options: dict[str, Any] = {}  # noqa: RUF012
    """The game's options."""
    suite: str | None = None
    """A suite's name, or a file of puzzles."""
    seed: int = 0
    """Seeds every episode. The rollouts of a task share it."""
    minutes: float | None = None
    """Time limit of an episode, in place of the puzzle's."""
    max_turns: int | None = None
    """End an episode after this many turns."""
    turn_seconds: float | None = None
    """Use a virtual clock, where a turn takes this long."""


class GameData(vf.TaskData):
    """It goes into the traces. So a puzzle that holds a secret is left out, and found in `suite` again."""

    game: str
    options: dict[str, Any]
    puzzle: dict[str, Any] | None
    suite: str | None = None
    seed: int
    limits: dict[str, Any]

    def spec(self) -> EpisodeSpec:
        game = wbench.registry().game(self.game).configure(revealed(self.game, self.options))
        if self.puzzle:
            puzzle = cattrs.structure(self.puzzle, Puzzle)
        else:
            [puzzle] = (each for each in wbench.load_suite(game, self.suite) if each.id == self.id)
        return EpisodeSpec(game, puzzle, seed=self.seed, limits=Limits(**self.limits))


class GameState(vf.State):
    """The rollout's live episode, and the seat at it."""

    episode: Any = None
    seat: Any = None


class GameTask(vf.Task[GameData, GameState]):
    async def setup(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        spec = self.data.spec()
        await asyncio.to_thread(spec.game.warm_up)
        trace.state.episode = await asyncio.to_thread(Episode, spec)
        trace.state.seat = Seat(trace.state.episode)

    async def finalize(self, trace: vf.Trace, runtime: vf.Runtime) -> None:
        await trace.state.seat.end()
        episode = trace.state.episode
        trace.info["wbench"] = shared_outcome(episode.spec, await asyncio.to_thread(scored, episode))
        trace.state = GameState()  # A run keeps its traces, and need not keep their simulators.

    @vf.reward
    async def reward(self, trace: vf.Trace) -> float:
        return float(trace.info["wbench"]["result"]["reward"])

    @vf.metric
    async def metrics(self, trace: vf.Trace) -> dict[str, float]:
        return dict(trace.info["wbench"]["result"]["metrics"])


class GameTaskset(vf.Taskset[GameTask, GameTasksetConfig]):
    def load(self) -> Iterator[GameTask]:
        config = self.config
        if not config.game:
            games = ", ".join(wbench.registry().games())
            raise wbench.UsageError(f"Name a game with --env.taskset.game. Choose from: {games}.")
        settings = config.model_dump(include={"suite", "seed", "minutes", "max_turns", "turn_seconds"})
        options = revealed(config.game, config.options)
        for spec in wbench.episode_specs(config.game, game_options=options, **settings):
            logged_options = concealed(spec.game)
            has_secret = logged_options != spec.game.options() or bool(spec.game.secrets(spec.puzzle))
            opening = Seat(Episode(spec))
            data = GameData(
                id=spec.puzzle.id,
                name=spec.puzzle.name or spec.puzzle.id,
                system_prompt=system_prompt(opening, notes="") or None,
                prompt=[{"role": "user", "content": content_of(opening.briefing)}],
                game=config.game,
                options=logged_options,
                puzzle=None if has_secret else attrs.asdict(spec.puzzle),
                suite=config.suite if has_secret else None,
                seed=spec.seed,
                limits=attrs.asdict(spec.limits),
            )
            yield GameTask(data, config.task)


def content_of(observation: Observation) -> str | list[dict[str, Any]]:
    """A message's content in OpenAI's chat format."""
    images = [{"type": "image_url", "image_url": {"url": data_url(image)}} for image in observation.images]
    return [{"type": "text", "text": observation.text}, *images] if images else observation.text
