"""What a reaction asks of any solution, from its molecules alone.

Counting a machine's own bond commands would breed machines that undo their work. So the two sides of the
reaction are compared: by their bonds, and by each atom's element, neighbours and bond orders. What differs
must be changed by every solution. Kinds that share a bin can only make the counts too low.
"""

import numpy as np

from wbench.kit import entry, inlined, routine
from wbench.kit.primitives import clear
from wbench_spacechem.generator.elements import HIGHEST_ORDERS, oddness_of
from wbench_spacechem.kernel.boards import board, first, without_first
from wbench_spacechem.kernel.molecules import bond, bond_total
from wbench_spacechem.kernel.state import (
    DIRECTIONS,
    DOWN,
    ELEMENT_BITS,
    MAX_BOND_ORDER,
    STEPS,
    Record,
    Records,
    record,
)

_BINS = ELEMENT_BITS + 1
_HASH_FACTOR, _HASH_BITS = 0x2545F491, 0x7FFFFFFF
_ODD_ORDER = 0.5
_ODDNESS = np.array(
    [
        [oddness_of(element, total) for total in range(DIRECTIONS * MAX_BOND_ORDER + 1)]
        for element in range(_BINS)
    ]
)
_HIGHEST_ORDERS = np.array([HIGHEST_ORDERS.get(element, 1) for element in range(_BINS)])

# By kind, how many more the products have than the inputs.
BALANCE = record(("elements", "i2", _BINS), ("bonds", "i2", _BINS), ("surroundings", "i2", _BINS))

# `signature` is equal for equal molecules, and rarely for others.
SKETCH = record(("atoms", "i8"), ("rings", "i8"), ("oddness", "f8"), ("signature", "i8"))


@entry
def least_steps(balances: Records, sketches: Records, parcels: Records, counts: Records) -> float:
    """`count_steps` for these molecules, of which inputs have negative counts."""
    clear(balances[0])
    for index in range(len(parcels)):
        weigh(balances[0], parcels[index], counts[index], sketches[0])
    return count_steps(balances[0])


@routine
def weigh(balance: Record, parcel: Record, count: int, sketch: Record) -> None:
    """Add so many of a molecule to the balance, and sketch it."""
    clear(sketch)
    bonds = 0
    cells = board(parcel.cells, 0)
    while cells:
        cell = first(cells)
        cells = without_first(cells)
        atom = parcel.atoms[cell]
        element = atom & ELEMENT_BITS
        surroundings = _mixed(element)
        for direction in range(DIRECTIONS):
            order = bond(atom, direction)
            if order:
                partner = parcel.atoms[cell + STEPS[direction]] & ELEMENT_BITS
                surroundings += _mixed(order * _BINS + partner)
                if direction <= DOWN:
                    bonds += 1
                    kind = (order * _BINS + min(element, partner)) * _BINS + max(element, partner)
                    balance.bonds[_mixed(kind) % _BINS] += count
                    if order > min(_HIGHEST_ORDERS[element], _HIGHEST_ORDERS[partner]):
                        sketch.oddness += _ODD_ORDER
        balance.elements[element] += count
        balance.surroundings[_mixed(surroundings) % _BINS] += count
        sketch.atoms += 1
        sketch.oddness += _ODDNESS[element, bond_total(atom)]
        sketch.signature += _mixed(surroundings)
    sketch.rings = bonds - sketch.atoms + 1 if sketch.atoms else 0


@routine
def count_steps(balance: Record) -> float:
    """At least so many pairs of atoms have their bond changed, or are fused."""
    made = lost = changed = 0
    for index in range(_BINS):
        made += max(balance.bonds[index], 0)
        lost -= min(balance.bonds[index], 0)
        changed += max(balance.surroundings[index], 0)
    return max(made, lost, changed / 2)


@routine
def count_new_kinds(surplus: Records) -> int:
    count = 0
    for index in range(_BINS):
        count += surplus[index] > 0
    return count


@inlined
def _mixed(value: int) -> int:
    value = ((value & _HASH_BITS) * _HASH_FACTOR) & _HASH_BITS
    value = ((value ^ (value >> 15)) * _HASH_FACTOR) & _HASH_BITS
    return value ^ (value >> 13)
