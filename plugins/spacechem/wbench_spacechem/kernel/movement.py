"""The second step of a cycle: both waldos move or rotate at once. A fault leaves the reactor as it was."""

from wbench.kit import inlined, routine
from wbench.kit.primitives import copy, widened
from wbench_spacechem.kernel.boards import (
    Board,
    board,
    first,
    has_bit,
    last,
    load,
    only,
    shifted,
    store,
    without_first,
)
from wbench_spacechem.kernel.geometry import (
    BASE,
    CLEAR_OF_BARRIER,
    COSINES,
    DIAMETER,
    EDGES,
    HIGH,
    INSIDE_X,
    INSIDE_Y,
    LOW,
    NEAR_BASE,
    NEAR_HIGH,
    NEAR_LOW,
    SAMPLES,
    SINES,
    SWEEPS,
    TIMES,
    WALDO_STEPS,
)
from wbench_spacechem.kernel.molecules import note_fault
from wbench_spacechem.kernel.state import (
    BARRIER,
    BOND_SHIFT,
    BOND_WIDTH,
    COLLISION,
    COLUMNS,
    ELEMENT_BITS,
    MOVING,
    NONE,
    ON_WALL,
    PULLED_APART,
    ROTATING,
    ROWS,
    RUNNING,
    SLIDING,
    WALL,
    Record,
)

_BONDS_WIDTH = 4 * BOND_WIDTH
_BONDS_MASK = (1 << _BONDS_WIDTH) - 1


@inlined
def move(reactor: Record) -> int:
    red, blue = reactor.red, reactor.blue
    red_step, blue_step = _step(red), _step(blue)
    red_carries = red.grip != NONE and (red_step | red.turn) != 0
    blue_carries = blue.grip != NONE and (blue_step | blue.turn) != 0
    status = RUNNING
    if red_carries and blue_carries:
        status = _carry_both(reactor, red_step, blue_step)
    elif red_carries:
        status = _carry(reactor, red, red_step)
    elif blue_carries:
        status = _carry(reactor, blue, blue_step)
    if status == RUNNING:
        red.cell += red_step
        blue.cell += blue_step
    return status


@inlined
def _step(waldo: Record) -> int:
    if waldo.waiting == MOVING:
        step: int = widened(WALDO_STEPS[waldo.heading, waldo.cell])
        if step:
            return step
        waldo.waiting = ON_WALL
    waldo.stalls[waldo.waiting] += 1
    return 0


@inlined
def _carry(reactor: Record, waldo: Record, step: int) -> int:
    """Move the one molecule that moves in this cycle."""
    if reactor.red.grip == reactor.blue.grip:
        return PULLED_APART
    cells = load(reactor.molecules[waldo.grip])
    resting = load(reactor.occupied) ^ cells
    if waldo.turn:
        status = _check_rotation(reactor, waldo, resting)
        if status == RUNNING:
            _lift(reactor)
            store(reactor.occupied, resting | _set_down(reactor, waldo, 0))
        return status
    status = _check_slide(reactor, waldo, step, resting)
    if status == RUNNING:
        store(reactor.occupied, resting | _slide(reactor, waldo, step))
    return status


@routine
def _carry_both(reactor: Record, red_step: int, blue_step: int) -> int:
    red, blue = reactor.red, reactor.blue
    red_cells, blue_cells = load(reactor.molecules[red.grip]), load(reactor.molecules[blue.grip])
    resting = load(reactor.occupied) & ~(red_cells | blue_cells)
    if red.turn or blue.turn:
        status = (
            PULLED_APART if red.grip == blue.grip else _check_turns(reactor, red_step, blue_step, resting)
        )
    elif red_step == blue_step:
        status = _check_slide(reactor, red, red_step, resting)
        status = status or _check_slide(reactor, blue, blue_step, resting)
    elif red.grip == blue.grip:
        status = PULLED_APART
    else:
        # Going different ways, neither may enter a cell that the other is leaving or entering.
        status = _check_slide(reactor, red, red_step, resting | blue_cells)
        status = status or _check_slide(reactor, blue, blue_step, resting | red_cells)
        met = shifted(red_cells, red_step) & shifted(blue_cells, blue_step)
        if status == RUNNING and met:
            note_fault(reactor, SLIDING, red, first(met) - red_step, first(met) - blue_step, first(met))
            status = COLLISION
    if status == RUNNING:
        _lift(reactor)
        resting |= _set_down(reactor, red, red_step)
        if blue.grip != red.grip:
            resting |= _set_down(reactor, blue, blue_step)
        store(reactor.occupied, resting)
    return status


@inlined
def _check_slide(reactor: Record, waldo: Record, step: int, obstacles: Board) -> int:
    cells = load(reactor.molecules[waldo.grip])
    barrier, heading = reactor.features.barrier, waldo.heading
    stopped = cells & board(EDGES[barrier, heading, 0], EDGES[barrier, heading, 1])
    if stopped:
        note_fault(reactor, SLIDING, waldo, first(stopped), NONE, first(stopped))
        return BARRIER if WALDO_STEPS[heading, first(stopped)] else WALL
    hit = shifted(cells, step) & obstacles
    if hit:
        note_fault(reactor, SLIDING, waldo, first(hit) - step, first(hit), first(hit))
        return COLLISION
    return RUNNING


@routine
def _check_rotation(reactor: Record, waldo: Record, resting: Board) -> int:
    pivot_x, pivot_y = divmod(waldo.cell, ROWS)
    cells = load(reactor.molecules[waldo.grip])
    while cells:
        cell = first(cells)
        cells = without_first(cells)
        sweep = SWEEPS[_sweep_index(waldo, cell)]
        if not (has_bit(sweep[INSIDE_X], pivot_x) and has_bit(sweep[INSIDE_Y], pivot_y)):
            note_fault(reactor, ROTATING, waldo, cell, NONE, cell)
            return WALL
        hit = (board(sweep[LOW], sweep[HIGH]) << (waldo.cell + sweep[BASE])) & resting
        if hit:
            note_fault(reactor, ROTATING, waldo, cell, first(hit), first(hit))
            return COLLISION
        if reactor.features.barrier and not has_bit(sweep[CLEAR_OF_BARRIER], pivot_x):
            note_fault(reactor, ROTATING, waldo, cell, NONE, cell)
            return BARRIER
    return RUNNING


@routine
def _check_turns(reactor: Record, red_step: int, blue_step: int, resting: Board) -> int:
    """Two molecules move, and at least one of them rotates."""
    turner, other = (reactor.red, reactor.blue) if reactor.red.turn else (reactor.blue, reactor.red)
    step = red_step + blue_step
    status = _check_rotation(reactor, turner, resting)
    if status == RUNNING and other.turn:
        status = _check_rotation(reactor, other, resting)
    elif status == RUNNING:
        status = _check_slide(reactor, other, step, resting)
    turning = load(reactor.molecules[turner.grip])
    while turning and status == RUNNING:
        cell = first(turning)
        turning = without_first(turning)
        others, near = load(reactor.molecules[other.grip]), _near_path(turner, cell, step)
        while others:
            is_near = bool(near & _near_path(other, first(others), step))
            if is_near and _paths_meet(turner, cell, other, first(others), step):
                note_fault(reactor, ROTATING, turner, cell, first(others), first(others))
                return COLLISION
            others = without_first(others)
    return status


@inlined
def _sweep_index(waldo: Record, cell: int) -> tuple[int, int, int]:
    dx, dy = _offset(cell, waldo.cell)
    return int(waldo.turn > 0), dx + COLUMNS - 1, dy + ROWS - 1


@inlined
def _near_path(waldo: Record, cell: int, step: int) -> Board:
    """Cells near a held atom's path. Two atoms can touch only if they have one in common."""
    if not waldo.turn:
        return only(cell) | only(cell + step)
    sweep = SWEEPS[_sweep_index(waldo, cell)]
    return shifted(board(sweep[NEAR_LOW], sweep[NEAR_HIGH]), waldo.cell + sweep[NEAR_BASE])


@routine
def _paths_meet(turner: Record, cell: int, other: Record, other_cell: int, step: int) -> bool:
    """Whether a rotating atom touches the other waldo's atom, which rotates too or slides by `step`."""
    dx, dy = _offset(cell, turner.cell)
    other_dx, other_dy = _offset(other_cell, other.cell)
    apart_x, apart_y = _offset(other.cell, turner.cell)
    slide_x, slide_y = _offset(other.cell + step, other.cell)
    touches = False
    for sample in range(SAMPLES):
        sine, other_sine = SINES[sample] * turner.turn, SINES[sample] * other.turn
        cosine, other_cosine = COSINES[sample], COSINES[sample] if other.turn else 1.0
        x = apart_x + slide_x * TIMES[sample] + other_dx * other_cosine - other_dy * other_sine
        y = apart_y + slide_y * TIMES[sample] + other_dx * other_sine + other_dy * other_cosine
        touches |= (x - dx * cosine + dy * sine) ** 2 + (y - dx * sine - dy * cosine) ** 2 < DIAMETER**2
    return touches


@inlined
def _offset(cell: int, origin: int) -> tuple[int, int]:
    return cell // ROWS - origin // ROWS, cell % ROWS - origin % ROWS


@inlined
def _slide(reactor: Record, waldo: Record, step: int) -> Board:
    """Slide the held molecule in place, leading atom first, and give its new cells."""
    cells = load(reactor.molecules[waldo.grip])
    moved = shifted(cells, step)
    store(reactor.molecules[waldo.grip], moved)
    while cells:
        cell = last(cells) if step > 0 else first(cells)
        cells ^= only(cell)
        reactor.atoms[cell + step] = reactor.atoms[cell]
    return moved


@inlined
def _lift(reactor: Record) -> None:
    """Copy the atoms aside, for moves that can land on cells which others have yet to leave."""
    copy(reactor.lifted, reactor.atoms)


@inlined
def _set_down(reactor: Record, waldo: Record, step: int) -> Board:
    """Put the held molecule's lifted atoms where its slide or rotation ends, and give its new cells."""
    cells = load(reactor.molecules[waldo.grip])
    moved = board(0, 0)
    while cells:
        cell = first(cells)
        cells = without_first(cells)
        atom, end = widened(reactor.lifted[cell]), cell + step
        if waldo.turn:
            dx, dy = _offset(cell, waldo.cell)
            end = waldo.cell + waldo.turn * (dx - dy * ROWS)
            atom = _turned(atom, waldo.turn)
        reactor.atoms[end] = atom
        moved |= only(end)
    store(reactor.molecules[waldo.grip], moved)
    return moved


@inlined
def _turned(atom: int, turn: int) -> int:
    """An atom whose four bonds have each moved on by one direction, clockwise if `turn` is positive."""
    bonds = atom >> BOND_SHIFT
    shift = BOND_WIDTH if turn > 0 else _BONDS_WIDTH - BOND_WIDTH
    turned = ((bonds << shift) | (bonds >> (_BONDS_WIDTH - shift))) & _BONDS_MASK
    return (atom & ELEMENT_BITS) | (turned << BOND_SHIFT)
