"""Sets of reactor cells as 128-bit integers, a type that numba lacks.

Bit `x * 8 + y` stands for the cell (x, y). A board has the bitwise operators and a truth value.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, cast

from llvmlite import ir
from numba import extending, types

from wbench.kit import inlined

Board: TypeAlias = int

_numba: Any = extending
_WIDE = ir.IntType(128)
_WORD = ir.IntType(64)


class _BoardType(types.Type):
    pass


_BOARD = cast(Any, _BoardType)("SpaceChemBoard")


_numba.register_model(_BoardType)(lambda manager, kind: _numba.models.PrimitiveModel(manager, kind, _WIDE))


def _define(function: Callable[..., Any], result: Any, arguments: tuple[Any, ...], emit: Any) -> None:
    """Compile calls of `function` to `emit(builder, *values)`. Any integer passes for an int64."""

    def typer(found: tuple[Any, ...]) -> Any:
        widened = tuple(types.int64 if isinstance(kind, types.Integer) else kind for kind in found)
        return result(*arguments) if widened == arguments else None

    by_arity = (lambda a: typer((a,)), lambda a, b: typer((a, b)))
    _numba.type_callable(function)(lambda _: by_arity[len(arguments) - 1])
    _numba.lower_builtin(function, *arguments)(lambda _, builder, __, values: emit(builder, *values))


def board(low: int, high: int) -> Board:
    """The board with these two signed 64-bit words."""
    return (low % 2**64) | ((high % 2**64) << 64)


def low_word(cells: Board) -> int:
    return (cells + 2**63) % 2**64 - 2**63


def first(cells: Board) -> int:
    """The lowest cell of a board that is not empty."""
    return (cells & -cells).bit_length() - 1


def last(cells: Board) -> int:
    """The highest cell of a board that is not empty."""
    return cells.bit_length() - 1


def without_first(cells: Board) -> Board:
    return cells & (cells - 1)


def _join(builder: Any, low: Any, high: Any) -> Any:
    return builder.or_(builder.zext(low, _WIDE), builder.shl(builder.zext(high, _WIDE), _WIDE(64)))


def _distance(builder: Any, bits: Any) -> Any:
    return builder.and_(builder.zext(bits, _WIDE), _WIDE(127))


def _first(builder: Any, cells: Any) -> Any:
    return builder.trunc(builder.cttz(cells, ir.IntType(1)(1)), _WORD)


def _last(builder: Any, cells: Any) -> Any:
    return builder.xor(_WORD(127), builder.trunc(builder.ctlz(cells, ir.IntType(1)(1)), _WORD))


_ONE, _TWO, _SHIFT = (_BOARD,), (_BOARD, _BOARD), (_BOARD, types.int64)
_define(board, _BOARD, (types.int64, types.int64), _join)
_define(low_word, types.int64, _ONE, lambda builder, a: builder.trunc(a, _WORD))
_define(first, types.int64, _ONE, _first)
_define(last, types.int64, _ONE, _last)
_define(without_first, _BOARD, _ONE, lambda builder, a: builder.and_(a, builder.sub(a, _WIDE(1))))
_define(bool, types.boolean, _ONE, lambda builder, a: builder.icmp_unsigned("!=", a, _WIDE(0)))
_define(operator.not_, types.boolean, _ONE, lambda builder, a: builder.icmp_unsigned("==", a, _WIDE(0)))
_define(operator.invert, _BOARD, _ONE, ir.IRBuilder.not_)
_define(operator.lshift, _BOARD, _SHIFT, lambda builder, a, n: builder.shl(a, _distance(builder, n)))
_define(operator.rshift, _BOARD, _SHIFT, lambda builder, a, n: builder.lshr(a, _distance(builder, n)))
for _operator, _in_place, _emit in (
    (operator.and_, operator.iand, ir.IRBuilder.and_),
    (operator.or_, operator.ior, ir.IRBuilder.or_),
    (operator.xor, operator.ixor, ir.IRBuilder.xor),
):
    _define(_operator, _BOARD, _TWO, _emit)
    _define(_in_place, _BOARD, _TWO, _emit)


@inlined
def only(cell: int) -> Board:
    return board(1, 0) << cell


@inlined
def has_bit(bits: int, index: int) -> bool:
    return bool((bits >> index) & 1)


@inlined
def shifted(cells: Board, step: int) -> Board:
    return cells << step if step >= 0 else cells >> -step


@inlined
def load(stored: Any) -> Board:
    """The board in a `BOARD` record."""
    return board(stored.low, stored.high)


@inlined
def store(stored: Any, cells: Board) -> None:
    stored.low = low_word(cells)
    stored.high = low_word(cells >> 64)
