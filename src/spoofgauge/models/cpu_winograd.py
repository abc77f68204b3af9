"""A whole residual block of AASIST or RawGAT-ST in one kernel, three time steps at a time, within the core's cache.

Winograd's F(3, 3), at the points 0, 1, -1, 2 and infinity, gets three outputs of three taps from five products instead
of nine. Those three are also what the block pools. Images are (time, bands, channels).
"""

import numpy as np
from numpy.typing import NDArray

from spoofgauge.jit import kernel
from spoofgauge.models.cpu_product import COLUMNS, ROWS, multiply

Values = NDArray[np.float32]
Layer = tuple[Values, Values]  # filters and bias, from `prepare`

TAPS_TO_POINTS = np.array([[3, 0, 0], [-3, -3, -3], [-1, 1, -1], [1, 2, 4], [0, 0, 6]]) / 6
SCALE, SCALED_ALPHA = np.float32(1.0507009873554805), np.float32(1.7580993408473766)  # of SELU
LOWEST = np.float32(-17)  # below it, the exponential vanishes beside 1 in float32
HALVINGS = 4
SERIES = tuple(np.float32(1 / factorial) for factorial in (120, 24, 6, 2, 1))


def prepare(weight: Values, bias: Values) -> Layer:
    """From torch's (outputs, inputs, bands, 3). Both numbers of channels are padded as `padded_channels` says."""
    extra = [(0, padded_channels(count) - count) for count in weight.shape[:2]]
    points = np.einsum("pt,oibt->pbio", TAPS_TO_POINTS, np.pad(weight, [*extra, (0, 0), (0, 0)]))
    filters = points.reshape(5, -1, points.shape[-1] // COLUMNS, COLUMNS).transpose(0, 2, 1, 3)
    return np.ascontiguousarray(filters, np.float32), np.pad(bias, extra[0])


def padded_channels(count: int) -> int:
    return count if count == 1 else count + -count % COLUMNS


@kernel
def residual_block(image: Values, first: Layer, second: Layer, widen: Layer | None, out: Values, start: int) -> None:
    """Fill `out` with the block's pooled steps from `start` on. Without `widen`, the skip is the image itself."""
    steps, bands, inputs = image.shape
    outputs = out.shape[2]
    rows = (bands + ROWS) // ROWS * ROWS  # the hidden layer has one band more
    heard, level = _zeros(5, (rows + 1) * inputs), _zeros(5, rows * inputs)  # with a band of padding, and without
    hidden = _zeros(5, (rows + 1) * outputs)
    summed, skip = _zeros(3, rows * outputs), _zeros(3, rows * outputs)
    points, products = _zeros(5, (rows + 1) * max(inputs, outputs)), _zeros(5, rows * outputs)
    biases = _zeros(2, rows * outputs)
    for row in range(rows):
        biases[0].reshape(rows, outputs)[row] = first[1]
        biases[1].reshape(rows, outputs)[row] = second[1] if widen is None else second[1] + widen[1]
    for pooled in range(start - 1, start + len(out)):  # the first pass only fills `hidden`
        now = 3 * pooled
        # `hidden` moves on to the five steps from now - 1.
        _copy(hidden[3], hidden[0])
        _copy(hidden[4], hidden[1])
        _read(image, now, heard, inputs)
        _convolve(heard, inputs, first[0], points, products, hidden[2:])
        for step in range(2, 5):
            if 0 <= now - 1 + step < steps:
                add_selu(hidden[step, : rows * outputs], biases[0])
            else:
                hidden[step] = 0
        if pooled < start:
            continue
        _convolve(hidden, outputs, second[0], points, products, summed)
        if widen is None:
            _read(image, now, skip, 0)
        else:
            _read(image, now - 1, level, 0)
            _convolve(level, inputs, widen[0], points, products, skip)
        _pool(summed, skip, biases[1], out[pooled - start].reshape(-1))


@kernel
def _zeros(rows: int, columns: int) -> Values:
    """Starting on a cache line, since a vector that straddles two takes twice as long."""
    memory = np.zeros(rows * columns + 16, np.float32)
    return memory[16 - memory.ctypes.data % 64 // 4 :][: rows * columns].reshape(rows, columns)


@kernel
def _copy(source: Values, target: Values) -> None:
    for index in range(len(source)):  # numba's slice assignment is not vectorised
        target[index] = source[index]


@kernel
def _read(image: Values, first_step: int, target: Values, margin: int) -> None:
    """Steps beyond the image's ends are zeros."""
    for step in range(len(target)):
        if 0 <= first_step + step < len(image):
            _copy(image[first_step + step].reshape(-1), target[step, margin:])
        else:
            target[step] = 0


@kernel
def _convolve(five: Values, inputs: int, filters: Values, points: Values, products: Values, three: Values) -> None:
    two, four = np.float32(2), np.float32(4)
    for n in range(five.shape[1]):
        a, b, c, d, e = five[0, n], five[1, n], five[2, n], five[3, n], five[4, n]
        odd = d - b
        points[0, n], points[4, n] = two * (a - c) + odd, e - c - two * odd
        points[1, n], points[2, n], points[3, n] = odd - b - c, d - c + two * (b - c), odd
    outputs = filters.shape[1] * COLUMNS
    for point in range(5):
        for part in range(filters.shape[1]):
            for row in range(0, products.shape[1] // outputs, ROWS):
                # A band and the next lie side by side, so both rows of a filter make one product.
                target = products[point, row * outputs + part * COLUMNS :]
                multiply(points[point, row * inputs :], inputs, filters[point, part], target, outputs)
    for n in range(products.shape[1]):
        a, b, c, d, e = products[0, n], products[1, n], products[2, n], products[3, n], products[4, n]
        three[0, n], three[1, n], three[2, n] = a + b + c + d, b - c + two * d, b + c + four * d + e


@kernel
def add_selu(values: Values, bias: Values) -> None:
    zero = np.float32(0)
    for index in range(len(values)):
        value = values[index] + bias[index]
        # A short series gives e^x - 1 for a small fraction of x. Each pass of the last loop then doubles x.
        small = (zero if value > zero else LOWEST if value < LOWEST else value) * np.float32(0.5**HALVINGS)
        less_one = zero
        for coefficient in SERIES:
            less_one = (less_one + coefficient) * small
        for _ in range(HALVINGS):
            less_one *= less_one + np.float32(2)
        values[index] = SCALE * value if value > zero else SCALED_ALPHA * less_one


@kernel
def _pool(summed: Values, skip: Values, bias: Values, out: Values) -> None:
    for n in range(len(out)):
        a, b, c = summed[0, n] + skip[0, n], summed[1, n] + skip[1, n], summed[2, n] + skip[2, n]
        out[n] = np.maximum(np.maximum(a, b), c) + bias[n]
