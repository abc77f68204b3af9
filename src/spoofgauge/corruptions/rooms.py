"""Reverberation, and the replay attack: a room, a loudspeaker, and the room again."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator
from scipy.signal import oaconvolve

from spoofgauge.audio.samples import SAMPLE_RATE, Audio, fit_length, peak, resample, rescale, rms
from spoofgauge.corruptions import recordings, room_bank
from spoofgauge.corruptions.filters import butterworth

NYQUIST_HZ = SAMPLE_RATE / 2
OVERSAMPLING = 3  # a cubic term triples the bandwidth


def reverb(audio: Audio, t60s_s: Sequence[float], rng: Generator) -> Iterator[Audio]:
    index = int(rng.integers(room_bank.REVERB_ROOMS))
    return (_through(audio, room_bank.impulse_response(room_bank.reverb_room(index, t60_s))) for t60_s in t60s_s)


def replay(
    audio: Audio, qualities: Sequence[str], rng: Generator, impulse_responses: str | None = None
) -> Iterator[Audio]:
    if impulse_responses:
        to_attacker, to_system = (_measured(impulse_responses, rng) for _ in range(2))
    else:
        rooms = room_bank.replay_room(int(rng.integers(room_bank.REPLAY_ROOMS)))
        to_attacker, to_system = map(room_bank.impulse_response, rooms)
    recorded = _through(audio, to_attacker)
    draws = rng.random(3)
    for quality in qualities:
        played = loudspeaker(recorded, quality, *draws)
        yield _through(rescale(played, rms(played), rms(audio)), to_system)


def loudspeaker(audio: Audio, quality: str, low_edge: float, high_edge: float, linearity: float) -> Audio:
    """A device of an ASVspoof 2019 class. The three fractions place it within the class's ranges."""
    if quality == "perfect":
        return audio
    if quality == "high":
        # Its band ends above 10 kHz and its distortion is 100 dB down: 16-bit audio at 16 kHz shows neither.
        return butterworth(audio, "highpass", (100 + 500 * low_edge) / NYQUIST_HZ, order=2)

    def band(signal: Audio) -> Audio:
        above = butterworth(signal, "highpass", (600 + 600 * low_edge) / NYQUIST_HZ, order=4)
        return butterworth(above, "lowpass", (3500 + 3500 * high_edge) / NYQUIST_HZ, order=4)

    fine = resample(rescale(audio, peak(audio), 1), SAMPLE_RATE, OVERSAMPLING * SAMPLE_RATE)
    harmonics = band(
        fit_length(resample(fine * fine * (1 + fine), OVERSAMPLING * SAMPLE_RATE, SAMPLE_RATE), len(audio))
    )
    linear = band(audio)
    return linear + rescale(harmonics, rms(harmonics), rms(linear) * 10 ** (-(20 + 40 * linearity) / 20))


def _measured(folder: str, rng: Generator) -> Audio:
    response = recordings.load_recording(recordings.draw(folder, rng))
    # The direct sound is the first strong arrival, which need not be the strongest.
    return response[np.argmax(np.abs(response) >= peak(response) / 2) :]


def _through(audio: Audio, response: Audio) -> Audio:
    heard = oaconvolve(audio, response[: len(audio)])[: len(audio)]
    return rescale(heard, rms(heard), rms(audio))
