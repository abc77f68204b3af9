"""Named lists of conditions that are averaged whole, so that two studies' means can be compared.

A suite is frozen, and a test pins its audio. A change needs a new name, such as standard-2.
"""

from collections.abc import Iterable
from typing import Any

from spoofgauge.corruptions.recipe import Recipe
from spoofgauge.errors import unknown
from spoofgauge.storage.files import key

SUITES: dict[str, dict[str, Any]] = {
    # It needs only a plain install, and each condition is acceptable on LJ Speech.
    "standard-1": {
        "gaussian_noise": [20, 30],
        "background_noise": [15, 25],
        "low_pass": [0.4],
        "high_pass": [0.05],
        "pitch_shift": [-0.5, 0.5],
        "time_stretch": [0.9, 1.1],
        "echo": [0.1],
        "smooth": [6],
        "replay": ["perfect"],
        "quantization": [6, 8],
        "mp3": [16, 32],
        "opus": [8, 16],
        "aac": [16],
        "g711": ["mulaw"],
        "g722": [64],
        "opus_loss": [10],
        "reverb": [0.4],
        "clipping": [12],
        "gain": [-20],
        "pad_silence": [1],
        "voice_note": None,
        "video_reupload": None,
    },
    "paper": {
        "gaussian_noise": [5, 10, 20, 30, 40],
        "background_noise": [5, 10, 20, 30, 40],
        "low_pass": [0.1, 0.2, 0.3, 0.4, 0.5],
        "high_pass": [0.1, 0.2, 0.3, 0.4, 0.5],
        "pitch_shift": [-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2],
        "time_stretch": [0.7, 0.9, 1.1, 1.3, 1.5],
        "echo": [0.1, 0.3, 0.5, 0.7, 0.9],
        "smooth": [6, 10, 14, 18, 22, 26],
        "replay": ["perfect", "high", "low"],
        "quantization": [2, 4, 6, 8, 10],
        "mp3": [8, 16, 24, 32, 40],
        "opus": [6, 8, 16, 32, 64, 128, 256],
        "encodec": [1.5, 3, 6, 12, 24],
        "dac": None,
        "facodec": None,
        "audiodec": None,
    },
    "telephone": {
        "g711": ["mulaw", "alaw"],
        "g722": [64],
        "g726": [32],
        "g729": [8],
        "gsm": [13],
        "amr_nb": [4.75, 12.2],
        "amr_wb": [6.6, 12.65],
        "msbc": [60.8],
        "opus_loss": [5, 20],
        "phone_call": None,
        "mobile_call": None,
        "volte_call": None,
    },
    "messaging": {
        "opus": [12, 16, 32],
        "aac": [24, 48],
        "mp3": [32, 64],
        "vorbis": [0, 3],
        "voice_note": None,
        "video_reupload": None,
    },
}


def suite_named(name: str) -> str:
    if name.strip().lower() not in SUITES:
        raise unknown("suite", name, SUITES)
    return name.strip().lower()


def fingerprint(recipes: Iterable[Recipe], seed: int) -> str:
    """Of all that decides the conditions' audio, apart from the clips and the builds of libraries."""
    steps = {
        recipe.name: [recipe.levels, [(s.corruption, s.entry.revision, s.level, s.options) for s in recipe.steps]]
        for recipe in recipes
    }
    return key(steps, seed)
