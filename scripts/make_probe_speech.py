"""Cut the speech with which detectors are probed from the demo corpus: genuine and fake in turn, from four voices."""

from pathlib import Path

import numpy as np
import soundfile

from spoofgauge import load_audio
from spoofgauge.audio.activity import leading_silence_s
from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.detectors.probes import SPEECH

DEMO = Path(__file__).parents[1] / "data" / "demo"
SAMPLES = 3 * SAMPLE_RATE // 2

excerpts = []
for pattern in ("real/en-*", "fake/griffin_lim/it-*", "real/fr-*", "fake/world/ru-*"):
    audio = load_audio(min(DEMO.glob(pattern)))
    excerpts.append(audio[round(leading_silence_s(audio) * SAMPLE_RATE) :][:SAMPLES])
soundfile.write(SPEECH, np.concatenate(excerpts), SAMPLE_RATE, "PCM_16")
