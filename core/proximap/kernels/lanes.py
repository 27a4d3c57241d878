"""A SIMD vector type for numba, and the few other machine operations that the kernels need.

Left to itself LLVM runs the end of each row as scalar code, and gives up on a loop over axes. Written
in lanes, one kernel is fast for short rows and any number of dimensions. LLVM maps a vector to
whatever registers the processor has.

A tile is several vectors side by side, and is used like one. Its instructions are interleaved, so that
the processor has other work while one vector waits for a result. A tuple of offsets or values gives a tile.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from proximap.options import MAX_DIMENSIONS

Lanes = Any  # For type checking only. Compiled code sees a LanesType.
_HOST = binding.get_host_cpu_features().flatten() if config.ENABLE_AVX else ""
FEATURES = (_HOST if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
BYTES = 64 if "+avx512f" in FEATURES else 32  # Of a vector. Longer ones would not stay in the registers.
MAX_AXES = MAX_DIMENSIONS + 4  # Lanczos' spare vector and a lifting's axes need the extra room.
MAPS = 16  # In a batch, which has one map in each lane of 64 bytes of float32.
NO_HOLE = -1
FUSED = ("contract",)
INDEX = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, vectors: int = 1):
        self.dtype, self.vectors = dtype, vectors
        self.width = BYTES * 8 // dtype.bitwidth
        self.count = vectors * self.width
        super().__init__(f"Lanes({dtype}, {vectors})")


@register_model(LanesType)
class LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType):
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an intrinsic from `emit(context, builder, signature, *values)`; `result` types it."""

    def declare(emit: Callable[..., Any]) -> Callable[..., Any]:
        def typer(_: Any, *kinds: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                values = cgutils.unpack_tuple(builder, packed[0])
                return emit(context, builder, (signature.return_type, *signature.args[0]), *values)

            return result(*kinds)(types.StarArgTuple.from_types(kinds)), generate

        typer.__name__ = emit.__name__
        return cast(Callable[..., Any], intrinsic(typer))

    return declare


def _call(builder: Any, name: str, returns: Any, *values: Any, **flags: Any) -> Any:
    signature = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values, **flags)


def _suffix(kind: LanesType) -> str:
    return f"v{kind.count}f{kind.dtype.bitwidth}"


def _splat(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INDEX, count)(None))


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [offset])


def _lanes_address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    vector = context.get_value_type(LanesType(kind.dtype))
    return builder.bitcast(_address(context, builder, kind, array, offset), vector.as_pointer())


@_operation(lambda array: types.intp)
def width(context: Any, builder: Any, kinds: Any, array: Any) -> Any:
    """Return the number of lanes in one vector of the array's dtype."""
    return context.get_constant(types.intp, LanesType(kinds[1].dtype).count)


@_operation(lambda like: types.boolean)
def is_single(context: Any, builder: Any, kinds: Any, like: Any) -> Any:
    """Say whether an array or a vector holds float32."""
    return context.get_constant(types.boolean, kinds[1].dtype == types.float32)


def _lanes_like(like: Any, given: Any, *_: Any) -> LanesType:
    """Return the vector type with the dtype of `like`.

    If `given` is a tuple, it has a vector for each item.
    """
    vectors = len(given) if isinstance(given, types.BaseTuple) else getattr(like, "vectors", 1)
    return LanesType(like.dtype, vectors)


def _for_each_vector(builder: Any, kind: LanesType, value: Any) -> list[Any]:
    is_tuple = isinstance(value.type, ir.Aggregate)
    return list(cgutils.unpack_tuple(builder, value)) if is_tuple else [value] * kind.vectors


def _shuffle(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(INDEX, len(lanes))(list(lanes)))


def _join(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    first, second = _join(builder, vectors[: len(vectors) // 2]), _join(builder, vectors[len(vectors) // 2 :])
    return _shuffle(builder, first, second, range(2 * first.type.count))


def _split(builder: Any, kind: LanesType, tile: Any) -> list[Any]:
    starts = range(0, kind.count, kind.width)
    return [_shuffle(builder, tile, tile, range(start, start + kind.width)) for start in starts]


@_operation(lambda like, value: like if isinstance(like, types.Float) else _lanes_like(like, value))
def splat(context: Any, builder: Any, kinds: Any, like: Any, value: Any) -> Any:
    """Return a vector with `value` in every lane, in the dtype of `like`.

    If `like` is a plain number so is the result, and one function can then serve both.
    """
    kind, given = kinds[0], getattr(kinds[2], "dtype", kinds[2])
    if not isinstance(kind, LanesType):
        return context.cast(builder, value, given, kind)
    values = (
        context.cast(builder, each, given, kind.dtype) for each in _for_each_vector(builder, kind, value)
    )
    return _join(builder, [_splat(builder, each, kind.width) for each in values])


def _load(context: Any, builder: Any, kinds: Any, array: Any, offset: Any) -> Any:
    offsets = _for_each_vector(builder, kinds[0], offset)
    addresses = (_lanes_address(context, builder, kinds[1], array, each) for each in offsets)
    return _join(builder, [builder.load(address, align=1) for address in addresses])


@_operation(_lanes_like)
def load(context: Any, builder: Any, kinds: Any, array: Any, offset: Any) -> Any:
    """Load a vector from a flat offset. The array must be padded to hold all its lanes."""
    return _load(context, builder, kinds, array, offset)


@_operation(lambda array, row: LanesType(array.dtype, MAPS * 4 // BYTES))
def load_row(context: Any, builder: Any, kinds: Any, array: Any, row: Any) -> Any:
    """Load one number for every map of a batch, from an array with rows of MAPS values."""
    offset = builder.mul(
        context.cast(builder, row, kinds[2], types.intp), context.get_constant(types.intp, MAPS)
    )
    vector = context.get_value_type(kinds[0]).as_pointer()
    return builder.load(builder.bitcast(_address(context, builder, kinds[1], array, offset), vector), align=1)


@_operation(lambda array, row, lanes: types.void)
def store_row(context: Any, builder: Any, kinds: Any, array: Any, row: Any, lanes: Any) -> None:
    offset = builder.mul(
        context.cast(builder, row, kinds[2], types.intp), context.get_constant(types.intp, MAPS)
    )
    address = _address(context, builder, kinds[1], array, offset)
    builder.store(lanes, builder.bitcast(address, lanes.type.as_pointer()), align=1)


@_operation(_lanes_like)
def spread(context: Any, builder: Any, kinds: Any, array: Any, offset: Any) -> Any:
    """Load the one value at a flat offset into every lane."""
    offsets = _for_each_vector(builder, kinds[0], offset)
    values = (builder.load(_address(context, builder, kinds[1], array, each)) for each in offsets)
    return _join(builder, [_splat(builder, value, kinds[0].width) for value in values])


def _load_masked(builder: Any, kind: LanesType, address: Any, count: Any, hole: Any) -> Any:
    numbers = ir.VectorType(INDEX, kind.width)(list(range(kind.width)))
    counts, holes = (_splat(builder, builder.trunc(value, INDEX), kind.width) for value in (count, hole))
    mask = builder.and_(builder.icmp_signed("<", numbers, counts), builder.icmp_signed("!=", numbers, holes))
    vector, name = address.type.pointee, f"llvm.masked.load.{_suffix(LanesType(kind.dtype))}.p0"
    return _call(builder, name, vector, address, INDEX(1), mask, vector([float("nan")] * kind.width))


@_operation(_lanes_like)
def load_some(context: Any, builder: Any, kinds: Any, array: Any, offset: Any, count: Any, hole: Any) -> Any:
    """Load up to `count` values, with NaN after them and in lane `hole`. Nothing beyond them is read."""
    kind, is_whole = kinds[0], cgutils.true_bit
    offsets, counts, holes = (_for_each_vector(builder, kind, value) for value in (offset, count, hole))
    for left, skipped in zip(counts, holes, strict=True):
        is_whole = builder.and_(is_whole, builder.icmp_signed(">=", left, left.type(kind.width)))
        is_whole = builder.and_(is_whole, builder.icmp_unsigned(">=", skipped, skipped.type(kind.width)))
    loaded = cgutils.alloca_once(builder, context.get_value_type(kind))
    with builder.if_else(is_whole, likely=True) as (whole, partial):
        with whole:  # Masks are slow without AVX-512.
            builder.store(_load(context, builder, kinds, array, offset), loaded)
        with partial:
            addresses = (_lanes_address(context, builder, kinds[1], array, each) for each in offsets)
            vectors = [
                _load_masked(builder, kind, *each) for each in zip(addresses, counts, holes, strict=True)
            ]
            builder.store(_join(builder, vectors), loaded)
    return builder.load(loaded)


@_operation(lambda array, offset, lanes: types.void)
def store(context: Any, builder: Any, kinds: Any, array: Any, offset: Any, lanes: Any) -> None:
    builder.store(lanes, _lanes_address(context, builder, kinds[1], array, offset), align=1)


@_operation(lambda array, offset: types.void)
def prefetch(context: Any, builder: Any, kinds: Any, array: Any, offset: Any) -> None:
    """Ask for the cache line at a flat offset, which may lie outside the array."""
    for each in _for_each_vector(builder, LanesType(kinds[1].dtype), offset):
        address = builder.bitcast(_address(context, builder, kinds[1], array, each), cgutils.voidptr_t)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INDEX(0), INDEX(3), INDEX(1))


@_operation(lambda test, lanes: lanes)
def where_known(context: Any, builder: Any, kinds: Any, test: Any, lanes: Any) -> Any:
    """Return `lanes`, with zero where `test` is NaN."""
    return builder.select(builder.fcmp_ordered("==", test, test), lanes, lanes.type(None))


@_operation(lambda a, b, then, otherwise: then)
def where_below(context: Any, builder: Any, kinds: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_operation(lambda a, b, then, otherwise: then)
def where_equal(context: Any, builder: Any, kinds: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", a, b), then, otherwise)


@_operation(lambda a, b: a)
def least(context: Any, builder: Any, kinds: Any, a: Any, b: Any) -> Any:
    """Return the smaller value in each lane; `a` where either is NaN."""
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


@_operation(lambda a, b: a)
def most(context: Any, builder: Any, kinds: Any, a: Any, b: Any) -> Any:
    """Return the larger value in each lane; `a` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


@_operation(lambda lanes: lanes.dtype)
def peak(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    """Return the largest value among the lanes."""
    return _call(builder, f"llvm.vector.reduce.fmax.{_suffix(kinds[1])}", lanes.type.element, lanes)


@_operation(lambda lanes: lanes)
def root(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    return _call(builder, f"llvm.sqrt.{_suffix(kinds[0])}", lanes.type, lanes)


@_operation(lambda lanes: lanes)
def inverse_root(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    """Return 1/√x for finite x > 0. In float32 it may be the processor's estimate, of 11 bits or more."""
    kind = kinds[0]
    if kind.dtype != types.float32 or "+avx" not in FEATURES:
        roots = _call(builder, f"llvm.sqrt.{_suffix(kind)}", lanes.type, lanes)
        return builder.fdiv(lanes.type([1.0] * kind.count), roots)

    def estimate(vector: Any) -> Any:
        if "+avx512f" not in FEATURES:
            return _call(builder, "llvm.x86.avx.rsqrt.ps.256", vector.type, vector)
        all_lanes = ir.IntType(kind.width)(-1)
        return _call(builder, "llvm.x86.avx512.rsqrt14.ps.512", vector.type, vector, vector, all_lanes)

    return _join(builder, [estimate(vector) for vector in _split(builder, kind, lanes)])


def _float_bits(builder: Any, kind: LanesType, lanes: Any) -> tuple[Any, int, int]:
    """Return the lanes as integers, the length of their mantissa, and the bias of their exponent."""
    bits = builder.bitcast(lanes, ir.VectorType(ir.IntType(kind.dtype.bitwidth), kind.count))
    return (bits, 23, 127) if kind.dtype == types.float32 else (bits, 52, 1023)


@_operation(lambda lanes: lanes)
def exponent(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    """Return ⌊log₂ x⌋ for finite x ≥ 1."""
    bits, length, bias = _float_bits(builder, kinds[0], lanes)
    biased = builder.lshr(bits, bits.type([length] * kinds[0].count))
    return builder.sitofp(builder.sub(biased, bits.type([bias] * kinds[0].count)), lanes.type)


@_operation(lambda lanes: lanes)
def mantissa(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    """Return x divided by 2 to the power of its `exponent`."""
    bits, length, bias = _float_bits(builder, kinds[0], lanes)
    fraction = builder.and_(bits, bits.type([2**length - 1] * kinds[0].count))
    return builder.bitcast(builder.or_(fraction, bits.type([bias << length] * kinds[0].count)), lanes.type)


def _total(builder: Any, kind: LanesType, lanes: Any) -> Any:
    element, name = lanes.type.element, f"llvm.vector.reduce.fadd.{_suffix(kind)}"
    return _call(builder, name, element, element(-0.0), lanes, fastmath=("reassoc",))


@_operation(lambda lanes: lanes.dtype)
def total(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    return _total(builder, kinds[1], lanes)


@_operation(lambda tile: types.UniTuple(tile.dtype, tile.vectors))
def totals(context: Any, builder: Any, kinds: Any, tile: Any) -> Any:
    """Return the total of each vector of a tile."""
    vectors = _split(builder, kinds[1], tile)
    return cgutils.pack_array(builder, [_total(builder, LanesType(kinds[1].dtype), each) for each in vectors])


@_operation(lambda tile: LanesType(tile.dtype))
def folded(context: Any, builder: Any, kinds: Any, tile: Any) -> Any:
    """Return the sum of a tile's vectors."""
    a, b, c, d = _split(builder, kinds[1], tile)
    return builder.fadd(builder.fadd(a, b, flags=FUSED), builder.fadd(c, d, flags=FUSED))


@_operation(lambda start, a, b: start)
def less_products(context: Any, builder: Any, kinds: Any, start: Any, a: Any, b: Any) -> Any:
    """Return the vector `start` minus the product of each vector of tile `a` with its match in tile `b`."""
    name = f"llvm.fmuladd.{_suffix(kinds[0])}"
    for factors in zip(_split(builder, kinds[2], builder.fneg(a)), _split(builder, kinds[3], b), strict=True):
        start = _call(builder, name, start.type, *factors, start)
    return start


@_operation(lambda like: types.CPointer(_lanes_like(like, None)))
def lanes_by_axis(context: Any, builder: Any, kinds: Any, like: Any) -> Any:
    """Allocate a vector for each axis on the stack. With a constant number of axes they become registers."""
    vector = context.get_value_type(kinds[0].dtype)
    with builder.goto_entry_block():
        room = builder.alloca(ir.ArrayType(vector, MAX_AXES))
    return builder.bitcast(room, vector.as_pointer())


@_operation(lambda array, index, amount: array.dtype)
def atomic_add(context: Any, builder: Any, kinds: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to an integer that threads share, and return its previous value."""
    return builder.atomic_rmw("add", _address(context, builder, kinds[1], array, index), amount, "seq_cst")


@_operation(lambda array, index: array.dtype)
def atomic_read(context: Any, builder: Any, kinds: Any, array: Any, index: Any) -> Any:
    """Read an integer that threads share. Unlike a plain read in a loop, this sees another thread's write."""
    return builder.load_atomic(_address(context, builder, kinds[1], array, index), "acquire", 8)


@_operation(lambda array, index, value: types.void)
def atomic_write(context: Any, builder: Any, kinds: Any, array: Any, index: Any, value: Any) -> None:
    builder.store_atomic(value, _address(context, builder, kinds[1], array, index), "release", 8)


@_operation(lambda: types.void)
def yield_core(context: Any, builder: Any, kinds: Any) -> None:
    """Let another thread run, if one is waiting for this core."""
    _call(builder, "sched_yield", INDEX)


def _define_arithmetic(symbol: Callable[..., Any], in_place: Callable[..., Any], instruction: str) -> None:
    def typer(_: Any) -> Callable[..., Any]:
        return lambda a, b: a if isinstance(a, LanesType) and a == b else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=FUSED)

    for spelling in (symbol, in_place):
        type_callable(spelling)(typer)
        lower_builtin(spelling, LanesType, LanesType)(emit)


_define_arithmetic(operator.add, operator.iadd, "fadd")
_define_arithmetic(operator.sub, operator.isub, "fsub")
_define_arithmetic(operator.mul, operator.imul, "fmul")
_define_arithmetic(operator.truediv, operator.itruediv, "fdiv")
