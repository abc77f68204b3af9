"""Corruptions against librosa, the ffmpeg program, and a plain script."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import librosa
import numpy as np
import soundfile
from scipy import signal

from benchmarks.timing import clips, compare, speech_files
from spoofgauge import corrupt, load_audio
from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.corruptions.noise import BABBLE
from spoofgauge.corruptions.recipe import make_recipe
from spoofgauge.storage import shards
from spoofgauge.study.settings import DEFAULT_CORRUPTIONS

RATE = 16_000
RAW = ["-f", "f32le", "-ar", str(RATE), "-ac", "1"]


def ffmpeg(encoder, container, audio, kbps):
    def call(options, data):
        return subprocess.run(
            ["ffmpeg", "-v", "error", *options, "-"], input=data, capture_output=True, check=True
        ).stdout

    coded = call([*RAW, "-i", "-", "-c:a", encoder, "-b:a", f"{kbps}k", "-f", container], audio.tobytes())
    return np.frombuffer(call(["-i", "-", *RAW], coded), np.float32)


def mixed(audio, noise, snr_db):
    return audio + noise * np.sqrt(np.mean(audio**2) / np.mean(noise**2) / 10 ** (snr_db / 10))


BABBLE_AUDIO = load_audio(BABBLE)
PLAIN = {
    "gaussian_noise": lambda audio, snr_db: mixed(audio, np.random.default_rng().standard_normal(len(audio)), snr_db),
    "background_noise": lambda audio, snr_db: mixed(audio, np.resize(BABBLE_AUDIO, len(audio)), snr_db),
    "low_pass": lambda audio, cutoff: signal.lfilter(*signal.butter(5, cutoff), audio),
    "high_pass": lambda audio, cutoff: signal.lfilter(*signal.butter(5, cutoff, "high"), audio),
    "pitch_shift": lambda audio, semitones: librosa.effects.pitch_shift(audio, sr=RATE, n_steps=semitones),
    "time_stretch": lambda audio, speed: librosa.effects.time_stretch(audio, rate=speed),
    "smooth": lambda audio, size: np.convolve(audio, signal.windows.gaussian(size, size / 4) / size, "same"),
    "mp3": partial(ffmpeg, "libmp3lame", "mp3"),
    "opus": partial(ffmpeg, "libopus", "ogg"),
}


def plain(name, audio, level):
    # Where there is no usual other way, the script gets our function.
    return PLAIN[name](audio, level) if name in PLAIN else corrupt(audio, name, level)


def plain_levels(name, audio):
    return [plain(name, audio, level) for level in CORRUPTIONS[name].levels]


def plain_script(files, folder):
    for file in files:
        for name in DEFAULT_CORRUPTIONS:
            for level in CORRUPTIONS[name].levels:
                soundfile.write(folder / "clip.flac", plain(name, librosa.load(file, sr=RATE)[0], level), RATE)


def to_shards(files, folder):
    described = dict.fromkeys(shards.DESCRIPTION, "")
    with shards.ShardWriter(folder / "clean.tar") as writer:
        for file in files:
            writer.add(described | {"id": file.stem}, load_audio(file))
    for name in DEFAULT_CORRUPTIONS:
        recipe = make_recipe(name, None, {})
        with shards.ShardWriter(folder / "corrupted.tar") as writer:
            for clip, audio in shards.read_shard(folder / "clean.tar"):
                for result in recipe.apply(audio, 16_000, 0, clip["id"]):
                    writer.add(clip, result)


def main():
    for name in ("pitch_shift", "time_stretch", "mp3", "opus"):
        recipe = make_recipe(name, None, {})
        for length, clip in clips().items():
            ours = partial(recipe.apply, clip, 16_000, 0, "")
            compare(f"{name}, {length}", partial(plain_levels, name, clip), ours, len(recipe.levels), repeats=2)
    files, conditions = speech_files()[20:24], sum(len(CORRUPTIONS[name].levels) for name in DEFAULT_CORRUPTIONS)
    with tempfile.TemporaryDirectory() as folder:
        both = (partial(function, files, Path(folder)) for function in (plain_script, to_shards))
        compare("file to shard, a clip and condition", *both, len(files) * conditions, repeats=1)
