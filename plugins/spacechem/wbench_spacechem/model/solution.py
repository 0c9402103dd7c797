"""What a player builds: reactor programs, buildings and pipes."""

from collections.abc import Hashable
from enum import IntEnum, StrEnum
from typing import NamedTuple

from attrs import field, frozen

from wbench import Objective
from wbench_spacechem.model.chemistry import Cell

REACTOR_WIDTH, REACTOR_HEIGHT = 10, 8
MAP_WIDTH, MAP_HEIGHT = 32, 22
ZONE_SIZE = 4
OUT_ZONE_X = REACTOR_WIDTH - ZONE_SIZE

OWN_AUTHOR = "wbench"
"""The author of what an agent, the search or the generator makes."""
CREDIT = "Improved from "
"""How the title of a find begins if it descends from a player's solution."""


class Waldo(IntEnum):
    RED = 0
    BLUE = 1


class Direction(IntEnum):
    RIGHT = 0
    DOWN = 1
    LEFT = 2
    UP = 3

    @property
    def step(self) -> Cell:
        return ((1, 0), (0, 1), (-1, 0), (0, -1))[self]


class Op(StrEnum):
    """An arrow or a command."""

    START = "start"
    ARROW = "arrow"
    INPUT_ALPHA = "input_alpha"
    INPUT_BETA = "input_beta"
    OUTPUT_PSI = "output_psi"
    OUTPUT_OMEGA = "output_omega"
    GRAB_DROP = "grab_drop"
    GRAB = "grab"
    DROP = "drop"
    ROTATE_CW = "rotate_cw"
    ROTATE_CCW = "rotate_ccw"
    BOND_ADD = "bond_add"
    BOND_REMOVE = "bond_remove"
    SENSE = "sense"
    FLIP_FLOP = "flip_flop"
    SYNC = "sync"
    FUSE = "fuse"
    SPLIT = "split"
    SWAP = "swap"
    PAUSE = "pause"


DIRECTED_OPS = frozenset({Op.START, Op.ARROW, Op.SENSE, Op.FLIP_FLOP})
INPUT_OPS = (Op.INPUT_ALPHA, Op.INPUT_BETA)
OUTPUT_OPS = (Op.OUTPUT_PSI, Op.OUTPUT_OMEGA)


class FeatureKind(StrEnum):
    BONDER = "bonder"
    BONDER_PLUS = "bonder_plus"
    BONDER_MINUS = "bonder_minus"
    SENSOR = "sensor"
    FUSER = "fuser"
    SPLITTER = "splitter"
    TUNNEL = "tunnel"


WIDE_FEATURES = frozenset({FeatureKind.FUSER, FeatureKind.SPLITTER})
BOND_ADDERS = frozenset({FeatureKind.BONDER, FeatureKind.BONDER_PLUS})
BOND_REMOVERS = frozenset({FeatureKind.BONDER, FeatureKind.BONDER_MINUS})
BONDERS = BOND_ADDERS | BOND_REMOVERS


# An export has hundreds of instructions and features, and named tuples are the quickest records to build.
class Instruction(NamedTuple):
    """An arrow or command. Only `DIRECTED_OPS` have a direction, and only `SENSE` has an element."""

    waldo: Waldo
    op: Op
    x: int
    y: int
    direction: Direction | None = None
    element: int = 0


class Feature(NamedTuple):
    kind: FeatureKind
    x: int
    y: int

    @property
    def cells(self) -> tuple[Cell, ...]:
        here = (self.x, self.y)
        return (here, (self.x + 1, self.y)) if self.kind in WIDE_FEATURES else (here,)


class Score(NamedTuple):
    cycles: int
    reactors: int
    symbols: int

    def __str__(self) -> str:
        return f"{self.cycles}-{self.reactors}-{self.symbols}"


OBJECTIVES = tuple(map(Objective, Score._fields))


class Annotation(NamedTuple):
    """A note on a pipe, with line breaks escaped as in the export. It has no effect on a run."""

    port: int
    expanded: int
    x: int
    y: int
    text: str


Pipe = tuple[Cell, ...]
"""Map cells from the source to the end."""


@frozen
class Component:
    """One block of an export: a new reactor, or the player's part of a fixed building.

    `pipes` has one entry per out-port. The order of `features` sets bonder and tunnel priority.
    """

    type: str
    x: int
    y: int
    instructions: tuple[Instruction, ...] = ()
    features: tuple[Feature, ...] = ()
    pipes: tuple[Pipe, ...] = ()
    label: str = ""
    annotations: tuple[Annotation, ...] = ()


@frozen
class Solution:
    """An export. `claimed` is the score in its header, which nothing has checked.

    `text` is what it was read from, so that a broken rule can name its line. An edited copy has none.
    """

    level_name: str
    components: tuple[Component, ...] = ()
    author: str = OWN_AUTHOR
    claimed: Score | None = None
    title: str = ""
    text: str = field(default="", init=False, eq=False, repr=False)

    @property
    def has_players_map(self) -> bool:
        """Whether, by its header, a player laid it out in the game. The search never changes a map."""
        return self.author != OWN_AUTHOR or self.title.startswith(CREDIT)

    @property
    def key(self) -> Hashable:
        """What decides a run: no names, notes or claims. Of the lines' order, only features' and pipes'."""
        # Sorted text, since a set would hide a line that is there twice, which is illegal.
        blocks = [
            repr((it.type, it.x, it.y, sorted(map(repr, it.instructions)), it.features, it.pipes))
            for it in self.components
        ]
        return tuple(sorted(blocks))


class Location(NamedTuple):
    """A part of a solution: a component's index, and within it the entry `at` of `part`."""

    component: int
    part: str = ""
    """One of "instruction", "feature", "pipe 0" and "pipe 1", or empty for the component itself."""
    at: int = 0


class IllegalError(ValueError):
    """A solution is malformed or breaks a building rule."""

    def __init__(self, cause: str, *, line: int | None = None, location: Location | None = None) -> None:
        super().__init__(cause if line is None else f"line {line}: {cause}")
        self.cause = cause
        self.line = line
        self.location = location
