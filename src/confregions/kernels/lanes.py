"""Fixed-width vectors for Numba, as LLVM's portable vector type.

Numba widens int16 arithmetic to 64 bits and won't keep an array in registers across a loop of unknown length. These
few operations do both as the kernels need, and LLVM maps them to whatever SIMD instructions the processor has.
Offsets count elements from the start of a C-contiguous array, and are not checked.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from ..arrays import Array

BUNDLE = 16  # columns that are evaluated together in float64
QUARTER = BUNDLE // 4
TILE = 8 * BUNDLE  # columns that are screened together; one byte says which of its bundles to evaluate

Vector = Any
Operation = Callable[..., Any]


def aligned(size: int, dtype: type) -> Array:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    raw = np.empty(size * np.dtype(dtype).itemsize + 64, np.uint8)
    skip = -raw.__array_interface__["data"][0] % 64
    return raw[skip : skip + raw.size - 64].view(dtype)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype = dtype
        self.count = count
        super().__init__(f"Lanes({dtype}, {count})")


class _LanesModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


extending.register_model(_Lanes)(_LanesModel)


def _operation(typer: Operation) -> Operation:
    return cast(Operation, extending.intrinsic(typer))


def _is_float(lanes: _Lanes) -> bool:
    return isinstance(lanes.dtype, types.Float)


def _llvm(builder: Any, name: str, lanes: _Lanes, returns: Any, *args: Any) -> Any:
    suffix = f"v{lanes.count}{'f' if _is_float(lanes) else 'i'}{lanes.dtype.bitwidth}"
    signature = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), args)


def _address(context: Any, builder: Any, array_type: Any, array: Any, offset: Any, lanes: _Lanes) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, value: Any, value_type: Any, lanes: _Lanes) -> Any:
    """A vector as it is, or a number in every lane."""
    if isinstance(value_type, _Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), None)
    first = builder.insert_element(empty, context.cast(builder, value, value_type, lanes.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), lanes.count), None))


def _pick(builder: Any, first: Any, second: Any, places: range) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(places))(list(places)))


def _loader(count: int) -> Operation:
    def load(_: Any, array: Any, offset: Any) -> Any:
        lanes = _Lanes(array.dtype, count)

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, array, args[0], args[1], lanes), align=1)

        return lanes(array, types.intp), build

    return _operation(load)


def _elementwise(emit: Operation) -> Operation:
    """An operation on a vector and either another vector or a number."""

    def operate(_: Any, lanes: Any, other: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, _is_float(lanes), args[0], _spread(context, builder, args[1], other, lanes))

        return lanes(lanes, other), build

    return _operation(operate)


load_tile = _loader(TILE)
load_bundle = _loader(BUNDLE)
load_two_bundles = _loader(2 * BUNDLE)
load_quarter = _loader(QUARTER)
add = _elementwise(lambda builder, is_float, a, b: builder.fadd(a, b) if is_float else builder.add(a, b))
multiply = _elementwise(lambda builder, is_float, a, b: builder.fmul(a, b) if is_float else builder.mul(a, b))
divide = _elementwise(lambda builder, _, a, b: builder.fdiv(a, b))
at_least = _elementwise(lambda builder, _, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
shift_right = _elementwise(lambda builder, is_float, a, b: builder.ashr(a, b))


@_elementwise
def add_saturating(builder: Any, _: bool, a: Any, b: Any) -> Any:
    return _llvm(builder, "sadd.sat", _Lanes(types.int16, TILE), a.type, a, b)


@_elementwise
def high_product(builder: Any, _: bool, a: Any, b: Any) -> Any:
    """⌊a b / 2¹⁶⌋, for tiles of int16."""
    wide = ir.VectorType(ir.IntType(32), TILE)
    return builder.trunc(builder.ashr(builder.mul(builder.sext(a, wide), builder.sext(b, wide)), wide(16)), a.type)


@_operation
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], lanes), align=1)

    return types.void(array, types.intp, lanes), build


@_operation
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask the processor for an element before it is needed."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, word(0), word(3), word(1)])  # to read, into every level of the data cache

    return types.void(array, types.uintp), build


@_operation
def multiply_add(_: Any, lanes: Any, factor: Any, total: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        spread = _spread(context, builder, args[1], factor, lanes)
        return _llvm(builder, "fmuladd", lanes, spread.type, args[0], spread, args[2])

    return lanes(lanes, factor, total), build


@_operation
def magnitude(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _is_float(lanes):
            return _llvm(builder, "fabs", lanes, args[0].type, args[0])
        return _llvm(builder, "abs", lanes, args[0].type, args[0], ir.IntType(1)(0))

    return lanes(lanes), build


def _function(name: str) -> Operation:
    def apply(_: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda _context, builder, _, args: _llvm(builder, name, lanes, args[0].type, args[0])

    return _operation(apply)


root = _function("sqrt")
nearest = _function("rint")


@_operation
def as_int16(_: Any, lanes: Any) -> Any:
    """Floats that are whole and in range."""
    result = _Lanes(types.int16, lanes.count)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = builder.fptosi(args[0], ir.VectorType(ir.IntType(32), lanes.count))
        return builder.trunc(whole, context.get_value_type(result))

    return result(lanes), build


@_operation
def peak(_: Any, lanes: Any) -> Any:
    """The largest lane. No lane may be NaN."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not _is_float(lanes):
            return _llvm(builder, "vector.reduce.smax", lanes, args[0].type.element, args[0])
        largest = _llvm(builder, "vector.reduce.fmax", lanes, args[0].type.element, args[0])
        largest.fastmath.add("nnan")
        return largest

    return lanes.dtype(lanes), build


@_operation
def high_bytes(_: Any, lanes: Any) -> Any:
    """int16 over 256, rounded down, as int8."""
    result = _Lanes(types.int8, lanes.count)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        shifted = builder.ashr(args[0], ir.Constant(args[0].type, [8] * lanes.count))
        return builder.trunc(shifted, context.get_value_type(result))

    return result(lanes), build


@_operation
def as_float32(_: Any, lanes: Any) -> Any:
    """A tile of integers or float32, as float32."""
    result = _Lanes(types.float32, lanes.count)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return args[0] if _is_float(lanes) else builder.sitofp(args[0], context.get_value_type(result))

    return result(lanes), build


@_operation
def bundles_reaching(_: Any, lanes: Any, cut: Any) -> Any:
    """One bit for each bundle of a tile: whether any of its lanes is at least `cut`, which is not above their range."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if _is_float(lanes):
            reached = builder.fcmp_ordered(">=", args[0], _spread(context, builder, args[1], cut, lanes))
        else:
            value = context.cast(builder, args[1], cut, types.float64)
            least = value.type(-(2.0 ** (lanes.dtype.bitwidth - 1)))
            value = builder.select(builder.fcmp_ordered(">", value, least), value, least)
            whole = builder.call(builder.module.declare_intrinsic("llvm.ceil", [value.type]), [value])
            reached = builder.icmp_signed(">=", args[0], _spread(context, builder, whole, types.float64, lanes))
        bundles = builder.bitcast(reached, ir.VectorType(ir.IntType(BUNDLE), TILE // BUNDLE))
        return builder.bitcast(builder.icmp_unsigned("!=", bundles, ir.Constant(bundles.type, None)), ir.IntType(8))

    return types.uint8(lanes, cut), build


@_operation
def any_above(_: Any, lanes: Any, cut: Any) -> Any:
    """Whether a lane of a tile of integers is above `cut`. This is much quicker than `peak`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tile = args[0]
        width = 256 // lanes.dtype.bitwidth
        while tile.type.count > width:
            count = tile.type.count // 2
            low, high = (_pick(builder, tile, tile, range(at, at + count)) for at in (0, count))
            tile = _llvm(builder, "smax", _Lanes(lanes.dtype, count), low.type, low, high)
        above = builder.icmp_signed(">", tile, _spread(context, builder, args[1], cut, _Lanes(lanes.dtype, width)))
        return builder.icmp_unsigned("!=", builder.bitcast(above, ir.IntType(width)), ir.IntType(width)(0))

    return types.boolean(lanes, cut), build


@_operation
def lanes_above(_: Any, lanes: Any, cut: Any) -> Any:
    """One bit for each of up to 32 floats: whether it is above `cut`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        above = builder.fcmp_ordered(">", args[0], _spread(context, builder, args[1], cut, lanes))
        return builder.zext(builder.bitcast(above, ir.IntType(lanes.count)), ir.IntType(64))

    return types.int64(lanes, cut), build


@_operation
def pair_products(_: Any, array: Any, offset: Any, pair: Any) -> Any:
    """a₀ b₀ + a₁ b₁ in int16, for each of a tile's pairs of unsigned bytes. `pair` holds two signed ones, twice."""
    lanes = _Lanes(types.int16, TILE)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pick = partial(_pick, builder)
        whole = _Lanes(types.int8, 2 * TILE)
        ours = builder.load(_address(context, builder, array, args[0], args[1], whole), align=1)
        theirs = builder.bitcast(_spread(context, builder, args[2], pair, _Lanes(pair, TILE // 2)), ours.type)
        features = context.codegen().magic_tuple()[2]
        if "+avx2" not in features:
            wide = ir.VectorType(ir.IntType(16), 2 * TILE)
            products = builder.mul(builder.zext(ours, wide), builder.sext(theirs, wide))
            return builder.add(*(pick(products, products, range(start, 2 * TILE, 2)) for start in (0, 1)))
        # LLVM doesn't find this instruction by itself.
        width, name = (64, "avx512.pmaddubs.w.512") if "+avx512bw" in features else (32, "avx2.pmadd.ub.sw")
        kind = ir.FunctionType(ir.VectorType(ir.IntType(16), width // 2), [ir.VectorType(ir.IntType(8), width)] * 2)
        multiply = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
        factors = pick(theirs, theirs, range(width))
        starts = range(0, 2 * TILE, width)
        parts = [builder.call(multiply, [pick(ours, ours, range(at, at + width)), factors]) for at in starts]
        while len(parts) > 1:
            parts = [pick(parts[at], parts[at + 1], range(2 * parts[0].type.count)) for at in range(0, len(parts), 2)]
        return parts[0]

    return lanes(array, types.intp, pair), build
