"""An episode's log, and the totals that follow from it alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import attrs

from wbench._contract.codec import from_json, to_json
from wbench._contract.records import Image, Observation
from wbench._contract.results import Result, Usage


@attrs.frozen
class Event:
    """One entry of the log, at a time on the episode's clock. `data` holds plain JSON values.

    The kinds are `start`, `turn`, `call`, `checkpoint`, `note`, `resume` and `end`.
    """

    kind: str
    seconds: float
    data: Mapping[str, Any]


Sink = Callable[[Event], None]


@attrs.frozen(kw_only=True)
class Turn:
    """One reply of a model. `state` is JSON that only its agent reads; the rest makes the transcript."""

    text: str = ""
    reasoning: str = ""
    usage: Usage = Usage()
    state: Any = None


def observation_to_json(observation: Observation) -> dict[str, Any]:
    data: dict[str, Any] = {"text": observation.text}
    if observation.images:
        data["images"] = [to_json(image) for image in observation.images]
    if observation.data is not None:
        data["data"] = observation.data
    if observation.is_error:
        data["is_error"] = True
    return data


def observation_from_json(data: Mapping[str, Any]) -> Observation:
    images = tuple(from_json(image, Image) for image in data.get("images", ()))
    return Observation(data["text"], images, data.get("data"), data.get("is_error", False))


class Ledger:
    """Running totals over events."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.seconds = 0.0
        self.model_turns = 0
        self.resumes = 0
        self.usage = Usage()
        self.calls: defaultdict[str, int] = defaultdict(int)
        self.refused_calls: defaultdict[str, int] = defaultdict(int)
        self.moves_with_effects: list[Event] = []
        self.end: Event | None = None
        for event in events:
            self.add(event)

    @property
    def turns(self) -> int:
        return self.model_turns or sum(self.calls.values())

    def add(self, event: Event) -> None:
        self.seconds = event.seconds
        data = event.data
        if event.kind == "call":
            self.calls[data["tool"]] += 1
            if "is_error" in data:
                self.refused_calls[data["tool"]] += 1
            if "saved" in data or "records" in data:
                self.moves_with_effects.append(event)
        elif event.kind == "turn":
            self.model_turns += 1
            self.usage += Usage(**data["usage"])
        elif event.kind == "resume":
            self.resumes += 1
            self.end = None  # Play goes on after a fault, so its final submission was not final.
        elif event.kind == "end":
            self.end = event

    def saved(self) -> dict[str, float]:
        """The text of each saved solution, with the time at which it was first saved."""
        times: dict[str, float] = {}
        for event in self._effects():
            for saved in event.data.get("saved", ()):
                times.setdefault(saved["text"], event.seconds)
        return times

    def result(self, episode: str, puzzle: str, repeat: int) -> Result:
        """The episode's totals, before it is judged."""
        return Result(
            episode=episode,
            puzzle=puzzle,
            repeat=repeat,
            seconds=self.seconds,
            turns=self.turns,
            resumes=self.resumes,
            usage=self.usage,
            calls=dict(self.calls),
            refused_calls=dict(self.refused_calls),
            records=self._records(),
        )

    def _records(self) -> dict[str, list[Any]]:
        records: dict[str, list[Any]] = {}
        for event in self._effects():
            for name, value in event.data.get("records", ()):
                records.setdefault(name, []).append(value)
        return records

    def _effects(self) -> list[Event]:
        return [*self.moves_with_effects, self.end] if self.end else self.moves_with_effects
