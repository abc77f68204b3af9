"""Corpora made by copy-synthesis: a folder of genuine clips, and a folder of their copies for each vocoder."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from pydantic import Field

from spoofgauge.audio.finding import find_audio
from spoofgauge.corpora.labels import FAKE, GENUINE
from spoofgauge.corpora.layout import LayoutError, clip_table, locate
from spoofgauge.corpora.settings import Corpus, RootedSettings

PAPER_VOCODERS = ("melgan", "full_band_melgan", "multi_band_melgan", "parallel_wavegan", "hifiGAN", "waveglow")
LIBRISEVOC_VOCODERS = ("diffwave", "melgan", "parallel_wave_gan", "wavegrad", "wavenet", "wavernn")
LEAST_SHARE = 0.95  # of the fullest folder's clips; fewer means that unpacking stopped early


class WaveFake(RootedSettings):
    layout = (
        "ROOT/generated_audio/ljspeech_melgan/LJ001-0001_gen.wav and so on, from https://zenodo.org/records/5642694; "
        "and LJSPEECH/wavs/LJ001-0001.wav, from https://keithito.com/LJ-Speech-Dataset"
    )

    format: Literal["wavefake"]
    ljspeech: str = Field(min_length=1)

    def read(self) -> Corpus:
        vocoders = self.generators or PAPER_VOCODERS
        folders = {name: locate(self.root, f"ljspeech_{name}", "generated_audio") for name in vocoders}
        genuine = locate(self.ljspeech, "wavs", "LJSpeech-1.1", "..")
        return _read({"": genuine, **folders}, r"LJ\d{3}-\d{4}", lambda group: "LJ")


class LibriSeVoc(RootedSettings):
    layout = (
        "ROOT/gt/19_198_000001_000002.wav and ROOT/diffwave/19_198_000001_000002_gen.wav and so on, "
        "from https://github.com/csun22/Synthetic-Voice-Detection-Vocoder-Artifacts"
    )

    format: Literal["librisevoc"]

    def read(self) -> Corpus:
        folders = {name: locate(self.root, name, "LibriSeVoc") for name in self.generators or LIBRISEVOC_VOCODERS}
        genuine = locate(self.root, "gt", "LibriSeVoc")
        return _read({"": genuine, **folders}, r"\d+_\d+_\d+_\d+", lambda group: group.partition("_")[0])


def _read(folders: Mapping[str, Path], group_pattern: str, speaker_of: Callable[[str], str]) -> Corpus:
    listings = {generator: find_audio(folder) for generator, folder in folders.items()}
    fullest = max(map(len, listings.values()))
    clips = []
    for generator, names in listings.items():
        folder, label = str(folders[generator]), FAKE if generator else GENUINE
        if len(names) < max(LEAST_SHARE * fullest, 1):
            raise LayoutError(f"{folder} holds {len(names):,} clips, where another folder holds {fullest:,}.")
        for name in names:
            if not (match := re.search(group_pattern, name)):
                raise LayoutError(f"{folder}/{name} is not named after a source utterance.")
            group = match.group()
            clips.append(
                (f"{generator or GENUINE}/{group}", f"{folder}/{name}", label, group, speaker_of(group), generator)
            )
    return Corpus(clip_table(clips))
