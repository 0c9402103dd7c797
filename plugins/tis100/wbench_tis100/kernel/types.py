"""The types in the kernels' annotations."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Record: TypeAlias = Any  # One element of a structured array, which numba passes as a pointer.
Records: TypeAlias = NDArray[Any]
Values: TypeAlias = NDArray[np.int16]
