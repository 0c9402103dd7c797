"""A tiny clocked game with a reference frontier, and agents for it. It needs no kernel."""

import attrs

import wbench

OBJECTIVES = (wbench.Objective("terms"), wbench.Objective("largest"))


class SumFormat(wbench.SolutionFormat):
    name = "sum"
    game = "sums"

    def read(self, text, puzzle):
        try:
            return tuple(int(term) for term in text.partition("=")[2].split("+"))
        except ValueError:
            raise wbench.IllegalSolution("Line 1: not a sum of whole numbers.") from None

    def write(self, solution, puzzle):
        return f"SUM {puzzle.data['target']} = {' + '.join(map(str, solution))}\n"

    def recognises(self, text):
        return text.startswith("SUM")

    def puzzles_named(self, text, puzzles):
        return [puzzle for puzzle in puzzles if text.startswith(f"SUM {puzzle.data['target']} ")]


class SumSession(wbench.Session):
    def __init__(self, game, puzzle):
        super().__init__()
        self.game, self.puzzle, self.draft = game, puzzle, ()

    def instructions(self):
        return "Reach the target with few, small terms."

    def briefing(self):
        return wbench.Observation(f"The target is {self.puzzle.data['target']}.", data=self.puzzle.data)

    def recap(self):
        return f"Draft: {self.draft}. Saved: {len(self.saved)}."

    @wbench.tool
    def edit(self, terms: list[int]) -> str:
        """Replace the draft."""
        if not terms:
            raise wbench.BadMove("A sum needs a term.")
        if 666 in terms:
            raise RuntimeError("a bug in the game")
        self.draft = tuple(terms)
        return f"The draft has {len(terms)} terms."

    @wbench.tool
    def run(self) -> str:
        """Check the draft, and save it if it passes."""
        verdict = self.game.verify(self.puzzle, self.draft, wbench.Checks(quick=True))
        if verdict.status != "passed":
            self.record("failure", verdict.reason)
            return verdict.message
        self.save(self.draft, verdict)
        return f"Passed. Your frontier has {len(self.frontier(OBJECTIVES))} points."

    def finish(self):
        if sum(self.draft) == self.puzzle.data["target"]:
            self.run()


@attrs.frozen
class Sums(wbench.Game):
    """Write a number as a sum. A negative term games the tests, and a zero taints."""

    name = "sums"
    objectives = OBJECTIVES
    format = SumFormat()
    baseline = "halves"
    spread_by = "difficulty"
    reward_range = (0.0, 2.0)
    style = wbench.PlayStyle(ended_by="clock")

    count: int = wbench.option(4, "How many puzzles.", attrs.validators.gt(0), changes_task=False)
    assisted: bool = wbench.option(False, "Marks the run as assisted.", assists=True)
    record_terms: int = wbench.option(1, "The reference's fewest terms.", changes_task=False)

    def puzzles(self, suite):
        return [
            wbench.Puzzle(
                f"p.{n}", {"target": 12 * n}, groups={"difficulty": "hard" if n > 2 else "easy"}, minutes=1
            )
            for n in range(1, self.count + 1)
        ]

    def read_suite(self, path):
        lines = (line.split() for line in wbench.read_text(path, 1000).splitlines())
        return [wbench.Puzzle(name, {"target": int(target)}, minutes=1) for name, target in lines]

    def start(self, puzzle, seed):
        return SumSession(self, puzzle)

    def verify(self, puzzle, solution, checks):
        if sum(solution) != puzzle.data["target"]:
            return wbench.Verdict("failed", reason="wrong_sum", message=f"That is {sum(solution)}.")
        standing = "clean" if checks.quick or min(solution) > 0 else "void" if min(solution) else "tainted"
        return wbench.Verdict("passed", {"terms": len(solution), "largest": max(solution)}, standing=standing)

    def calls_for(self, puzzle, solution):
        return [wbench.Call("edit", {"terms": list(solution)}), wbench.Call("run")]

    def reward(self, puzzle, verdicts):
        return wbench.pareto_reward(self, puzzle, verdicts)

    def reference(self):
        frontiers = {
            f"p.{n}": ({"terms": self.record_terms, "largest": 12 * n}, {"terms": 3, "largest": 4 * n})
            for n in range(1, 5)
        }
        return wbench.Reference(f"toy records {self.record_terms}", frontiers)

    def published(self):
        points = {"Elder": {"p.1": ({"terms": 1, "largest": 12},)}}
        return wbench.Published("A toy paper", "default", points)


class SumScorer(wbench.ParetoScorer):
    games = ("sums",)


@attrs.frozen
class Halves(wbench.Agent):
    """Hands in the target whole, then in equal parts."""

    name = "halves"
    games = ("sums",)

    parts: int = wbench.option(2, "How many equal parts.")

    async def play(self, seat):
        target = seat.briefing.data["target"]
        for terms in ([target], [target // self.parts] * self.parts):
            await seat.call("edit", {"terms": terms})
            await seat.call("run")


@wbench.hookimpl
def wbench_games():
    return [Sums]


@wbench.hookimpl
def wbench_agents():
    return [Halves]


@wbench.hookimpl
def wbench_scorers():
    return [SumScorer()]
