"""The toy game with a search, which is as careless as a real one may be."""

import random

import attrs

import wbench
from tests import toy
from wbench import kit


class SumSearch(wbench.Search):
    """Moves an amount between two terms, or splits one off. It knows nothing of confirmation."""

    def __init__(self, puzzle, starts, seed):
        self.puzzle, self.starts, self.random = puzzle, starts, random.Random(seed)
        self.walks = {i: start.solution for i, start in enumerate(starts) if start.verdict.can_be_new}
        self.found = {}

    def advance(self, steps):
        if self.puzzle.id == "buggy":
            raise RuntimeError("a bug in the search")
        for _ in range(steps := min(steps, 50)):
            source = self.random.choice(list(self.walks))
            terms = sorted(self.walks[source])
            if len(terms) == 1 or (len(terms) == 2 and terms[0] == terms[1]):
                terms.insert(0, 0)
            terms[0], terms[-1] = terms[0] + 1, terms[-1] - 1
            self.walks[source] = tuple(terms)
            self.add(tuple(terms), source)
        return steps

    def add(self, terms, source):
        score = {"terms": len(terms), "largest": max(terms)}
        self.found.setdefault(tuple(score.values()), wbench.Find(terms, score, (source,)))

    def finds(self):
        clean, finds = [s.verdict for s in self.starts if s.verdict.can_be_new], list(self.found.values())
        best = wbench.frontier([*clean, *(wbench.Verdict("passed", f.score) for f in finds)], toy.OBJECTIVES)
        return [finds[index - len(clean)] for index in best if index >= len(clean)]

    def refute(self, find, verdict):
        del self.found[tuple(find.score.values())]


class SumSession(kit.SearchSession):
    def __init__(self, game, puzzle, seed):
        super().__init__(game, puzzle, seed, game.search)
        self.game, self.puzzle = game, puzzle

    def briefing(self):
        return wbench.Observation("Add up.", data=self.puzzle.data)

    @wbench.tool
    def submit(self, terms: list[int]) -> str:
        """Hand in a sum."""
        if not terms:
            raise wbench.BadMove("A sum needs a term.")
        return self.keep(tuple(terms), self.game.verify(self.puzzle, tuple(terms), wbench.Checks()))


@attrs.frozen
class Sums(toy.Sums):
    baseline = "whole"

    search: bool = wbench.option(False, "Offer the tool improve.")
    unlucky: int = wbench.option(0, "A largest term that fails confirmation.", changes_task=False)

    def start(self, puzzle, seed):
        return SumSession(self, puzzle, seed)

    def confirm(self, puzzle, solution, verdict):
        return attrs.evolve(verdict, standing="tainted") if max(solution) == self.unlucky else verdict

    def start_search(self, puzzle, starts, seed, known):
        return SumSearch(puzzle, starts, seed)


class Whole(wbench.Agent):
    """Hands in the target as one term."""

    name = "whole"

    async def play(self, seat):
        await seat.call("submit", {"terms": [seat.briefing.data["target"]]})


@wbench.hookimpl
def wbench_games():
    return [Sums]


@wbench.hookimpl
def wbench_agents():
    return [Whole]


@wbench.hookimpl
def wbench_scorers():
    return [toy.SumScorer()]
