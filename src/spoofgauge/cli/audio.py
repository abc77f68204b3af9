"""`corrupt` and `quality`."""

import math
from pathlib import Path

from spoofgauge import corruptions
from spoofgauge.audio.decoding import load_audio
from spoofgauge.audio.samples import check_rate
from spoofgauge.cli.output import print_json, print_table
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.progress import say
from spoofgauge.storage.audio_files import check_output, save_audio

NO_VISQOL = "undefined: a clip is silent or under 0.64 s, or one holds much that the other lacks"


def corrupt(input: Path, output: Path, steps: list[str], seed: int, sample_rate: int) -> None:
    audio = load_audio(input, check_rate(sample_rate))
    if output.exists() and output.samefile(input):
        raise SpoofgaugeError(f"{output} is the input, which is never overwritten. Choose another name.")
    check_output(output)
    corrupted = corruptions.corrupt(audio, steps, sample_rate=sample_rate, seed=seed)
    if (gain := save_audio(output, corrupted, sample_rate)) < 1:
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
            ("ViSQOL", NO_VISQOL if math.isnan(score) else verdict),
            (
                "SNR",
                "undefined: the clips are equal, silent or of different lengths"
                if math.isnan(snr)
                else f"{snr:.1f} dB",
            ),
        ]
    )
