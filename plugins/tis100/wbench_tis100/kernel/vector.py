"""Two numba types for code that runs LANES tests at once: a vector of int16, and a mask over it.

Operators work lane by lane, and an integer operand stands for itself in every lane. Vectors live in
memory as fields of dtype VECTOR. The code is portable LLVM IR, except for two shuffles in `lookup`.
"""

# mypy: allow-untyped-calls

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_cast
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, models, register_model

from .rules import WINDOW

LANES = 64
VECTOR = np.dtype(("i2", LANES))
ROW = np.dtype([("lanes", VECTOR)])  # An array of these keeps the size of each in its type.
TABLE = np.dtype(("i2", 32))  # What `lookup` reads: 16 entries, padded to one AVX-512 register.
ALIGNMENT = 64

Vector: TypeAlias = Any
Mask: TypeAlias = Any
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic

_I8, _I16, _I32, _I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_VECTOR_IR = ir.VectorType(_I16, LANES)
_MASK_IR = ir.VectorType(ir.IntType(1), LANES)


def _declare_type(name: str, representation: Any) -> Any:
    cls = type(name, (types.Type,), {"__module__": __name__})
    register_model(cls)(lambda manager, type_: models.PrimitiveModel(manager, type_, representation))
    return cls


_VectorType = _declare_type("_VectorType", _VECTOR_IR)
_MaskType = _declare_type("_MaskType", _MASK_IR)
_vector, _mask = _VectorType("lane_vector"), _MaskType("lane_mask")


def _shuffle(builder: Any, a: Any, b: Any, indices: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, len(indices)), list(indices)))


def _join(builder: Any, parts: Sequence[Any]) -> Any:
    while len(parts) > 1:
        both = range(2 * parts[0].type.count)
        parts = [_shuffle(builder, a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def _split(builder: Any, vector: Any, width: int) -> list[Any]:
    return [_shuffle(builder, vector, vector, range(i, i + width)) for i in range(0, LANES, width)]


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _address(context: Any, builder: Any, type_: Any, array: Any, pointee: Any) -> Any:
    return builder.bitcast(context.make_array(type_)(context, builder, array).data, pointee.as_pointer())


def _is_field(type_: Any, *shape: int) -> bool:
    """Vector accesses are never bounds-checked, so they only compile for fields of exactly their size."""
    return isinstance(type_, types.NestedArray) and type_.dtype == types.int16 and type_.shape == shape


@lower_cast(types.Integer, _VectorType)  # type: ignore[untyped-decorator]
def _splat(context: Any, builder: Any, from_type: Any, to_type: Any, value: Any) -> Any:
    value = context.cast(builder, value, from_type, types.int16)
    first = builder.insert_element(ir.Constant(_VECTOR_IR, None), value, _I32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        context.cast(builder, value, type_, _vector) if isinstance(type_, types.Integer) else value
        for type_, value in zip(signature.args, values, strict=True)
    ]


def _define(function: Any, emit: Callable[..., Any], *signatures: Any) -> None:
    """Give `function` these signatures, in which an integer may stand for all vectors but one."""

    def generic(self: Any, given: Any, keywords: Any) -> Any:
        widened = tuple(_vector if isinstance(type_, types.Integer) else type_ for type_ in given)
        if _vector not in given and _mask not in given:
            return None
        return next(
            (s.return_type(*map(types.unliteral, given)) for s in signatures if s.args == widened), None
        )

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *_operands(context, builder, signature, values))

    template = type("Template", (AbstractTemplate,), {"key": function, "generic": generic})
    infer_global(function, types.Function(template))
    for signature in signatures:
        choices = [
            (_VectorType, types.Integer) if type_ == _vector else (_MaskType,) for type_ in signature.args
        ]
        for classes in itertools.product(*choices):
            if set(classes) != {types.Integer}:
                lower_builtin(function, *classes)(lower)


def _operation(emit: Callable[..., Any], signature: Any) -> Any:
    """A function for kernels, with no meaning in Python."""

    def function(*operands: Any) -> Any:
        raise TypeError("vector operations only run inside a kernel")

    _define(function, emit, signature)
    return function


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.icmp_signed(symbol, a, b)


def _extremum(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: _call(builder, f"llvm.{name}.v{LANES}i16", _VECTOR_IR, a, b)


def _to_bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), _I64)


_ARITHMETIC, _COMPARISON, _LOGIC = _vector(_vector, _vector), _mask(_vector, _vector), _mask(_mask, _mask)
_define(operator.add, ir.IRBuilder.add, _ARITHMETIC)
_define(operator.sub, ir.IRBuilder.sub, _ARITHMETIC)
_define(operator.mul, ir.IRBuilder.mul, _ARITHMETIC)
_define(operator.rshift, ir.IRBuilder.lshr, _ARITHMETIC)
_define(operator.and_, ir.IRBuilder.and_, _ARITHMETIC, _LOGIC)
_define(operator.or_, ir.IRBuilder.or_, _ARITHMETIC, _LOGIC)
_define(operator.invert, ir.IRBuilder.not_, _mask(_mask))
_define(operator.eq, _comparison("=="), _COMPARISON)
_define(operator.ne, _comparison("!="), _COMPARISON)
_define(operator.lt, _comparison("<"), _COMPARISON)
_define(operator.gt, _comparison(">"), _COMPARISON)

minimum = _operation(_extremum("smin"), _ARITHMETIC)
maximum = _operation(_extremum("smax"), _ARITHMETIC)
where = _operation(ir.IRBuilder.select, _vector(_mask, _vector, _vector))
bits = _operation(_to_bits, types.int64(_mask))  # One bit for each lane.


@_intrinsic
def lanes_of(typing_context: Any, lane_bits: Any) -> Any:
    """The mask that `bits` turns into `lane_bits`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.trunc(values[0], ir.IntType(LANES)), _MASK_IR)

    return _mask(types.int64), emit


@_intrinsic
def first_lane(typing_context: Any, lane_bits: Any) -> Any:
    """The index of the lowest set bit. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), emit


@_intrinsic
def load(typing_context: Any, field: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, field, values[0], _VECTOR_IR), align=2)

    return (_vector(field), emit) if _is_field(field, LANES) else None


@_intrinsic
def store(typing_context: Any, field: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        vector = _operands(context, builder, signature, values)[1]
        builder.store(vector, _address(context, builder, field, values[0], _VECTOR_IR), align=2)

    return (types.void(field, value), emit) if _is_field(field, LANES) else None


@_intrinsic
def lookup(typing_context: Any, table: Any, indices: Any) -> Any:
    """`table[index]` in every lane, for indices from 0 to 15."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        entries = _address(context, builder, table, values[0], _I16)
        features = context.codegen().magic_tuple()[2].split(",")
        if "+avx512bw" in features:
            return _lookup_by_words(builder, entries, values[1])
        if "+avx2" in features:
            return _lookup_by_bytes(builder, entries, values[1])
        return _lookup_by_lanes(builder, entries, values[1])

    return (_vector(table, _vector), emit) if _is_field(table, *TABLE.shape) else None


def _load_words(builder: Any, address: Any, count: int) -> Any:
    return builder.load(builder.bitcast(address, ir.VectorType(_I16, count).as_pointer()), align=2)


def _lookup_by_words(builder: Any, entries: Any, indices: Any) -> Any:
    table = _load_words(builder, entries, 32)
    name = "llvm.x86.avx512.permvar.hi.512"
    return _join(
        builder, [_call(builder, name, table.type, table, part) for part in _split(builder, indices, 32)]
    )


def _lookup_by_bytes(builder: Any, entries: Any, indices: Any) -> Any:
    """AVX2 only shuffles within 16 bytes, which is eight entries: look in both halves and choose."""
    words, octets = ir.VectorType(_I16, 16), ir.VectorType(_I8, 32)
    in_half = builder.and_(indices, _VECTOR_IR(7))
    byte_pairs = builder.add(builder.mul(in_half, _VECTOR_IR(0x0202)), _VECTOR_IR(0x0100))
    found = []
    for start in (0, 8):
        half = _load_words(builder, builder.gep(entries, [_I64(start)]), 8)
        table = builder.bitcast(_join(builder, [half, half]), octets)
        parts = [builder.bitcast(part, octets) for part in _split(builder, byte_pairs, 16)]
        shuffled = [_call(builder, "llvm.x86.avx2.pshuf.b", octets, table, part) for part in parts]
        found.append(_join(builder, [builder.bitcast(part, words) for part in shuffled]))
    return builder.select(builder.icmp_signed(">", indices, _VECTOR_IR(7)), found[1], found[0])


def _lookup_by_lanes(builder: Any, entries: Any, indices: Any) -> Any:
    found = _VECTOR_IR(None)
    for lane in range(LANES):
        entry = builder.load(builder.gep(entries, [builder.extract_element(indices, _I32(lane))]))
        found = builder.insert_element(found, entry, _I32(lane))
    return found


@_intrinsic
def gather_window(typing_context: Any, window: Any, values: Any, starts: Any) -> Any:
    """Set `window[i].lanes[lane]` to `values[starts[lane] + i]`. The caller keeps the reads in range."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target = _address(context, builder, window, arguments[0], _VECTOR_IR)
        source = _address(context, builder, values, arguments[1], _I16)
        offsets = _address(context, builder, starts, arguments[2], _I32)

        def run(lane: int) -> Any:
            start = builder.load(builder.gep(offsets, [_I64(lane)]))
            return _load_words(builder, builder.gep(source, [start]), WINDOW)

        rows = [_join(builder, [run(lane) for lane in range(i, LANES, WINDOW)]) for i in range(WINDOW)]
        for i, row in enumerate(_transpose(builder, rows)):
            builder.store(row, builder.gep(target, [_I64(i)]), align=2)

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
