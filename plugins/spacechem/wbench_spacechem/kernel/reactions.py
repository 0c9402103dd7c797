"""Bonders, lasers and tunnels. Each leaves the molecules that it touches as the newest.

A function gives the effect of its command. A split can fail the run, so it gives the status.
"""

from wbench.kit import inlined, routine
from wbench.kit.primitives import widened
from wbench_spacechem.kernel.boards import Board, board, load, only, store
from wbench_spacechem.kernel.molecules import (
    append,
    bond,
    bond_total,
    change_bond,
    connected,
    has_atom,
    molecule_at,
    note_fault,
    regrip,
    remove,
)
from wbench_spacechem.kernel.state import (
    AT_LIMIT,
    COLLISION,
    DOWN,
    ELEMENT_BITS,
    LEFT,
    MAX_BOND_ORDER,
    MAX_FUSED_ELEMENT,
    NO_ATOM,
    NO_BOND,
    ONLY_RENEWED,
    RIGHT,
    ROWS,
    RUNNING,
    SPLITTING,
    STEPS,
    UP,
    WORKED,
    Record,
    Records,
)


@routine
def add_bonds(reactor: Record, bond_limits: Records) -> int:
    adders = reactor.features.adders
    found = renewed = raised = False
    for index in range(adders.count):
        cell, direction = adders.pairs[index].cell, adders.pairs[index].direction
        partner = cell + STEPS[direction]
        if not (has_atom(reactor, cell) and has_atom(reactor, partner)):
            continue
        found = True
        # A triple bond cannot rise, yet its molecule becomes the newest; a lack of capacity changes nothing.
        if bond(reactor.atoms[cell], direction) < MAX_BOND_ORDER:
            one, other = reactor.atoms[cell], reactor.atoms[partner]
            if min(_spare_bonds(one, bond_limits), _spare_bonds(other, bond_limits)) <= 0:
                continue
            change_bond(reactor, cell, direction, 1)
            raised = True
        renewed = True
        cells = remove(reactor, molecule_at(reactor, cell))
        if not cells & only(partner):
            cells |= remove(reactor, molecule_at(reactor, partner))
        append(reactor, cells)
        regrip(reactor)
    if renewed:
        return WORKED if raised else ONLY_RENEWED
    return AT_LIMIT if found else NO_ATOM


@routine
def remove_bonds(reactor: Record) -> int:
    removers = reactor.features.removers
    effect = NO_BOND
    for index in range(removers.count):
        cell, direction = removers.pairs[index].cell, removers.pairs[index].direction
        if has_atom(reactor, cell) and bond(reactor.atoms[cell], direction):
            change_bond(reactor, cell, direction, -1)
            whole = remove(reactor, molecule_at(reactor, cell))
            piece = whole if bond(reactor.atoms[cell], direction) else connected(reactor, cell)
            append(reactor, piece)
            if whole ^ piece:
                append(reactor, whole ^ piece)
            regrip(reactor)
            effect = WORKED
    return effect


@routine
def fuse(reactor: Record, bond_limits: Records) -> int:
    left = widened(reactor.features.fuser)
    right = left + ROWS
    if not (has_atom(reactor, left) and has_atom(reactor, right)):
        return NO_ATOM
    element = (reactor.atoms[left] & ELEMENT_BITS) + (reactor.atoms[right] & ELEMENT_BITS)
    if element > MAX_FUSED_ELEMENT:
        return AT_LIMIT
    _remove_atom(reactor, left)
    _change_element(reactor, right, element, bond_limits)
    regrip(reactor)
    return WORKED


@routine
def split(reactor: Record, waldo: Record, bond_limits: Records) -> int:
    left = widened(reactor.features.splitter)
    right = left + ROWS
    element = reactor.atoms[left] & ELEMENT_BITS
    if not has_atom(reactor, left) or element < 2:
        waldo.effect = AT_LIMIT if has_atom(reactor, left) else NO_ATOM
        return RUNNING
    waldo.effect = WORKED
    if has_atom(reactor, right):
        note_fault(reactor, SPLITTING, waldo, left, right, right)
        return COLLISION
    _change_element(reactor, left, element - element // 2, bond_limits)
    _add_atom(reactor, right, element // 2)
    regrip(reactor)
    return RUNNING


@routine
def swap(reactor: Record) -> int:
    one, other = widened(reactor.features.first_tunnel), widened(reactor.features.second_tunnel)
    had_one, had_other = has_atom(reactor, one), has_atom(reactor, other)
    # Both lose their bonds before either leaves: a loose atom still takes a place among the pieces.
    if had_one:
        _break_all_bonds(reactor, one)
    if had_other:
        _remove_atom(reactor, other)
    arriving = widened(reactor.atoms[other])
    if had_one:
        _remove_atom(reactor, one)
        _add_atom(reactor, other, widened(reactor.atoms[one]))
    if had_other:
        _add_atom(reactor, one, arriving)
    regrip(reactor)
    return WORKED if had_one or had_other else NO_ATOM


@inlined
def _spare_bonds(atom: int, bond_limits: Records) -> int:
    limit: int = bond_limits[atom & ELEMENT_BITS]
    return limit - bond_total(atom)


@inlined
def _add_atom(reactor: Record, cell: int, element: int) -> None:
    reactor.atoms[cell] = element
    store(reactor.occupied, load(reactor.occupied) | only(cell))
    append(reactor, only(cell))


@routine
def _remove_atom(reactor: Record, cell: int) -> None:
    _break_all_bonds(reactor, cell)
    store(reactor.occupied, load(reactor.occupied) ^ remove(reactor, molecule_at(reactor, cell)))


@routine
def _break_all_bonds(reactor: Record, cell: int) -> None:
    if bond_total(reactor.atoms[cell]):
        for direction in range(4):
            order = bond(reactor.atoms[cell], direction)
            if order:
                change_bond(reactor, cell, direction, -order)
        _renew_pieces(reactor, cell)


@routine
def _change_element(reactor: Record, cell: int, element: int, bond_limits: Records) -> None:
    """Change an atom's element and trim its bonds to the new limit, the strongest first."""
    reactor.atoms[cell] = (reactor.atoms[cell] & ~ELEMENT_BITS) | element
    if _spare_bonds(reactor.atoms[cell], bond_limits) >= 0:
        append(reactor, remove(reactor, molecule_at(reactor, cell)))
        return
    for order in range(MAX_BOND_ORDER, 0, -1):
        for direction in (RIGHT, LEFT, UP, DOWN):
            atom = reactor.atoms[cell]
            if bond(atom, direction) == order and _spare_bonds(atom, bond_limits) < 0:
                change_bond(reactor, cell, direction, -1)
    _renew_pieces(reactor, cell)


@routine
def _renew_pieces(reactor: Record, cell: int) -> None:
    """Replace the molecule on a cell by its pieces: left, above, centre, below, and right as second."""
    centre = connected(reactor, cell)
    rest = remove(reactor, molecule_at(reactor, cell)) ^ centre
    below = _piece(reactor, rest, cell + 1, cell % ROWS < ROWS - 1)
    left = _piece(reactor, rest ^ below, cell - ROWS, cell >= ROWS)
    above = _piece(reactor, rest ^ below ^ left, cell - 1, cell % ROWS > 0)
    right = rest ^ below ^ left ^ above
    for piece in (left, above, centre, below):
        if piece:
            append(reactor, piece)
            if right:
                append(reactor, right)
                right = board(0, 0)


@inlined
def _piece(reactor: Record, unclaimed: Board, cell: int, in_grid: bool) -> Board:
    return connected(reactor, cell) if in_grid and unclaimed & only(cell) else board(0, 0)
