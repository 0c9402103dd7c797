"""Every installed game for TRL's trainers. It imports neither TRL nor torch."""

import functools
import io
import logging
import statistics
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import PIL.Image

import wbench
from wbench import Episode, EpisodeSpec, Observation, Result, UsageError
from wbench.kit import plural, split_reasoning
from wbench_adapters.bridging.episodes import DEFAULT_TURNS, as_meant, off_the_clock, split_arguments
from wbench_adapters.bridging.sft import sft_dataset
from wbench_adapters.llm.prompts import paragraphs
from wbench_adapters.models.dialects import NO_PICTURE

if TYPE_CHECKING:
    import datasets

__all__ = ["Training", "sft_dataset"]

_SURVEYED_PUZZLES = 500
_OTHER_LIMITS = ("minutes", "turn_seconds", "max_tokens")
_BY_TOOL = "Give each of your replies by calling the tool reply."

_Factories = dict[str, Callable[[], "Environment"]]
_Content = str | list[dict[str, Any]]


class Training:
    """A game's episodes as the data, the reward and the environments of a `GRPOTrainer`.

    Args:
        game: The game's name.
        eval_suite: A suite for `eval_dataset`. Its puzzles are left out of `dataset`.
        max_turns: The tool calls that an episode allows. With 1, a game of text is judged after one reply.
        vision: Whether the model takes pictures. If not, a sentence stands for each one in a tool's result.
        arguments: `suite`, `puzzles`, `limit`, `repeats`, `seed` and the game's options.

    Attributes:
        environments: For `environment_factory`: one for each set of tools that the puzzles offer, or None
            if the game is over after one reply.
    """

    def __init__(
        self,
        game: str,
        *,
        eval_suite: str | Path | None = None,
        max_turns: int = DEFAULT_TURNS,
        vision: bool = False,
        **arguments: Any,
    ) -> None:
        keywords: dict[str, Any] = {"eval_suite": eval_suite, "max_turns": max_turns, "vision": vision}
        self._make_again = functools.partial(Training, game, **keywords, **arguments)
        if max_turns is None:
            raise UsageError("max_turns must be a number, since it is the only limit of an episode.")
        self._vision, self._max_turns = vision, max_turns
        settings = _settings(game, arguments) | {"max_turns": max_turns}
        suites = [wbench.episode_specs(game, **settings)]
        if eval_suite is not None:
            whole_suite = {"suite": eval_suite, "puzzles": (), "limit": None, "repeats": 1}
            held_out = wbench.episode_specs(game, **settings | whole_suite)
            suites = [_without(held_out, suites[0]), held_out]
        self._specs = [spec for suite in suites for spec in suite]
        self._train_count = len(suites[0])
        self._game = self._specs[0].game
        self._game.warm_up()
        self.environments: _Factories | None = None
        self._names_by_tools: dict[tuple[str, ...], str] = {}
        if not self._ends_after_one_reply():
            self.environments = self._survey_tools(suites)

    def dataset(self) -> "datasets.Dataset":
        """A row for each episode. Its prompt is made when it is read, to keep a large suite small."""
        return self._dataset(range(self._train_count))

    def eval_dataset(self) -> "datasets.Dataset":
        """The same for `eval_suite`."""
        if len(self._specs) == self._train_count:
            raise UsageError("There is nothing to evaluate on. Give eval_suite.")
        return self._dataset(range(self._train_count, len(self._specs)))

    def row(self, episode: int) -> dict[str, Any]:
        """A row of the data sets. It names its episode, and holds only what an agent is shown."""
        opened = self._open(episode)
        system, briefing = opened.instructions, opened.briefing
        row: dict[str, Any] = {"episode": episode, "puzzle": opened.spec.puzzle.id}
        if self.environments:
            row["environment"] = self._environment_of(opened)
            by_tool = _BY_TOOL if self._game.style.replies == "text" else ""
            calls = plural(self._max_turns, "tool call")
            system = paragraphs(system, by_tool, f"There is no clock. You have {calls} in all.")
        if self._vision:
            row["images"] = _pictures(briefing)
        elif briefing.images:
            raise UsageError("The briefing has a picture. Give vision=True, or the game's options for text.")
        opening = [{"role": "system", "content": system}] if system else []
        return row | {"prompt": [*opening, {"role": "user", "content": briefing.text}]}

    def reward(
        self,
        completions: Sequence[Any],
        episode: Sequence[int],
        environments: "Sequence[Environment] | None" = None,
        log_metric: Callable[[str, float], object] | None = None,
        **_columns: Any,
    ) -> list[float | None]:
        """For `reward_funcs`: the game's reward for each rollout, from fresh verification.

        It is None where the game met a bug, and TRL then learns nothing from that rollout.
        """
        if self.environments is None:
            results = [self._play_reply(*rollout) for rollout in zip(episode, completions, strict=True)]
        elif environments:
            results = [environment.episode.judge().result for environment in environments]
        else:
            raise UsageError(f"{self._game.name} takes several turns. Give environment_factory=environments.")
        if log_metric:
            log_metric("solved", statistics.fmean(any(v.counts for v in r.verdicts) for r in results))
        for result in results:
            if result.error:
                logging.getLogger("wbench").warning("No reward on %s: %s", result.puzzle, result.error)
        return [None if result.error else float(result.reward) for result in results]

    def __reduce__(self) -> tuple[Callable[[], "Training"], tuple[()]]:
        """A data set is fingerprinted by pickling its source, which would take long with all the puzzles."""
        return self._make_again, ()

    def _open(self, episode: int) -> Episode:
        return off_the_clock(self._specs[episode])

    def _dataset(self, episodes: range) -> "datasets.Dataset":
        wbench.require_extra("trl", "datasets")
        import datasets

        self.row(episodes[0])  # A mistake in the options shows now, and not once a model is loaded.
        return datasets.Dataset.from_dict({"episode": episodes}).with_transform(self._columns)

    def _columns(self, batch: Mapping[str, Sequence[int]]) -> dict[str, list[Any]]:
        rows = [self.row(episode) for episode in batch["episode"]]
        return {column: [row[column] for row in rows] for column in (rows[0] if rows else ())}

    def _ends_after_one_reply(self) -> bool:
        if self._game.style.replies != "text":
            return False
        episode = self._open(0)
        episode.reply("")
        return not episode.allows_turn

    def _play_reply(self, number: int, completion: Any) -> Result:
        text = completion if isinstance(completion, str) else completion[-1].get("content") or ""
        episode = self._open(number)
        _move(episode, "reply", {"text": split_reasoning(text)[1]})
        return episode.judge().result

    def _survey_tools(self, suites: Sequence[Sequence[EpisodeSpec]]) -> _Factories:
        """TRL needs every set of tools at its start. Of a large suite, puzzles spread over it are asked."""
        environments: _Factories = {}
        for suite in suites:
            of_each_group = {tuple(spec.puzzle.groups.values()): spec for spec in suite}
            for spec in (*_spread(suite), *_spread(list(of_each_group.values()))):
                tools = Episode(spec).tools
                if (names := tuple(tool.name for tool in tools)) not in self._names_by_tools:
                    self._names_by_tools[names] = name = f"{self._game.name}-{len(environments) + 1}"
                    kind = _environment_class(len(tools))
                    environments[name] = functools.partial(kind, self._open, tools, self._vision)
        return environments

    def _environment_of(self, episode: Episode) -> str:
        if name := self._names_by_tools.get(tuple(tool.name for tool in episode.tools)):
            return name
        raise UsageError(
            f"{episode.spec.puzzle.id} offers other tools than the rest of its suite. "
            "Put it into a group or a suite of its own."
        )


class Environment:
    """One rollout's episode, for `GRPOTrainer`. Each tool call is a turn.

    Attributes:
        episode: The episode in play, from the first `reset` on.
    """

    episode: Episode

    def __init__(self, open_: Callable[[int], Episode], tools: Sequence[wbench.Tool], vision: bool) -> None:
        self._open, self._vision, self._calls = open_, vision, 0
        for position, tool in enumerate(tools):
            setattr(self, _slot(position), _Tool(tool, self._call))

    def reset(self, episode: int, **_columns: Any) -> None:
        """Begin a row's episode, which is the same for every rollout. The row's prompt has the briefing."""
        self.episode, self._calls = self._open(episode), 0

    def _call(self, tool: str, arguments: Mapping[str, Any]) -> _Content:
        episode = self.episode
        observation = _move(episode, *as_meant(episode.tools, tool, arguments))
        self._calls += 1
        if not episode.allows_turn:
            episode.end("turn_limit")
        left = (episode.spec.limits.turns or 0) - self._calls
        status = f"The episode is over: {episode.ending}." if episode.over else f"[Tool calls left: {left}.]"
        if not (self._vision and observation.images):
            return paragraphs(observation.text, *(NO_PICTURE for _ in observation.images), status)
        pictures = [{"type": "image", "image": picture} for picture in _pictures(observation)]
        return [*pictures, {"type": "text", "text": paragraphs(observation.text, status)}]


class _Tool(dict[str, Any]):
    """A tool's schema that can be called.

    Transformers takes a dict as it is. From a function it would derive a schema without the nested fields, so
    the model would be trained on other schemas than it is evaluated with.
    """

    def __init__(self, tool: wbench.Tool, call: Callable[[str, Mapping[str, Any]], _Content]) -> None:
        parameters = _without_titles(tool.parameters)
        function = {"name": tool.name, "description": tool.description, "parameters": parameters}
        super().__init__(type="function", function=function)
        self.__name__, self._call = tool.name, call

    def __call__(self, /, **arguments: Any) -> _Content:
        return self._call(self.__name__, arguments)


def _environment_class(tool_count: int) -> type[Environment]:
    """TRL lists the functions of the class, and takes the instance's attributes of those names as tools.

    That is not documented, but a plain method cannot carry a schema. The extra `trl` is bounded for this.
    """
    slots = {_slot(position): lambda: None for position in range(tool_count)}
    return type("Environment", (Environment,), slots)


def _slot(position: int) -> str:
    """A number keeps the game's order, and lets a game have a tool named `reset`."""
    return f"tool_{position:04}"


def _without_titles(schema: Any) -> Any:
    """As a chat server is sent it. A parameter named `title` has a schema as its value, and stays."""
    if isinstance(schema, list):
        return [_without_titles(item) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    return {
        key: _without_titles(value)
        for key, value in schema.items()
        if not (key == "title" and isinstance(value, str))
    }


def _settings(game: str, arguments: dict[str, Any]) -> dict[str, Any]:
    settings, options = split_arguments({key: arguments[key] for key in arguments.keys() - {"repeats"}})
    for limit in _OTHER_LIMITS:
        if limit in settings:
            raise UsageError(f"Training takes no {limit}. Its limits are max_turns and the trainer's own.")
    configured = wbench.registry().game(game).configure(options)
    given = configured.options()
    for key, value in configured.settled().options().items():
        if value != given[key]:
            raise UsageError(f"Give {key}. Each process would draw its own, and meet other episodes.")
    return settings | {"repeats": arguments.get("repeats", 1), "game_options": options}


def _without(held_out: Sequence[EpisodeSpec], specs: Sequence[EpisodeSpec]) -> list[EpisodeSpec]:
    """Two seeds may give the same easy puzzle."""
    data_by_id = {spec.puzzle.id: spec.puzzle.data for spec in held_out}
    kept = [s for s in specs if s.puzzle.id not in data_by_id or data_by_id[s.puzzle.id] != s.puzzle.data]
    if not kept:
        raise UsageError("Every puzzle to train on is also in eval_suite. Generate it from another seed.")
    if shared := len(specs) - len(kept):
        logging.getLogger("wbench").warning("Left out %s that eval_suite has too.", plural(shared, "episode"))
    return kept


def _spread(specs: Sequence[EpisodeSpec]) -> Sequence[EpisodeSpec]:
    return specs[:: len(specs) // _SURVEYED_PUZZLES + 1]


def _move(episode: Episode, tool: str, arguments: Mapping[str, Any]) -> Observation:
    """A bug ends the episode and is kept in its result. TRL would show its message to the model."""
    try:
        return episode.call(tool, arguments)
    except Exception:
        if not episode.over:
            raise
        return Observation("")


def _pictures(observation: Observation) -> list[PIL.Image.Image]:
    return [PIL.Image.open(io.BytesIO(image.data)).convert("RGB") for image in observation.images]
