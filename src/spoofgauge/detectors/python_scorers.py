"""Score with users' Python objects. Nothing here imports torch before they have."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np

from spoofgauge import plugins
from spoofgauge.audio.samples import Audio
from spoofgauge.detectors.outputs import RawScores, raw_scores
from spoofgauge.detectors.scorer import UNKNOWN, failure_from, require_card
from spoofgauge.devices import device_name
from spoofgauge.errors import SpoofgaugeError


class FunctionScorer:
    """A function from an array, batch by samples, to scores."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @property
    def device(self) -> str:
        torch = sys.modules.get("torch")
        return device_name(torch.device("cuda")) if torch and torch.cuda.is_initialized() else UNKNOWN

    @property
    def precision(self) -> str:
        return UNKNOWN

    def __call__(self, windows: Sequence[Audio]) -> RawScores:
        try:
            return raw_scores(self._call(np.stack(windows)))
        except Exception as error:
            failure = failure_from(error)
        raise failure  # only here, where the traceback has let go of the activations

    def close(self) -> None:
        pass

    def _call(self, batch: Audio) -> Any:
        return self._function(batch)


class ModuleScorer(FunctionScorer):
    """A torch module, which stays on its device, in its type, and afterwards in its modes."""

    def __init__(self, module: Any) -> None:
        self._module = module

    @property
    def device(self) -> str:
        return device_name(self._sample_tensor().device)

    @property
    def precision(self) -> str:
        return str(self._sample_tensor().dtype).removeprefix("torch.")

    def _call(self, batch: Audio) -> Any:
        import torch

        # Not inference mode: a tensor that the module cached under it could never be used in training.
        with torch.no_grad(), _evaluating(self._module):
            return self._module(torch.from_numpy(batch).to(self._sample_tensor()))

    def _sample_tensor(self) -> Any:
        import torch

        tensors = chain(self._module.parameters(), self._module.buffers())
        return next((tensor for tensor in tensors if tensor.is_floating_point()), torch.zeros(0))


class LoadedScorer(FunctionScorer):
    """The function that a user's `load` returns."""

    def __init__(self, target: str, given_card: bool) -> None:
        self._card_unchecked = given_card
        try:
            function = plugins.load_function(target)()
        finally:
            self._check_card()  # after a failure too, since that is then its likely cause
        if not callable(function):
            raise SpoofgaugeError(
                f"it returned {type(function).__name__}. It must return a function from a batch to scores."
            )
        super().__init__(function)

    def __call__(self, windows: Sequence[Audio]) -> RawScores:
        try:
            return super().__call__(windows)
        finally:
            self._check_card()  # it may import torch only now

    def _check_card(self) -> None:
        if self._card_unchecked and "torch" in sys.modules:
            require_card()
            self._card_unchecked = False


def scorer_of(model: Callable[..., Any]) -> FunctionScorer:
    torch = sys.modules.get("torch")
    return ModuleScorer(model) if torch and isinstance(model, torch.nn.Module) else FunctionScorer(model)


@contextmanager
def _evaluating(module: Any) -> Iterator[None]:
    # Parents come before their children, so each part's own mode is the last one set. A frozen script has none.
    modes = [(part, getattr(part, "training", False)) for _, part in module.named_modules(remove_duplicate=False)]
    try:
        if any(was_training for _, was_training in modes):
            module.eval()
        yield
    finally:
        for part, was_training in modes:
            if getattr(part, "training", False) != was_training:
                part.train(was_training)
