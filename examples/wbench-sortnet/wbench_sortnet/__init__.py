"""Sorting networks: two objectives, a format of its own, a simulator in C, and a search."""

import re
from collections.abc import Sequence

import attrs

import wbench
from wbench import kit
from wbench_sortnet.search import Network, NetworkSearch


class PairsFormat(wbench.SolutionFormat[Network]):
    """One comparator to a line, such as `0:3`."""

    name = "pairs"
    game = "sortnet"

    def read(self, text: str, puzzle: wbench.Puzzle) -> Network:
        network = []
        for number, line in enumerate(text.splitlines(), 1):
            if pair := re.fullmatch(r"\s*(\d\d?):(\d\d?)\s*", line):
                network.append((int(pair[1]), int(pair[2])))
            elif line.strip():
                raise wbench.IllegalSolution(f"Line {number} is not a pair of wires such as 0:3.")
        return tuple(network)

    def write(self, solution: Network, puzzle: wbench.Puzzle) -> str:
        return "".join(f"{low}:{high}\n" for low, high in solution)


@attrs.frozen
class Sortnet(wbench.Game[Network]):
    """Sort any numbers with a fixed sequence of few comparators, in few steps."""

    name = "sortnet"
    objectives = (wbench.Objective("comparators"), wbench.Objective("depth"))
    format = PairsFormat()
    baseline = "bubble"
    style = wbench.PlayStyle(ended_by="clock")

    def puzzles(self, suite: str) -> list[wbench.Puzzle]:
        return [wbench.Puzzle(f"wires-{wires}", {"wires": wires}, minutes=5) for wires in range(3, 11)]

    def start(self, puzzle: wbench.Puzzle, seed: int) -> "SortnetSession":
        return SortnetSession(self, puzzle)

    def verify(self, puzzle: wbench.Puzzle, solution: Network, checks: wbench.Checks) -> wbench.Verdict:
        from wbench_sortnet._simulator import lib

        wires = puzzle.data["wires"]
        if not all(0 <= low < high < wires for low, high in solution):  # C checks no bounds.
            raise wbench.IllegalSolution(f"A comparator joins two wires from 0 to {wires - 1}, lower first.")
        pairs = [wire for pair in solution for wire in pair]
        if (unsorted := lib.sortnet_counterexample(wires, pairs, len(solution))) >= 0:
            inputs = [unsorted >> wire & 1 for wire in range(wires)]
            return wbench.Verdict("failed", reason="unsorted", message=f"It does not sort {inputs}.")
        score = {"comparators": len(solution), "depth": lib.sortnet_depth(pairs, len(solution))}
        return wbench.Verdict("passed", score, message=f"It sorts, with the score {score}.")

    def start_search(
        self, puzzle: wbench.Puzzle, starts: Sequence[wbench.Start[Network]], seed: int, known: object
    ) -> NetworkSearch:
        return NetworkSearch(self, puzzle, starts, seed)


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
