"""The first step of a cycle in a reactor: a waldo takes its arrow, then performs its command."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel import pipes
from wbench_spacechem.kernel.boards import board, first, load, low_word, only, store, without_first
from wbench_spacechem.kernel.molecules import append, has_atom, molecule_at, note_fault, remove
from wbench_spacechem.kernel.reactions import add_bonds, fuse, remove_bonds, split, swap
from wbench_spacechem.kernel.state import (
    ALREADY_HOLDS,
    BOND_ADD,
    BOND_REMOVE,
    COLLISION,
    DROP,
    ELEMENT_BITS,
    EMPTY_HANDED,
    ENTERING,
    FLIP_FLOP,
    FUSE,
    GRAB,
    GRAB_DROP,
    IDLE,
    INPUT_ALPHA,
    INPUT_BETA,
    LARGE_ZONE,
    MOVING,
    NO_ATOM,
    NO_MOLECULE,
    NONE,
    ON_INPUT,
    ON_OUTPUT,
    ON_ROTATION,
    ON_SYNC,
    OUTPUT_OMEGA,
    OUTPUT_PSI,
    PAUSE,
    PAUSED,
    PIPE_FULL,
    ROTATE_CCW,
    ROTATE_CW,
    ROWS,
    RUNNING,
    SENSE,
    SMALL_ZONE,
    SPLIT,
    SWAP,
    SYNC,
    WORKED,
    Machine,
    Record,
    Records,
)

_LOWER_ZONE = ROWS // 2
_OUTPUT_ZONE = 6 * ROWS


@inlined
def act(machine: Machine, unit: Record, reactor: Record, waldo: Record, other: Record, clock: int) -> int:
    slot = waldo.program[waldo.cell]
    if slot.arrow:
        waldo.heading = slot.arrow - 1
    waldo.waiting = MOVING
    command = slot.command
    if command == IDLE:
        return RUNNING
    if command == SYNC:
        if other.program[other.cell].command != SYNC:
            waldo.waiting = ON_SYNC
    elif INPUT_ALPHA <= command <= INPUT_BETA:
        pipe = machine.pipes[unit.inlet_0 if command == INPUT_ALPHA else unit.inlet_1]
        if pipe.due <= clock:
            corner = 0 if command == INPUT_ALPHA else _LOWER_ZONE
            return _enter(reactor, pipes.take(pipe, machine.parcels, clock), corner, waldo)
        waldo.waiting = ON_INPUT
    elif OUTPUT_PSI <= command <= OUTPUT_OMEGA:
        outlet = unit.outlet_0 if command == OUTPUT_PSI else unit.outlet_1
        corner = _OUTPUT_ZONE + (0 if command == OUTPUT_PSI else _LOWER_ZONE)
        waldo.effect = NO_MOLECULE
        waldo.output_tries[command - OUTPUT_PSI] += 1
        if outlet != NONE:
            _send(reactor, waldo, corner, machine.pipes[outlet], machine.parcels, clock)
    elif GRAB_DROP <= command <= DROP:
        _grab_or_drop(reactor, waldo, command)
    elif ROTATE_CW <= command <= ROTATE_CCW:
        waldo.effect = EMPTY_HANDED if waldo.grip == NONE and waldo.turn == 0 else WORKED
        if waldo.grip != NONE and waldo.turn == 0:
            waldo.turn = 1 if command == ROTATE_CW else -1
            waldo.waiting = ON_ROTATION
        else:
            waldo.turn = 0
    elif command == SENSE:
        sensor = reactor.features.sensor
        waldo.effect = WORKED if has_atom(reactor, sensor) else NO_ATOM
        waldo.sensed = reactor.atoms[sensor] & ELEMENT_BITS
        if waldo.effect == WORKED and waldo.sensed == slot.element:
            waldo.heading = slot.branch
    elif command == FLIP_FLOP:
        if load(waldo.flip_flops) & only(waldo.cell):
            waldo.heading = slot.branch
        store(waldo.flip_flops, load(waldo.flip_flops) ^ only(waldo.cell))
    elif command == BOND_ADD:
        waldo.effect = add_bonds(reactor, machine.bond_limits)
    elif command == BOND_REMOVE:
        waldo.effect = remove_bonds(reactor)
    elif command == FUSE:
        waldo.effect = fuse(reactor, machine.bond_limits)
    elif command == SPLIT:
        return split(reactor, waldo, machine.bond_limits)
    elif command == SWAP:
        waldo.effect = swap(reactor)
    elif command == PAUSE:
        reactor.fault.blue = waldo.is_blue
        return PAUSED
    return RUNNING


@inlined
def _grab_or_drop(reactor: Record, waldo: Record, command: int) -> None:
    if waldo.grip != NONE:
        waldo.effect = ALREADY_HOLDS if command == GRAB else WORKED
        if command != GRAB:
            waldo.grip = NONE
    elif command == DROP:
        waldo.effect = EMPTY_HANDED
    else:
        waldo.grip = molecule_at(reactor, waldo.cell)
        waldo.effect = NO_ATOM if waldo.grip == NONE else WORKED


@routine
def _enter(reactor: Record, parcel: Record, corner: int, waldo: Record) -> int:
    cells = board(parcel.cells, 0) << corner
    hit = cells & load(reactor.occupied)
    if hit:
        note_fault(reactor, ENTERING, waldo, first(hit), first(hit), first(hit))
        reactor.fault.atom = parcel.atoms[first(hit) - corner]
        return COLLISION
    store(reactor.occupied, load(reactor.occupied) | cells)
    append(reactor, cells)
    while cells:
        reactor.atoms[first(cells)] = parcel.atoms[first(cells) - corner]
        cells = without_first(cells)
    return RUNNING


@inlined
def _send(reactor: Record, waldo: Record, corner: int, pipe: Record, parcels: Records, clock: int) -> None:
    """Output the oldest ready molecule if the pipe has room. The waldo waits while one remains."""
    zone = board(LARGE_ZONE if reactor.features.large_output else SMALL_ZONE, 0) << corner
    if not load(reactor.occupied) & zone:
        return
    ready, oldest = 0, 0
    for index in range(reactor.count - 1, -1, -1):
        is_held = reactor.red.grip == index or reactor.blue.grip == index
        if not (is_held or load(reactor.molecules[index]) & ~zone):
            ready, oldest = ready + 1, index
    if ready == 0:
        return
    if not pipes.is_free(pipe, clock):
        pipe.blocked += 1
        waldo.effect, waldo.waiting = PIPE_FULL, ON_OUTPUT
        return
    index = pipes.slot(pipe, pipe.count)
    _pack(reactor, oldest, corner, parcels[index])
    pipes.put(pipe, index, parcels, clock)
    waldo.effect = WORKED
    if ready > 1:
        waldo.waiting = ON_OUTPUT


@routine
def _pack(reactor: Record, index: int, corner: int, parcel: Record) -> None:
    cells = remove(reactor, index)
    store(reactor.occupied, load(reactor.occupied) ^ cells)
    for waldo in (reactor.red, reactor.blue):
        if waldo.grip > index:
            waldo.grip -= 1
    parcel.cells = low_word(cells >> corner)
    while cells:
        parcel.atoms[first(cells) - corner] = reactor.atoms[first(cells)]
        cells = without_first(cells)
