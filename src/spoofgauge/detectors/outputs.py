"""Bring what a detector returns to log-odds, higher meaning genuine."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.errors import SpoofgaugeError, some

TINY = np.finfo(np.float64).tiny  # stands in for a probability of exactly 0, which has no finite logarithm


def to_log_odds(returned: Any, names: Sequence[str], settings: DetectorSettings) -> NDArray[np.float64]:
    values = np.atleast_1d(np.asarray(returned, dtype=np.float64))
    if len(names) == 1 and values.shape == (2,) and settings.genuine_column is not None:
        values = values[None]
    count, columns = len(names), 1 if settings.genuine_column is None else 2
    if len(values) != count or values.size != count * columns:
        remedy = (
            "Say which of the two columns is genuine with genuine_column."
            if values.shape == (count, 2)
            else f"It must return {'one score' if columns == 1 else 'two values'} for each clip."
        )
        raise SpoofgaugeError(
            f"for {count} clips ({some(names, 3)}) the detector returned shape {values.shape}. {remedy}"
        )
    values = values.reshape(count, columns)
    _refuse(~np.isfinite(values), values, names, "A score must be a finite number.")
    if settings.output == "probability":
        _refuse((values < 0) | (values > 1), values, names, "That is no probability; remove `output: probability`.")
        values = np.log(np.maximum(np.hstack([1 - values, values]) if columns == 1 else values, TINY))
    scores = values[:, 0] if values.shape[1] == 1 else values[:, 1] - values[:, 0]
    return -scores if settings.higher_means == "fake" or settings.genuine_column == 0 else scores


def _refuse(faulty: NDArray[np.bool_], values: NDArray[np.float64], names: Sequence[str], remedy: str) -> None:
    if faulty.any():
        row, column = np.argwhere(faulty)[0]
        raise SpoofgaugeError(f"on {names[row]}, the detector returned {values[row, column]}. {remedy}")
