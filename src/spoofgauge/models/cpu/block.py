"""A whole residual block of AASIST or RawGAT-ST in one kernel, within the core's cache.

It goes three steps at a time, which is what the block pools. An image is (time, bands * channels).
Filters of one input channel are too small for a matrix product. They keep three dimensions, and are applied plainly.
"""

import math

import numpy as np

from spoofgauge.jit import inlined, kernel
from spoofgauge.models.cpu import winograd
from spoofgauge.models.cpu.product import COLUMNS, ROWS
from spoofgauge.models.cpu.vectors import (
    LANES,
    Factors,
    Values,
    Vector,
    at,
    larger,
    load,
    positive_or,
    power_of_two,
    store,
    zero,
    zeros,
)
from spoofgauge.models.cpu.winograd import Vectors, add_from_one_band, convolve, from_points, keep, to_points

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
UNIT = math.log(2)  # of the hidden layer, in which SELU's exponential is a power of two
RECENT_STEPS = 8  # how many of the image's are kept at hand, with their padding


def prepare(weight: Values, in_bfloat16: bool) -> Factors:
    """From torch's (outputs, inputs, bands, 3). Both numbers of channels are padded as `padded_channels` says."""
    weight = np.pad(weight, [*((0, padded_channels(count) - count) for count in weight.shape[:2]), (0, 0), (0, 0)])
    return winograd.prepare(weight, in_bfloat16) if weight.shape[1] > 1 else weight[:, 0].transpose(1, 2, 0).copy()


def padded_channels(count: int) -> int:
    return count if count == 1 else count + -count % COLUMNS


@kernel
def residual_block(
    image: Values, first: Factors, second: Factors, widen: Factors | None, biases: Values, out: Values, start: int
) -> None:
    """Fill `out` with the block's pooled steps from `start` on. Without `widen`, the skip is the image itself."""
    outputs = biases.shape[1]
    bands = out.shape[1] // outputs
    inputs = image.shape[1] // bands
    rows = (bands // (2 * ROWS) + 1) * 2 * ROWS  # the hidden layer has one band more
    recent = zeros(RECENT_STEPS, (rows + 1) * inputs, np.float32)
    points = zeros(10, (rows + 1) * max(inputs, outputs), second.dtype)
    products, last_two = zeros(5, rows * outputs, np.float32), zeros(2, rows * outputs, np.float32)
    _fetch(image, range(3 * start - 3, 3 * start - 1), recent, inputs)
    for pooled in range(start - 1, start + len(out)):  # the first pass only fills `last_two`
        now = 3 * pooled
        _fetch(image, range(now + 2, now + 5), recent, inputs)
        if first.ndim == 2:
            _transform(recent, now, inputs, points)
            convolve(points, inputs, first, products, outputs)
        _activate(recent, now, first, products, biases[0], last_two, now + 3 < len(image), points)
        if pooled < 0:
            last_two[0] = 0  # the step before the image
        if pooled < start:
            continue
        convolve(points, outputs, second, products, outputs)
        if widen is not None and first.ndim == 2:
            _transform(recent, now - 1, inputs, points)
            add_from_one_band(points, inputs, widen, products, outputs)
        _pool(recent, now, widen, products, biases[1], out[pooled - start])


@inlined
def _fetch(image: Values, steps: range, recent: Values, inputs: int) -> None:
    """Each goes after a band of zeros. Steps beyond the image's ends are zeros."""
    for step in steps:
        if 0 <= step < len(image):
            for n in range(image.shape[1]):  # an index that could be negative would keep this from running in vectors
                recent[step % RECENT_STEPS, np.uint64(inputs + n)] = image[step, n]
        else:
            recent[step % RECENT_STEPS] = 0


@inlined
def _three_steps(recent: Values, first: int, n: int) -> Vectors:
    a, b, c = first % RECENT_STEPS, (first + 1) % RECENT_STEPS, (first + 2) % RECENT_STEPS
    return load(recent, a, n), load(recent, b, n), load(recent, c, n)


@inlined
def _points_from(recent: Values, first: int, n: int) -> Vectors:
    (a, b, c), (_, d, e) = _three_steps(recent, first, n), _three_steps(recent, first + 2, n)
    return to_points(a, b, c, d, e)


@inlined
def _transform(recent: Values, first: int, inputs: int, points: Factors) -> None:
    for channel in range(0, inputs, LANES):
        below = _points_from(recent, first, channel)
        for n in range(channel + inputs, recent.shape[1], inputs):
            here = _points_from(recent, first, n)
            keep(below, here, points, n, inputs)
            below = here


@inlined
def _add_plainly(
    sums: Vectors, recent: Values, first: int, band: int, filters: Values, row: int, channel: int
) -> Vectors:
    a, b, c = sums
    for tap in range(3):
        weight, step = load(filters, row, tap, channel), first + tap
        a = a + weight * at(recent, step % RECENT_STEPS, band)[0]
        b = b + weight * at(recent, (step + 1) % RECENT_STEPS, band)[0]
        c = c + weight * at(recent, (step + 2) % RECENT_STEPS, band)[0]
    return a, b, c


@inlined
def _activate(
    recent: Values,
    now: int,
    filters: Factors,
    products: Values,
    biases: Values,
    last_two: Values,
    has_third: bool,
    points: Factors,
) -> None:
    """The hidden layer's three steps after `now` join the two before, as points. The third may be past the end."""
    outputs = len(biases)
    for channel in range(0, outputs, LANES):
        bias = load(biases, channel)
        below: Vectors = zero(), zero(), zero(), zero(), zero()
        for band in range(products.shape[1] // outputs):
            n = band * outputs + channel
            if filters.ndim == 2:
                c, d, e = from_points(products, n, bias)
            else:
                sums = _add_plainly((bias, bias, bias), recent, now, band, filters, 0, channel)
                c, d, e = _add_plainly(sums, recent, now, band + 1, filters, 1, channel)
            c, d, e = elu(c), elu(d), has_third * elu(e)
            here = to_points(load(last_two, 0, n), load(last_two, 1, n), c, d, e)
            store(d, last_two, 0, n)
            store(e, last_two, 1, n)
            if band:
                keep(below, here, points, n, outputs)
            below = here


@inlined
def elu(value: Vector) -> Vector:
    """SELU but for its scale, in the hidden layer's unit."""
    return positive_or(value, power_of_two(value, SELU_ALPHA / UNIT) - SELU_ALPHA / UNIT)


@inlined
def _pool(recent: Values, now: int, widen: Factors | None, products: Values, biases: Values, out: Values) -> None:
    outputs = len(biases)
    for channel in range(0, outputs, LANES):
        bias = load(biases, channel)
        for band in range(len(out) // outputs):
            n = band * outputs + channel
            a, b, c = from_points(products, n, bias)
            if widen is None:
                d, e, f = _three_steps(recent, now, n + outputs)
                a, b, c = a + d, b + e, c + f
            elif widen.ndim == 3:
                a, b, c = _add_plainly((a, b, c), recent, now - 1, band + 1, widen, 0, channel)
            store(larger(larger(a, b), c), out, n)
