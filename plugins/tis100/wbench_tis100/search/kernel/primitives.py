"""What kernels need of LLVM itself."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.core import cgutils
from numba.cpython.unsafe import numbers

from wbench_tis100.kernel.types import primitive

trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)  # The position of the lowest set bit.


@primitive
def copy(typing: Any, source: Any, target: Any) -> Any:
    """Copy one record over another of its type. Assigning it would take it apart, byte by byte."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memmove(
            builder, arguments[1], arguments[0], context.get_constant(types.intp, source.size), 1
        )
        return context.get_dummy_value()

    return (types.void(source, target), emit) if source == target else None
