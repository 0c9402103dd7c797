"""Remarks on what commands came to, as the simulator noted it. In the game a player sees this at a glance."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wbench_spacechem.model.chemistry import ELEMENTS, Cell
from wbench_spacechem.model.naming import at
from wbench_spacechem.model.program import Program
from wbench_spacechem.model.solution import Component, FeatureKind, Op, Waldo
from wbench_spacechem.sim.records import Effect, ReactorState

_IDLE = {
    (Op.GRAB, Effect.NO_ATOM): "finds no atom",
    (Op.GRAB, Effect.ALREADY_HOLDS): "holds its atom already",
    (Op.GRAB_DROP, Effect.NO_ATOM): "finds no atom",
    (Op.DROP, Effect.EMPTY_HANDED): "has nothing to drop",
    (Op.ROTATE_CW, Effect.EMPTY_HANDED): "has nothing to rotate",
    (Op.ROTATE_CCW, Effect.EMPTY_HANDED): "has nothing to rotate",
    (Op.BOND_ADD, Effect.NO_ATOM): "makes no bond (no two neighbouring bonders carry atoms)",
    (Op.BOND_ADD, Effect.AT_LIMIT): "makes no bond (an atom is at its most bonds)",
    (Op.BOND_REMOVE, Effect.NO_BOND): "breaks no bond",
    (Op.FUSE, Effect.NO_ATOM): "fuses nothing (a cell of the fuser is empty)",
    (Op.FUSE, Effect.AT_LIMIT): "fuses nothing (the sum is over 109)",
    (Op.SPLIT, Effect.NO_ATOM): "splits nothing (the splitter's left cell is empty)",
    (Op.SPLIT, Effect.AT_LIMIT): "splits nothing (the atom is too light)",
    (Op.SWAP, Effect.NO_ATOM): "swaps nothing (both tunnels are empty)",
    (Op.OUTPUT_PSI, Effect.NO_MOLECULE): "finds no dropped molecule wholly in psi",
    (Op.OUTPUT_OMEGA, Effect.NO_MOLECULE): "finds no dropped molecule wholly in omega",
}
_NOT_IDLE = {
    (
        Op.BOND_ADD,
        Effect.ONLY_RENEWED,
    ): "makes no bond (it is triple already, but its molecule is now the newest)",
    (Op.OUTPUT_PSI, Effect.WORKED): "sends a molecule",
    (Op.OUTPUT_OMEGA, Effect.WORKED): "sends a molecule",
    (Op.OUTPUT_PSI, Effect.PIPE_FULL): "finds no room",
    (Op.OUTPUT_OMEGA, Effect.PIPE_FULL): "finds no room",
}


class Remark(NamedTuple):
    text: str
    is_idle: bool


class Remarks:
    """Remarks on one reactor's commands."""

    def __init__(self, block: Component) -> None:
        self.programs = [Program(block.instructions, waldo) for waldo in Waldo]
        self._sensor = next(((x, y) for kind, x, y in block.features if kind is FeatureKind.SENSOR), None)

    def on(self, waldo: Waldo, before: ReactorState, after: ReactorState) -> Remark | None:
        """The remark on the command that a waldo performed in the cycle between two states."""
        was, now = before.waldos[waldo], after.waldos[waldo]
        command = self.programs[waldo].commands.get((was.x, was.y))
        if command is None or not after.has_acted:
            return None
        if command.op is Op.SENSE and self._sensor:
            if now.effect is Effect.NO_ATOM:
                return Remark(f"sees no atom on the sensor at {at(self._sensor)}", is_idle=True)
            return Remark(f"sees {ELEMENTS[now.sensed].symbol}", is_idle=False)
        key = command.op, now.effect
        if key in _IDLE:
            return Remark(_IDLE[key], is_idle=True)
        return Remark(_NOT_IDLE[key], is_idle=False) if key in _NOT_IDLE else None

    def idle(self, states: Sequence[ReactorState]) -> Iterator[str]:
        """The commands that were performed between these states, and came to nothing each time."""
        remarks: defaultdict[tuple[Waldo, Cell], list[Remark | None]] = defaultdict(list)
        for (before, after), waldo in itertools.product(itertools.pairwise(states), Waldo):
            state = before.waldos[waldo]
            remarks[waldo, (state.x, state.y)].append(self.on(waldo, before, after))
        for (waldo, cell), made in remarks.items():
            texts = [remark.text for remark in made if remark and remark.is_idle]
            if len(texts) == len(made):
                command = self.programs[waldo].commands[cell]
                yield f"{waldo.name.lower()} {at(cell)} {command.op} {' or '.join(dict.fromkeys(texts))}"
