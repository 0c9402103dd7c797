"""The types in the kernels' annotations."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numba import extending
from numpy.typing import NDArray

Record: TypeAlias = Any  # One element of a structured array, which numba passes as a pointer.
Records: TypeAlias = NDArray[Any]
Values: TypeAlias = NDArray[np.int16]

# Declares a function for kernels by its typing and the LLVM IR that it emits.
primitive: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
