"""Self-attention without a mask, a few frames at a time, within the core's cache."""

import math

import numpy as np
from numpy.typing import NDArray

from spoofgauge.jit import inlined, kernel
from spoofgauge.models.cpu.product import COLUMNS, ROWS, multiply
from spoofgauge.models.cpu.vectors import LANES, Values, at, load, power_of_two, store, zeros


@kernel
def attend(query: Values, key: Values, value: Values, out: Values, heads: NDArray[np.int64], scale: np.float32) -> None:
    """Fill those heads of `out`. All four are (frames, heads, width), and the width is a multiple of COLUMNS."""
    frames, _, width = query.shape
    tiles, parts = -(-frames // COLUMNS), width // COLUMNS
    keys, values = zeros(tiles * width, COLUMNS, np.float32), zeros(parts * frames, COLUMNS, np.float32)
    asking, mixed = zeros(ROWS, width, np.float32), zeros(ROWS, width, np.float32)
    weights, totals, span = zeros(ROWS, tiles * COLUMNS, np.float32), np.empty(ROWS, np.float32), tiles * COLUMNS
    scale = np.float32(scale / math.log(2))
    for head in heads:
        for frame in range(frames):
            for n in range(width):
                keys[frame // COLUMNS * width + n, frame % COLUMNS] = key[frame, head, n]
            for n in range(0, width, LANES):
                store(load(value, frame, head, n), values, n // COLUMNS * frames + frame, n % COLUMNS)
        for first in range(0, frames, ROWS):
            rows = min(ROWS, frames - first)
            for row in range(rows):
                for n in range(width):
                    asking[row, n] = scale * query[first + row, head, n]
            for tile in range(tiles):
                target = at(weights, 0, tile * COLUMNS)
                multiply(at(asking, 0, 0), width, at(keys, tile * width, 0), width, None, target, span)
            _exponentiate(weights, frames, totals)
            for part in range(parts):
                target = at(mixed, 0, part * COLUMNS)
                multiply(at(weights, 0, 0), span, at(values, part * frames, 0), frames, None, target, width)
            for row in range(rows):
                for n in range(width):
                    out[first + row, head, n] = mixed[row, n] / totals[row]


@inlined
def _exponentiate(weights: Values, frames: int, totals: Values) -> None:
    """The softmax, in base 2, of each row's first `frames`, but for the division by its total."""
    for row in range(ROWS):
        # Floats above 0 have the order of their bits, and only a maximum of integers runs in vectors.
        first, lead = weights[row, 0], np.int32(0)
        for n in range(frames):
            lead = max(lead, np.float32(weights[row, n] - first).view(np.int32))
        highest, total = first + np.int32(lead).view(np.float32), np.float32(0)
        for n in range(0, frames, LANES):
            store(power_of_two(load(weights, row, n) - highest, 1), weights, row, n)
        for n in range(frames):
            total += weights[row, n]
        totals[row] = total
