"""numba types for code that runs LANES tests at once: vectors of words or of bytes, and masks over them.

Operators work lane by lane, and an integer operand stands for itself in every lane. Values need words;
all else is in bytes, of which a CPU handles twice as many. In memory, vectors are fields of dtype WORDS or
BYTES. The code is portable LLVM IR, except for the shuffle in `lookup`.
"""

# mypy: allow-untyped-calls

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
from numba import extending, types

from wbench.jit import cpu_features
from wbench.kit.primitives import address_of, call_named, primitive
from wbench_tis100.model.rules import WINDOW


def _target() -> tuple[int, str]:
    """The bytes in one of the CPU's registers, and its table shuffle if it has one."""
    if binding.get_process_triple().startswith(("aarch64", "arm64")):
        return 16, "llvm.aarch64.neon.tbl1.v16i8"
    for feature, width, shuffle in (
        ("avx512bw", 64, "llvm.x86.avx512.pshuf.b.512"),
        ("avx2", 32, "llvm.x86.avx2.pshuf.b"),
        ("ssse3", 16, "llvm.x86.ssse3.pshuf.b.128"),
    ):
        if feature in cpu_features():
            return width, shuffle
    return 16, ""


# With more lanes than one register holds, LLVM takes each mask apart lane by lane.
LANES, _TABLE_SHUFFLE = _target()
ALL_LANES = -1 if LANES == 64 else 2**LANES - 1  # As an int64.
# AVX2 widens and narrows cheaply only within each half of a register. So there, words are held in the order
# that this leaves them in: the two middle quarters of the lanes change places.
_ARE_WORDS_REORDERED = LANES == 32
_QUARTERS = np.arange(LANES).reshape(4, -1)
WORD_PLACES = _QUARTERS[[0, 2, 1, 3] if _ARE_WORDS_REORDERED else [0, 1, 2, 3]].reshape(-1)
"""Where each lane's value is in a field of WORDS, and also which lane each of its places holds."""
WORDS = np.dtype(("i2", LANES))
BYTES = np.dtype(("i1", LANES))
ROW = np.dtype([("lanes", WORDS)])  # An array of these keeps the size of each in its type.
TABLE_SIZE = 16
TABLE = np.dtype(("u1", TABLE_SIZE))

Vector: TypeAlias = Any
Mask: TypeAlias = Any

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_LANE_BITS = ir.IntType(LANES)
_extending: Any = extending


class _Lanes(types.Type):
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"lanes({bits})")

    @property
    def representation(self) -> Any:
        return ir.VectorType(ir.IntType(self.bits), LANES)


_extending.register_model(_Lanes)(
    lambda manager, type_: _extending.models.PrimitiveModel(manager, type_, type_.representation)
)
_mask, _bytes, _words = _Lanes(1), _Lanes(8), _Lanes(16)


def _shuffle(builder: Any, a: Any, b: Any, indices: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(indices)), list(indices)))


def _join(builder: Any, parts: Sequence[Any]) -> Any:
    while len(parts) > 1:
        both = range(2 * parts[0].type.count)
        parts = [_shuffle(builder, a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def _paired(builder: Any, low: Any, high: Any) -> Any:
    """The words with these low and high bytes. Every CPU that numba supports is little-endian."""
    pairs = _shuffle(
        builder, low, high, [lane + half for lane in WORD_PLACES.tolist() for half in (0, LANES)]
    )
    return builder.bitcast(pairs, _words.representation)


def _saturated(builder: Any, words: Any) -> Any:
    """Each word as the nearest byte."""
    if _ARE_WORDS_REORDERED:
        halves = [_shuffle(builder, words, words, half) for half in _QUARTERS.reshape(2, -1).tolist()]
        return call_named(builder, "llvm.x86.avx2.packsswb", _bytes.representation, *halves)
    for name, bound in (("smax", np.iinfo(np.int8).min), ("smin", np.iinfo(np.int8).max)):
        words = _extremum(name)(builder, words, words.type([bound] * LANES))
    return builder.trunc(words, _bytes.representation)


def _is_negative(builder: Any, vector: Any) -> Any:
    return builder.icmp_signed("<", vector, vector.type(None))


def _is_reordered(vector: Any) -> bool:
    return _ARE_WORDS_REORDERED and vector.type == _words.representation


def _read(builder: Any, address: Any, count: int) -> Any:
    element = address.type.pointee
    return builder.load(builder.bitcast(address, ir.VectorType(element, count).as_pointer()), align=1)


def _type_in(field: Any) -> Any:
    """Vector accesses are never bounds-checked, so they only compile for fields of exactly their size."""
    if isinstance(field, types.NestedArray) and field.shape == (LANES,):
        return {types.int8: _bytes, types.int16: _words}.get(field.dtype)
    return None


def _as_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Any) -> Any:
    if isinstance(given, _Lanes):
        return value
    value = context.cast(builder, value, given, types.Integer.from_bitwidth(wanted.bits))
    first = builder.insert_element(ir.Constant(wanted.representation, None), value, _I32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _common_type(operands: Sequence[Any]) -> Any:
    """The one vector type among operands that are otherwise integers."""
    vectors = {type_ for type_ in operands if not isinstance(type_, types.Integer)}
    return vectors.pop() if len(vectors) == 1 and isinstance(next(iter(vectors)), _Lanes) else None


def _define(function: Any, emit: Callable[..., Any], arity: int = 2, result: Any = None) -> None:
    """Give a Python operator or function its meaning on vectors."""

    def signature_for(*operands: Any) -> Any:
        common = _common_type(operands)
        return common and (result or common)(*map(types.unliteral, operands))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common, operands = _common_type(signature.args), zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *operand, common) for operand in operands))

    # numba reads the number of operands from the parameters.
    typer = (lambda a: signature_for(a)) if arity == 1 else (lambda a, b: signature_for(a, b))
    _extending.type_callable(function)(lambda _: typer)
    for classes in itertools.product((_Lanes, types.Integer), repeat=arity):
        if _Lanes in classes:
            _extending.lower_builtin(function, *classes)(lower)


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        holds = builder.icmp_signed(symbol, a, b)
        if _is_reordered(a):
            return _is_negative(builder, _saturated(builder, builder.sext(holds, a.type)))
        return holds

    return emit


def _extremum(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: call_named(builder, f"llvm.{name}.v{LANES}{a.type.element}", a.type, a, b)


_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.invert, ir.IRBuilder.not_, arity=1)
_define(operator.eq, _comparison("=="), result=_mask)
_define(operator.ne, _comparison("!="), result=_mask)
_define(operator.lt, _comparison("<"), result=_mask)
_define(operator.gt, _comparison(">"), result=_mask)
_define(min, _extremum("smin"))
_define(max, _extremum("smax"))


@primitive
def where(typing_context: Any, mask: Any, a: Any, b: Any) -> Any:
    """`a` in the mask's lanes and `b` in the others. Two integers give bytes."""
    result = _common_type((a, b)) or _common_type((a, b, _bytes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask, choices = values[0], zip(values[1:], signature.args[1:], strict=True)
        first, second = (_as_vector(context, builder, *choice, result) for choice in choices)
        if not _is_reordered(first):
            return builder.select(mask, first, second)
        # The CPU blends bytes, and LLVM would test each word of a mask again before that.
        signs, both = builder.sext(mask, _bytes.representation), ir.VectorType(_I8, 2 * LANES)
        signs, first, second = (
            builder.bitcast(v, both) for v in (_paired(builder, signs, signs), first, second)
        )
        return builder.bitcast(
            builder.select(_is_negative(builder, signs), first, second), result.representation
        )

    return result and (result(_mask, a, b), emit)


@primitive
def narrow(typing_context: Any, vector: Any) -> Any:
    """Each word as the nearest byte."""
    return _bytes(_words), lambda _, builder, __, values: _saturated(builder, values[0])


@primitive
def words_of(typing_context: Any, low: Any, high: Any) -> Any:
    """The words with these low and high bytes."""
    return _words(_bytes, _bytes), lambda _, builder, __, values: _paired(builder, *values)


@primitive
def bits(typing_context: Any, mask: Any) -> Any:
    """A mask as an integer with one bit for each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], _LANE_BITS), _I64)

    return types.int64(_mask), emit


@primitive
def lanes_of(typing_context: Any, lane_bits: Any) -> Any:
    """The mask that `bits` turns into `lane_bits`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.trunc(values[0], _LANE_BITS), _mask.representation)

    return _mask(types.int64), emit


@primitive
def load(typing_context: Any, field: Any) -> Any:
    type_ = _type_in(field)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address_of(context, builder, field, values[0], type_.representation), align=1)

    return type_ and (type_(field), emit)


@primitive
def store(typing_context: Any, field: Any, value: Any) -> Any:
    type_ = _common_type((_type_in(field), value))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _as_vector(context, builder, values[1], value, type_)
        builder.store(vector, address_of(context, builder, field, values[0], type_.representation), align=1)

    return type_ and (types.void(field, value), emit)


@primitive
def lookup(typing_context: Any, table: Any, indices: Any) -> Any:
    """`table[index]` in every lane, for indices below TABLE_SIZE."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        entries, indices = address_of(context, builder, table, values[0], _I8), values[1]
        if _TABLE_SHUFFLE:  # The instruction looks up within each 16 bytes of a register.
            repeated = _join(builder, [_read(builder, entries, TABLE_SIZE)] * (LANES // TABLE_SIZE))
            return call_named(builder, _TABLE_SHUFFLE, indices.type, repeated, indices)
        found = _bytes.representation(None)
        for index in range(TABLE_SIZE):
            entry = _as_vector(
                context, builder, builder.load(builder.gep(entries, [_I64(index)])), types.int8, _bytes
            )
            found = builder.select(builder.icmp_signed("==", indices, indices.type(index)), entry, found)
        return found

    return (_bytes(table, _bytes), emit) if table.shape == TABLE.shape else None


@primitive
def gather_window(typing_context: Any, window: Any, values: Any, starts: Any) -> Any:
    """Set `window[i].lanes[lane]` to `values[starts[lane] + i]`. The caller keeps the reads in range."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = address_of(context, builder, window, arguments[0], _words.representation)
        source = address_of(context, builder, values, arguments[1], _I16)
        offsets = address_of(context, builder, starts, arguments[2], _I32)

        def run(lane: int) -> Any:
            return _read(
                builder, builder.gep(source, [builder.load(builder.gep(offsets, [_I64(lane)]))]), WINDOW
            )

        rows = [_join(builder, list(map(run, WORD_PLACES[i::WINDOW].tolist()))) for i in range(WINDOW)]
        for i, row in enumerate(_transpose(builder, rows)):
            builder.store(row, builder.gep(target, [_I64(i)]), align=1)

    fits = (window.shape, window.dtype.size, starts.shape) == ((WINDOW,), ROW.itemsize, (LANES,))
    return (types.void(window, values, starts), emit) if fits else None


def _transpose(builder: Any, rows: list[Any]) -> list[Any]:
    """Transpose each block of 8 by 8 words, by three rounds of the interleaving that every CPU has."""
    half = WINDOW // 2
    low = [block + i + side for block in range(0, LANES, WINDOW) for i in range(half) for side in (0, LANES)]
    high = [index + half for index in low]
    for _ in range(3):
        rows = [_shuffle(builder, rows[i], rows[i + half], part) for i in range(half) for part in (low, high)]
    return rows
