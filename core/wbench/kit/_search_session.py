"""The session of a game that can lend its search to an agent."""

import random
from typing import Annotated

from wbench._contract.errors import BadMove
from wbench._contract.formats import SolutionT
from wbench._contract.game import Game
from wbench._contract.records import Puzzle
from wbench._contract.search import Start
from wbench._contract.tools import tool
from wbench.kit._improving import Improver
from wbench.kit._session import ParetoSession

_STEPS = 200_000
_MAX_STEPS = 2_000_000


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
