"""SELU on one core. torch's own takes a fifth of AASIST's time, nearly all of it in an exact exponential."""

import numpy as np
from numpy.typing import NDArray

from spoofgauge.jit import kernel

SCALE = np.float32(1.0507009873554805)
SCALED_ALPHA = np.float32(1.7580993408473766)
LOWEST = np.float32(-17)  # below it, the exponential vanishes beside 1 in float32
HALVINGS = 5
SERIES = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1))


@kernel
def selu_in_place(values: NDArray[np.float32]) -> None:
    zero = np.float32(0)
    for index in range(len(values)):
        value = values[index]
        # A short series gives e^x - 1 for a small fraction of x. Each pass of the last loop then doubles x.
        small = (zero if value > zero else LOWEST if value < LOWEST else value) * np.float32(0.5**HALVINGS)
        less_one = zero
        for coefficient in SERIES:
            less_one = (less_one + coefficient) * small
        for _ in range(HALVINGS):
            less_one *= less_one + np.float32(2)
        values[index] = SCALE * value if value > zero else SCALED_ALPHA * less_one
