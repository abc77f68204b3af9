"""Judge a detector by what it does with a few fixed windows.

No list of files shows all that users' code depends on: it may open any file, and its libraries may be upgraded.
"""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from pydantic import BaseModel, ConfigDict

from spoofgauge import seeds
from spoofgauge.audio.samples import Audio, peak, resample, rms
from spoofgauge.detectors.detector import Detector, Named
from spoofgauge.detectors.outputs import Scores
from spoofgauge.detectors.window import Window
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import digest_file

SPEECH = Path(__file__).with_name("probes.flac")  # four excerpts of the demo corpus, credited with it
_EXCERPTS = 4
_WHOLE_CLIP_S = 3
# The name, the excerpt, the SNR in dB and the peak. Each has noise, so that every band of the detector's rate counts.
_PROBES = (
    ("genuine speech", 0, 60, 0.5),
    ("fake speech", 1, 60, 0.5),
    ("other genuine speech", 2, 45, 0.3),
    ("other fake speech", 3, 45, 0.3),
    ("noisy genuine speech", 0, 10, 0.5),
    ("noisy fake speech", 3, 20, 0.5),
    ("quiet speech", 1, 40, 0.02),
    ("loud speech", 2, 35, 0.99),
)
# Fewer, with other neighbours at any batch size, and without the loudest, by which a batch may be normalised.
_REARRANGED = [6, 4, 3, 1, 0]

# Rounding may move scores, on average, by a step of bfloat16 and a share of their spread. A GPU picks its
# kernels by the batch's size, so the same batch repeats more closely than another.
_BFLOAT16_STEP = 2**-8
_SAME_BATCH_SHARE, _OTHER_BATCH_SHARE = 0.005, 0.03
_FLOAT32_SHARE = 2e-5  # of the scores' size: what a network's sums lose when their order changes
_NOISE_MARGIN = 5  # the noise is known from a few windows only


class Behaviour(BaseModel):
    """Store it with `model_dump_json`, and compare it with `matches`: its numbers need not repeat exactly."""

    model_config = ConfigDict(frozen=True)

    scores: tuple[float, ...]
    noise: float  # the most that a score moved when it was made again
    seconds_per_window: float  # for a command, with a share of its start-up
    is_random: bool = False
    files: tuple[str, ...] | None = None  # the digests of the small files that it read; earlier records have none

    def matches(self, other: "Behaviour") -> bool:
        """Whether both come from one model. In doubt it says no, which costs only time."""
        if len(self.scores) != len(other.scores):
            return False
        if None not in (self.files, other.files) and self.files != other.files:
            return False
        noise = max(self.noise, other.noise)
        if self.is_random and other.is_random and noise == 0:
            return True  # it draws when it is loaded, and nothing shows how far that can move a score
        allowed = _NOISE_MARGIN * noise + _FLOAT32_SHARE * (np.abs(self.scores) + _size(self.scores))
        return bool((np.abs(np.subtract(self.scores, other.scores)) <= allowed).all())

    def confirm(self, detector: Detector) -> None:
        """Check in one call that this is still the model, though it may now run on another machine."""
        if self.is_random and self.noise == 0:
            return
        moved = np.abs(_scores(detector, probe_windows(detector.window)) - self.scores).mean()
        if moved > _rounding(self.scores, _OTHER_BATCH_SHARE) + _NOISE_MARGIN * self.noise:
            raise SpoofgaugeError(
                f"the detector has changed since this run was planned: its scores of fixed windows moved by "
                f"{moved:.3g}. Leave it as it is, and run again. If nothing was changed, it probably draws random "
                "weights when it is loaded, or differs between machines."
            )


def probe(detector: Detector) -> Behaviour:
    """Three calls. A detector whose score of a clip is not the clip's alone is refused, unless declared random."""
    windows = probe_windows(detector.window)
    scores = _scores(detector, windows)
    started = time.perf_counter()
    again = np.abs(_scores(detector, windows) - scores)
    seconds = (time.perf_counter() - started) / len(windows)
    if not detector.is_random and again.mean() > _rounding(scores, _SAME_BATCH_SHARE):
        raise SpoofgaugeError(
            f"the detector is random: the same audio got scores up to {again.max():.3g} apart. Dropout is probably "
            "on, or it crops or augments at random. Call the model's eval(). If that is intended, set `random: true`."
        )
    elsewhere = np.abs(_scores(detector, [windows[n] for n in _REARRANGED]) - scores[_REARRANGED])
    if not detector.is_random and elsewhere.mean() > _rounding(scores, _OTHER_BATCH_SHARE):
        raise SpoofgaugeError(
            f"the detector depends on its batch: beside other clips, a score moved by {elsewhere.max():.3g}. Batch "
            "norm is probably in training mode, or it normalises over the whole batch. Call the model's eval(), and "
            "treat each row alone. If that is intended, set `random: true`."
        )
    noise = max(again.max(), elsewhere.max() if detector.is_random else 0)
    files = tuple(sorted(map(digest_file, getattr(detector.scorer, "files_read", ()))))
    return Behaviour(
        scores=scores.tolist(), noise=noise, seconds_per_window=seconds, is_random=detector.is_random, files=files
    )


def probe_windows(window: Window) -> list[Named]:
    speech, rate = soundfile.read(SPEECH, dtype="float32")
    excerpts = [resample(excerpt, rate, window.sample_rate) for excerpt in np.split(speech, _EXCERPTS)]
    samples = window.samples or _WHOLE_CLIP_S * window.sample_rate
    return [
        (f"the probe of {name}", _variant(np.resize(excerpts[number], samples), name, snr_db, level))
        for name, number, snr_db, level in _PROBES
    ]


def _variant(speech: Audio, name: str, snr_db: float, highest: float) -> Audio:
    noise = seeds.generator(0, "probe", name).standard_normal(len(speech), np.float32)
    noisy = speech + noise * np.float32(rms(speech) * 10 ** (-snr_db / 20))
    return noisy * np.float32(highest / peak(noisy))


def _scores(detector: Detector, windows: Sequence[Named]) -> Scores:
    return np.fromiter(detector.score_windows(windows), np.float64)


def _rounding(scores: Scores | Sequence[float], share: float) -> float:
    low, high = np.percentile(scores, [15, 85])  # the quiet and the loud probe may lie far out
    return float(_BFLOAT16_STEP * _size(scores) + share * (high - low))


def _size(scores: Scores | Sequence[float]) -> float:
    return float(np.percentile(np.abs(scores), 70))
