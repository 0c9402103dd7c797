"""Sorting networks: two objectives, a simulator in C that may fail, a binary format, and a search."""

from collections.abc import Sequence
from pathlib import Path

import attrs

import wbench
from wbench import kit
from wbench_sortnet.formats import NetFormat, Network, PairsFormat
from wbench_sortnet.library import simulate
from wbench_sortnet.search import NetworkSearch

MAX_WIRES = 30
# By the number of wires, the comparators and the depth of the best networks that there are.
RECORDS = {
    3: [(3, 3)],
    4: [(5, 3)],
    5: [(9, 5)],
    6: [(12, 5)],
    7: [(16, 6)],
    8: [(19, 6)],
    9: [(25, 7)],
    10: [(29, 8), (31, 7)],
}


@attrs.frozen
class Sortnet(wbench.ParetoGame[Network]):
    """Sort any numbers with a fixed sequence of few comparators, in few steps."""

    name = "sortnet"
    version = "2"
    objectives = (wbench.Objective("comparators"), wbench.Objective("depth"))
    format = NetFormat()
    baseline = "bubble"
    style = wbench.PlayStyle(ended_by="clock")

    library: Path | None = wbench.option(None, "Your own build of sortnet.c.", runs_code=True)
    seconds: float = wbench.option(10.0, "The CPU time for testing one network.", attrs.validators.gt(0))

    def check_ready(self) -> None:
        try:
            kit.isolated(simulate, self.library, 2, ((0, 1),), seconds=self.seconds)
        except (OSError, AttributeError, kit.ChildFailed) as error:
            cause = str(error).partition("  Additionally")[0]  # cffi goes on about its other attempts.
            raise wbench.UsageError(f"Give -o library= a working build of sortnet.c: {cause}") from None

    def puzzles(self, suite: str) -> list[wbench.Puzzle]:
        return [_puzzle(f"wires-{wires}", wires) for wires in RECORDS]

    def read_suite(self, path: Path) -> list[wbench.Puzzle]:
        """Each file `NAME.wires` holds a number of wires."""
        puzzles = []
        for file in sorted(path.glob("*.wires")) if path.is_dir() else [path]:
            text = wbench.read_text(file, max_bytes=100).strip()
            if not (text.isdecimal() and 2 <= int(text) <= MAX_WIRES):
                raise wbench.UsageError(f"{file} must hold a number of wires from 2 to {MAX_WIRES}.")
            puzzles.append(_puzzle(file.stem, int(text)))
        return puzzles

    def start(self, puzzle: wbench.Puzzle, seed: int) -> "SortnetSession":
        return SortnetSession(self, puzzle)

    def verify(self, puzzle: wbench.Puzzle, solution: Network, checks: wbench.Checks) -> wbench.Verdict:
        wires = puzzle.data["wires"]
        if not all(0 <= low < high < wires for low, high in solution):  # C checks no bounds.
            raise wbench.IllegalSolution(f"A comparator joins two wires from 0 to {wires - 1}, lower first.")
        try:
            return kit.isolated(simulate, self.library, wires, solution, seconds=self.seconds)
        except kit.ChildFailed as failure:
            return wbench.Verdict(
                "failed", reason=failure.reason, message=f"The simulator failed: {failure}."
            )

    def calls_for(self, puzzle: wbench.Puzzle, solution: Network) -> list[wbench.Call]:
        return [wbench.Call("submit", {"network": solution})]

    def start_search(
        self, puzzle: wbench.Puzzle, starts: Sequence[wbench.Start[Network]], seed: int, known: object
    ) -> NetworkSearch:
        return NetworkSearch(self, puzzle, starts, seed)


def _puzzle(name: str, wires: int) -> wbench.Puzzle:
    records = tuple({"comparators": size, "depth": depth} for size, depth in RECORDS.get(wires, ()))
    reference = wbench.PuzzleReference("the optimal networks", records) if records else None
    return wbench.Puzzle(name, {"wires": wires}, minutes=5, reference=reference)


class SortnetSession(kit.ParetoSession[Network]):
    def __init__(self, game: Sortnet, puzzle: wbench.Puzzle) -> None:
        super().__init__(game.objectives)
        self.game, self.puzzle = game, puzzle

    def briefing(self) -> wbench.Observation:
        text = f"Build sorting networks on {self.puzzle.data['wires']} wires. Minimise size and depth."
        return wbench.Observation(text, data=self.puzzle.data)

    @wbench.tool
    def submit(self, network: list[tuple[int, int]]) -> str:
        """Test a network, and keep it if it sorts. Each pair puts its smaller value on its first wire."""
        verdict = self.game.verify(self.puzzle, tuple(network), wbench.Checks())
        return f"{verdict.message} {self.keep(tuple(network), verdict)}"


@attrs.frozen
class Bubble(wbench.Agent):
    """Hands in bubble sort."""

    name = "bubble"
    games = ("sortnet",)

    async def play(self, seat: wbench.Seat) -> None:
        wires = (seat.briefing.data or {})["wires"]
        network = [[wire, wire + 1] for top in range(wires - 1, 0, -1) for wire in range(top)]
        await seat.call("submit", {"network": network})


@wbench.hookimpl
def wbench_games() -> list[type[wbench.Game]]:
    return [Sortnet]


@wbench.hookimpl
def wbench_agents() -> list[type[wbench.Agent]]:
    return [Bubble]


@wbench.hookimpl
def wbench_solution_formats() -> list[wbench.SolutionFormat[Network]]:
    return [PairsFormat()]
