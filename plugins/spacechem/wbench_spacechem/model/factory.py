"""A factory: a legal solution joined with its level, ready to run."""

from typing import NamedTuple

from wbench_spacechem.model.buildings import Building, Role
from wbench_spacechem.model.level import Level
from wbench_spacechem.model.solution import Component, Pipe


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
