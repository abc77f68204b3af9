"""Reverberation, and the replay attack: a room, a loudspeaker, and the room again."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator
from scipy.signal import oaconvolve

from spoofgauge.audio.samples import Audio, fit_length, peak, resample, rescale, rms, without_offset
from spoofgauge.corruptions import recordings, room_bank
from spoofgauge.corruptions.filters import butterworth

OVERSAMPLING = 3  # a cubic term triples the bandwidth


def reverb(audio: Audio, sample_rate: int, t60s_s: Sequence[float], rng: Generator) -> Iterator[Audio]:
    audio = without_offset(audio)  # air does not carry it
    index = int(rng.integers(room_bank.REVERB_ROOMS))
    for t60_s in t60s_s:
        yield _through(audio, room_bank.impulse_response(room_bank.reverb_room(index, t60_s), sample_rate))


def replay(
    audio: Audio, sample_rate: int, qualities: Sequence[str], rng: Generator, impulse_responses: str | None = None
) -> Iterator[Audio]:
    audio = without_offset(audio)
    if impulse_responses:
        to_attacker, to_system = (_measured(impulse_responses, sample_rate, rng) for _ in range(2))
    else:
        rooms = room_bank.replay_room(int(rng.integers(room_bank.REPLAY_ROOMS)))
        to_attacker, to_system = (room_bank.impulse_response(room, sample_rate) for room in rooms)
    recorded = _through(audio, to_attacker)
    draws = rng.random(3)
    for quality in qualities:
        played = loudspeaker(recorded, sample_rate, quality, *draws)
        yield _through(rescale(played, rms(played), rms(audio)), to_system)


def loudspeaker(
    audio: Audio, sample_rate: int, quality: str, low_edge: float, high_edge: float, linearity: float
) -> Audio:
    """A device of an ASVspoof 2019 class. The three fractions place it within the class's ranges."""
    if quality == "perfect":
        return audio
    if quality == "high":
        # The class sets no upper edge to its band, and its distortion is 100 dB down, which 16 bits do not show.
        return butterworth(audio, sample_rate, "highpass", 100 + 500 * low_edge, order=2)

    def band(signal: Audio) -> Audio:
        above = butterworth(signal, sample_rate, "highpass", 600 + 600 * low_edge, order=4)
        top_hz = 3500 + 3500 * high_edge
        return butterworth(above, sample_rate, "lowpass", top_hz, order=4) if top_hz < sample_rate / 2 else above

    fine = resample(rescale(audio, peak(audio), 1), sample_rate, OVERSAMPLING * sample_rate)
    harmonics = band(
        fit_length(resample(fine * fine * (1 + fine), OVERSAMPLING * sample_rate, sample_rate), len(audio))
    )
    linear = band(audio)
    return linear + rescale(harmonics, rms(harmonics), rms(linear) * 10 ** (-(20 + 40 * linearity) / 20))


def _measured(folder: str, sample_rate: int, rng: Generator) -> Audio:
    response = recordings.load_recording(recordings.draw(folder, rng), sample_rate)
    # The direct sound is the first strong arrival, which need not be the strongest.
    return response[np.argmax(np.abs(response) >= peak(response) / 2) :]


def _through(audio: Audio, response: Audio) -> Audio:
    heard = oaconvolve(audio, response[: len(audio)])[: len(audio)]
    return rescale(heard, rms(heard), rms(audio))
