"""`corrupt` and `quality`."""

import math
from pathlib import Path
from typing import Any

from spoofgauge import corruptions
from spoofgauge.audio.decoding import load_audio
from spoofgauge.audio.pcm import as_stored
from spoofgauge.audio.samples import check_rate
from spoofgauge.cli.output import print_json, print_table
from spoofgauge.corruptions.catalogue import CHAINS, CORRUPTIONS
from spoofgauge.corruptions.notation import read_step
from spoofgauge.corruptions.parsing import parse_step
from spoofgauge.corruptions.recipe import Recipe
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say
from spoofgauge.storage.audio_files import check_output, save_audio

NO_VISQOL = "undefined: a clip is silent or under 0.64 s, or one holds much that the other lacks"


def corrupt(input: Path, output: Path, steps: list[str], seed: int, sample_rate: int, params: Path) -> None:
    recipes = _recipes(steps, params)
    audio = as_stored(load_audio(input, check_rate(sample_rate)))  # as a study and `detect` read it
    if output.exists() and output.samefile(input):
        raise SpoofgaugeError(f"{output} is the input, which is never overwritten. Choose another name.")
    check_output(output)
    corrupted = corruptions.corrupt(audio, recipes, sample_rate=sample_rate, seed=seed)
    if (gain := save_audio(output, corrupted, sample_rate)) < 1:
        say(f"{output} was turned down by {-20 * math.log10(gain):.1f} dB to fit 16 bits.")


def _recipes(steps: list[str], params: Path) -> list[Recipe]:
    """A built-in name means the same in every folder. Any other is looked up in the project."""
    own: dict[str, Any] = {}
    if (
        names := [name for name, _, _ in map(read_step, steps) if name.lower() not in (*CORRUPTIONS, *CHAINS)]
    ) and params.exists():
        from spoofgauge.project.params import read_params

        given = read_params(params).corruptions
        own = {name: given[name] for name in names if name in given} if isinstance(given, dict) else {}
    return [parse_step(step, own) for step in steps]


def quality(reference: Path, degraded: Path, json: bool) -> None:
    from spoofgauge.quality import ACCEPTABLE_VISQOL
    from spoofgauge.quality.snr import snr_db
    from spoofgauge.quality.visqol import visqol

    clips = load_audio(reference), load_audio(degraded)
    score, snr = visqol(*clips), snr_db(*clips)
    acceptable = score >= ACCEPTABLE_VISQOL
    if json:
        print_json({"visqol": score, "snr_db": snr, "acceptable": acceptable})
        return
    verdict = f"{score:.2f} ({'acceptable' if acceptable else 'not acceptable'})"
    print_table(
        [
            ("ViSQOL", NO_VISQOL if math.isnan(score) else verdict),
            (
                "SNR",
                "undefined: the clips are equal, silent or of different lengths"
                if math.isnan(snr)
                else f"{snr:.1f} dB",
            ),
        ]
    )
