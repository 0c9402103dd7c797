"""Copying, clearing and comparing whole records. Only kernels can call these.

numba's own assignment of a record moves it byte by byte, and cannot reach one inside another.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from wbench.kit import inlined, routine

_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
_Function = TypeVar("_Function", bound=Callable[..., Any])
_cgutils: Any = cgutils
_SIZE, _BYTES = ir.IntType(64), ir.IntType(8).as_pointer()


@_intrinsic
def copy(_: Any, to: Any, source: Any) -> Any:
    """Copy a record, or an array within a record, over another of its type."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointers = [_address(context, builder, to, value) for value in values]
        _cgutils.raw_memcpy(builder, *pointers, _SIZE(_size(to)), 1)

    return (types.void(to, source), emit) if to == source else None


@_intrinsic
def clear(_: Any, record: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        _cgutils.memset(builder, _address(context, builder, record, values[0]), _SIZE(_size(record)), 0)

    return types.void(record), emit


@_intrinsic
def same(_: Any, one: Any, other: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        signature = ir.FunctionType(ir.IntType(32), [_BYTES, _BYTES, _SIZE])
        compare = _cgutils.get_or_insert_function(builder.module, signature, "memcmp")
        pointers = [_address(context, builder, one, value) for value in values]
        return _cgutils.is_null(builder, builder.call(compare, [*pointers, _SIZE(_size(one))]))

    return (types.boolean(one, other), emit) if one == other else None


def _size(kind: Any) -> int:
    return int(kind.size if isinstance(kind, types.Record) else kind.nitems * _item_size(kind.dtype))


def _item_size(kind: Any) -> int:
    return int(kind.size if isinstance(kind, types.Record) else kind.bitwidth // 8)


def _address(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if not isinstance(kind, types.Record):
        value = context.make_array(kind)(context, builder, value).data
    return builder.bitcast(value, _BYTES)


@inlined
def as_int(value: Any) -> int:
    return int(np.int64(value))


def pasted(function: _Function, /) -> _Function:
    """A routine that numba pastes into its callers. Only such a one can return several records."""
    return routine(function, inline="always")
