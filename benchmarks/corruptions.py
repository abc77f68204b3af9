"""Corruptions and Augment against the fastest of audiomentations, librosa, pedalboard, PyAV and a plain script."""

import io
import tempfile
from functools import partial
from pathlib import Path

import audiomentations
import av
import librosa
import numpy as np
import pedalboard
import soundfile
from scipy import signal

from benchmarks.timing import clips, compare, least_cpu_s, show, speech_files
from spoofgauge import Augment, corrupt, load_audio
from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.corruptions.noise import BABBLE
from spoofgauge.corruptions.parsing import make_recipe
from spoofgauge.storage import shards
from spoofgauge.study.settings import DEFAULT_CORRUPTIONS

RATE = 16_000
LAME_QUALITIES = {"our default": 3, "their default": 7}


def their_mp3(audio, kbps, quality=3):
    return audiomentations.Mp3Compression(kbps, kbps, quality=quality, p=1)(audio, RATE)


def pyav_opus(audio, kbps):
    file, frame = io.BytesIO(), av.AudioFrame.from_ndarray(audio[None], format="flt", layout="mono")
    frame.sample_rate = RATE
    with av.open(file, "w", "ogg") as container:
        stream = container.add_stream("libopus", RATE, layout="mono", format="flt", bit_rate=1000 * kbps)
        container.mux(stream.encode(frame) + stream.encode(None))
    with av.open(io.BytesIO(file.getvalue())) as container:
        decoded = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    return librosa.resample(decoded, orig_sr=48_000, target_sr=RATE)


def mixed(audio, noise, snr_db):
    return audio + noise * np.sqrt(np.mean(audio**2) / np.mean(noise**2) / 10 ** (snr_db / 10))


BABBLE_AUDIO, RNG = load_audio(BABBLE), np.random.default_rng(0)
# The first of each is the one that the plain script uses.
RIVALS = {
    "gaussian_noise": {"NumPy": lambda audio, db: mixed(audio, RNG.standard_normal(len(audio), np.float32), db)},
    "background_noise": {"NumPy": lambda audio, db: mixed(audio, np.resize(BABBLE_AUDIO, len(audio)), db)},
    "low_pass": {"SciPy": lambda audio, cutoff: signal.lfilter(*signal.butter(5, cutoff), audio)},
    "high_pass": {"SciPy": lambda audio, cutoff: signal.lfilter(*signal.butter(5, cutoff, "high"), audio)},
    "smooth": {"NumPy": lambda audio, size: np.convolve(audio, signal.windows.gaussian(size, size / 4) / size, "same")},
    "pitch_shift": {
        "librosa": lambda audio, shift: librosa.effects.pitch_shift(audio, sr=RATE, n_steps=shift),
        "audiomentations": lambda audio, shift: audiomentations.PitchShift(shift, shift, p=1)(audio, RATE),
        "pedalboard": lambda audio, shift: pedalboard.PitchShift(shift)(audio, RATE),
    },
    "time_stretch": {
        "librosa": lambda audio, speed: librosa.effects.time_stretch(audio, rate=speed),
        "audiomentations": lambda audio, speed: audiomentations.TimeStretch(speed, speed, False, p=1)(audio, RATE),
        "pedalboard": lambda audio, speed: pedalboard.time_stretch(audio, RATE, speed, high_quality=False),
    },
    "mp3": {"audiomentations": their_mp3},
    "opus": {"PyAV": pyav_opus},
}


def each(function, audio, levels):
    return [function(audio, level) for level in levels]


def plain_script(files, folder):
    for file in files:
        audio = librosa.load(file, sr=RATE)[0]
        for name in DEFAULT_CORRUPTIONS:
            # Where there is no usual other way, the script gets our function.
            ours = [lambda audio, level, name=name: corrupt(audio, name, level)]
            function, *_ = RIVALS[name].values() if name in RIVALS else ours
            for result in each(function, audio, CORRUPTIONS[name].levels):
                soundfile.write(folder / "clip.flac", result, RATE)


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


def all_levels():
    for name in ("pitch_shift", "time_stretch", "opus"):
        recipe = make_recipe(name, None, {})
        for length, clip in clips().items():
            rivals = RIVALS[name].items()
            best_s, best = min((least_cpu_s(partial(each, call, clip, recipe.levels), 2), by) for by, call in rivals)
            ours_s = least_cpu_s(partial(recipe.apply, clip, RATE, 0, ""))
            show(f"{name}, {length}, {best}", best_s, ours_s, len(recipe.levels))


def one_mp3():
    for whose, quality in LAME_QUALITIES.items():
        for length, clip in clips().items():
            theirs, ours = partial(their_mp3, clip, 16, quality), partial(corrupt, clip, "mp3", 16, quality=quality)
            # In turns: the two are closer than a machine's speed is steady.
            times_s = np.min([[least_cpu_s(side, 1) for side in (theirs, ours)] for _ in range(20)], axis=0)
            show(f"mp3, {length}, {whose} quality", *times_s)


def augmenting():
    ours = Augment(
        {"mp3": {"levels": [16, 32], "quality": 7}, "gaussian_noise": [10, 30], "pitch_shift": [-2, 2]}, probability=1
    )
    theirs = audiomentations.OneOf(
        [
            audiomentations.Mp3Compression(16, 32, quality=7, p=1),
            audiomentations.AddGaussianSNR(10, 30, p=1),
            audiomentations.PitchShift(-2, 2, p=1),
        ]
    )
    for seconds, rows, calls in ((1, 1, 600), (4, 64, 8), (30, 8, 20)):
        batch = np.tile(clips()["30 s"][: seconds * RATE], (rows, 1))
        # Many calls, so that both sides draw about the same mix.
        by_row = partial(each, lambda batch, _: np.stack([theirs(row, RATE) for row in batch]), batch, range(calls))
        at_once = partial(each, lambda batch, _: ours(batch), batch, range(calls))
        compare(f"Augment, {rows} x {seconds} s, a clip", by_row, at_once, rows * calls, repeats=1)


def channels():
    """These have no rival to compare with. The catalogue's cost sizes a project's jobs."""
    audio = clips()["6.5 s"]
    for name in ("amr_nb", "amr_wb", "gsm", "g729", "msbc", "vorbis", "opus_loss", "lyra", "gtcrn", "webrtc"):
        recipe = make_recipe(name, None, {})
        spent = least_cpu_s(partial(recipe.apply, audio, RATE, 0, "")) / len(recipe.levels) / (len(audio) / RATE)
        print(f"  {name:42} {1000 * spent:5.1f} ms a second of audio; planned as {1000 * recipe.cost:g}", flush=True)


def main():
    one_mp3()
    augmenting()
    all_levels()
    channels()
    files, conditions = speech_files()[20:24], sum(len(CORRUPTIONS[name].levels) for name in DEFAULT_CORRUPTIONS)
    with tempfile.TemporaryDirectory() as folder:
        both = (partial(function, files, Path(folder)) for function in (plain_script, to_shards))
        compare("file to shard, a clip and condition", *both, len(files) * conditions, repeats=1)
