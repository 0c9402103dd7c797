"""A level, and the factory that a legal solution makes of it."""

from typing import NamedTuple

from attrs import frozen

from wbench_spacechem.model.buildings import Building, BuildingType, Role
from wbench_spacechem.model.chemistry import Cell
from wbench_spacechem.model.solution import Component, Op, Pipe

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


class Unit(NamedTuple):
    """A building with the solution's block for it, or else the default block."""

    building: Building
    component: Component


class Link(NamedTuple):
    """A pipe. `source` and `sink` index the factory's units; `sink` is None if the pipe feeds nothing."""

    source: int
    out_port: int
    cells: Pipe
    sink: int | None
    in_port: int


class Factory(NamedTuple):
    """A legal solution, ready to run. Units are in the order in which they act."""

    level: Level
    units: tuple[Unit, ...]
    links: tuple[Link, ...]
    reactors: int
    symbols: int

    @property
    def reactor_units(self) -> list[int]:
        """The indices of the reactors among the units."""
        return [index for index, unit in enumerate(self.units) if unit.building.type.role is Role.REACTOR]
