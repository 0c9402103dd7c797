"""A start and the solutions that descend from it. They share its map, and have a frontier of their own."""

from collections import Counter
from collections.abc import Sequence

from attrs import define, evolve, field

from wbench_spacechem.model.legality import build, with_own_reactor
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import CREDIT, OWN_AUTHOR, Component, Score, Solution
from wbench_spacechem.sim.packing import as_records, pack, unpack


@define(eq=False)
class Member:
    """A solution that the simulator has passed, as a design for each reactor.

    Attributes:
        tie: Other designs that seem to have the same score. Walks from there drift further afield.
        walks: How many have begun at it, by the objective in which they sought a record.
    """

    designs: tuple[bytes, ...]
    score: Score
    tie: tuple[bytes, ...] | None = None
    walks: Counter[str | None] = field(factory=Counter)


def covers(one: Score, other: Score) -> bool:
    return one.cycles <= other.cycles and one.reactors <= other.reactors and one.symbols <= other.symbols


class Lineage:
    """`bit` stands for the start among a design's lenders.

    Attributes:
        descendants: Oldest first. Beaten ones stay for a while, in case what beat them is refuted.
        frontier: The members that no other member equals or dominates.
    """

    def __init__(self, level: Level, solution: Solution, score: Score, bit: int, capacity: int) -> None:
        self._solution, self._capacity = with_own_reactor(level, solution), capacity
        self.factory = build(level, solution)
        self.reactors = [self.factory.units[index] for index in self.factory.reactor_units]
        designs = as_records([pack(unit.component) for unit in self.reactors])
        designs["lenders"] = 1 << bit
        self.start = Member(tuple(design.tobytes() for design in designs), score)
        self.descendants: list[Member] = []
        self.frontier = [self.start]

    def add(self, member: Member, precious: Sequence[Member]) -> None:
        """When it is full, a beaten member goes, or else the oldest that is not `precious`."""
        self.descendants.append(member)
        self._update_frontier()
        if len(self.descendants) > self._capacity:
            self.remove(min(self.descendants[:-1], key=lambda it: (it in self.frontier, it in precious)))

    def remove(self, member: Member) -> None:
        self.descendants.remove(member)
        self._update_frontier()

    def solution(self, designs: Sequence[bytes], score: Score) -> Solution:
        """The start with these designs, under a title that credits its author."""
        start = self._solution
        blocks: dict[tuple[int, int], Component] = {(block.x, block.y): block for block in start.components}
        for (building, default), design in zip(self.reactors, designs, strict=True):
            blocks[building.x, building.y] = unpack(design, blocks.get((building.x, building.y), default))
        title = start.title if start.author == OWN_AUTHOR else CREDIT + start.author
        return evolve(start, components=tuple(blocks.values()), author=OWN_AUTHOR, claimed=score, title=title)

    def _update_frontier(self) -> None:
        self.frontier = []
        for member in sorted([self.start, *self.descendants], key=lambda it: it.score):
            if not self.frontier or member.score.symbols < self.frontier[-1].score.symbols:
                self.frontier.append(member)
