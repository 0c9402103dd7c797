"""Running a factory: to its end, or step by step."""

from collections.abc import Callable

from wbench_spacechem.kernel import state
from wbench_spacechem.kernel.boards import board
from wbench_spacechem.kernel.factory import advance
from wbench_spacechem.kernel.state import Record
from wbench_spacechem.model.chemistry import Molecule
from wbench_spacechem.model.level import Factory
from wbench_spacechem.model.solution import Direction, Score
from wbench_spacechem.sim.failures import STALL_REASONS, explain
from wbench_spacechem.sim.machine import empty_machine, load
from wbench_spacechem.sim.packing import position, read_molecule, read_parcel
from wbench_spacechem.sim.records import Effect, PipeState, ReactorState, RunEnd, Snapshot, WaldoState

SLICE_CYCLES = 250_000
"""The kernel returns to Python this often, a few milliseconds apart, for Ctrl-C and deadlines."""

_EFFECTS = {getattr(state, effect.name): effect for effect in Effect}

SliceHook = Callable[[], object] | None
"""Called between slices of a long run. It stops the run by raising."""


def run(factory: Factory, max_cycles: int, after_slice: SliceHook = None) -> RunEnd:
    """Run with loop detection and fast-forward. A score of `max_cycles` still passes."""
    return Simulation(factory, find_loops=True).finish(max_cycles, after_slice)


def warm_simulator() -> None:
    advance(*empty_machine(), 0, 0)


class Simulation:
    """A factory in motion. Unless it is to `find_loops`, it skips nothing and its counts are complete."""

    def __init__(self, factory: Factory, find_loops: bool = False) -> None:
        self.factory = factory
        self.machine, self.checkpoint = load(factory, find_loops)

    @property
    def cycle(self) -> int:
        run = self.machine.run
        return int(run["clock"].item() + run["skipped"].item())

    def advance(self, to_cycle: int, after_slice: SliceHook = None) -> RunEnd | None:
        """Run through `to_cycle`, and give the outcome if the run has ended."""
        to_cycle = max(0, min(to_cycle, state.NEVER))
        while (status := advance(self.machine, self.checkpoint, to_cycle, SLICE_CYCLES)) == state.RUNNING:
            if self.cycle >= to_cycle:
                return None
            if after_slice:
                after_slice()
        return self._outcome(status == state.WON)

    def finish(self, max_cycles: int, after_slice: SliceHook = None) -> RunEnd:
        """Run to the end, or fail at the limit."""
        # The winning cycle is not counted in the score.
        return self.advance(max_cycles + 1, after_slice) or self._outcome(won=False)

    def snapshot(self) -> Snapshot:
        self.advance(0)  # Puts the waldos on their starts if no cycle has run yet.
        machine = self.machine
        tanks = machine.units[machine.units["role"] == state.TANK_ROLE]
        return Snapshot(
            self.cycle,
            {
                int(machine.units[r["unit"]]["number"]): _reactor_state(r, machine.run[0])
                for r in machine.reactors
            },
            tuple(map(self._pipe_state, machine.pipes[: len(self.factory.links)])),
            self._delivered(),
            {
                int(t["number"]): tuple(map(read_parcel, self._queue(machine.pipes[t["index"]])))
                for t in tanks
            },
        )

    def _outcome(self, won: bool) -> RunEnd:
        cycle, factory = self.cycle, self.factory
        if won:
            return RunEnd(cycle, Score(cycle - 1, factory.reactors, factory.symbols), None, self._delivered())
        return RunEnd(cycle, None, explain(factory, self.machine, self.checkpoint, cycle), self._delivered())

    def _delivered(self) -> dict[int, int]:
        units = self.machine.units.tolist()
        return {number: delivered for _, number, *_, needed, delivered in units if needed}

    def _queue(self, pipe: Record) -> list[Record]:
        offsets = [(pipe["front"] + place) % pipe["capacity"] for place in range(pipe["count"])]
        return [self.machine.parcels[pipe["base"] + offset] for offset in offsets]

    def _pipe_state(self, pipe: Record) -> PipeState:
        cells: list[Molecule | None] = [None] * pipe["capacity"]
        next_cycle = self.machine.run[0]["clock"] + 1
        for ahead, parcel in enumerate(self._queue(pipe)):
            cells[-1 - max(ahead, parcel["due"] - next_cycle)] = read_parcel(parcel)
        return PipeState(tuple(cells), int(pipe["carried"]), int(pipe["blocked"]))


def _reactor_state(reactor: Record, run: Record) -> ReactorState:
    has_won = bool(run["status"] == state.WON)
    molecules = reactor["molecules"][: reactor["count"]].tolist()
    return ReactorState(
        (_waldo_state(reactor["red"]), _waldo_state(reactor["blue"])),
        tuple(read_molecule(board(*words), reactor["atoms"]) for words in molecules),
        has_acted=not has_won or bool(reactor["unit"] < run["last_unit"]),
        has_moved=not has_won,
    )


def _waldo_state(waldo: Record) -> WaldoState:
    flip_flops = board(*waldo["flip_flops"].tolist())
    return WaldoState(
        *position(waldo["cell"]),
        Direction(waldo["heading"]),
        bool(waldo["grip"] != state.NONE),
        STALL_REASONS.get(waldo["waiting"]),
        frozenset(position(cell) for cell in range(state.CELLS) if (flip_flops >> cell) & 1),
        {reason: int(waldo["stalls"][code]) for code, reason in STALL_REASONS.items()},
        _EFFECTS[waldo["effect"]],
        int(waldo["sensed"]),
    )
