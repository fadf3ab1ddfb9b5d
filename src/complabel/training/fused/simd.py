"""A vector of LANES float32 values for numba, with the few operations that the kernels need.

numba's own vectoriser cannot keep a block of sums in registers. With this type a kernel reads as
scalar code for one row and runs on LANES rows. Lanes never mix, except in `total`, so a row's
result does not depend on its neighbours. Numbers are accepted wherever a vector is.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending
from numba.core import cgutils, codegen, config, types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

_FEATURES = getattr(config, "CPU_FEATURES", None) or codegen.get_host_cpu_features()
LANES = 16 if "+avx512f" in _FEATURES else 8

Vector = Any  # exists only inside compiled code
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)
_intrinsic: Any = extending.intrinsic  # its annotations count the typing context as an argument


class _VectorType(types.Type):
    pass


_vector = _VectorType(f"float32x{LANES}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


def _shuffle(builder: Any, a: Any, b: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _vector:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(ir.Undefined), number, _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _lanewise(emit: Callable[..., Any], overloads: Any = None) -> Callable[..., Vector]:
    """A function on vectors, or the operator `overloads`, from what `emit(builder, *vectors)` builds."""
    function = overloads or (lambda *_: None)

    class Typing(AbstractTemplate):
        key = function

        def generic(self, kinds: Any, _: Any) -> Any:
            return _vector(*kinds) if overloads is None or _vector in kinds else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    infer_global(function, types.Function(Typing))
    mixed = [(_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)]
    for kinds in [*mixed, (_VectorType,)] if overloads else [(types.VarArg(types.Any),)]:
        lower_builtin(function, *kinds)(lower)
    return function


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, vectors)

    return emit


def _select(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b, yes, no: builder.select(builder.fcmp_ordered(comparison, a, b), yes, no)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return _select("<")(builder, a, b, b, a)  # keeps a NaN in a


def _shift_into_exponent(builder: Any, a: Any) -> Any:
    integers = ir.VectorType(_INT, LANES)
    return builder.bitcast(builder.shl(builder.bitcast(a, integers), integers([23] * LANES)), _FLOATS)


_lanewise(ir.IRBuilder.fadd, operator.add)
_lanewise(ir.IRBuilder.fsub, operator.sub)
_lanewise(ir.IRBuilder.fmul, operator.mul)
_lanewise(ir.IRBuilder.fdiv, operator.truediv)
_lanewise(ir.IRBuilder.fneg, operator.neg)
splat = _lanewise(lambda _, a: a)
fma = _lanewise(_llvm("fmuladd"))  # a * b + c
sqrt = _lanewise(_llvm("sqrt"))
magnitude = _lanewise(_llvm("fabs"))
if_less = _lanewise(_select("<"))  # if_less(a, b, yes, no)
if_equal = _lanewise(_select("=="))
maximum = _lanewise(_maximum)
shift_into_exponent = _lanewise(_shift_into_exponent)  # 2 ** (n - 127), from n in the lowest bits


def _address(context: Any, builder: Any, kind: Any, array: Any, indices: Any, pointee: Any) -> Any:
    view = context.make_array(kind)(context, builder, array)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, view, indices), pointee.as_pointer()
    )


@_intrinsic
def load(_: Any, matrix: Any, i: Any, j: Any) -> Any:
    """matrix[i, j : j + LANES]"""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, matrix, values[0], values[1:], _FLOATS), align=4)

    return _vector(matrix, types.intp, types.intp), lower


@_intrinsic
def store(_: Any, matrix: Any, i: Any, j: Any, vector: Any) -> Any:
    """matrix[i, j : j + LANES] = vector"""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, matrix, values[0], values[1:3], _FLOATS), align=4)

    return types.void(matrix, types.intp, types.intp, _vector), lower


def _prefetch(builder: Any, address: Any, closeness: int) -> None:
    """`closeness` is 3 for the fastest cache, and 2 for the next."""
    address = builder.bitcast(address, ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _INT(0), _INT(closeness), _INT(1)])  # to read data


@_intrinsic
def prefetch(_: Any, matrix: Any, i: Any, j: Any) -> Any:
    """Start to bring matrix[i, j] into the cache."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        _prefetch(builder, _address(context, builder, matrix, values[0], values[1:], _FLOATS), closeness=3)

    return types.void(matrix, types.intp, types.intp), lower


@_intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def lower(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        sums = values[0]
        while half := sums.type.count // 2:
            sums = builder.fadd(*(_shuffle(builder, sums, sums, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(sums, _INT(0))

    return types.float32(_vector), lower


@_intrinsic
def any_nonzero(_: Any, vector: Any) -> Any:
    """1 or 0."""

    def lower(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        lanes = builder.bitcast(builder.fcmp_unordered("!=", values[0], _FLOATS(None)), ir.IntType(LANES))
        return builder.zext(builder.icmp_unsigned("!=", lanes, lanes.type(0)), ir.IntType(64))

    return types.int64(_vector), lower


def _four_columns(builder: Any, quads: list) -> list:
    """From four values of each of LANES rows."""

    def join(parts: list) -> Any:
        if len(parts) == 1:
            return parts[0]
        half = len(parts) // 2
        return _shuffle(builder, join(parts[:half]), join(parts[half:]), range(4 * len(parts)))

    # Two rounds of interleaving transpose each 4 × 4 block within its 128 bits, which is cheap.
    vectors = [join(quads[first::4]) for first in range(4)]
    low = [block + lane for block in range(0, LANES, 4) for lane in (0, LANES, 1, LANES + 1)]
    for _ in range(2):
        vectors = [
            _shuffle(builder, vectors[pair], vectors[pair + 2], (lane + shift for lane in low))
            for pair in (0, 1)
            for shift in (0, 2)
        ]
    return vectors


@_intrinsic
def transpose_lanes(_: Any, matrix: Any, rows: Any, start: Any, depth: Any, out: Any, at: Any) -> Any:
    """out[:depth, at : at + LANES] = matrix[rows[start : start + LANES], :depth].T, four columns at a time"""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        index, quad = values[2].type, ir.VectorType(ir.FloatType(), 4)
        starts = []
        for lane in range(LANES):
            row = _address(context, builder, rows, values[1], [builder.add(values[2], index(lane))], index)
            starts.append(_address(context, builder, matrix, values[0], [builder.load(row), index(0)], quad))
        with cgutils.for_range(builder, builder.lshr(builder.add(values[3], index(3)), index(2))) as loop:
            quads = [builder.load(builder.gep(each, [loop.index]), align=4) for each in starts]
            for n, column in enumerate(_four_columns(builder, quads)):
                place = builder.add(builder.mul(loop.index, index(4)), index(n)), values[5]
                builder.store(column, _address(context, builder, out, values[4], place, _FLOATS), align=4)

    return types.void(matrix, rows, types.intp, types.intp, out, types.intp), lower


def _here(builder: Any, vector: Any) -> Any:
    """An empty instruction. Without it LLVM loads all of a block's factors first, and spills the sums."""
    if LANES != 16:
        return vector
    return builder.asm(ir.FunctionType(_FLOATS, [_FLOATS]), "", "=v,0", [vector], side_effect=True)


def block_product(height: int, vectors: int) -> Any:
    """The part of `layers.multiply` for `height` rows from i by `vectors` vectors, summed in registers."""

    @_intrinsic
    def multiply(_: Any, factors: Any, i: Any, depth: Any, floor: Any, out: Any, at: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
            a, rows, listed, b, picked, coming, j = zip(
                factors, cgutils.unpack_tuple(builder, values[0]), strict=True
            )
            index = values[1].type

            def place(array: tuple[Any, Any], pointee: Any, *indices: Any) -> Any:
                return _address(context, builder, *array, indices, pointee)

            def across(array: tuple, row: Any, start: Any) -> list:
                starts = (builder.add(start, index(n * LANES)) for n in range(vectors))
                return [place(array, _FLOATS, row, each) for each in starts]

            downs = [builder.add(values[1], index(n)) for n in range(height)]
            sources = [builder.load(place(rows, index, down)) for down in downs]
            sums = [
                [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in range(vectors)] for _ in downs
            ]
            with cgutils.for_range(builder, values[2]) as loop:
                column = row = loop.index
                if listed[0] != types.none:
                    column = row = builder.load(place(listed, index, loop.index))
                if picked[0] != types.none:
                    row, later = (builder.load(place(each, index, column)) for each in (picked, coming))
                    for address in across(b, later, j[1])[:: 16 // LANES]:
                        _prefetch(builder, address, closeness=2)
                terms = [builder.load(address, align=4) for address in across(b, row, j[1])]
                for source, registers in zip(sources, sums, strict=True):
                    number = builder.load(place(a, ir.FloatType(), source, column))
                    factor = _as_vector(context, builder, number, types.float32)
                    for term, each in zip(terms, registers, strict=True):
                        added = _llvm("fmuladd")(builder, factor, term, builder.load(each))
                        builder.store(_here(builder, added), each)
            lowest = _as_vector(context, builder, values[3], floor)
            for down, registers in zip(downs, sums, strict=True):
                for address, each in zip(across((out, values[4]), down, values[5]), registers, strict=True):
                    builder.store(_maximum(builder, builder.load(each), lowest), address, align=4)

        return types.void(factors, types.intp, types.intp, floor, out, types.intp), lower

    return multiply
