"""spoofgauge.Augment in a user's own training loop."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from spoofgauge import Augment, SpoofgaugeError
from tests.support.signals import level_db, noise, snr_db, strongest_hz, tone

NOISY = {"gaussian_noise": [10]}


class OneClipOverAndOver:
    def __init__(self, augment):
        self.augment = augment

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.augment(torch.from_numpy(noise(400)))


@pytest.mark.parametrize("shape", [(4000,), (1, 4000), (3, 1, 4000), (0, 4000)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, torch.float32, torch.bfloat16], ids=str)
def test_audio_comes_back_in_the_form_it_had(shape, dtype):
    samples = noise(np.prod(shape)).reshape(shape)
    given = (
        torch.tensor(samples, dtype=dtype, requires_grad=True)
        if isinstance(dtype, torch.dtype)
        else samples.astype(dtype)
    )
    for probability in (0, 1):
        result = Augment({"time_stretch": [0.7, 1.5]}, probability)(given)
        assert (type(result), result.dtype, result.shape) == (type(given), given.dtype, given.shape)
        assert bool((result == given).all()) == (probability == 0 or not samples.size)
        assert result is not given


def test_each_row_draws_a_corruption_and_a_level_with_the_probability():
    augment = Augment({"gain": (-20, -40), "louder": {"use": "gain", "levels": [20]}}, probability=0.6)
    changes_db = np.round([level_db(row) + 20 for row in augment(np.tile(noise(400), (1000, 1)))], -1)
    assert [np.mean(changes_db == db) for db in (0, 20, -20, -40)] == pytest.approx([0.4, 0.3, 0.15, 0.15], abs=0.04)


def test_levels_keep_their_meaning_at_the_given_rate():
    two_tones = tone(1500, rate=48_000) / 2 + tone(4000, rate=48_000)
    assert strongest_hz(Augment({"low_pass": 0.25}, 1, sample_rate=48_000)(two_tones), 48_000) == 1500


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "loading",
    [
        {},
        {"num_workers": 2},
        {"num_workers": 2, "persistent_workers": True},
        pytest.param({"num_workers": 1, "multiprocessing_context": "spawn"}, marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_draws_differ_by_worker_and_epoch_and_repeat_by_seed_alone(loading):
    def two_epochs(seed, torch_seed):
        loader, rows = DataLoader(OneClipOverAndOver(Augment(NOISY, 1, seed=seed)), **loading), []
        for _ in range(2):
            torch.manual_seed(torch_seed)
            rows += [row.numpy().tobytes() for row in loader]
        return rows

    first = two_epochs(0, torch_seed=0)
    assert two_epochs(0, torch_seed=1) == first
    assert len({*first, *two_epochs(1, torch_seed=0)}) == 16


def test_a_pickled_copy_goes_on_as_the_original_does():
    augment = Augment(["gaussian_noise", "phone_call"], 1)
    augment(noise(4000))
    assert np.array_equal(pickle.loads(pickle.dumps(augment))(noise(4000)), augment(noise(4000)))


def test_a_function_is_a_corruption_too():
    halved = Augment({"half": lambda audio, level, rng: audio / 2}, 1)(noise(400))
    assert snr_db(noise(400), halved) == pytest.approx(6.02, abs=0.01)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: Augment({}), "no corruptions"),
        (lambda: Augment(NOISY, probability=50), "from 0 to 1"),
        (lambda: Augment(NOISY)(np.zeros((4000, 2))), "last axis"),
        (lambda: Augment(NOISY, 0)(torch.zeros(4000, dtype=torch.int16)), "float array"),
        (lambda: Augment(NOISY)(np.stack([noise(99), noise(99) * np.nan])), "clip 1 of the batch holds NaN"),
    ],
)
def test_misuse_is_named(use, message):
    with pytest.raises(SpoofgaugeError, match=message):
        use()


def test_numpy_users_do_not_pay_for_torch():
    program = "import sys, numpy, spoofgauge; spoofgauge.Augment({'mp3': 16}, 1)(numpy.ones(999)); print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()
