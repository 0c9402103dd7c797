"""The kinds of building, and the buildings that a level provides."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from attrs import frozen

from wbench_spacechem.model.chemistry import Cell, Molecule
from wbench_spacechem.model.solution import FeatureKind, Pipe


class Role(StrEnum):
    INPUT = "input"
    REACTOR = "reactor"
    OUTPUT = "output"
    RECYCLER = "recycler"
    TANK = "tank"
    TELEPORTER_IN = "teleporter_in"
    TELEPORTER_OUT = "teleporter_out"

    @property
    def noun(self) -> str:
        return "teleporter" if self in (Role.TELEPORTER_IN, Role.TELEPORTER_OUT) else self.value


@frozen(cache_hash=True)
class BuildingType:
    """A building's footprint and the rows of its ports. The rest describes a reactor's inside.

    `features` has one entry per feature. With `barrier`, no atom crosses between columns 4 and 5.
    With `large_output`, the psi zone spans all eight rows.
    """

    name: str
    role: Role
    width: int
    height: int
    in_rows: tuple[int, ...] = ()
    out_rows: tuple[int, ...] = ()
    features: tuple[FeatureKind, ...] = ()
    barrier: bool = False
    large_output: bool = False


class Supply(NamedTuple):
    molecule: Molecule
    copies: int
    """How many go into each bag that a random input draws from."""


@frozen
class Source:
    """What an input emits, every `period` cycles. More than one supply makes it random."""

    supplies: tuple[Supply, ...]
    seed: int = 0
    period: int = 10

    @property
    def is_random(self) -> bool:
        return len(self.supplies) > 1


@frozen
class Target:
    molecule: Molecule
    count: int


@frozen
class Building:
    """A building on the map, with its pipes as they are before the player draws any.

    `locked` says for each pipe that it cannot be changed. An output without a `target` is a research
    zone that the level does not use. `exit` is the position of a teleporter's other half.
    """

    type: BuildingType
    x: int
    y: int
    pipes: tuple[Pipe, ...] = ()
    locked: tuple[bool, ...] = ()
    source: Source | None = None
    target: Target | None = None
    exit: Cell | None = None

    @property
    def zone(self) -> int:
        """For an input or output of a research level, 0 if it serves the upper zone and 1 if the lower."""
        return self.y - 1

    def cells(self) -> Iterator[Cell]:
        for y in range(self.y, self.y + self.type.height):
            for x in range(self.x, self.x + self.type.width):
                yield x, y

    @property
    def inlets(self) -> tuple[Cell, ...]:
        """For each in-port, the cell in which a pipe must end to feed it."""
        return tuple([(self.x - 1, self.y + row) for row in self.type.in_rows])


def place(kind: BuildingType, x: int, y: int) -> Building:
    """A building with a one-cell pipe on each out-port."""
    stubs = tuple([((x + kind.width, y + row),) for row in kind.out_rows])
    return Building(kind, x, y, stubs, (False,) * len(stubs))


def _reactor(
    name: str,
    *features: FeatureKind,
    in_rows: tuple[int, ...] = (1, 2),
    out_rows: tuple[int, ...] = (1, 2),
    barrier: bool = False,
) -> BuildingType:
    return BuildingType(f"drag-{name}-reactor", Role.REACTOR, 4, 4, in_rows, out_rows, features, barrier)


def _input(name: str, width: int, height: int, row: int) -> BuildingType:
    return BuildingType(f"drag-{name}-input", Role.INPUT, width, height, out_rows=(row,))


_BONDERS = (FeatureKind.BONDER,) * 4

BUILDING_TYPES: dict[str, BuildingType] = {
    kind.name: kind
    for kind in (
        _reactor("starter", *_BONDERS),
        _reactor("assembly", *(FeatureKind.BONDER_PLUS,) * 4, out_rows=(1,)),
        _reactor("disassembly", *(FeatureKind.BONDER_MINUS,) * 4, in_rows=(1,)),
        _reactor("advanced", *_BONDERS, FeatureKind.SENSOR),
        _reactor("fusion", *_BONDERS, FeatureKind.FUSER),
        _reactor("nuclear", *_BONDERS, FeatureKind.FUSER, FeatureKind.SPLITTER),
        _reactor("superbonder", *_BONDERS, *_BONDERS),
        _reactor("quantum", *_BONDERS, FeatureKind.SENSOR, *(FeatureKind.TUNNEL,) * 2, barrier=True),
        _input("arbitrary", 2, 3, 1),
        _input("silo", 5, 5, 2),
        _input("atmospheric", 2, 2, 0),
        _input("oceanic", 2, 2, 0),
        _input("ancient", 2, 2, 0),
        _input("spaceship", 2, 2, 0),
        _input("mining", 3, 2, 0),
        _input("powerplant", 14, 15, 7),
        BuildingType("output", Role.OUTPUT, 2, 3, (1,)),
        BuildingType("drag-recycler", Role.RECYCLER, 5, 5, (1, 2, 3)),
        BuildingType("drag-storage-tank", Role.TANK, 3, 3, (1,), (1,)),
        BuildingType("drag-qpipe-in", Role.TELEPORTER_IN, 3, 1, (0,)),
        BuildingType("drag-qpipe-out", Role.TELEPORTER_OUT, 3, 1, out_rows=(0,)),
    )
}
