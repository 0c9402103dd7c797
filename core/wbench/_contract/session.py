"""A game's side of one episode."""

import abc
import inspect
from collections.abc import Sequence
from typing import Any, Generic

import attrs

from wbench._contract.formats import SolutionT
from wbench._contract.frontier import frontier
from wbench._contract.records import Objective, Observation, Verdict, score_fault

_TEXTS = ("instructions", "briefing", "recap")  # They change nothing, so they can double as tools.


@attrs.frozen
class Saved(Generic[SolutionT]):
    """A solution that a session saved, with the verdict that the agent was told."""

    solution: SolutionT
    verdict: Verdict


class Session(abc.ABC, Generic[SolutionT]):
    """The state of play on one puzzle. Methods marked with `@tool` are the agent's moves.

    An episode is rebuilt by making its calls again, so a session must be deterministic: it draws from its
    seed alone, and bounds its work by counts, never by the time. It writes no file. A subclass calls
    `super().__init__()`. A game that is played by text has the one tool `reply(self, text: str)`.
    """

    saved: list[Saved[SolutionT]]
    records: list[tuple[str, Any]]
    ending: str | None

    def __init__(self) -> None:
        self.saved, self.records, self.ending = [], [], None

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for base in (base for base in cls.__mro__[1:] if base.__module__.startswith("wbench.")):
            for name in [*vars(base), *inspect.get_annotations(base)]:
                if _hides(getattr(cls, name, None), base, name):
                    raise TypeError(
                        f"The tool {name} of {cls.__name__} would replace {base.__name__}.{name}, "
                        "which wbench itself uses. Give the tool another name."
                    )

    def instructions(self) -> str:
        """The standing rules, which a model gets as its system message."""
        return ""

    @abc.abstractmethod
    def briefing(self) -> str | Observation:
        """What the agent sees first."""

    def recap(self) -> str:
        """The current draft and frontier, for an agent that has to drop its history. Changes nothing."""
        return ""

    def offers(self, tool: str) -> bool:
        """Whether a tool is on offer under the game's options."""
        return True

    def finish(self) -> None:
        """Save the last draft as a final submission. Called once, however the episode ends."""

    def save(self, solution: SolutionT, verdict: Verdict) -> None:
        """Hand in a solution, which must not change afterwards. Its score comes from a later verification."""
        if not any(saved.solution == solution for saved in self.saved):
            self.saved.append(Saved(solution, verdict))

    def record(self, name: str, value: Any) -> None:
        """Keep a JSON value in the result, unseen by the agent. A failed run's cause goes under `failure`."""
        self.records.append((name, value))

    def end(self, ending: str = "finished") -> None:
        """End the episode once the current call returns. A word that ends in `_limit` marks a truncation."""
        self.ending = ending

    def frontier(self, objectives: Sequence[Objective]) -> list[int]:
        """The positions in `saved` of the agent's own frontier."""
        verdicts = [saved.verdict for saved in self.saved]
        for verdict in verdicts:
            if verdict.counts and (fault := score_fault(verdict.score, objectives)):
                raise ValueError(f"A solution was saved as a pass, but {fault}")
        return frontier(verdicts, objectives)


def _hides(member: Any, base: type, name: str) -> bool:
    """Whether a session's member is a tool that takes the place of something else in one of our classes."""
    if not hasattr(member, "is_tool") or hasattr(getattr(base, name, None), "is_tool"):
        return False
    _, *parameters = inspect.signature(member).parameters.values()
    return name not in _TEXTS or any(each.default is each.empty for each in parameters)
