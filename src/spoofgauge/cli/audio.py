"""`corrupt` and `quality`."""

import math
from pathlib import Path

from spoofgauge.audio.decoding import load_audio
from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.cli.output import print_json, print_table
from spoofgauge.corruptions.recipe import parse_step
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say
from spoofgauge.storage.audio_files import save_audio


def corrupt(input: Path, output: Path, steps: list[str], seed: int) -> None:
    recipes = [parse_step(step) for step in steps]
    audio = load_audio(input)
    if output.exists() and output.samefile(input):
        raise SpoofgaugeError(f"{output} is the input, which is never overwritten. Choose another name.")
    for position, recipe in enumerate(recipes):
        # The first step equals spoofgauge.corrupt with this seed. Later ones must not repeat its noise.
        [audio] = recipe.apply(audio, SAMPLE_RATE, seed, str(position or ""))
    if (gain := save_audio(output, audio)) < 1:
        say(f"{output} was turned down by {-20 * math.log10(gain):.1f} dB to fit 16 bits.")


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
            ("ViSQOL", "undefined: a clip is silent or under 0.64 s" if math.isnan(score) else verdict),
            (
                "SNR",
                "undefined: the clips are equal, silent or of different lengths"
                if math.isnan(snr)
                else f"{snr:.1f} dB",
            ),
        ]
    )
