"""wav2vec 2.0's convolutions of 3 taps and stride 2, with five products for two outputs instead of six.

For the steps a to e, and the taps u, v, w:

    a u + b v + c w = c (u + w) + (a - c) u + b v        c u + d v + e w = c (u + w) + (e - c) w + d v
"""

import numpy as np

from spoofgauge.jit import kernel
from spoofgauge.models.cpu.product import COLUMNS, ROWS, as_right, multiply
from spoofgauge.models.cpu.vectors import LANES, Values, at, load, store, zeros

PAIRS = 48  # of outputs at a time: their inputs fit the core's cache, and it is a multiple of ROWS


def prepare(weight: Values) -> tuple[Values, Values]:
    """From torch's (outputs, inputs, 3): the filter that both outputs share, and the rest of each."""
    u, v, w = weight.T
    return as_right((u + w)[None], False), as_right(np.stack([np.vstack([u, v]), np.vstack([w, v])]), False)


@kernel
def convolve(x: Values, shared: Values, rest: Values, out: Values, start: int, end: int) -> None:
    """Fill those pairs of rows of `out`, and any up to a multiple of ROWS. Both are (steps, channels)."""
    inputs, outputs, last = x.shape[1], out.shape[1], len(x) - 1
    stride = 5 * inputs + LANES  # at a power of two apart, rows would share a few sets of the cache
    terms = zeros(PAIRS, stride, np.float32)
    for first in range(start, end, PAIRS):
        count = min(PAIRS, end - first)
        for pair in range(count):
            step = 4 * (first + pair)
            for n in range(0, inputs, LANES):
                c = load(x, step + 2, n)
                store(c, terms, pair, n)
                store(load(x, step, n) - c, terms, pair, inputs + n)
                store(load(x, step + 1, n), terms, pair, 2 * inputs + n)
                store(load(x, min(step + 4, last), n) - c, terms, pair, 3 * inputs + n)
                store(load(x, min(step + 3, last), n), terms, pair, 4 * inputs + n)
        for column in range(0, outputs, COLUMNS):
            part, depth = column * inputs, 2 * inputs
            for pair in range(0, count, ROWS):
                even, odd = at(out, 2 * (first + pair), column), at(out, 2 * (first + pair) + 1, column)
                multiply(at(terms, pair, 0), stride, at(shared, 0, part), inputs, None, odd, 2 * outputs)
                multiply(at(terms, pair, inputs), stride, at(rest, 0, 2 * part), depth, odd, even, 2 * outputs)
                multiply(at(terms, pair, 3 * inputs), stride, at(rest, 1, 2 * part), depth, odd, odd, 2 * outputs)
