"""A small matrix product whose sums stay in the processor's registers, for use inside numba kernels.

LLVM does not find this form in plain loops, and a call to a library costs more than a product of this size.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from spoofgauge.models.cpu.vectors import FLOATS, INTEGERS, LANES, Factors, Values, instruction, repeated, zeros

ROWS, COLUMNS = 3 * LANES // 4, 2 * LANES  # the sums fill three quarters of the vector registers
_HALF = 0x8000  # of the last place of a bfloat16


def as_right(matrices: Values, in_bfloat16: bool) -> Factors:
    """Each of (count, depth, outputs) as a row. The `right` for the outputs from n on starts at n * depth."""
    parts: Factors = np.stack(np.split(matrices.astype(np.float32), matrices.shape[-1] // COLUMNS, axis=-1), axis=1)
    if in_bfloat16:
        rounded = ((parts.view(np.uint32) + _HALF) >> 16).astype(np.uint16)
        # The instruction takes two steps of the depth at once, and wants them side by side.
        parts = rounded.reshape(-1, 2, COLUMNS).swapaxes(1, 2)
    rows = zeros(len(matrices), matrices[0].size, parts.dtype.type)
    rows[:] = parts.reshape(rows.shape)
    return rows


@intrinsic
def multiply(_: Any, left: Any, stride: Any, right: Any, depth: Any, added: Any, out: Any, out_stride: Any) -> Any:
    """out = left @ right + added, by their addresses. `out` and `added`, which may be None, are (ROWS, COLUMNS).

    A stride is the distance between rows. `right` is (depth, COLUMNS) and contiguous.
    """
    return types.void(left, types.intp, right, types.intp, added, out, types.intp), _generate


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    left, stride, right, depth, added, out, out_stride = arguments
    at_once = 1 if signature.args[2].dtype == types.float32 else 2  # a pair of bfloat16 is moved as one float32
    index = depth.type

    def address(first: Any, row: Any, row_length: Any, column: Any, holding: Any = FLOATS) -> Any:
        element = builder.gep(first, [builder.add(builder.mul(row, row_length), column)])
        return builder.bitcast(element, holding.as_pointer())

    sums = {(row, half): cgutils.alloca_once_value(builder, FLOATS(None)) for row in range(ROWS) for half in range(2)}
    if signature.args[4] != types.none:
        for (row, half), total in sums.items():
            builder.store(builder.load(address(added, index(row), out_stride, index(half * LANES)), align=4), total)
    with cgutils.for_range_slice(builder, index(0), depth, index(at_once)) as (step, _):
        halves = (address(right, step, index(COLUMNS), index(half * LANES * at_once)) for half in range(2))
        weights = [builder.load(half, align=2) for half in halves]
        for (row, half), total in sums.items():
            value = repeated(builder, builder.load(address(left, index(row), stride, step, ir.FloatType()), align=2))
            builder.store(_add_product(builder, builder.load(total), value, weights[half], at_once), total)
    for (row, half), total in sums.items():
        builder.store(builder.load(total), address(out, index(row), out_stride, index(half * LANES)), 4)


def _add_product(builder: Any, total: Any, one: Any, other: Any, at_once: int) -> Any:
    if at_once == 1:
        return builder.fadd(total, builder.fmul(one, other, flags=["contract"]), flags=["contract"])
    pairs = (builder.bitcast(factor, INTEGERS) for factor in (one, other))
    return instruction(builder, "llvm.x86.avx512bf16.dpbf16ps.512", FLOATS, total, *pairs)
