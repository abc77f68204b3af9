"""Where a clip is silent, and where it holds speech."""

import numpy as np
from numpy.typing import NDArray

from spoofgauge.audio.samples import SAMPLE_RATE, Audio

_SHORTEST_SOUND_FRAMES = 5  # anything briefer is a click
_PHRASE_FRAMES = 50  # the level of speech is one that the clip keeps up for this long in all
_SPEECH_RANGE_DB = 30  # from a loud vowel down to a weak consonant
_ABOVE_FLOOR_DB = 6
_BLOCK_FRAMES = 4096


def frame_samples(sample_rate: int) -> int:
    """The samples in a frame of 10 ms."""
    return sample_rate // 100


def sounding_frames(audio: Audio, threshold_db: float = 35, sample_rate: int = SAMPLE_RATE) -> NDArray[np.bool_]:
    """For each frame, whether it is within `threshold_db` of the loudest. At least one always is."""
    size = frame_samples(sample_rate)
    energy = np.square(np.pad(audio, (0, -len(audio) % size)).reshape(-1, size)).sum(axis=1)
    return energy >= energy.max() * 10 ** (-threshold_db / 10)


def leading_silence_s(audio: Audio, sample_rate: int = SAMPLE_RATE) -> float:
    return int(sounding_frames(audio, sample_rate=sample_rate).argmax()) * frame_samples(sample_rate) / sample_rate


def speech_frames(audio: Audio, sample_rate: int = SAMPLE_RATE) -> NDArray[np.bool_]:
    """For each whole frame, whether it stands out from the clip's noise floor as speech does.

    This goes by level alone, so music counts too. Where nothing stands out, as in steady noise, every frame counts.
    """
    power = _without_clicks(_frame_power(audio, frame_samples(sample_rate)))
    # Digital silence, such as padding or a muted line, says nothing of the noise around the speech.
    ranked = np.sort(power[power > 0])
    if len(ranked) == 0:
        return np.ones(len(power), bool)
    floor, loud = ranked[len(ranked) // 10], ranked[-min(_PHRASE_FRAMES, len(ranked) // 10 + 1)]
    above_floor = floor * 10 ** (_ABOVE_FLOOR_DB / 10)
    if loud < above_floor:
        return power > 0
    return power >= max(above_floor, loud * 10 ** (-_SPEECH_RANGE_DB / 10))


def _frame_power(audio: Audio, size: int) -> NDArray[np.float64]:
    """The variance of each frame, which a DC offset does not change. Blocks keep an hour's memory small."""
    frames = audio[: len(audio) // size * size].reshape(-1, size)
    blocks = np.split(frames, range(_BLOCK_FRAMES, len(frames), _BLOCK_FRAMES))
    return np.concatenate([block.var(axis=1, dtype=np.float64) for block in blocks])


def _without_clicks(power: NDArray[np.float64]) -> NDArray[np.float64]:
    """A running median."""
    if len(power) == 0:
        return power
    padded = np.pad(power, _SHORTEST_SOUND_FRAMES - 1, mode="reflect")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * _SHORTEST_SOUND_FRAMES - 1), axis=1)
