"""Build data/demo and the built-in babble noise.

Needs Debian's asterisk-core-sounds-{en,fr,it,ru}-g722, the `dev` extra and `pip install pyworld "setuptools<81"`.
Run it from the repository's root: python scripts/make_demo_corpus.py /usr/share/asterisk/sounds
"""

import csv
import re
import sys
from pathlib import Path

import av
import librosa
import numpy as np
import pyworld

from spoofgauge import corrupt, load_audio, seeds
from spoofgauge.audio.pcm import to_pcm16
from spoofgauge.audio.samples import SAMPLE_RATE, fit_length, peak, rescale, rms
from spoofgauge.corruptions.noise import BABBLE
from spoofgauge.progress import track

SPEAKERS = {"en": "en_US_f_Allison", "fr": "fr_CA_f_June", "it": "it_IT_m_Carlo", "ru": "ru_RU_f_IvrvoiceRU"}
PROMPTS_PER_SPEAKER = 60
G722_BYTES_PER_S = 8000
NOT_SPEECH = re.compile(r"beep|2tone|silence/|monkeys|confbridge-(join|leave)")
BABBLE_S, BABBLE_VOICES_PER_SPEAKER = 30, 2
HIGHEST_PEAK = 0.9
CORPUS = Path("data/demo")


def griffin_lim(audio):
    mel = librosa.feature.melspectrogram(y=audio, sr=SAMPLE_RATE, n_fft=1024, hop_length=256, n_mels=80, power=1)
    bank = librosa.filters.mel(sr=SAMPLE_RATE, n_fft=1024, n_mels=80)
    magnitude = np.maximum(np.linalg.pinv(bank) @ mel, 0)
    return librosa.griffinlim(magnitude, n_iter=32, hop_length=256, length=len(audio), random_state=0)


def world(audio):
    return pyworld.synthesize(*pyworld.wav2world(audio.astype(np.float64), SAMPLE_RATE), SAMPLE_RATE)


def mimi(audio):
    return corrupt(audio, "mimi", 1.1)  # eight codebooks, as its makers use it


def write_g722(path, audio):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream("g722", rate=SAMPLE_RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(to_pcm16(audio)[0][None], format="s16", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux(stream.encode(frame) + stream.encode(None))


def write_pair(language, prompt_name, genuine, generator):
    fake = fit_length(generator(genuine).astype(np.float32), len(genuine))
    fake = rescale(fake, rms(fake), rms(genuine))
    gain = min(1, HIGHEST_PEAK / max(peak(genuine), peak(fake)))
    group = f"{language}-{prompt_name}"
    for folder, label, audio in (("real", "genuine", genuine), (f"fake/{generator.__name__}", "fake", fake)):
        path = f"{folder}/{group}.wav"
        write_g722(CORPUS / path, audio * gain)
        yield [path, label, group, language, generator.__name__ if label == "fake" else ""]


def babble_voice(prompts):
    clips = []
    while sum(map(len, clips)) < BABBLE_S * SAMPLE_RATE:
        clips.append(load_audio(prompts.pop()))
    voice = np.concatenate(clips)[: BABBLE_S * SAMPLE_RATE]
    return voice / rms(voice)


def main(sounds):
    rows, voices = [], []
    for language, speaker in SPEAKERS.items():
        folder = sounds / speaker
        prompts = [path for path in folder.rglob("*.g722") if not NOT_SPEECH.search(path.as_posix())]
        prompts.sort(key=lambda path: seeds.fraction(0, path.relative_to(sounds).as_posix()))
        chosen = [path for path in prompts if 2.5 <= path.stat().st_size / G722_BYTES_PER_S <= 5][:PROMPTS_PER_SPEAKER]
        for index, path in enumerate(track(chosen, len(chosen), speaker)):
            name = "-".join(path.relative_to(folder).with_suffix("").parts)
            rows += write_pair(language, name, load_audio(path), (griffin_lim, world, mimi)[index % 3])
        unused = [path for path in prompts if path not in chosen and path.stat().st_size > G722_BYTES_PER_S]
        voices += [babble_voice(unused) for _ in range(BABBLE_VOICES_PER_SPEAKER)]
    babble = np.sum(voices, axis=0)
    write_g722(BABBLE, rescale(babble, peak(babble), HIGHEST_PEAK))
    with (CORPUS / "manifest.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([["path", "label", "group", "speaker", "generator"], *sorted(rows)])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
