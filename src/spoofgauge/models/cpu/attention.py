"""Self-attention without a mask, a few frames at a time, within the core's cache."""

import numpy as np
from numpy.typing import NDArray

from spoofgauge.jit import kernel
from spoofgauge.models.cpu.product import COLUMNS, ROWS, Values, exponential, multiply, zeros


@kernel
def attend(query: Values, key: Values, value: Values, out: Values, heads: NDArray[np.int64], scale: np.float32) -> None:
    """Fill those heads of `out`. All four are (frames, heads, width), and the width is a multiple of COLUMNS."""
    frames, _, width = query.shape
    tiles, parts = -(-frames // COLUMNS), width // COLUMNS
    keys = zeros(tiles * width, COLUMNS, np.float32).reshape(tiles, width, COLUMNS)
    values = zeros(parts * frames, COLUMNS, np.float32).reshape(parts, frames, COLUMNS)
    asking, mixed = zeros(ROWS, width, np.float32), zeros(ROWS, width, np.float32)
    weights, totals = zeros(ROWS, tiles * COLUMNS, np.float32), np.empty(ROWS, np.float32)
    flat_asking, flat_mixed, flat_weights = asking.reshape(-1), mixed.reshape(-1), weights.reshape(-1)
    for head in heads:
        for frame in range(frames):
            for n in range(width):
                keys[frame // COLUMNS, n, frame % COLUMNS] = key[frame, head, n]
        for part in range(parts):
            for frame in range(frames):
                for n in range(COLUMNS):
                    values[part, frame, n] = value[frame, head, np.uint64(part * COLUMNS + n)]
        for first in range(0, frames, ROWS):
            rows = min(ROWS, frames - first)
            for row in range(rows):
                for n in range(width):
                    asking[row, n] = scale * query[first + row, head, n]
            for tile in range(tiles):
                multiply(flat_asking, width, keys[tile], flat_weights[tile * COLUMNS :], tiles * COLUMNS)
            _exponentiate(weights, frames, totals)
            for part in range(parts):
                multiply(flat_weights, tiles * COLUMNS, values[part], flat_mixed[part * COLUMNS :], width)
            for row in range(rows):
                for n in range(width):
                    out[first + row, head, n] = mixed[row, n] / totals[row]


@kernel
def _exponentiate(weights: Values, frames: int, totals: Values) -> None:
    """The softmax of each row's first `frames`, but for the division by its total."""
    for row in range(ROWS):
        # Floats above 0 have the order of their bits, and only a maximum of integers runs in vectors.
        first, lead = weights[row, 0], np.int32(0)
        for n in range(frames):
            lead = max(lead, np.float32(weights[row, n] - first).view(np.int32))
        highest, total = first + np.int32(lead).view(np.float32), np.float32(0)
        for n in range(weights.shape[1]):
            weights[row, n] = exponential(weights[row, n] - highest) if n < frames else np.float32(0)
            total += weights[row, n]
        totals[row] = total
