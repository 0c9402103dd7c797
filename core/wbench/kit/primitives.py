"""What kernels need and numba lacks: whole records, bits and random numbers. Importing it loads numba."""

# mypy: allow-untyped-calls

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types

from wbench.kit._kernels import inlined

__all__ = [
    "address_of",
    "below",
    "call_named",
    "chance",
    "clear",
    "copy",
    "count_bits",
    "lowest_bit",
    "primitive",
    "same",
    "subkey",
    "widened",
]

_BOOL, _I8, _I32, _I64 = (ir.IntType(bits) for bits in (1, 8, 32, 64))

# SplitMix64 (Steele, Lea and Flood, 2014), with Stafford's mixer.
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_KEY_BITS = 63
_DRAWN_BITS = 31


def primitive(define: Callable[..., Any], /) -> Callable[..., Any]:
    """Declare a function for kernels by the LLVM IR that it emits. It is `numba.extending.intrinsic`."""
    return cast(Callable[..., Any], extending.intrinsic(define))


def address_of(context: Any, builder: Any, kind: Any, value: Any, pointee: Any = _I8) -> Any:
    """For a `primitive`: a pointer to a record, or to an array's first item. `kind` is its numba type."""
    if not isinstance(kind, types.Record):
        value = context.make_array(kind)(context, builder, value).data
    return builder.bitcast(value, pointee.as_pointer())


def call_named(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """For a `primitive`: call a function of LLVM or of the C library. `result` is its LLVM type."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(
        builder.module.globals.get(name) or ir.Function(builder.module, signature, name), arguments
    )


@primitive
def copy(_: Any, target: Any, source: Any) -> Any:
    """`copy(target, source)` is `target = source` for a record, or for an array within one.

    numba's own assignment moves a record byte by byte, and cannot reach one inside another.
    """

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        to, origin = (address_of(context, builder, target, value) for value in values)
        move = builder.module.declare_intrinsic("llvm.memmove", [to.type, origin.type, _I64])
        builder.call(move, [to, origin, _I64(_size(target)), _BOOL(False)])

    return (types.void(target, source), emit) if target == source and _is_whole(target) else None


@primitive
def clear(_: Any, target: Any) -> Any:
    """`clear(target)` sets a record, or an array within one, to zeros."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        to = address_of(context, builder, target, values[0])
        fill = builder.module.declare_intrinsic("llvm.memset", [to.type, _I64])
        builder.call(fill, [to, _I8(0), _I64(_size(target)), _BOOL(False)])

    return (types.void(target), emit) if _is_whole(target) else None


@primitive
def same(_: Any, one: Any, other: Any) -> Any:
    """`same(one, other)` says whether two records, or arrays within records, have the same bytes."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        pointers = [address_of(context, builder, one, value) for value in values]
        order = call_named(builder, "memcmp", _I32, *pointers, _I64(_size(one)))
        return builder.icmp_signed("==", order, _I32(0))

    return (types.boolean(one, other), emit) if one == other and _is_whole(one) else None


@primitive
def lowest_bit(_: Any, bits: Any) -> Any:
    """`lowest_bit(bits)` is the position of the lowest set bit of an int64, or 64 if it has none."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.cttz(values[0], _BOOL(False))


@primitive
def count_bits(_: Any, bits: Any) -> Any:
    """`count_bits(bits)` is the number of set bits in an int64."""
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@primitive
def widened(_: Any, value: Any) -> Any:
    """`widened(value)` is an integer or a truth value as an int64. In numba, `int` keeps a narrow type."""
    if isinstance(value, types.Integer | types.Boolean):
        return types.int64(types.int64), lambda _, __, ___, values: values[0]
    return None


@inlined
def subkey(key: int, index: int) -> int:
    """63 random bits that depend on the key and the index alone. They can be the key of another stream."""
    bits = np.uint64(key) + np.uint64(index + 1) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    return int(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1)))


@inlined
def below(state: Any, count: int) -> int:
    """A random integer from 0 to `count - 1`, or 0 if `count` is 0. Every computer draws the same.

    Args:
        state: A record with a 64-bit integer field `random`. Any value seeds it.
        count: At most 2**31.
    """
    drawn = subkey(state.random, 0) >> (_KEY_BITS - _DRAWN_BITS)
    state.random = np.uint64(state.random) + _GOLDEN
    return (drawn * count) >> _DRAWN_BITS


@inlined
def chance(state: Any, percent: int) -> bool:
    """True in so many of a hundred draws. `state` is as for `below`."""
    return below(state, 100) < percent


def _is_whole(kind: Any) -> bool:
    """Whether the type tells its size."""
    return isinstance(kind, types.Record | types.NestedArray)


def _size(kind: Any) -> int:
    if isinstance(kind, types.NestedArray):
        return int(kind.nitems * _size(kind.dtype))
    return int(kind.size if isinstance(kind, types.Record) else kind.bitwidth // 8)
