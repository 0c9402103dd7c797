"""Every installed game as a Gymnasium environment over text. Importing this module registers them.

env = gymnasium.make("wbench_adapters.gym:wbench/GAME", max_turns=50)
"""

import contextlib
import dataclasses
import json
import pickle
import string
from typing import Any

import attrs

import wbench
from wbench import Call, Episode, EpisodeOver, EpisodeSpec, Observation, Outcome
from wbench.kit import split_reasoning
from wbench_adapters.bridging.episodes import DEFAULT_TURNS, as_meant, off_the_clock, scored, split_arguments

wbench.require_extra("gymnasium", "gymnasium")

import gymnasium  # noqa: E402

__all__ = ["GameEnv", "register_games"]

END = "end_episode"
_MAX_SEED = 2**63
_NOMINAL_LENGTH = 65_536
_CALL_FORM = 'An action is a JSON object such as {"tool": "NAME", "arguments": {}}.'


class AnyText(gymnasium.spaces.Text):
    """Holds every string, as games and models use all of Unicode. Samples are printable ASCII."""

    def __init__(self) -> None:
        super().__init__(_NOMINAL_LENGTH, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)

    @property
    def is_np_flattenable(self) -> bool:
        return False


class GameEnv(gymnasium.Env[str, str | Call]):
    """A game's episodes. The reward is the game's, verified afresh, and comes with the last step.

    An episode is limited by turns. It has a clock only if `minutes` or `turn_seconds` asks for one.

    Args:
        game: The game's name.
        arguments: `suite`, `puzzles`, `limit`, `minutes`, `max_turns`, `turn_seconds` and the game's options.

    Attributes:
        episode: The episode in play.
        outcome: The result and the solutions of the last episode that ended.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012
    episode: Episode

    def __init__(self, game: str, render_mode: str | None = None, **arguments: Any) -> None:
        if "seed" in arguments:
            raise wbench.UsageError("Give the seed to reset().")
        settings, options = split_arguments(arguments)
        self._specs = wbench.episode_specs(game, game_options=options, **settings)
        self._by_puzzle = {spec.puzzle.id: spec for spec in self._specs}
        self._by_text = self._specs[0].game.style.replies == "text"
        self._is_open = False
        self._specs[0].game.warm_up()
        self.render_mode = render_mode
        self.observation_space, self.action_space = AnyText(), AnyText()
        self.outcome: Outcome | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        """Begin a puzzle drawn at random, or the one whose id is `options["puzzle"]`.

        With a `seed`, it is the episode that `wbench eval --seed` plays on that puzzle.
        """
        super().reset(seed=seed)
        for key in options or ():
            if key != "puzzle":
                raise wbench.UsageError(wbench.unknown("reset option", key, ["puzzle"]))
        if not options:
            spec = self._specs[self.np_random.integers(len(self._specs))]
        elif (name := str(options["puzzle"])) in self._by_puzzle:
            spec = self._by_puzzle[name]
        else:
            raise wbench.UsageError(wbench.unknown("puzzle", name, self._by_puzzle))
        run_seed = int(self.np_random.integers(_MAX_SEED)) if seed is None else seed
        self.episode = episode = _open(attrs.evolve(spec, seed=run_seed))
        self._is_open = True
        tools = [
            {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
            for tool in (() if self._by_text else episode.tools)
        ]
        about = {"puzzle": spec.puzzle.id, "instructions": episode.instructions, "tools": tools}
        info = pickle.loads(pickle.dumps(about | _info(episode.briefing)))  # A deep copy, and a fast one.
        return episode.briefing.text, info

    def step(self, action: str | Call) -> tuple[str, float, bool, bool, dict[str, Any]]:
        """Make a move: a reply in a game of text, and otherwise a call in JSON. Reasoning is left out."""
        if not self._is_open:
            raise gymnasium.error.ResetNeeded("No episode is in play. Call reset().")
        episode = self.episode
        try:
            observation = self._move(action)
        except EpisodeOver as late:
            observation = Observation(str(late), is_error=True)
        if episode.seconds_allowed or episode.spec.limits.turns:
            with contextlib.suppress(EpisodeOver):
                episode.begin_turn()  # So that the step which reaches a limit is the one that reports it.
        info = _info(observation)
        if not episode.over:
            return observation.text, 0.0, False, False, info
        self._is_open = False
        self.outcome = scored(episode)
        result = self.outcome.result
        info["ending"], info["metrics"] = result.ending, dict(result.metrics)
        return observation.text, float(result.reward), not episode.truncated, episode.truncated, info

    def render(self) -> Any:
        return self.episode.observation.text if self.render_mode == "ansi" else None

    def _move(self, action: str | Call) -> Observation:
        if self._by_text and not isinstance(action, Call):
            return self.episode.reply(_answer(action))
        call = action if isinstance(action, Call) else _parse_call(action) or _parse_call(_answer(action))
        if call is None:
            # It is still made, so that a policy which only babbles meets the turn limit.
            return attrs.evolve(self.episode.call(""), text=_CALL_FORM)
        if call.tool == END and all(tool.name != END for tool in self.episode.tools):
            self.episode.end()
            return Observation("You have ended the episode.")
        return self.episode.call(*as_meant(self.episode.tools, call.tool, call.arguments))


def _open(spec: EpisodeSpec) -> Episode:
    limits, game = spec.limits, spec.game
    if limits.minutes or limits.turn_seconds:
        return Episode(spec)
    is_ended_by_rules = game.style.ended_by == "rules" and game.minutes(spec.puzzle) is None
    if not limits.turns and not is_ended_by_rules:
        spec = attrs.evolve(spec, limits=attrs.evolve(limits, turns=DEFAULT_TURNS))
    return off_the_clock(spec)


def _answer(action: str) -> str:
    """What is no text is left for the episode to refuse."""
    return split_reasoning(action)[1] if isinstance(action, str) else action


def _parse_call(action: str) -> Call | None:
    try:
        parsed = json.loads(action)
    except (TypeError, ValueError, RecursionError):
        return None
    if not isinstance(parsed, dict) or parsed.keys() - {"tool", "arguments"}:
        return None
    tool = parsed.get("tool")
    return Call(tool, parsed.get("arguments", {})) if tool and isinstance(tool, str) else None


def _info(observation: Observation) -> dict[str, Any]:
    """It holds no time, since Gymnasium requires a seeded step to repeat exactly."""
    info: dict[str, Any] = {"is_error": observation.is_error}
    if observation.data is not None:
        info["data"] = dict(observation.data)
    if observation.images:
        info["images"] = tuple(image.data for image in observation.images)
    return info


def register_games() -> None:
    """Register each game that is not registered yet as `wbench/NAME`, and as `wbench/NAME-vVERSION`."""
    for name, game in wbench.registry().games().items():
        env_id = f"wbench/{name}"
        if env_id in gymnasium.registry:
            continue
        gymnasium.register(env_id, entry_point=f"{__name__}:GameEnv", kwargs={"game": name})
        if game.version.isdecimal():
            # Gymnasium warns of an id without a version if it knows a version of that name. So this id is
            # entered as a name of its own, and Gymnasium answers any other version with the plain id.
            pinned = dataclasses.replace(gymnasium.spec(env_id), id=f"{env_id}-v{game.version}")
            pinned.name, pinned.version = f"{name}-v{game.version}", None
            gymnasium.registry[pinned.id] = pinned


register_games()
