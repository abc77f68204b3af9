"""A 3 by 3 convolution by Winograd's F(3, 3) in both directions: 25 products for a tile of 3 by 3 outputs, not 81.

Images are (rows, columns, channels), with zeros around them. Inputs come in LANES, and outputs in COLUMNS.
"""

import numpy as np

from spoofgauge.jit import inlined, kernel
from spoofgauge.models.cpu.product import COLUMNS, ROWS, as_right, multiply
from spoofgauge.models.cpu.vectors import LANES, Values, Vector, at, load, store, zero, zeros
from spoofgauge.models.cpu.winograd import TAPS_TO_POINTS, five_rows, from_points, to_points

Span = tuple[int, int]  # the first, and the one after the last

TILES = 48  # at a time: enough to reuse the filters, which come from memory, and a multiple of ROWS


def prepare(weight: Values) -> Values:
    """From torch's (outputs, inputs, 3, 3)."""
    points = TAPS_TO_POINTS.astype(np.float32) @ weight @ TAPS_TO_POINTS.T.astype(np.float32)
    return as_right(points.transpose(2, 3, 1, 0).reshape(25, weight.shape[1], -1), in_bfloat16=False)


@kernel
def convolve(image: Values, filters: Values, biases: Values, out: Values, tiles: Span, channels: Span) -> None:
    """Fill those tiles of `out`, counted along its rows, in those channels, which come in steps of COLUMNS."""
    inputs, across = image.shape[2], -(-image.shape[1] // 3)
    stride = inputs + LANES  # at a power of two apart, rows would share a few sets of the cache
    points, products = zeros(25, TILES * stride + LANES, np.float32), zeros(5, 5 * TILES * COLUMNS + LANES, np.float32)
    halfway = zeros(5, 5 * LANES, np.float32)
    for first in range(tiles[0], tiles[1], TILES):
        count = min(TILES, tiles[1] - first)
        for tile in range(count):
            row, column = divmod(first + tile, across)
            _spread(image, 3 * row - 1, 3 * column - 1, halfway, points, tile * stride)
        for channel in range(channels[0], channels[1], COLUMNS):
            for point in range(25):
                for tile in range(0, count, ROWS):
                    left, right = at(points, point, tile * stride), at(filters, point, channel * inputs)
                    target = at(products, point % 5, (point // 5 * TILES + tile) * COLUMNS)
                    multiply(left, stride, right, inputs, None, target, COLUMNS)
            for tile in range(count):
                row, column = divmod(first + tile, across)
                for lane in range(0, COLUMNS, LANES):
                    bias = load(biases, 0, channel + lane)
                    _gather(products, tile * COLUMNS + lane, bias, halfway, out, 3 * row, 3 * column, channel + lane)


@inlined
def _pixel(image: Values, row: int, column: int, channel: int) -> Vector:
    """Zeros outside the image, but without a branch, around which numba would count references."""
    y, x = min(max(row, 0), len(image) - 1), min(max(column, 0), image.shape[1] - 1)
    return load(image, y, x, channel) * ((y == row) & (x == column))


@inlined
def _spread(image: Values, top: int, left: int, halfway: Values, points: Values, start: int) -> None:
    for channel in range(0, image.shape[2], LANES):
        for row in range(5):
            y = top + row
            a, b = _pixel(image, y, left, channel), _pixel(image, y, left + 1, channel)
            c, d = _pixel(image, y, left + 2, channel), _pixel(image, y, left + 3, channel)
            for n, value in enumerate(to_points(a, b, c, d, _pixel(image, y, left + 4, channel))):
                store(value, halfway, row, n * LANES)
        for across in range(5):
            for down, value in enumerate(to_points(*five_rows(halfway, across * LANES))):
                store(value, points, 5 * down + across, start + channel)


@inlined
def _gather(
    products: Values, start: int, bias: Vector, halfway: Values, out: Values, top: int, left: int, channel: int
) -> None:
    for down in range(5):
        for n, value in enumerate(from_points(products, down * TILES * COLUMNS + start, zero())):
            store(value, halfway, down, n * LANES)
    for across in range(min(3, out.shape[1] - left)):
        for down, value in enumerate(from_points(halfway, across * LANES, bias)):
            if top + down < len(out):
                store(value, out, top + down, left + across, channel)
