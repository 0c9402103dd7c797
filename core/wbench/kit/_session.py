"""Sessions in which an agent builds up a Pareto frontier, with or without the game's search."""

import random
from collections.abc import Sequence
from typing import Annotated, ClassVar

from wbench._contract.errors import BadMove
from wbench._contract.formats import SolutionT
from wbench._contract.game import Game
from wbench._contract.records import Objective, Observation, Puzzle, Verdict
from wbench._contract.search import Start
from wbench._contract.session import Session
from wbench._contract.tools import tool
from wbench.kit._archive import best_first
from wbench.kit._improving import Improver

_OTHERS_LISTED = 20
_STEPS = 200_000
_MAX_STEPS = 2_000_000


class ParetoSession(Session[SolutionT]):
    """A session that numbers its saved solutions from 1, and offers the tool `get_best`.

    A subclass calls `super().__init__(objectives)`, and hands each solution that it runs to `keep`.
    Its `recap` is `describe_saved`.

    Attributes:
        noun: What the game calls a solution, such as `program`.
    """

    noun: ClassVar[str] = "solution"

    def __init__(self, objectives: Sequence[Objective]) -> None:
        super().__init__()
        self._objectives = objectives

    def restore(self, solution: SolutionT) -> str:
        """Return a saved solution as text. A game with a draft overrides this, and sets the draft too."""
        return str(solution)

    def keep(self, solution: SolutionT, verdict: Verdict) -> str:
        """Save a solution if it passed, and return a sentence with its number and where it stands.

        If it failed, the verdict's reason is recorded under `failure`.
        """
        if verdict.status != "passed":
            self.record("failure", verdict.reason)
            return "It was not saved."
        count_before = len(self.saved)
        self.save(solution, verdict)
        index = [saved.solution for saved in self.saved].index(solution)
        verb = "Saved" if index == count_before else "Already saved"
        return f"{verb} as {self.noun} {index + 1}, which {self._describe_place(index)}."

    def describe_score(self, verdict: Verdict) -> str:
        """A saved solution's score in the list, such as `135/9/64/c`."""
        score = verdict.score or {}
        text = "/".join(f"{score[objective.name]:.12g}" for objective in self._objectives)
        if verdict.flags:
            text += f"/{''.join(verdict.flags)}"
        return text if verdict.counts else f"{text} (earns nothing)"

    def describe_saved(self) -> str:
        """The frontier, and then the latest of the other saved solutions."""
        if not self.saved:
            return f"No {self.noun} has passed yet."
        names = [objective.name for objective in self._objectives]
        if any(saved.verdict.flags for saved in self.saved):
            names.append("flags")
        best = self._sorted_frontier()
        lines = [f"Your frontier, as number: {'/'.join(names)}", *(self._listing(best) or ["  empty"])]
        if others := [index for index in range(len(self.saved)) if index not in best]:
            latest = f", the latest {_OTHERS_LISTED}" if len(others) > _OTHERS_LISTED else ""
            lines += [f"Other saved {self.noun}s{latest}", *self._listing(others[-_OTHERS_LISTED:])]
        return "\n".join(lines)

    def recap(self) -> str:
        return self.describe_saved()

    @tool
    def get_best(
        self, restore: Annotated[int | None, "The number of a saved solution to make the draft again."] = None
    ) -> Observation:
        """List your saved solutions, your Pareto frontier first, or restore one of them."""
        if restore is None:
            verdicts = {index + 1: self.saved[index].verdict for index in self._sorted_frontier()}
            frontier = [
                {"number": number, "score": verdict.score, "flags": list(verdict.flags)}
                for number, verdict in verdicts.items()
            ]
            return Observation(self.describe_saved(), data={"frontier": frontier})
        if not 1 <= restore <= len(self.saved):
            raise BadMove(f"There is no such saved {self.noun}. {self.describe_saved()}")
        draft = self.restore(self.saved[restore - 1].solution)
        return Observation(f"{self.noun.capitalize()} {restore} is the draft again:\n{draft}")

    def _sorted_frontier(self) -> list[int]:
        return sorted(
            self.frontier(self._objectives),
            key=lambda index: best_first(self.saved[index].verdict.score or {}, self._objectives),
        )

    def _listing(self, indexes: Sequence[int]) -> list[str]:
        return [f"  {index + 1}: {self.describe_score(self.saved[index].verdict)}" for index in indexes]

    def _describe_place(self, index: int) -> str:
        verdict, best = self.saved[index].verdict, self.frontier(self._objectives)
        if not verdict.counts:
            return "earns nothing"
        if index in best:
            return "is on your frontier"
        ties = [
            other
            for other, saved in enumerate(self.saved)
            if other != index and saved.verdict.counts and saved.verdict.score == verdict.score
        ]
        if on_frontier := [other for other in ties if other in best]:
            return f"ties {self.noun} {on_frontier[0] + 1} on your frontier"
        if ties:
            return f"ties {self.noun} {ties[0] + 1} and is not on your frontier"
        return "is not on your frontier"


class SearchSession(ParetoSession[SolutionT]):
    """A `ParetoSession` that also has the tool `improve`, if `offers_search`.

    Take that from an option of the game, so that such runs rank apart. The search sees the agent's own
    solutions and no reference. A subclass that overrides `offers` also asks `super().offers`.
    """

    def __init__(self, game: Game[SolutionT], puzzle: Puzzle, seed: int, offers_search: bool) -> None:
        super().__init__(game.objectives)
        self._searched = (game, puzzle) if offers_search else None
        self._search_seeds = random.Random(seed)

    def offers(self, tool: str) -> bool:
        return tool != "improve" or self._searched is not None

    @tool
    def improve(self, steps: Annotated[int, f"Edits to try, at most {_MAX_STEPS:,}."] = _STEPS) -> str:
        """Run a local search from your saved solutions, and save each better one that it finds.

        It polishes solutions that pass, and neither repairs nor redesigns. Each call tries other edits. Your
        draft stays as it is.
        """
        assert self._searched
        if not 1 <= steps <= _MAX_STEPS:
            raise BadMove(f"Give from 1 to {_MAX_STEPS:,} steps.")
        starts = [Start(saved.solution, saved.verdict) for saved in self.saved if saved.verdict.counts]
        if not any(start.verdict.can_be_new for start in starts):
            raise BadMove(f"First save a {self.noun} that passes every check.")
        improver = Improver(*self._searched, starts, self._search_seeds.getrandbits(63))
        improver.run(steps)
        improver.settle()
        for find in improver.kept:
            self.save(find.solution, find.verdict)
        outcome = f"saved {len(improver.kept)} better" if improver.kept else "found nothing better"
        return f"The search tried {improver.candidates:,} edits and {outcome}.\n{self.describe_saved()}"
