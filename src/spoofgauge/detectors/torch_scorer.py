"""A torch network as a detector's scorer, on a GPU when there is one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.samples import Audio
from spoofgauge.detectors.scorer import OutOfMemory, ScorerFailed
from spoofgauge.devices import is_out_of_memory
from spoofgauge.models.inference import Inference
from spoofgauge.plugins import describe


class TorchScorer(Inference):
    def __call__(self, windows: Sequence[Audio]) -> NDArray[np.float32]:
        try:
            return super().__call__(windows)
        except (RuntimeError, ValueError) as error:
            if not is_out_of_memory(error):
                raise ScorerFailed(f"raised {describe(error)}. Check that the model suits this window.") from None
        # Raised only here, where the traceback has let go of the activations.
        raise OutOfMemory("ran out of GPU memory. Use a shorter window or a larger card.")

    def close(self) -> None:
        pass
