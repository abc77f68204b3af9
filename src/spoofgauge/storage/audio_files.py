"""Audio files that we write for users."""

from pathlib import Path

from spoofgauge.audio.pcm import encode_pcm16, to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import atomic


def save_audio(path: Path, audio: Audio) -> float:
    """Write 16-bit WAV or FLAC, and return the gain applied."""
    if path.suffix.lower() not in (".wav", ".flac"):
        raise SpoofgaugeError(
            f"{path} must end in .wav or .flac: a lossy format would be a second corruption. Change the name."
        )
    pcm, gain = to_pcm16(audio)
    with atomic(path) as partial:
        partial.write_bytes(encode_pcm16(pcm, path.suffix[1:].upper()))
    return gain
