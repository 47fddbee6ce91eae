"""Adam steps on a small ReLU network, compiled: at batch 32, torch spends most of its time dispatching.

All parameters lie in one flat float32 vector. Each layer is an (inputs + 1, outputs) matrix in it, whose
last row is the bias.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float32]

# NumPy's error model drops the checks for division by zero, which keep loops from being vectorised.
_compiled = njit(cache=True, fastmath={"reassoc", "contract", "nsz", "arcp"}, error_model="numpy")
_ZERO = np.float32(0)
_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
#: A dead unit's moments decay to subnormal numbers, on which many processors are a hundred times slower.
_TINY = np.float32(1e-30)
#: The block of a matrix product that stays in the processor's vector registers. Results do not depend on it.
_ROWS, _COLUMNS = 4, 64 if get_host_cpu_features().get("avx512f") else 16


@_compiled
def fit(
    state: Floats,
    widths: NDArray[np.int64],
    inputs: Floats,
    targets: Floats,
    rates: NDArray[np.float64],
    done: int,
    clip: float,
) -> NDArray[np.float64]:
    """Take one step on each batch, in place, and return each batch's mean squared error.

    `state` is (4, parameters): the parameters, the last gradient and Adam's two moments. `widths` runs
    from the input to the output. `inputs` and `targets` are (steps, batch, width), `rates` is (steps,),
    and `done` counts earlier steps. The gradient's norm is clipped to `clip`.
    """
    layers, gradients = _matrices(state[0], widths), _matrices(state[1], widths)
    values = [np.empty((inputs.shape[1], width), np.float32) for width in widths]
    errors = [np.empty((inputs.shape[1], width), np.float32) for width in widths]
    losses = np.empty(len(inputs))
    for step in range(len(inputs)):
        values[0] = inputs[step]
        for i in range(len(layers)):
            _forward(values[i], layers[i], values[i + 1], i < len(layers) - 1)
        losses[step] = _squared_error(values[-1], targets[step], errors[-1])
        for i in range(len(layers) - 1, -1, -1):
            _gradient(values[i], errors[i + 1], gradients[i])
            if i:
                _backward(errors[i + 1], layers[i], values[i], errors[i])
        _adam(state, rates[step], done + step + 1, clip)
    return losses


@_compiled
def _matrices(flat: Floats, widths: NDArray[np.int64]) -> list[Floats]:
    matrices, start = [], 0
    for i in range(len(widths) - 1):
        rows, columns = widths[i] + 1, widths[i + 1]
        matrices.append(flat[start : start + rows * columns].reshape(rows, columns))
        start += rows * columns
    return matrices


@_compiled
def _forward(value: Floats, layer: Floats, out: Floats, rectify: bool) -> None:
    _product(value, layer[:-1], out)
    bias = layer[-1]
    for row in range(out.shape[0]):
        for unit in range(out.shape[1]):
            total = out[row, unit] + bias[unit]
            out[row, unit] = _ZERO if rectify and total < 0 else total


@_compiled
def _squared_error(output: Floats, target: Floats, error: Floats) -> float:
    total = 0.0
    for row in range(output.shape[0]):
        for unit in range(output.shape[1]):
            miss = output[row, unit] - target[row, unit]
            error[row, unit] = miss * np.float32(2 / output.size)
            total += miss * miss
    return total / output.size


@_compiled
def _gradient(value: Floats, error: Floats, out: Floats) -> None:
    _product(value.T, error, out[:-1])
    bias = out[-1]
    for unit in range(len(bias)):
        bias[unit] = 0
    for row in range(error.shape[0]):
        for unit in range(error.shape[1]):
            bias[unit] += error[row, unit]


@_compiled
def _backward(error: Floats, layer: Floats, value: Floats, out: Floats) -> None:
    _product(error, np.ascontiguousarray(layer[:-1].T), out)
    flat, active = out.ravel(), value.ravel()
    for i in range(len(flat)):
        flat[i] = flat[i] if active[i] > 0 else _ZERO


@_compiled
def _adam(state: Floats, rate: float, step: int, clip: float) -> None:
    """`clip_grad_norm_` and then `Adam.step`, with torch's constants."""
    parameters, gradient, first, second = state[0], state[1], state[2], state[3]
    shrink = np.float32(min(1.0, clip / (np.sqrt(np.dot(gradient, gradient)) + 1e-6)))
    correction = np.sqrt(1 - _BETA2**step)
    size, floor = np.float32(rate * correction / (1 - _BETA1**step)), np.float32(_EPSILON * correction)
    for i in range(len(parameters)):
        slope = gradient[i] * shrink
        mean = first[i] + np.float32(1 - _BETA1) * (slope - first[i])
        square = second[i] + np.float32(1 - _BETA2) * (slope * slope - second[i])
        first[i] = mean if abs(mean) > _TINY else _ZERO
        second[i] = square if square > _TINY else _ZERO
        parameters[i] -= size * mean / (np.sqrt(square) + floor)


@_compiled
def _product(left: Floats, right: Floats, out: Floats) -> None:
    """out = left @ right. On matrices this small, many a BLAS spends half its time repacking them."""
    rows, columns = out.shape
    if rows < _ROWS or columns % _COLUMNS:
        np.dot(left, right, out)
        return
    for row in range(0, rows, _ROWS):
        for column in range(0, columns, _COLUMNS):
            # The last block may overlap. Numba supplies the first argument.
            _block(left, right, out, min(row, rows - _ROWS), column)  # type: ignore[call-arg]


@intrinsic
def _block(typing: Any, left: Any, right: Any, out: Any, row: Any, column: Any) -> Any:
    """One block of `_product`, written in LLVM's vectors, since numba's loops keep no sums in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kinds, (top, start) = signature.args, arguments[3:]
        arrays = [context.make_array(kinds[i])(context, builder, arguments[i]) for i in range(3)]
        vector, lanes = ir.VectorType(ir.FloatType(), _COLUMNS), ir.VectorType(ir.IntType(32), _COLUMNS)

        def address(matrix: int, i: Any, j: Any, of: Any) -> Any:
            item = cgutils.get_item_pointer(context, builder, kinds[matrix], arrays[matrix], [i, j])
            return builder.bitcast(item, of.as_pointer())

        rows = [builder.add(top, top.type(i)) for i in range(_ROWS)]
        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
        with cgutils.for_range(builder, builder.extract_value(arrays[0].shape, 1)) as inner:
            across = builder.load(address(1, inner.index, start, vector), align=4)
            for i, total in zip(rows, sums, strict=True):
                factor = builder.load(address(0, i, inner.index, ir.FloatType()))
                first_lane = builder.insert_element(vector(None), factor, top.type(0))
                term = builder.fmul(builder.shuffle_vector(first_lane, first_lane, lanes(None)), across)
                builder.store(builder.fadd(builder.load(total), term), total)
        for i, total in zip(rows, sums, strict=True):
            builder.store(builder.load(total), address(2, i, start, vector), align=4)

    if right.layout == out.layout == "C":
        return types.void(left, right, out, row, column), generate
    return None
