"""The contract of a local search. It may be wrong about any find: the verifier decides."""

import abc
from collections.abc import Sequence
from typing import Generic

import attrs

from wbench._contract.formats import SolutionT
from wbench._contract.records import Score, Verdict


@attrs.frozen
class Start(Generic[SolutionT]):
    """A solution to search from, which has passed. Unless `verdict.can_be_new`, it may only lend parts."""

    solution: SolutionT
    verdict: Verdict


@attrs.frozen
class Find(Generic[SolutionT]):
    """A solution that a search believes to be right.

    Attributes:
        sources: The positions of the starts that it came from, in ascending order.
    """

    solution: SolutionT
    score: Score
    sources: tuple[int, ...]


class Search(abc.ABC, Generic[SolutionT]):
    """The state of a search on one puzzle, which `Game.start_search` makes.

    It is deterministic: it draws from its seed alone, and bounds its work by counts. One thread at a time
    uses it, but not always the same one. Hundreds are alive at once, so its size is small and bounded.
    With `improve --executor`, it is pickled and sent to a worker for each round.
    """

    @abc.abstractmethod
    def advance(self, steps: int) -> int:
        """Try up to this many candidates, and return how many that were. 0 means that none is left to try.

        It may stop early so as to return within about a tenth of a second, since time limits are checked
        between calls. A kernel releases the GIL, so that puzzles are searched on all cores.
        """

    @abc.abstractmethod
    def finds(self) -> Sequence[Find[SolutionT]]:
        """The finds that no clean start and no other find equals or dominates. It is called often."""

    @abc.abstractmethod
    def refute(self, find: Find[SolutionT], verdict: Verdict) -> None:
        """Drop a find that verification did not bear out, and let those that it had beaten take its place.

        A search learns what it can from the verdict, such as the seed of a failed test.
        """
