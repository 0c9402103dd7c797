"""Random draws that depend on a key alone, and so on neither their order nor a library's generator."""

import math

import numpy as np
from numpy.typing import NDArray

from wbench.jit import kernel

Floats = NDArray[np.float64]

# SplitMix64 (Steele, Lea and Flood, 2014), with Stafford's mixer.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_KEY_VALUES = 2.0**63


@kernel
def subkey(key: int, index: int) -> int:
    """The key of one of a key's independent streams. Keys have 63 bits."""
    bits = np.uint64(key) + np.uint64(index + 1) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@kernel
def uniform(key: int, index: int) -> float:
    """At least 0 and under 1. The low bits go, so that no key rounds up to 1."""
    return (subkey(key, index) >> 10 << 10) / _KEY_VALUES


@kernel
def normal(key: int, index: int) -> float:
    stream = subkey(key, index)
    return math.sqrt(-2 * math.log(1 - uniform(stream, 0))) * math.cos(2 * math.pi * uniform(stream, 1))


@kernel
def normals(key: int, stream: int, count: int, deviation: float) -> Floats:
    values = np.empty(count)
    for index in range(count):
        values[index] = deviation * normal(subkey(key, stream), index)
    return values
