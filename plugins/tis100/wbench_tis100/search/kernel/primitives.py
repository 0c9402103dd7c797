"""What kernels need of LLVM itself."""

# mypy: allow-untyped-calls

from typing import Any

from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros

from wbench_tis100.kernel.types import primitive

__all__ = ["copy", "trailing_zeros"]


@primitive
def copy(typing: Any, source: Any, target: Any) -> Any:
    """Copy one record over another of its type. Assigning it would take it apart, byte by byte."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memmove(
            builder, arguments[1], arguments[0], context.get_constant(types.intp, source.size), 1
        )
        return context.get_dummy_value()

    return (types.void(source, target), emit) if source == target else None
