"""What a run reports: how it ended, and the state of the factory at a cycle."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from attrs import frozen

from wbench_spacechem.model.chemistry import Atom, Cell, Molecule
from wbench_spacechem.model.solution import Direction, Score, Waldo


class Cause(StrEnum):
    COLLISION = "collision"
    WALL = "wall"
    PULLED_APART = "pulled_apart"
    WRONG_OUTPUT = "wrong_output"
    PAUSE = "pause"
    ENDLESS_LOOP = "endless_loop"
    CYCLE_LIMIT = "cycle_limit"


class Effect(StrEnum):
    """What the simulator noted as it performed a command."""

    WORKED = "worked"
    NO_ATOM = "no_atom"
    ALREADY_HOLDS = "already_holds"
    EMPTY_HANDED = "empty_handed"
    NO_BOND = "no_bond"
    AT_LIMIT = "at_limit"
    ONLY_RENEWED = "only_renewed"
    NO_MOLECULE = "no_molecule"
    PIPE_FULL = "pipe_full"


class Wait(StrEnum):
    """Why a waldo stands still for a cycle."""

    INPUT = "input"
    OUTPUT = "output"
    SYNC = "sync"
    WALL = "wall"
    ROTATION = "rotate"


class Stall(NamedTuple):
    """A waldo that does not move, for any reason but a rotation."""

    unit: int
    waldo: Waldo
    x: int
    y: int
    reason: Wait


@frozen
class Failure:
    """Why a run failed. `unit` indexes the factory's units and `full_pipes` its links.

    `cells` and `atoms` are in reactor coordinates, with the atoms where they stood before moving.
    `suspects` are the reactors that the message blames for an output that gets nothing.
    """

    cause: Cause
    cycle: int
    message: str
    unit: int | None = None
    waldo: Waldo | None = None
    cells: tuple[Cell, ...] = ()
    atoms: tuple[Atom, ...] = ()
    delivered: Molecule | None = None
    wanted: Molecule | None = None
    stalled: tuple[Stall, ...] = ()
    full_pipes: tuple[int, ...] = ()
    period: int | None = None
    suspects: tuple[int, ...] = ()


@frozen
class RunEnd:
    """The end of a run, with either a score or a failure. `delivered` counts by output unit."""

    cycle: int
    score: Score | None
    failure: Failure | None
    delivered: Mapping[int, int]


@frozen
class WaldoState:
    """`waiting` is why the waldo stood still in the last cycle; `stalls` counts such cycles by reason.

    `effect` is what its last command came to, and `sensed` the element that its last sense saw.
    """

    x: int
    y: int
    direction: Direction
    holding: bool
    waiting: Wait | None
    flip_flops_on: frozenset[Cell]
    stalls: Mapping[Wait, int]
    effect: Effect
    sensed: int


@frozen
class ReactorState:
    """Red and blue, and the molecules from oldest to newest.

    A run ends in the middle of its winning cycle: no waldo moves, and later buildings do not act.
    """

    waldos: tuple[WaldoState, WaldoState]
    molecules: tuple[Molecule, ...]
    has_acted: bool
    has_moved: bool


@frozen
class PipeState:
    """A pipe's cells from source to end, the molecules put in, and how often its source was blocked."""

    cells: tuple[Molecule | None, ...]
    carried: int
    blocked: int


@frozen
class Snapshot:
    """The factory after `cycle`. Mappings are keyed by unit, and `pipes` follows the factory's links."""

    cycle: int
    reactors: Mapping[int, ReactorState]
    pipes: tuple[PipeState, ...]
    delivered: Mapping[int, int]
    tanks: Mapping[int, tuple[Molecule, ...]]


class Assumption(NamedTuple):
    """A solution never passes when the molecule at `position` from this input is of this `kind`.

    All three count from 0, and `source` among all of the factory's inputs.
    """

    source: int
    position: int
    kind: int


@frozen
class Precognition:
    """Whether a solution relies on the level's own random sequence. None means undecided.

    `trials` counts the runs on other seeds, and `pass_rate` is the better of the two sampled rates.
    `has_run_out` says that the budget ended the check, so that a verdict rests on a laxer test.
    """

    is_precognitive: bool | None
    message: str
    trials: int = 0
    pass_rate: float | None = None
    assumption: Assumption | None = None
    has_run_out: bool = False
