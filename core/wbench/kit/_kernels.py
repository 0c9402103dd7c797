"""Decorators for simulators that never allocate.

Python makes every array, so numba's reference counting is off, which makes small functions free to call.
"""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def entry(function: _Function, /, **options: Any) -> _Function:
    """Compile a kernel that Python calls, or passes to another kernel.

    It is `wbench.jit.kernel` without reference counting, so the function cannot allocate an array, and
    without a check for division by zero. `options` go to numba.
    """
    from wbench.jit import kernel

    return kernel(_nrt=False, error_model="numpy", **options)(function)


def routine(function: _Function, /, **options: Any) -> _Function:
    """Compile as `entry` does, but faster, for a function that only kernels call. Python must not call it."""
    return entry(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


def inlined(function: _Function, /) -> _Function:
    """Compile a `routine` that LLVM inlines into every caller."""
    return routine(function, forceinline=True)
