"""The noise suppression and gain control of phones and meeting apps. Both work at 16 kHz."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from spoofgauge.audio.pcm import from_pcm16, to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions import pinned
from spoofgauge.corruptions.adapting import in_frames, through

RATE = 16_000
GTCRN_HOP = 256  # half a frame
WEBRTC_FRAME_SAMPLES, WEBRTC_DELAY_SAMPLES = 160, 96


def gtcrn(audio: Audio, sample_rate: int, levels: Sequence[str], rng: Generator) -> Iterator[Audio]:
    return (through(_gtcrn, audio, sample_rate, RATE, highest_peak=1) for _ in levels)


def webrtc(
    audio: Audio, sample_rate: int, strengths: Sequence[float], rng: Generator, gain_control: str = "true"
) -> Iterator[Audio]:
    for strength in strengths:
        process = partial(_webrtc, strength=int(strength), gain_control=gain_control == "true")
        yield through(process, audio, sample_rate, RATE, WEBRTC_DELAY_SAMPLES, highest_peak=1)


def _gtcrn(audio: Audio) -> Audio:
    session = _gtcrn_session()
    window = np.sin(np.pi * np.arange(2 * GTCRN_HOP) / (2 * GTCRN_HOP)).astype(np.float32)  # the root of Hann's
    centred = np.pad(in_frames(audio, GTCRN_HOP).ravel(), GTCRN_HOP, "reflect")
    spectra = np.fft.rfft(sliding_window_view(centred, 2 * GTCRN_HOP)[::GTCRN_HOP] * window)
    names = [each.name for each in session.get_inputs()]
    caches = [np.zeros(each.shape, np.float32) for each in session.get_inputs()[1:]]
    for frame in spectra.view(np.float32).reshape(len(spectra), 1, -1, 1, 2):
        frame[:], *caches = session.run(None, dict(zip(names, [frame, *caches], strict=True)))
    frames = np.fft.irfft(spectra) * window
    return (frames[:-1, GTCRN_HOP:] + frames[1:, :GTCRN_HOP]).ravel().astype(np.float32)


@cache
def _gtcrn_session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # one frame is too little work to share
    return onnxruntime.InferenceSession(pinned.content_of(pinned.GTCRN), options, ["CPUExecutionProvider"])


def _webrtc(audio: Audio, strength: int, gain_control: bool) -> Audio:
    from webrtc_noise_gain import AudioProcessor

    processor = AudioProcessor(3 if gain_control else 0, strength)  # the gain's target is 3 dB under full scale
    frames = in_frames(to_pcm16(audio)[0], WEBRTC_FRAME_SAMPLES)
    processed = b"".join(processor.Process10ms(frame.tobytes()).audio for frame in frames)
    return from_pcm16(np.frombuffer(processed, np.int16))
