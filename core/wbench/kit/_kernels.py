"""Decorators for simulators that never allocate.

Python makes every array, so numba's reference counting is off, which makes small functions free to call.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
# `_nrt` is an option that `numba.extending` documents. Left out, `forceinline` is inherited from the caller.
_BARE: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "forceinline": False}


def entry(function: _Function, /, **options: Any) -> _Function:
    """Compile a kernel that Python calls, or passes to another kernel.

    It is `wbench.jit.kernel` without reference counting, so the function cannot allocate an array, and
    without a check for division by zero. `options` go to numba.
    """
    from wbench.jit import declare_kernel

    return cast(_Function, declare_kernel(function, _BARE | options, is_entry=True))


def routine(function: _Function, /, **options: Any) -> _Function:
    """Declare a function for kernels to call. It is compiled as part of each `entry` that reaches it.

    Its integer arguments are widened to int64, unless they are uint64. Python can call it too, as a test
    might, but then it is compiled anew in each process.
    """
    from wbench.jit import declare_routine

    return cast(_Function, declare_routine(function, _BARE | options))


def inlined(function: _Function, /) -> _Function:
    """Compile a `routine` that LLVM inlines into every caller."""
    return routine(function, forceinline=True)


def pasted(function: _Function, /) -> _Function:
    """Declare a function that numba pastes into each caller before compiling. Its arguments are not widened.

    Only such a function can return several records. It also compiles faster than `inlined` if it takes many
    arrays.
    """
    return routine(function, inline="always")
