"""A small matrix product whose sums stay in the processor's registers, for use inside numba kernels.

LLVM does not find this form in plain loops, and a call to a library costs more than a product of this size.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# The sums fill three quarters of the vector registers.
ROWS, COLUMNS = (12, 32) if binding.get_host_cpu_features().get("avx512f") else (6, 16)


@intrinsic
def multiply(_: Any, left: Any, stride: Any, right: Any, out: Any, out_stride: Any) -> Any:
    """out[row * out_stride :][:COLUMNS] = left[row * stride :][: len(right)] @ right, for ROWS rows.

    All are contiguous float32: `left` and `out` are flat, and `right` has COLUMNS columns. No bound is checked.
    """
    return types.void(left, stride, right, out, out_stride), _generate


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    left, right, out = (context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (0, 2, 3))
    stride, depth, out_stride = arguments[1], builder.extract_value(right.shape, 0), arguments[4]
    vector, lane = ir.VectorType(ir.FloatType(), COLUMNS), ir.IntType(32)

    def address(array: Any, row: Any, row_length: Any, column: Any = None) -> Any:
        start = builder.gep(array.data, [builder.mul(row, row_length)])
        return builder.bitcast(start, vector.as_pointer()) if column is None else builder.gep(start, [column])

    sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(ROWS)]
    with cgutils.for_range(builder, depth) as loop:
        weights = builder.load(address(right, loop.index, depth.type(COLUMNS)), align=4)
        for row, total in enumerate(sums):
            value = builder.load(address(left, depth.type(row), stride, loop.index))
            first = builder.insert_element(vector(None), value, lane(0))
            repeated = builder.shuffle_vector(first, first, ir.VectorType(lane, COLUMNS)(None))
            product = builder.fmul(repeated, weights, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
    for row, total in enumerate(sums):
        builder.store(builder.load(total), address(out, depth.type(row), out_stride), align=4)
