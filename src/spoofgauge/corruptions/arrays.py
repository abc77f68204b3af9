"""Audio as callers hold it: a NumPy array or a torch tensor. Only a caller who has a tensor has imported torch."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def to_numpy(audio: Any) -> NDArray[Any]:
    if not is_tensor(audio):
        return np.asarray(audio)
    # NumPy has no bfloat16. Integers stay as they are, to be refused.
    return (audio.float() if audio.is_floating_point() else audio).numpy(force=True)


def like(given: Any, samples: NDArray[np.float32]) -> Any:
    """`samples` with the type, dtype and device of `given`."""
    if is_tensor(given):
        return sys.modules["torch"].from_numpy(samples).to(given.device, given.dtype)
    return samples.astype(np.asarray(given).dtype, copy=False)


def is_tensor(audio: object) -> bool:
    return "torch" in sys.modules and isinstance(audio, sys.modules["torch"].Tensor)
