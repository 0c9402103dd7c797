"""The edits that the search lacks: of the inputs, and aimed at atoms that touch."""

from wbench.kit import inlined, routine
from wbench.kit.primitives import below, chance, copy, count_bits, widened
from wbench_spacechem.generator.kernel.judging import (
    ZONES,
)
from wbench_spacechem.kernel.boards import (
    Board,
    board,
    first,
    has_bit,
    last,
    load,
    low_word,
    only,
    shifted,
    without_first,
)
from wbench_spacechem.kernel.geometry import WALDO_STEPS
from wbench_spacechem.kernel.molecules import bond, bond_total, change_bond
from wbench_spacechem.kernel.state import (
    BOND_ADD,
    BOND_REMOVE,
    BONDER,
    CELLS,
    DIRECTIONS,
    ELEMENT_BITS,
    FUSE,
    INPUT_ALPHA,
    MAX_BOND_ORDER,
    NONE,
    PARCEL_CELLS,
    ROWS,
    SMALL_ZONE,
    STEPS,
    WALDOS,
    Record,
    Records,
)
from wbench_spacechem.search.edits import (
    aimed,
    coin,
    put_in,
)
from wbench_spacechem.search.tracks import (
    step_at,
)

_AIMING_TRIES = 24
_MOST_INPUT_TRIES = 24


@routine
def edit_input(bench: Record, palette: Records, bond_limits: Records) -> bool:
    editor = bench.editor
    zone = below(editor, ZONES)
    inlet, molecule = bench.brief.inlets[zone], bench.candidate.inputs[zone]
    if inlet.count <= 1:
        return False
    if chance(editor, 15):
        copy(molecule, palette[_like_input(editor, inlet, palette, molecule.cells)])
    elif chance(editor, 10):
        return _shift_input(molecule, below(editor, DIRECTIONS))
    elif chance(editor, 35):
        cell = _any_cell(editor, board(molecule.cells, 0))
        molecule.atoms[cell] = (molecule.atoms[cell] & ~ELEMENT_BITS) | _any_element(editor, inlet)
    elif not _edit_bond(editor, inlet, molecule):
        return False
    return _suits(inlet, molecule, bond_limits)


@inlined
def _like_input(editor: Record, inlet: Record, palette: Records, cells: int) -> int:
    """Of a few molecules in the palette, the one that lies most nearly on these cells."""
    best, least = 0, CELLS
    for _ in range(1 + below(editor, _MOST_INPUT_TRIES)):
        rival = inlet.first + below(editor, inlet.count)
        distance = count_bits(palette[rival].cells ^ cells)
        if distance < least:
            best, least = rival, distance
    return best


@inlined
def _shift_input(molecule: Record, direction: int) -> bool:
    cells, step = board(molecule.cells, 0), STEPS[direction]
    moved = low_word(shifted(cells, step)) & SMALL_ZONE
    if count_bits(moved) < count_bits(molecule.cells):
        return False
    molecule.cells = moved
    while cells:
        cell = last(cells) if step > 0 else first(cells)
        cells ^= only(cell)
        molecule.atoms[cell + step], molecule.atoms[cell] = molecule.atoms[cell], 0
    return True


@inlined
def _edit_bond(editor: Record, inlet: Record, molecule: Record) -> bool:
    """Add an atom, take away one that hangs on a single neighbour, or change a bond's order."""
    cell, direction = _any_cell(editor, board(molecule.cells, 0)), below(editor, DIRECTIONS)
    neighbour, order = cell + WALDO_STEPS[direction, cell], bond(molecule.atoms[cell], direction)
    if neighbour == cell or not has_bit(SMALL_ZONE, neighbour):
        return False
    if not has_bit(molecule.cells, neighbour):
        molecule.cells |= 1 << neighbour
        molecule.atoms[neighbour] = _any_element(editor, inlet)
        change_bond(molecule, cell, direction, 1 if chance(editor, 70) else 2)
    elif order == 0:
        return False
    elif order == bond_total(molecule.atoms[neighbour]) and coin(editor):
        change_bond(molecule, cell, direction, -order)
        molecule.cells ^= 1 << neighbour
        molecule.atoms[neighbour] = 0
    else:
        change_bond(molecule, cell, direction, 1 + below(editor, MAX_BOND_ORDER) - order)
    return True


@inlined
def _any_element(editor: Record, inlet: Record) -> int:
    element: int = widened(inlet.elements[below(editor, inlet.element_count)])
    return element


@inlined
def _suits(inlet: Record, molecule: Record, bond_limits: Records) -> bool:
    needed = 0
    for cell in range(PARCEL_CELLS):
        element, bonds = molecule.atoms[cell] & ELEMENT_BITS, bond_total(molecule.atoms[cell])
        needed += element == inlet.needed
        if bonds > bond_limits[element] or (element == inlet.needed and bonds > bond_limits[inlet.twin]):
            return False
    if (inlet.needed and needed == 0) or (inlet.twin and needed > 1):
        return False
    return bool(count_bits(molecule.cells) <= inlet.most_atoms)


@routine
def aim_at_atoms(bench: Record, film: Record) -> bool:
    editor = bench.editor
    if bench.brief.must_fuse and chance(editor, 20):
        return _fuse_neighbours(editor, film)
    if chance(editor, 60):
        return _bond_neighbours(editor, film)
    zone = below(editor, ZONES)
    cells = board(bench.candidate.inputs[zone].cells, 0) << (zone * ROWS // ZONES)
    return _bond_on_arrival(editor, film, INPUT_ALPHA + zone, cells)


@routine
def _bond_neighbours(editor: Record, film: Record) -> bool:
    """Add a bond command at a moment when two atoms touch, or one that breaks and one that bonds."""
    moves_bonders = coin(editor)
    for _ in range(_AIMING_TRIES):
        time = below(editor, film.count)
        atoms = load(film.frames[time].occupied)
        if _has_bonders_between(editor, atoms, atoms, moves_bonders):
            if below(editor, 3):
                return _put_at(editor, film, time, BOND_ADD if coin(editor) else BOND_REMOVE)
            later = time + below(editor, 3)
            return _put_at(editor, film, time, BOND_REMOVE) and _put_at(editor, film, later, BOND_ADD)
    return False


@routine
def _bond_on_arrival(editor: Record, film: Record, command: int, cells: Board) -> bool:
    """Let an input arrive beside an atom, and bond it to that."""
    moves_bonders = coin(editor)
    for _ in range(_AIMING_TRIES):
        time = below(editor, film.count)
        atoms = load(film.frames[time].occupied)
        if not (atoms & cells) and _has_bonders_between(editor, cells, atoms, moves_bonders):
            earlier = time - below(editor, 3)
            return _put_at(editor, film, earlier, command) and _put_at(editor, film, time, BOND_ADD)
    return False


@routine
def _fuse_neighbours(editor: Record, film: Record) -> bool:
    """Move the fuser, which is the last feature, under two atoms, and fire it."""
    time = below(editor, film.count)
    atoms = load(film.frames[time].occupied)
    left_atoms = atoms & (atoms >> ROWS)
    if not left_atoms:
        return False
    features = editor.draft.features
    features.cells[features.count - 1] = _any_cell(editor, left_atoms)
    return _put_at(editor, film, time, FUSE)


@routine
def _has_bonders_between(editor: Record, these: Board, those: Board, moves_bonders: bool) -> bool:
    """Draw one of these cells and a neighbour among those, and see that both are bonders."""
    if not these:
        return False
    cell = _any_cell(editor, these)
    neighbour = cell + WALDO_STEPS[below(editor, DIRECTIONS), cell]
    if neighbour == cell or not (those & only(neighbour)):
        return False
    features = editor.draft.features
    bonders = 0
    covered = board(0, 0)
    while bonders < features.count and features.kinds[bonders] == BONDER:
        covered |= only(features.cells[bonders])
        bonders += 1
    bare = (only(cell) | only(neighbour)) & ~covered
    offset = below(editor, bonders)
    for turn in range(bonders if moves_bonders else 0):
        index = (offset + turn) % bonders
        if bare and features.cells[index] not in (cell, neighbour):
            features.cells[index] = first(bare)
            bare = without_first(bare)
    return not bare


@inlined
def _any_cell(editor: Record, cells: Board) -> int:
    start = below(editor, CELLS)
    later = cells >> start
    return start + first(later) if later else first(cells)


@routine
def _put_at(editor: Record, film: Record, time: int, command: int) -> bool:
    """Put a command where a waldo stands at that time, and rather where it has none yet."""
    cells = film.frames[min(max(time, 0), film.count - 1)].cells
    editor.waldo = below(editor, WALDOS)
    if editor.draft.programs[editor.waldo].slots[cells[editor.waldo]].command:
        editor.waldo = 1 - editor.waldo
    editor.aimed_cell = cells[editor.waldo]
    program, track = aimed(editor)
    step = step_at(track, editor.aimed_cell)
    return step != NONE and put_in(editor, program, track, step, command)
