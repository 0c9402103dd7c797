"""A decorator for kernels that numba pastes into their callers before it compiles them.

Only such a function can return several records. It also saves compile time just above the simulator, since
LLVM is slow to inline functions that take all of its arrays.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from wbench.kit import routine

_Function = TypeVar("_Function", bound=Callable[..., Any])


def pasted(function: _Function, /) -> _Function:
    return routine(function, inline="always")
