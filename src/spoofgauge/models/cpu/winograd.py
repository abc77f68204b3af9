"""A whole residual block of AASIST or RawGAT-ST in one kernel, three time steps at a time, within the core's cache.

Winograd's F(3, 3), at the points 0, 1, -1, 2 and infinity, gets three outputs of three taps from five products instead
of nine. Those three are also what the block pools. Images are (time, bands, channels).
"""

import numpy as np

from spoofgauge.jit import kernel
from spoofgauge.models.cpu.product import (
    COLUMNS,
    ROWS,
    Factors,
    Values,
    as_factor,
    as_right,
    exponential,
    multiply,
    zeros,
)

Layer = tuple[Factors, Values]  # filters and bias, from `prepare`
Scalar = np.float32

TAPS_TO_POINTS = np.array([[3, 0, 0], [-3, -3, -3], [-1, 1, -1], [1, 2, 4], [0, 0, 6]]) / 6
SCALE, SCALED_ALPHA = np.float32(1.0507009873554805), np.float32(1.7580993408473766)  # of SELU
ZERO, TWO, FOUR = np.float32(0), np.float32(2), np.float32(4)


def prepare(weight: Values, bias: Values, in_bfloat16: bool) -> Layer:
    """From torch's (outputs, inputs, bands, 3). Both numbers of channels are padded as `padded_channels` says."""
    extra = [(0, padded_channels(count) - count) for count in weight.shape[:2]]
    points = np.einsum("pt,oibt->pbio", TAPS_TO_POINTS, np.pad(weight, [*extra, (0, 0), (0, 0)]))
    filters = as_right(points.reshape(5, -1, points.shape[-1]), in_bfloat16 and weight.shape[1] > 1)
    return filters, np.pad(bias, extra[0])


def padded_channels(count: int) -> int:
    return count if count == 1 else count + -count % COLUMNS


@kernel
def residual_block(image: Values, first: Layer, second: Layer, widen: Layer | None, out: Values, start: int) -> None:
    """Fill `out` with the block's pooled steps from `start` on. Without `widen`, the skip is the image itself."""
    steps, bands, inputs = image.shape
    outputs = out.shape[2]
    rows = (bands + ROWS) // ROWS * ROWS  # the hidden layer has one band more
    heard, hidden = zeros(5, (rows + 1) * inputs, first[0].dtype), zeros(5, (rows + 1) * outputs, second[0].dtype)
    products, widened = zeros(5, rows * outputs, np.float32), zeros(5, rows * outputs, np.float32)
    biases, last_two = zeros(2, rows * outputs, np.float32), zeros(2, rows * outputs, np.float32)
    for row in range(rows):
        biases[0].reshape(rows, outputs)[row] = first[1]
        biases[1].reshape(rows, outputs)[row] = second[1] if widen is None else second[1] + widen[1]
    flat = image.reshape(steps, -1)
    for pooled in range(start - 1, start + len(out)):  # the first pass only fills `last_two`
        now = 3 * pooled
        _transform(_five_steps(flat, now), heard, inputs)  # after a band of padding
        _multiply(heard, inputs, first[0], products)
        _activate(products, biases[0], last_two, now + 1, steps, hidden)
        if pooled < start:
            continue
        _multiply(hidden, outputs, second[0], products)
        if widen is None:
            _pool(products, flat[now:], biases[1], out[pooled - start].reshape(-1))
        else:
            _transform(_five_steps(flat, now - 1), heard, inputs)
            _multiply(heard, inputs, widen[0], widened, inputs)
            _pool_two(products, widened, biases[1], out[pooled - start].reshape(-1))


@kernel
def _to_points(a: Scalar, b: Scalar, c: Scalar, d: Scalar, e: Scalar) -> tuple[Scalar, ...]:
    odd = d - b
    return TWO * (a - c) + odd, odd - b - c, d - c + TWO * (b - c), odd, e - c - TWO * odd


@kernel
def _from_points(products: Values, n: int) -> tuple[Scalar, ...]:
    a, b, c, d, e = products[0, n], products[1, n], products[2, n], products[3, n], products[4, n]
    return a + b + c + d, b - c + TWO * d, b + c + FOUR * d + e


@kernel
def _store(five: tuple[Scalar, ...], points: Factors, n: int | np.uint64) -> None:
    for point in range(5):
        points[point, n] = as_factor(five[point], points)


@kernel
def _five_steps(image: Values, first: int) -> Values:
    """Those beyond the image's ends are zeros."""
    if 0 <= first <= len(image) - 5:
        return image[first : first + 5]
    five = np.zeros((5, image.shape[1]), np.float32)
    for step in range(max(first, 0), min(first + 5, len(image))):
        for n in range(image.shape[1]):
            five[step - first, n] = image[step, n]
    return five


@kernel
def _transform(five: Values, points: Factors, margin: int) -> None:
    for n in range(five.shape[1]):  # an index that could be negative would keep this from running in vectors
        _store(_to_points(five[0, n], five[1, n], five[2, n], five[3, n], five[4, n]), points, np.uint64(margin + n))


@kernel
def _multiply(points: Factors, inputs: int, filters: Factors, products: Values, margin: int = 0) -> None:
    outputs = filters.shape[1] * COLUMNS
    for point in range(5):
        for part in range(filters.shape[1]):
            for row in range(0, products.shape[1] // outputs, ROWS):
                # A band and the next lie side by side, so both rows of a filter make one product.
                target = products[point, row * outputs + part * COLUMNS :]
                multiply(points[point, margin + row * inputs :], inputs, filters[point, part], target, outputs)


@kernel
def _activate(products: Values, bias: Values, last_two: Values, first: int, steps: int, points: Factors) -> None:
    """The hidden layer's three steps from `first` join the two before. Those beyond the image's ends are zeros."""
    has_c, has_d = np.float32(0 <= first < steps), np.float32(0 <= first + 1 < steps)
    has_e = np.float32(0 <= first + 2 < steps)
    for n in range(len(bias)):
        c, d, e = _from_points(products, n)
        c, d, e = has_c * selu(c + bias[n]), has_d * selu(d + bias[n]), has_e * selu(e + bias[n])
        _store(_to_points(last_two[0, n], last_two[1, n], c, d, e), points, n)
        last_two[0, n], last_two[1, n] = d, e


@kernel
def selu(value: Scalar) -> Scalar:
    return SCALE * value if value > ZERO else SCALED_ALPHA * exponential(value) - SCALED_ALPHA


@kernel
def _pool(products: Values, skip: Values, bias: Values, out: Values) -> None:
    for n in range(len(out)):
        a, b, c = _from_points(products, n)
        out[n] = np.maximum(np.maximum(a + skip[0, n], b + skip[1, n]), c + skip[2, n]) + bias[n]


@kernel
def _pool_two(products: Values, widened: Values, bias: Values, out: Values) -> None:
    for n in range(len(out)):
        (a, b, c), (d, e, f) = _from_points(products, n), _from_points(widened, n)
        out[n] = np.maximum(np.maximum(a + d, b + e), c + f) + bias[n]
