"""Pipes, and the random inputs that feed some of them.

A pipe is a queue: a molecule that is in the first of L cells in cycle c can be taken in c + L - 1. A random
input is a bag of molecules, drawn from with the .NET Framework's `System.Random`.
"""

from wbench.kit import inlined, routine
from wbench.kit.primitives import copy
from wbench_spacechem.kernel.state import NEVER, RANDOM_TABLE_SIZE, Record, Records

MAX_SEED = 161_803_398
_MODULUS = 2**31 - 1
_WARM_UP_ROUNDS = 4
_WARM_UP_LAG = 31
_DRAW_LAG = 21


@inlined
def is_free(pipe: Record, clock: int) -> bool:
    """Whether the first cell is free while buildings act. A full pipe moves up only after they have."""
    if pipe.count == 0:
        return True
    free: bool = pipe.last_put != clock and pipe.count + (pipe.last_taken == clock) < pipe.capacity
    return free


@inlined
def slot(pipe: Record, position: int) -> int:
    """The index among the parcels of the molecule that is `position` places behind the front."""
    offset = pipe.front + position
    index: int = pipe.base + (offset - pipe.capacity if offset >= pipe.capacity else offset)
    return index


@inlined
def put(pipe: Record, index: int, parcels: Records, cycle: int) -> None:
    """Send off the parcel just written to `slot(pipe, pipe.count)`, which is in the first cell in `cycle`."""
    parcels[index].due = cycle + pipe.latency
    if pipe.count == 0:
        pipe.due = max(cycle + pipe.latency, pipe.last_taken + 1)
    pipe.count += 1
    pipe.carried += 1
    pipe.last_put = cycle


@inlined
def put_copy(pipe: Record, parcel: Record, parcels: Records, cycle: int) -> None:
    index = slot(pipe, pipe.count)
    copy(parcels[index], parcel)
    put(pipe, index, parcels, cycle)


@inlined
def take(pipe: Record, parcels: Records, clock: int) -> Record:
    """The front molecule, which must be due. It stays valid until the next put."""
    parcel = parcels[pipe.base + pipe.front]
    pipe.front = pipe.front + 1 if pipe.front + 1 < pipe.capacity else 0
    pipe.count -= 1
    pipe.last_taken = clock
    pipe.due = max(parcels[pipe.base + pipe.front].due, clock + 1) if pipe.count else NEVER
    return parcel


@routine
def reseed(source: Record, seed: int) -> None:
    """Empty the bag and start Knuth's subtractive generator."""
    table = source.table
    previous, current = MAX_SEED - seed, 1
    table[RANDOM_TABLE_SIZE] = previous
    index = 0
    for _ in range(1, RANDOM_TABLE_SIZE):
        index = _wrapped(index + _DRAW_LAG)
        table[index] = current
        previous, current = current, _difference(previous, current)
    for _ in range(_WARM_UP_ROUNDS):
        for index in range(1, RANDOM_TABLE_SIZE + 1):
            table[index] = _difference(table[index], table[_wrapped(index + _WARM_UP_LAG)])
    source.position = 0
    source.bag_size = 0


@routine
def draw(source: Record) -> int:
    """The kind of the next molecule. A bag of one item still uses up a number."""
    if source.bag_size == 0:
        for kind in range(source.kinds):
            source.bag[kind] = source.copies[kind]
            source.bag_size += source.copies[kind]
    source.position = _wrapped(source.position + 1)
    number = _difference(source.table[source.position], source.table[_wrapped(source.position + _DRAW_LAG)])
    source.table[source.position] = number
    place = int(number * (1.0 / _MODULUS) * source.bag_size)
    kind = 0
    while place >= source.bag[kind]:
        place -= source.bag[kind]
        kind += 1
    source.bag[kind] -= 1
    source.bag_size -= 1
    return kind


@inlined
def _wrapped(index: int) -> int:
    return index - RANDOM_TABLE_SIZE if index > RANDOM_TABLE_SIZE else index


@inlined
def _difference(one: int, other: int) -> int:
    return one - other + _MODULUS if one < other else one - other
