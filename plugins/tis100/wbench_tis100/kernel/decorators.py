"""How the kernels are compiled. None allocates, so all go without numba's reference counting."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from wbench.jit import kernel

Record: TypeAlias = Any  # One element of a structured array, which numba passes as a pointer.
Records: TypeAlias = NDArray[Any]
Values: TypeAlias = NDArray[np.int16]

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Declares a function for kernels by its typing and the LLVM IR that it emits.
primitive: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def entry(function: _Function) -> _Function:
    """Compile a function that Python calls, or passes to a kernel."""
    return kernel(_nrt=False, error_model="numpy")(function)


def inline(function: _Function) -> _Function:
    """Compile a function that only kernels call. It has no wrapper, so Python must never call it."""
    return kernel(
        _nrt=False, error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)
