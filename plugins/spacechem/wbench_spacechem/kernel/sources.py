"""Random inputs: a bag of molecules, drawn from with the .NET Framework's `System.Random`."""

from wbench.kit import inlined, routine
from wbench_spacechem.kernel.state import RANDOM_TABLE_SIZE, Record

MAX_SEED = 161_803_398
_MODULUS = 2**31 - 1
_WARM_UP_ROUNDS = 4
_WARM_UP_LAG = 31
_DRAW_LAG = 21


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
