"""Binds sortnet.c as the module wbench_sortnet._simulator when the package is built."""

from pathlib import Path

import cffi

builder = cffi.FFI()
builder.cdef("""
    int sortnet_counterexample(int wires, const int *pairs, int count);
    int sortnet_depth(const int *pairs, int count);
""")
builder.set_source("wbench_sortnet._simulator", Path("sortnet.c").read_text())
