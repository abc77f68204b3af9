"""Draw docs/images/corruptions.png. Run it from the repository's root."""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from spoofgauge import corrupt, load_audio
from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corruptions.parsing import parse_step
from spoofgauge.storage.audio_files import save_audio

CLIP = "data/demo/real/en-agent-pass.wav"
PICTURE = "docs/images/corruptions.png"
STEPS = """
    gaussian_noise:20 background_noise:10 low_pass:0.3 high_pass:0.3 pitch_shift:2 time_stretch:1.5 echo:0.3 smooth:14
    replay:low replay_transfer quantization:6 mp3:16 opus:8 mimi:1.1 aac:16 g711:mulaw g722:48 g726:16 g723_1
    packet_loss:10 reverb:0.6 resample:6 clipping:20 gain:-20 trim_silence:all phone_call voice_note video_reupload
    amr_nb:4.75 amr_wb:12.65 gsm g729 msbc vorbis:0 opus_loss:20 lyra:3.2 gtcrn webrtc:3 pad_silence:0.5 mobile_call
    video_meeting
"""


def main(replayed):
    clean = load_audio(CLIP)
    save_audio(Path(replayed, "example.wav"), corrupt(clean, "replay", "high"), SAMPLE_RATE)
    clips = {"clean": clean}
    for step in STEPS.split():
        settings = f",folder={replayed}" if step == "replay_transfer" else ""
        [clips[step]] = parse_step(step + settings).apply(clean, SAMPLE_RATE, 0, "")
    figure = Figure(figsize=(13, 11), layout="constrained")
    panels = figure.subplots(7, 6, sharex=True, sharey=True).ravel()
    for axes, (name, audio) in zip(panels, clips.items(), strict=True):
        dithered = audio + 1e-7 * np.random.default_rng(0).standard_normal(len(audio))
        axes.specgram(dithered, NFFT=512, Fs=SAMPLE_RATE, noverlap=384, vmin=-115, vmax=-40, cmap="magma")
        axes.set_title(name, fontsize=10)
    panels[0].set(xlim=(0, len(clean) / SAMPLE_RATE), yticks=[0, 4000, 8000], yticklabels=["0", "4", "8"])
    figure.supxlabel("Time (s)")
    figure.supylabel("Frequency (kHz)")
    figure.savefig(PICTURE, dpi=90)
    Image.open(PICTURE).convert("RGB").quantize(64).save(PICTURE, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
