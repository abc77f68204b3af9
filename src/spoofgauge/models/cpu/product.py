"""A small matrix product whose sums stay in the processor's registers, for use inside numba kernels.

LLVM does not find this form in plain loops, and a call to a library costs more than a product of this size.
Its factors are float32, or else bfloat16, whose bits are kept as uint16.
"""

import math
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from spoofgauge.jit import kernel

Values = NDArray[np.float32]
Factors = NDArray[Any]

_FEATURES = binding.get_host_cpu_features()
HAS_BFLOAT16 = bool(_FEATURES.get("avx512bf16"))
_LANES = 16 if _FEATURES.get("avx512f") else 8
ROWS, COLUMNS = 3 * _LANES // 4, 2 * _LANES  # the sums fill three quarters of the vector registers
_HALF = 0x8000  # of the last place of a bfloat16, which is the upper half of a float32
_LOWEST = np.float32(-30)
_SERIES = tuple(np.float32(1 / 16**power / math.factorial(power)) for power in range(6, -1, -1))
_VECTOR = ir.VectorType(ir.FloatType(), _LANES)


@kernel
def zeros(rows: int, columns: int, dtype: Any) -> Factors:
    """Starting on a cache line, since a vector that straddles two takes twice as long."""
    memory = np.zeros(rows * columns + 32, dtype)
    return memory[-np.int64(memory.ctypes.data) % 64 // memory.itemsize :][: rows * columns].reshape(rows, columns)


@kernel
def exponential(value: np.float32) -> np.float32:
    """To 2e-6, for a value up to 0: a short series for a sixteenth of it, squared four times. It runs in vectors."""
    value = _LOWEST if value < _LOWEST else value
    found = _SERIES[0]
    for coefficient in _SERIES[1:]:
        found = found * value + coefficient
    for _ in range(4):
        found *= found
    return found


def as_right(matrices: Values, in_bfloat16: bool) -> Factors:
    """(..., depth, outputs) as `multiply` takes its `right`: (..., outputs / COLUMNS, depth, COLUMNS)."""
    parts = np.stack(np.split(matrices.astype(np.float32), matrices.shape[-1] // COLUMNS, axis=-1), axis=-3)
    if not in_bfloat16:
        return np.ascontiguousarray(parts)
    rounded = ((parts.view(np.uint32) + _HALF) >> 16).astype(np.uint16)
    # The instruction takes two steps of the depth at once, and wants them side by side.
    return np.ascontiguousarray(rounded.reshape(-1, 2, COLUMNS).swapaxes(1, 2)).reshape(parts.shape)


@intrinsic
def as_factor(_: Any, value: Any, like: Any) -> Any:
    """A float32 as the array `like` holds it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if like.dtype == types.float32:
            return arguments[0]
        bits = builder.bitcast(arguments[0], ir.IntType(32))
        return builder.trunc(builder.lshr(builder.add(bits, bits.type(_HALF)), bits.type(16)), ir.IntType(16))

    return like.dtype(types.float32, like), generate


@intrinsic
def multiply(_: Any, left: Any, stride: Any, right: Any, out: Any, out_stride: Any) -> Any:
    """out[row * out_stride :][:COLUMNS] = left[row * stride :][: len(right)] @ right, for ROWS rows.

    All are contiguous: `left` and `out` are flat, and `right` has COLUMNS columns. No bound is checked.
    """
    return types.void(left, stride, right, out, out_stride), _generate


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    left, right, out = (context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (0, 2, 3))
    stride, depth, out_stride = arguments[1], builder.extract_value(right.shape, 0), arguments[4]
    at_once = 1 if signature.args[2].dtype == types.float32 else 2  # a pair of bfloat16 is moved as one float32
    index, lane = depth.type, ir.IntType(32)

    def address(array: Any, row: Any, row_length: Any, column: Any, holding: Any) -> Any:
        element = builder.gep(array.data, [builder.add(builder.mul(row, row_length), column)])
        return builder.bitcast(element, holding.as_pointer())

    sums = [[cgutils.alloca_once_value(builder, _VECTOR(None)) for _ in range(2)] for _ in range(ROWS)]
    with cgutils.for_range_slice(builder, index(0), depth, index(at_once)) as (step, _):
        halves = (address(right, step, index(COLUMNS), index(n * _LANES * at_once), _VECTOR) for n in range(2))
        weights = [builder.load(half, align=2) for half in halves]
        for row, totals in enumerate(sums):
            value = builder.load(address(left, index(row), stride, step, ir.FloatType()), align=2)
            first = builder.insert_element(_VECTOR(None), value, lane(0))
            repeated = builder.shuffle_vector(first, first, ir.VectorType(lane, _LANES)(None))
            for total, half in zip(totals, weights, strict=True):
                builder.store(_add_product(builder, builder.load(total), repeated, half, at_once), total)
    for row, totals in enumerate(sums):
        for half, total in enumerate(totals):
            builder.store(builder.load(total), address(out, index(row), out_stride, index(half * _LANES), _VECTOR), 4)


def _add_product(builder: Any, total: Any, one: Any, other: Any, at_once: int) -> Any:
    if at_once == 1:
        return builder.fadd(total, builder.fmul(one, other, flags=["contract"]), flags=["contract"])
    pairs = ir.VectorType(ir.IntType(32), _LANES)
    kind = ir.FunctionType(_VECTOR, [_VECTOR, pairs, pairs])
    instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512bf16.dpbf16ps.512")
    return builder.call(instruction, [total, builder.bitcast(one, pairs), builder.bitcast(other, pairs)])
