"""What commands came to, read from the states around a cycle. In the game a player sees this at a glance."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wbench_spacechem.chemistry import Cell
from wbench_spacechem.notation import at
from wbench_spacechem.outcome import ReactorState
from wbench_spacechem.solution import Component, FeatureKind, Op, Waldo
from wbench_spacechem.tracks import Program

_IF_UNCHANGED = {
    Op.BOND_ADD: "makes no bond",
    Op.BOND_REMOVE: "breaks no bond",
    Op.FUSE: "fuses nothing",
    Op.SPLIT: "splits nothing",
    Op.OUTPUT_PSI: "finds no dropped molecule wholly in psi",
    Op.OUTPUT_OMEGA: "finds no dropped molecule wholly in omega",
}
_CHANGING = {*_IF_UNCHANGED, Op.INPUT_ALPHA, Op.INPUT_BETA, Op.SWAP}


class Remark(NamedTuple):
    text: str
    is_idle: bool = True


class Effects:
    """Remarks on one reactor's commands. There is none where the other waldo may have hidden an effect."""

    def __init__(self, block: Component) -> None:
        self.programs = [Program(block.instructions, waldo) for waldo in Waldo]
        self._sensors = [(x, y) for kind, x, y in block.features if kind is FeatureKind.SENSOR]

    def remark(self, waldo: Waldo, before: ReactorState, after: ReactorState) -> Remark | None:
        op, other = self._op(waldo, before), self._op(Waldo(1 - waldo), before)
        was, now = before.waldos[waldo], after.waldos[waldo]
        if op in (Op.GRAB, Op.GRAB_DROP) and other not in (Op.FUSE, Op.SWAP):
            return None if was.holding or now.holding else Remark("finds no atom")
        if op is Op.SENSE and (waldo is Waldo.RED or other not in _CHANGING):
            return self._sensed(before)
        if op in _IF_UNCHANGED and now.waiting != "output" and (other is op or other not in _CHANGING):
            return Remark(_IF_UNCHANGED[op]) if _contents(before) == _contents(after) else None
        return None

    def idle(self, states: Sequence[ReactorState]) -> Iterator[str]:
        """The commands that were performed between these states, and came to nothing each time."""
        remarks: defaultdict[tuple[Waldo, Cell], set[Remark | None]] = defaultdict(set)
        for (before, after), waldo in itertools.product(itertools.pairwise(states), Waldo):
            state = before.waldos[waldo]
            remarks[waldo, (state.x, state.y)].add(self.remark(waldo, before, after))
        for (waldo, cell), (remark, *others) in remarks.items():
            if remark and remark.is_idle and not others:
                command = self.programs[waldo].commands[cell]
                yield f"{waldo.name.lower()} {at(cell)} {command.op} {remark.text}"

    def _op(self, waldo: Waldo, reactor: ReactorState) -> Op | None:
        state = reactor.waldos[waldo]
        command = self.programs[waldo].commands.get((state.x, state.y))
        return command.op if command else None

    def _sensed(self, reactor: ReactorState) -> Remark:
        atoms = (atom for molecule in reactor.molecules for atom in molecule.atoms)
        if symbols := [atom.symbol for atom in atoms if (atom.x, atom.y) in self._sensors]:
            return Remark(f"sees {' and '.join(symbols)}", is_idle=False)
        return Remark(f"sees no atom on the sensor at {' or '.join(map(at, self._sensors))}")


def _contents(reactor: ReactorState) -> list[tuple[str, int]]:
    """What moving and rotating leave as it is, and every reaction and output changes."""
    return sorted((m.formula, sum(order for *_, order in m.bonds)) for m in reactor.molecules)
