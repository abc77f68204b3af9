"""The training loop on a card that fills up, simulated. test_cuda.py has the real thing."""

from dataclasses import replace

import pytest
import torch

from spoofgauge import SpoofgaugeError
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.training import Trainer
from tests.test_model_revisions import Points, Smooth

RECIPE = replace(ARCHITECTURES["aasist"].hyperparameters, epochs=1, batch_size=20)


def cramped(most_clips):
    def fill_up(layer, arguments):
        if len(arguments[0]) > most_clips:
            raise RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")

    network = Smooth()
    network.layers[-1].register_forward_pre_hook(fill_up)
    return network


def fit(network, state, **changes):
    trainer = Trainer(network, replace(RECIPE, **changes), lambda *_: (0.0, 0.0), state)
    trainer.fit(Points(), Points())
    return trainer


def test_batch_norms_forget_failed_tries_and_a_resumed_run_keeps_the_smaller_parts(tmp_path):
    trainer = fit(cramped(most_clips=7), tmp_path / "state.pt")
    assert (trainer.micro_batch_size, trainer.network.layers[1].num_batches_tracked) == (5, 4)
    assert fit(Smooth(), tmp_path / "state.pt", epochs=2).micro_batch_size == 5


def test_a_card_too_small_for_one_clip_is_a_plain_error(tmp_path):
    network = cramped(most_clips=0)
    network.layers[1] = torch.nn.Identity()
    with pytest.raises(SpoofgaugeError, match=r"even with one clip at a time.*larger card"):
        fit(network, tmp_path / "state.pt")
