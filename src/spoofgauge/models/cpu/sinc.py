"""The sinc filters of AASIST and RawGAT-ST, with their pooling, in one kernel.

The filters are symmetric, so the two samples that share a tap are added first, which halves the products.
"""

import numpy as np
from numpy.typing import NDArray

from spoofgauge.jit import kernel
from spoofgauge.models.cpu.product import COLUMNS, ROWS, multiply
from spoofgauge.models.cpu.vectors import LANES, Values, at, larger, load, store, zeros


def prepare(filters: Values) -> Values:
    """Of (bands, taps), the taps up to the middle one, for a multiple of ROWS bands."""
    halves = np.pad(filters[:, : filters.shape[1] // 2 + 1], [(0, -len(filters) % ROWS), (0, 0)])
    halves[:, -1] /= 2  # the middle sample is added to itself
    return halves


@kernel
def filter_and_pool(thirds: Values, filters: Values, out: Values, starts: NDArray[np.int64]) -> None:
    """Fill COLUMNS steps of `out`, (bands / 3, steps), from each start. Sample n is `thirds[n % 3, n // 3]`."""
    bands, taps = filters.shape
    folded, filtered = zeros(taps, COLUMNS, np.float32), zeros(3 * bands, COLUMNS, np.float32)
    for start in starts:
        for third in range(3):
            for tap in range(taps):
                early, late = third + tap, third + 2 * (taps - 1) - tap
                for n in range(0, COLUMNS, LANES):
                    one = load(thirds, early % 3, start + n + early // 3)
                    store(one + load(thirds, late % 3, start + n + late // 3), folded, tap, n)
            for band in range(0, bands, ROWS):
                target = at(filtered, 3 * band + third, 0)
                multiply(at(filters, band, 0), taps, at(folded, 0, 0), taps, None, target, 3 * COLUMNS)
        for band in range(len(out)):
            for n in range(0, COLUMNS, LANES):
                highest = load(filtered, 9 * band, n)
                for row in range(9 * band, 9 * band + 9):
                    value = load(filtered, row, n)
                    highest = larger(highest, larger(value, -1 * value))
                store(highest, out, band, start + n)
