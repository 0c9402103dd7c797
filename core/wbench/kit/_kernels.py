"""Decorators for simulators that never allocate.

Python makes every array, so numba's reference counting is off, which makes small functions free to call.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_BARE: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def entry(function: _Function, /, **options: Any) -> _Function:
    """Compile a kernel that Python calls, or passes to another kernel.

    It is `wbench.jit.kernel` without reference counting, so the function cannot allocate an array, and
    without a check for division by zero. `options` go to numba.
    """
    from wbench.jit import kernel
    from wbench.kit._linking import EntryCompiler

    return kernel(pipeline_class=EntryCompiler, **_BARE, **options)(function)


def routine(function: _Function, /, **options: Any) -> _Function:
    """Declare a function that only kernels call. It is compiled as part of each `entry` that reaches it.

    Python must not call it. Its integer arguments are widened to int64, unless they are uint64.
    """
    from wbench.kit._linking import declare_routine

    return cast(_Function, declare_routine(function, _BARE | options))


def inlined(function: _Function, /) -> _Function:
    """Compile a `routine` that LLVM inlines into every caller."""
    return routine(function, forceinline=True)
