"""The C library. It can abort or run for hours, so these functions are called through `kit.isolated`."""

import functools
from pathlib import Path
from typing import Any

import wbench
from wbench_sortnet.formats import Network


@functools.cache
def load(path: Path | None) -> Any:
    """The user's build, or else the one that came with this package."""
    from wbench_sortnet._simulator import lib

    if path is None:
        return lib
    import cffi

    ffi = cffi.FFI()
    ffi.cdef("""
        int sortnet_counterexample(int wires, const int *pairs, int count);
        int sortnet_depth(const int *pairs, int count);
    """)
    return ffi.dlopen(str(path))


def simulate(path: Path | None, wires: int, network: Network) -> wbench.Verdict:
    library, pairs = load(path), [wire for pair in network for wire in pair]
    if (unsorted := library.sortnet_counterexample(wires, pairs, len(network))) >= 0:
        inputs = [(unsorted >> wire) & 1 for wire in range(wires)]
        return wbench.Verdict("failed", reason="unsorted", message=f"It does not sort {inputs}.")
    score = {"comparators": len(network), "depth": library.sortnet_depth(pairs, len(network))}
    return wbench.Verdict("passed", score, message=f"It sorts, with the score {score}.")
