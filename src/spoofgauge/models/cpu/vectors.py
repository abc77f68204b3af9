"""Vectors of float32 as values in numba kernels, so that a chain of steps stays in the processor's registers.

They add, subtract and multiply, with each other or with a number. No bound is checked here.
An array of uint16 holds bfloat16, which is the upper half of a float32.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from spoofgauge.jit import inlined, kernel

Values = NDArray[np.float32]
Factors = NDArray[Any]  # float32 or bfloat16
Vector = Any

# What numba compiles for: this processor, unless NUMBA_CPU_FEATURES says otherwise.
_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
HAS_BFLOAT16 = "+avx512bf16" in _FEATURES.split(",")
LANES = 16 if "+avx512f" in _FEATURES.split(",") else 8
FLOATS, INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, FLOATS))


@kernel
def zeros(rows: int, columns: int, dtype: Any) -> Factors:
    """Starting on a cache line, since a vector that straddles two takes twice as long."""
    memory = np.zeros(rows * columns + 32, dtype)
    return memory[-np.int64(memory.ctypes.data) % 64 // memory.itemsize :][: rows * columns].reshape(rows, columns)


@intrinsic
def _address(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = context.make_array(array)(context, builder, arguments[0])
        return cgutils.get_item_pointer(context, builder, array, parts, cgutils.unpack_tuple(builder, arguments[1]))

    return types.CPointer(array.dtype)(array, types.UniTuple(types.intp, array.ndim)), generate


@intrinsic
def zero(_: Any) -> Any:
    return _VECTOR(), lambda *_: FLOATS(None)


@intrinsic
def _load(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(builder.bitcast(arguments[0], FLOATS.as_pointer()), align=4)

    return _VECTOR(types.CPointer(types.float32)), generate


@intrinsic
def _store(_: Any, address: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, stored = arguments
        if address.dtype != types.float32:
            halves = ir.VectorType(ir.IntType(16), LANES)
            stored = instruction(builder, "llvm.x86.avx512bf16.cvtneps2bf16.512", halves, stored)
        builder.store(stored, builder.bitcast(target, stored.type.as_pointer()), align=2)

    return types.void(address, _VECTOR), generate


@inlined
def at(array: Factors, *index: int) -> Any:
    """An element's address. A slice would cost more than the work that is done on it."""
    return _address(array, index)


@inlined
def load(array: Values, *index: int) -> Vector:
    return _load(_address(array, index))


@inlined
def store(value: Vector, array: Factors, *index: int) -> None:
    _store(_address(array, index), value)


def instruction(builder: Any, name: str, returned: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returned, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def repeated(builder: Any, value: Any) -> Any:
    """A float32 in every lane. A vector stays as it is."""
    if value.type == FLOATS:
        return value
    first = builder.insert_element(FLOATS(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTEGERS(None))


def _in_lanes(build: Callable[..., Any]) -> Any:
    """An operation on two vectors, from what builds its instructions."""

    @intrinsic
    def operation(_: Any, one: Any, other: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return build(builder, *(repeated(builder, argument) for argument in arguments))

        return _VECTOR(*(kind if kind == _VECTOR else types.float32 for kind in (one, other))), generate

    return operation


def _define(symbol: Any, name: str) -> None:
    operation = _in_lanes(lambda builder, one, other: getattr(builder, name)(one, other, flags=["contract"]))
    overload(symbol)(lambda one, other: (lambda one, other: operation(one, other)) if _VECTOR in (one, other) else None)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
# A comparison with NaN fails, so both then give `other`.
larger = _in_lanes(lambda builder, one, other: builder.select(builder.fcmp_ordered(">", one, other), one, other))
positive_or = _in_lanes(
    lambda builder, one, other: builder.select(builder.fcmp_ordered(">", one, FLOATS(None)), one, other)
)


@_in_lanes
def _times_exponent(builder: Any, one: Any, other: Any) -> Any:
    """`one` times the float whose exponent has the last bits of `other`."""
    exponent = builder.shl(builder.bitcast(other, INTEGERS), INTEGERS([23] * LANES))
    return builder.fmul(one, builder.bitcast(exponent, FLOATS), flags=["contract"])


_ROUNDER = 2.0**23 + 127  # added to a number, it leaves a whole one, with the exponent's bias, in the last bits
_FITTED = np.polynomial.Chebyshev.interpolate(np.exp2, 5, [-0.5, 0.5])
_SERIES = tuple(_FITTED.convert(kind=np.polynomial.Polynomial).coef[::-1])


@inlined
def power_of_two(value: Vector, factor: float) -> Vector:
    """`factor * 2 ** value`, to 3e-7 of it, for a value up to 0."""
    value = larger(-60, value)
    whole = value + _ROUNDER
    rest = value - (whole - _ROUNDER)
    found = factor * _SERIES[0] * rest + factor * _SERIES[1]
    for coefficient in _SERIES[2:]:
        found = found * rest + factor * coefficient
    return _times_exponent(found, whole)
