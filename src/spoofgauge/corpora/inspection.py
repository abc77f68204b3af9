"""Check one source clip. Worker processes import this, so it stays light."""

from pathlib import Path

from spoofgauge.audio.decoding import load_audio
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import digest_file


def inspect_clip(path: str) -> tuple[str, int, str]:
    """The file's digest, its length at 16 kHz, and what is wrong with it, if anything."""
    try:
        samples = len(load_audio(path))
        return digest_file(Path(path)), samples, ""
    except (SpoofgaugeError, OSError) as error:
        return "", 0, str(error)
