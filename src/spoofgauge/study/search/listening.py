"""Whether a corrupted clip still passes for the clip.

ViSQOL alone cannot say: it matches the levels first, judges only the loud patches, and ignores what is appended.
"""

import math

import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.activity import frame_samples, speech_frames
from spoofgauge.audio.samples import SAMPLE_RATE, Audio, fit_length, resample
from spoofgauge.study.search.chains import Chain
from spoofgauge.study.steps import CleanClip

MOST_LENGTH_RATIO = 1.5
MOST_GAIN_DB = 20
FAINTEST_DBFS = -45  # speech may not be turned down below this
WORD_FRAMES = 25
MOST_WORD_CHANGE_DB = 12  # beside the rest of the speech: a word that falls further is muted, one that rises is drowned


class Listener:
    def __init__(self, clip: CleanClip) -> None:
        self._clip, self._at_16_khz = clip, resample(clip.audio, clip.sample_rate, SAMPLE_RATE)
        is_speech = speech_frames(clip.audio, clip.sample_rate)
        frames = np.arange(len(is_speech) // WORD_FRAMES * WORD_FRAMES).reshape(-1, WORD_FRAMES)
        shares = is_speech[frames].mean(axis=1)
        self._words = frames[shares >= min(0.5, shares.max(initial=0))]
        self._power = self._word_power(clip.audio, self._words)

    def quality(self, audio: Audio, chain: Chain) -> float:
        """The ViSQOL that `spoofgauge quality` gives, or NaN unless the whole clip is still audible speech."""
        from spoofgauge.quality.visqol import visqol  # planning a search should not wait for numba

        if not self.is_audible(audio, chain):
            return math.nan
        return visqol(self._at_16_khz, resample(audio, self._clip.sample_rate, SAMPLE_RATE))

    def is_audible(self, audio: Audio, chain: Chain = ()) -> bool:
        """`chain` says where in `audio` the words have gone."""
        length_ratio = len(audio) / len(self._clip.audio)
        if not (len(self._words) and 1 / MOST_LENGTH_RATIO <= length_ratio <= MOST_LENGTH_RATIO):
            return False
        power = self._word_power(audio, _moved(self._words, chain))
        level_db, clean_level_db = (10 * math.log10(each.mean()) for each in (power, self._power))
        changes_db = 10 * np.log10(power / self._power)
        return bool(
            abs(level_db - clean_level_db) <= MOST_GAIN_DB + 0.5
            and level_db >= min(FAINTEST_DBFS, clean_level_db - 3)
            and np.abs(changes_db - np.median(changes_db)).max() <= MOST_WORD_CHANGE_DB
        )

    def _word_power(self, audio: Audio, words: NDArray[np.int64]) -> NDArray[np.float64]:
        size, frames = frame_samples(self._clip.sample_rate), int(words.max(initial=0)) + 1
        power = fit_length(audio, frames * size).reshape(frames, size).var(axis=1, dtype=np.float64)
        return np.asarray(power[words].mean(axis=1) + 1e-20)


def _moved(frames: NDArray[np.int64], chain: Chain) -> NDArray[np.int64]:
    times_s = frames / 100
    for link in chain:
        if link.corruption == "pad_silence":
            times_s = times_s + float(link.level)
        elif link.corruption == "time_stretch":
            times_s = times_s / float(link.level)
    return np.asarray(np.rint(100 * times_s), np.int64)
