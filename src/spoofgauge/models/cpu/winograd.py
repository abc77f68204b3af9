"""Convolutions of 2 bands by 3 steps, for three steps at a time, with 15 products for every 36 of the plain way.

In time, Winograd's F(3, 3) turns five steps into five points (0, 1, -1, 2 and infinity), with one product each.
Across bands, two neighbouring outputs share a product. For the bands x, y, z and the filter's rows v, w:

    x v + y w = y (v + w) + (x - y) v        y v + z w = y (v + w) - (y - z) w

So `points` has ten rows: five of the bands' values, and five of their differences from the next band.
A row holds all channels of one band, then those of the next.
"""

import numpy as np

from spoofgauge.jit import inlined
from spoofgauge.models.cpu.product import COLUMNS, ROWS, as_right, multiply
from spoofgauge.models.cpu.vectors import Factors, Values, Vector, at, load, store

Vectors = tuple[Vector, ...]

TAPS_TO_POINTS = np.array([[3, 0, 0], [-3, -3, -3], [-1, 1, -1], [1, 2, 4], [0, 0, 6]]) / 6
_ROWS_TO_TERMS = {1: [[1]], 2: [[1, 1], [1, 0], [0, -1]]}


def prepare(weight: Values, in_bfloat16: bool) -> Factors:
    """From torch's (outputs, inputs, 1 or 2 bands, 3 steps)."""
    terms = np.einsum("pt,kb,oibt->pkio", TAPS_TO_POINTS, _ROWS_TO_TERMS[weight.shape[2]], weight)
    return as_right(terms.reshape(-1, *terms.shape[2:]), in_bfloat16)


@inlined
def to_points(a: Vector, b: Vector, c: Vector, d: Vector, e: Vector) -> Vectors:
    odd, fall = d - b, b - c
    return 2 * (a - c) + odd, odd - b - c, d - c + 2 * fall, odd, e - c - 2 * odd


@inlined
def keep(below: Vectors, here: Vectors, points: Factors, n: int, channels: int) -> None:
    """Store the points of the band at `n`, and their difference from those of the band below."""
    for point in range(5):
        store(below[point] - here[point], points, 5 + point, n - channels)
        store(here[point], points, point, n)


@inlined
def convolve(points: Factors, inputs: int, filters: Factors, products: Values, outputs: int) -> None:
    stride, out_stride = 2 * inputs, 2 * outputs
    for point in range(5):
        for column in range(0, outputs, COLUMNS):
            for band in range(0, products.shape[1] // outputs, 2 * ROWS):
                n, part, m = band * inputs, column * inputs, band * outputs + column
                even, odd = at(products, point, m), at(products, point, m + outputs)
                y, x_less_y = at(points, point, n + inputs), at(points, 5 + point, n)
                y_less_z = at(points, 5 + point, n + inputs)
                multiply(y, stride, at(filters, 3 * point, part), inputs, None, odd, out_stride)
                multiply(x_less_y, stride, at(filters, 3 * point + 1, part), inputs, odd, even, out_stride)
                multiply(y_less_z, stride, at(filters, 3 * point + 2, part), inputs, odd, odd, out_stride)


@inlined
def add_from_one_band(points: Factors, inputs: int, filters: Factors, products: Values, outputs: int) -> None:
    """A filter of one row, on the bands from the second on."""
    for point in range(5):
        for column in range(0, outputs, COLUMNS):
            for band in range(0, products.shape[1] // outputs, ROWS):
                left, sums = at(points, point, (band + 1) * inputs), at(products, point, band * outputs + column)
                multiply(left, inputs, at(filters, point, column * inputs), inputs, sums, sums, outputs)


@inlined
def five_rows(matrix: Values, n: int) -> Vectors:
    return load(matrix, 0, n), load(matrix, 1, n), load(matrix, 2, n), load(matrix, 3, n), load(matrix, 4, n)


@inlined
def from_points(products: Values, n: int, bias: Vector) -> Vectors:
    """The three steps. Each of them has the second point once, so that one takes the bias."""
    a, b, c, d, e = five_rows(products, n)
    b = b + bias
    return b + c + (a + d), b - c + 2 * d, b + c + (4 * d + e)
