"""What a study records about a clip besides its scores."""

import numpy as np
import pytest

from spoofgauge import corrupt, quality, visqol
from spoofgauge.audio.samples import resample
from spoofgauge.quality.snr import snr_db
from spoofgauge.quality.traits import traits_of
from spoofgauge.quality.visqol import speech_visqol
from tests.support.signals import RATE, noise


@pytest.mark.parametrize("rate", [16_000, 22_050, 48_000])
def test_traits_are_physical_quantities_at_any_rate(rate):
    telephone = resample(noise(16_000), 8000, rate)
    traits = traits_of(np.pad(telephone * np.float32(0.5**0.5), (rate // 2, 3 * rate // 2)), rate)
    assert traits[:2] == pytest.approx((4, 0.5), abs=0.02)
    assert traits.level_dbfs == pytest.approx(-26, abs=0.5)
    assert traits.bandwidth_hz == pytest.approx(4000, abs=150)
    assert traits_of(noise(rate), rate).bandwidth_hz == pytest.approx(rate / 2, abs=50)


@pytest.mark.parametrize("samples", [1, 16_000])
def test_silence_has_traits_too(samples):
    assert traits_of(np.zeros(samples, np.float32), RATE) == (samples / RATE, 0, -120, 0)


def test_a_study_hears_quality_at_16_khz_whatever_the_rate(speech):
    noisy = corrupt(speech, "gaussian_noise", 20)
    clean, degraded = (resample(clip, RATE, 48_000) for clip in (speech, noisy))
    whistle = 0.3 * np.sin(2 * np.pi * 10_000 * np.arange(len(clean), dtype=np.float64) / 48_000).astype(np.float32)
    assert speech_visqol(clean, [degraded, degraded + whistle], 48_000) == pytest.approx(
        visqol(speech, noisy), abs=0.05
    )


def test_output_changes_only_with_the_revision(speech):
    """If this fails on purpose, raise the revision and store the new figures."""
    noisy = speech + noise(len(speech)) / 5
    scores = speech_visqol(speech, [noisy, noisy[: len(noisy) // 2], np.repeat(noisy, 2)], RATE)
    figures = [*scores, snr_db(speech, noisy), snr_db(speech + 0.5, noisy + 0.5), *traits_of(speech + 0.01, RATE)]
    assert quality.REVISION == 2
    assert figures == pytest.approx([3.218, 3.179, 1.0, 16.776, 16.776, 3.285, 0.0, -17.17, 8000.0], abs=0.002)
