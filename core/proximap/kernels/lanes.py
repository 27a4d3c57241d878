"""A SIMD vector type for numba, and the few other machine operations that the kernels need.

Left to itself LLVM runs the end of each row as scalar code, and gives up on a loop over axes. Written
in lanes, one kernel is fast for short rows and any number of dimensions. LLVM splits the 64 bytes into
whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from proximap.options import MAX_DIMENSIONS

Lanes = Any  # For type checking only. Compiled code sees a LanesType.
BYTES = 64
MAX_AXES = MAX_DIMENSIONS + 4  # Lanczos' spare vector and a lifting's axes need the extra room.
NO_HOLE = -1
FUSED = ("contract",)
INDEX = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any):
        self.dtype = dtype
        self.count = BYTES * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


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
    """How many lanes a vector of the array's type has."""
    return context.get_constant(types.intp, LanesType(kinds[1].dtype).count)


@_operation(lambda array, value: LanesType(array.dtype))
def splat(context: Any, builder: Any, kinds: Any, array: Any, value: Any) -> Any:
    """`value` in every lane, in the array's type."""
    return _splat(builder, context.cast(builder, value, kinds[2], kinds[0].dtype), kinds[0].count)


@_operation(lambda array, offset: LanesType(array.dtype))
def load(context: Any, builder: Any, kinds: Any, array: Any, offset: Any) -> Any:
    """The values from a flat offset on. The array must be padded to hold them all."""
    return builder.load(_lanes_address(context, builder, kinds[1], array, offset), align=1)


@_operation(lambda array, offset, count, hole: LanesType(array.dtype))
def load_some(context: Any, builder: Any, kinds: Any, array: Any, offset: Any, count: Any, hole: Any) -> Any:
    """Up to `count` values, with NaN after them and in lane `hole`. Nothing beyond them is read."""
    kind, vector = kinds[0], context.get_value_type(kinds[0])
    numbers = ir.VectorType(INDEX, kind.count)(list(range(kind.count)))
    counts, holes = (_splat(builder, builder.trunc(value, INDEX), kind.count) for value in (count, hole))
    mask = builder.and_(builder.icmp_signed("<", numbers, counts), builder.icmp_signed("!=", numbers, holes))
    address = _lanes_address(context, builder, kinds[1], array, offset)
    gaps = vector([float("nan")] * kind.count)
    return _call(builder, f"llvm.masked.load.{_suffix(kind)}.p0", vector, address, INDEX(1), mask, gaps)


@_operation(lambda array, offset, lanes: types.void)
def store(context: Any, builder: Any, kinds: Any, array: Any, offset: Any, lanes: Any) -> None:
    builder.store(lanes, _lanes_address(context, builder, kinds[1], array, offset), align=1)


@_operation(lambda array, offset: types.void)
def prefetch(context: Any, builder: Any, kinds: Any, array: Any, offset: Any) -> None:
    """Ask for the cache line at a flat offset, which may lie outside the array."""
    address = builder.bitcast(_address(context, builder, kinds[1], array, offset), cgutils.voidptr_t)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, INDEX(0), INDEX(3), INDEX(1))


@_operation(lambda test, lanes: lanes)
def where_known(context: Any, builder: Any, kinds: Any, test: Any, lanes: Any) -> Any:
    """`lanes`, with zero where `test` is NaN."""
    return builder.select(builder.fcmp_ordered("==", test, test), lanes, lanes.type(None))


@_operation(lambda a, b, then, otherwise: then)
def where_below(context: Any, builder: Any, kinds: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


@_operation(lambda a, b, then, otherwise: then)
def where_equal(context: Any, builder: Any, kinds: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("==", a, b), then, otherwise)


@_operation(lambda a, b: a)
def least(context: Any, builder: Any, kinds: Any, a: Any, b: Any) -> Any:
    """The smaller in each lane; `a` where either is NaN."""
    return builder.select(builder.fcmp_ordered("<", b, a), b, a)


@_operation(lambda a, b: a)
def most(context: Any, builder: Any, kinds: Any, a: Any, b: Any) -> Any:
    """The larger in each lane; `a` where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", b, a), b, a)


@_operation(lambda lanes: lanes.dtype)
def peak(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    return _call(builder, f"llvm.vector.reduce.fmax.{_suffix(kinds[1])}", lanes.type.element, lanes)


@_operation(lambda lanes: lanes)
def root(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    return _call(builder, f"llvm.sqrt.{_suffix(kinds[0])}", lanes.type, lanes)


@_operation(lambda lanes: lanes)
def inverse_root(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    """1/√x for finite x > 0. In float32 LLVM may refine the processor's estimate instead of dividing."""
    flags = ("fast",) if kinds[0].dtype == types.float32 else ()
    roots = _call(builder, f"llvm.sqrt.{_suffix(kinds[0])}", lanes.type, lanes, fastmath=flags)
    return builder.fdiv(lanes.type([1.0] * kinds[0].count), roots, flags=flags)


def _float_bits(builder: Any, kind: LanesType, lanes: Any) -> tuple[Any, int, int]:
    """The lanes as integers, the length of their mantissa, and the bias of their exponent."""
    bits = builder.bitcast(lanes, ir.VectorType(ir.IntType(kind.dtype.bitwidth), kind.count))
    return (bits, 23, 127) if kind.dtype == types.float32 else (bits, 52, 1023)


@_operation(lambda lanes: lanes)
def exponent(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    """⌊log₂ x⌋ for finite x ≥ 1."""
    bits, length, bias = _float_bits(builder, kinds[0], lanes)
    biased = builder.lshr(bits, bits.type([length] * kinds[0].count))
    return builder.sitofp(builder.sub(biased, bits.type([bias] * kinds[0].count)), lanes.type)


@_operation(lambda lanes: lanes)
def mantissa(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    """x over 2 to its `exponent`."""
    bits, length, bias = _float_bits(builder, kinds[0], lanes)
    fraction = builder.and_(bits, bits.type([2**length - 1] * kinds[0].count))
    return builder.bitcast(builder.or_(fraction, bits.type([bias << length] * kinds[0].count)), lanes.type)


@_operation(lambda lanes: lanes.dtype)
def total(context: Any, builder: Any, kinds: Any, lanes: Any) -> Any:
    element, name = lanes.type.element, f"llvm.vector.reduce.fadd.{_suffix(kinds[1])}"
    return _call(builder, name, element, element(-0.0), lanes, fastmath=("reassoc",))


@_operation(lambda array: types.CPointer(LanesType(array.dtype)))
def lanes_by_axis(context: Any, builder: Any, kinds: Any, array: Any) -> Any:
    """Stack room for a vector per axis. With a constant number of axes they become registers."""
    vector = context.get_value_type(kinds[0].dtype)
    with builder.goto_entry_block():
        room = builder.alloca(ir.ArrayType(vector, MAX_AXES))
    return builder.bitcast(room, vector.as_pointer())


@_operation(lambda array, index, amount: array.dtype)
def atomic_add(context: Any, builder: Any, kinds: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to an integer that threads share, and return what it was."""
    return builder.atomic_rmw("add", _address(context, builder, kinds[1], array, index), amount, "seq_cst")


@_operation(lambda array, index: array.dtype)
def atomic_read(context: Any, builder: Any, kinds: Any, array: Any, index: Any) -> Any:
    """Unlike a plain read in a loop, this sees another thread's write."""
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
