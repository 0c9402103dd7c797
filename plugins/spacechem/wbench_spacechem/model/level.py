"""A level: its buildings, what the player may add, and the ground."""

from attrs import frozen

from wbench_spacechem.model.buildings import Building, BuildingType
from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.solution import Op

CUSTOM_REACTOR = "custom-research-reactor"
"""The type of a research reactor whose level names no other."""


@frozen(eq=False)
class Level:
    """A research or production level.

    A research level is a tiny factory: inputs at (0, 1) and (0, 2), the reactor at (2, 0) and outputs
    at (7, 1) and (7, 2).
    """

    id: str
    name: str
    is_research: bool
    buildings: tuple[Building, ...]
    offered: tuple[BuildingType, ...] = ()
    max_reactors: int = 1
    obstacles: frozenset[Cell] = frozenset()
    disallowed: frozenset[Op] = frozenset()
    terrain_is_incomplete: bool = False

    @property
    def is_random(self) -> bool:
        return any(building.source and building.source.is_random for building in self.buildings)
