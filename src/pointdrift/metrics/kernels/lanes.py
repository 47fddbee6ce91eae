"""Sixteen float32 or float64 values that numba kernels handle as one.

These are LLVM's portable vectors: in float32, one register with AVX-512, two with AVX2, four with Neon.
numba's own vectoriser needs long loops, whereas our kernels jump between short blocks of points.
Every operation also takes a number in place of lanes, and repeats it in each lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)

#: Writes an operation's instructions, given an IR builder and its operands.
Emit = Callable[..., ir.Value]
#: Gives the type of an operation's result, from that of its lanes.
Result = Callable[[Any], types.Type]
#: Callers leave out an intrinsic's first parameter, which numba's own annotations do not say.
_intrinsic: Any = intrinsic


class _Lanes(types.Type):
    def __init__(self, dtype: types.Float) -> None:
        super().__init__(f"Lanes({dtype})")
        self.dtype = dtype


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), WIDTH))


def _shuffle(builder: ir.IRBuilder, vector: ir.Value, order: list[int]) -> ir.Value:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INDICES, order))


def _lanes_among(kinds: Any) -> Any:
    """The operands' one type of lanes, or None."""
    found = {kind for kind in kinds if isinstance(kind, _Lanes)}
    return found.pop() if len(found) == 1 else None


def _define(function: Any, arity: int, emit: Emit, result: Result = lambda lanes: lanes) -> Any:
    """Teach numba `function` for operands of which at least one is lanes."""

    def typer(*kinds: types.Type) -> types.Type | None:
        return None if (lanes := _lanes_among(kinds)) is None else result(lanes)

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        lanes = _lanes_among(signature.args)

        def widen(value: ir.Value, kind: types.Type) -> ir.Value:
            if kind == lanes:
                return value
            number = context.cast(builder, value, kind, lanes.dtype)
            vector = builder.insert_element(context.get_value_type(lanes)(None), number, ir.IntType(32)(0))
            return _shuffle(builder, vector, [0] * WIDTH)

        return emit(builder, *map(widen, values, signature.args))

    # numba reads the number of operands from the typer's own signature.
    typers: dict[int, Any] = {
        1: lambda a: typer(a),
        2: lambda a, b: typer(a, b),
        3: lambda a, b, c: typer(a, b, c),
        4: lambda a, b, c, d: typer(a, b, c, d),
    }
    type_callable(function)(lambda context: typers[arity])
    for position in range(arity):
        kinds = [types.Number] * position + [_Lanes] + [types.Any] * (arity - position - 1)
        lower_builtin(function, *kinds)(lower)
    return function


def _operation(arity: int, emit: Emit, result: Result = lambda lanes: lanes) -> Any:
    def only_in_kernels(*operands: Any) -> Any:
        raise TypeError("lanes exist only in compiled code")

    return _define(only_in_kernels, arity, emit, result)


def _choose(comparison: str) -> Emit:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _fold(combine: Emit) -> Emit:
    def emit(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
        for stride in (8, 4, 2, 1):
            partners = _shuffle(builder, vector, [lane ^ stride for lane in range(WIDTH)])
            vector = combine(builder, vector, partners)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return emit


def _call(name: str) -> Emit:
    def emit(builder: ir.IRBuilder, *operands: ir.Value) -> ir.Value:
        vector = operands[0].type
        kind = ir.FunctionType(vector, [vector] * len(operands))
        full_name = f"llvm.{name}.v{WIDTH}{vector.element.intrinsic_name}"
        function = cgutils.get_or_insert_function(builder.module, kind, full_name)
        return builder.call(function, operands)

    return emit


def _below(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH)), ir.IntType(64))


def _replaced(builder: ir.IRBuilder, vector: ir.Value, lane: ir.Value, value: ir.Value) -> ir.Value:
    chosen = builder.fcmp_ordered("==", lane, vector.type([float(index) for index in range(WIDTH)]))
    return builder.select(chosen, value, vector)


_define(operator.add, 2, ir.IRBuilder.fadd)
_define(operator.sub, 2, ir.IRBuilder.fsub)
_define(operator.mul, 2, ir.IRBuilder.fmul)
minimum = _operation(2, _choose("<"))
maximum = _operation(2, _choose(">"))
sqrt = _operation(1, _call("sqrt"))
multiply_add = _operation(3, _call("fmuladd"))
least = _operation(1, _fold(_choose("<")), lambda lanes: lanes.dtype)
greatest = _operation(1, _fold(_choose(">")), lambda lanes: lanes.dtype)
total = _operation(1, _fold(ir.IRBuilder.fadd), lambda lanes: lanes.dtype)
#: `below(a, b)` is an integer whose bit i says whether a < b in lane i.
below = _operation(2, _below, lambda lanes: types.int64)
#: `if_below(a, b, x, y)` is x in the lanes where a < b, and y in the others.
if_below = _operation(4, lambda builder, a, b, x, y: builder.select(builder.fcmp_ordered("<", a, b), x, y))
#: `replaced(a, i, x)` is `a` with x in lane i.
replaced = _operation(3, _replaced)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    kind, index_kinds = signature.args[:2]
    indices = [
        context.cast(builder, index, index_kind, types.intp)
        for index, index_kind in zip(cgutils.unpack_tuple(builder, values[1]), index_kinds, strict=True)
    ]
    array = context.make_array(kind)(context, builder, values[0])
    # The last axis is known to be WIDTH long, which spares a multiplication.
    shape = [*cgutils.unpack_tuple(builder, array.shape)[:-1], cgutils.intp_t(WIDTH)]
    strides = cgutils.unpack_tuple(builder, array.strides)
    first = cgutils.get_item_pointer2(
        context, builder, array.data, shape, strides, "C", [*indices, cgutils.intp_t(0)]
    )
    return builder.bitcast(first, context.get_value_type(_Lanes(kind.dtype)).as_pointer())


def _holds_lanes(array: Any, index: Any) -> bool:
    return isinstance(array.dtype, types.Float) and array.layout == "C" and array.ndim == len(index) + 1


@_intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array[*index, :]` of a contiguous array whose last axis is WIDTH long."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.load(_address(context, builder, signature, values), align=4)

    return (_Lanes(array.dtype)(array, index), lower) if _holds_lanes(array, index) else None


@_intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array[*index, :] = lanes`."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return (types.void(array, index, _Lanes(array.dtype)), lower) if _holds_lanes(array, index) else None


@_intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.int64), lower
