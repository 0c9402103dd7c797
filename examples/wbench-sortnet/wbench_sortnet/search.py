"""A walk over networks that sort, which gives the game `wbench improve`."""

import random
from collections.abc import Sequence

import wbench
from wbench_sortnet.formats import Network

_STEPS_PER_CALL = 1000
_SLACK = 2  # How many more comparators than its start a network on the walk may have.


class NetworkSearch(wbench.Search[Network]):
    def __init__(
        self,
        game: wbench.Game[Network],
        puzzle: wbench.Puzzle,
        starts: Sequence[wbench.Start[Network]],
        seed: int,
    ) -> None:
        self.game, self.puzzle, self.starts, self.random = game, puzzle, starts, random.Random(seed)
        self.walks = [start.solution for start in starts]
        self.found: dict[tuple[float, ...], wbench.Find[Network]] = {}  # The first of each score.

    def advance(self, steps: int) -> int:
        steps = min(steps, _STEPS_PER_CALL)
        for _ in range(steps):
            source = self.random.randrange(len(self.walks))
            network = self.edited(self.walks[source])
            score = self.game.verify(self.puzzle, network, wbench.Checks()).score
            if score and len(network) <= len(self.starts[source].solution) + _SLACK:
                self.walks[source] = network
                self.found.setdefault(tuple(score.values()), wbench.Find(network, score, (source,)))
        return steps

    def edited(self, network: Network) -> Network:
        """Delete a comparator or, less often, insert one."""
        at = self.random.randrange(len(network))
        if self.random.random() < 0.9:
            return network[:at] + network[at + 1 :]
        low, high = sorted(self.random.sample(range(self.puzzle.data["wires"]), 2))
        return (*network[:at], (low, high), *network[at:])

    def finds(self) -> list[wbench.Find[Network]]:
        finds, starts = list(self.found.values()), len(self.starts)
        verdicts = [
            *(start.verdict for start in self.starts),
            *(wbench.Verdict("passed", f.score) for f in finds),
        ]
        return [finds[i - starts] for i in wbench.frontier(verdicts, self.game.objectives) if i >= starts]

    def refute(self, find: wbench.Find[Network], verdict: wbench.Verdict) -> None:
        del self.found[tuple(find.score.values())]
