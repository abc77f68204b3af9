"""The corpora that `measure` takes: files, or clips in memory."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from spoofgauge.audio.samples import Audio, as_audio, resample
from spoofgauge.corpora import corpus_settings, corpus_to_measure
from spoofgauge.corpora.inspection import Inspection, digest_of, inspect_audio, inspect_clip, load_clip
from spoofgauge.corpora.labels import GENUINE, split_of
from spoofgauge.corpora.layout import completed
from spoofgauge.corpora.screening import screen
from spoofgauge.corpora.settings import ClipSettings, Corpus, CorpusSettings
from spoofgauge.detectors.detector import HIGHEST_RATE, LOWEST_RATE
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.parallel import ahead
from spoofgauge.progress import bar
from spoofgauge.study.in_process import SourceClip

FILES_AT_ONCE = 32  # for one worker to check


@dataclass(frozen=True)
class Clip:
    """Mono audio in memory. `label` is "genuine" or "fake", or another of the field's words for them."""

    audio: ArrayLike
    sample_rate: int
    label: str
    id: str | None = None  # by default, its position
    group: str = ""  # an utterance and its fakes share one
    speaker: str = ""
    generator: str = ""
    split: str = ""


class Source(Protocol):
    @property
    def settings(self) -> ClipSettings: ...

    def count(self) -> int | None:
        """How many clips there are, if that is known before they are read."""

    def clips(self, pool: Executor | None) -> Iterator[SourceClip]: ...

    def corpus(self) -> Corpus:
        """Once `clips` has been read."""

    def load_again(self, clip_id: str, sample_rate: int) -> Audio | None:
        """A clip that was measured, unless it has gone or changed since."""


class Files:
    def __init__(self, settings: CorpusSettings, seed: int) -> None:
        if not settings.location.exists():
            raise SpoofgaugeError(f"{settings.location} does not exist. {settings.expected_layout}")
        self.settings, self._corpus = settings, corpus_to_measure(settings, seed)

    def count(self) -> int:
        return len(self._corpus.clips)

    def clips(self, pool: Executor | None) -> Iterator[SourceClip]:
        """Every file is checked first, so that a bad one stops the study before any costly work."""
        files, channel = self._corpus.clips["path"].to_list(), self.settings.channel
        calls = (partial(_inspect, files[n : n + FILES_AT_ONCE], channel) for n in range(0, len(files), FILES_AT_ONCE))
        found = bar(chain.from_iterable(ahead(pool, calls, 256)), len(files), "Checking the audio")
        self._corpus = screen(self._corpus, found, self.settings)
        used = self._corpus.clips.filter(pl.col("split").is_in(["test", "validation"]))
        return (
            SourceClip(clip_id, label == GENUINE, split == "test", partial(load_clip, path, channel=channel))
            for clip_id, label, split, path in used.select("id", "label", "split", "path").iter_rows()
        )

    def corpus(self) -> Corpus:
        return self._corpus

    def load_again(self, clip_id: str, sample_rate: int) -> Audio | None:
        (path, digest), channel = self._corpus.clips.filter(id=clip_id)["path", "digest"].row(0), self.settings.channel
        with suppress(SpoofgaugeError, OSError):
            return load_clip(path, sample_rate, channel) if digest_of(path, channel) == digest else None
        return None


class InMemory:
    """The clips are read once, in turn, so they may come from a generator."""

    settings = ClipSettings()

    def __init__(self, clips: Iterable[Clip], seed: int) -> None:
        self._clips, self._seed = clips, seed
        self._rows: list[dict[str, str]] = []
        self._inspections: dict[str, Inspection] = {}

    def count(self) -> int | None:
        return len(self._clips) if isinstance(self._clips, Sized) else None

    def clips(self, pool: Executor | None) -> Iterator[SourceClip]:
        for number, clip in enumerate(self._clips):
            if not isinstance(clip, Clip):
                raise SpoofgaugeError(f"item {number} of the corpus is no Clip. Write Clip(audio, sample_rate, label).")
            name = str(number if clip.id is None else clip.id)
            if name in self._inspections:
                raise SpoofgaugeError(f"several clips have the id {name}. Give each its own.")
            if not (isinstance(clip.sample_rate, Integral) and LOWEST_RATE <= clip.sample_rate <= HIGHEST_RATE):
                raise SpoofgaugeError(f"clip {name} has the sample rate {clip.sample_rate!r}. Give it in whole Hz.")
            described = {field: str(getattr(clip, field) or "") for field in ("group", "speaker", "generator", "split")}
            self._rows.append({"id": name, "label": str(clip.label), **described})
            label = completed(pl.DataFrame(self._rows[-1:]))["label"].item()
            audio = as_audio(_mono_array(clip.audio), f"clip {name}").copy()  # a generator may reuse its buffer
            self._inspections[name] = inspect_audio(audio, clip.sample_rate, name)
            if (split := split_of(clip.split) if clip.split else "test") != "train":
                yield SourceClip(name, label == GENUINE, split == "test", partial(resample, audio, clip.sample_rate))

    def corpus(self) -> Corpus:
        corpus = corpus_to_measure(pl.DataFrame(self._rows), self._seed)
        return screen(corpus, map(self._inspections.__getitem__, corpus.clips["id"]), self.settings)

    def load_again(self, clip_id: str, sample_rate: int) -> Audio | None:
        if not isinstance(self._clips, Sequence) or len(self._clips) != len(self._rows):
            return None
        clip = self._clips[list(self._inspections).index(clip_id)]
        audio = as_audio(_mono_array(clip.audio), f"clip {clip_id}")
        is_same = inspect_audio(audio, clip.sample_rate, clip_id) == self._inspections[clip_id]
        return resample(audio, clip.sample_rate, sample_rate) if is_same else None


def sources_of(given: Any, seed: int) -> dict[str, Source]:
    """By name: of a folder, a manifest, a corpus's settings or clips, or of a dict of these."""
    if isinstance(given, Mapping) and "format" not in given and not {"root", "path"} & given.keys():
        return {str(name): _source(each, seed) for name, each in given.items()}
    source = _source(given, seed)
    if not isinstance(source, Files):
        return {"clips": source}
    place = source.settings.location.resolve()
    return {(place.name if place.is_dir() else place.stem) or "corpus": source}


def _source(given: Any, seed: int) -> Source:
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        is_table = path.is_file() if path.exists() else bool(path.suffix)
        given = {"format": "manifest", "path": given} if is_table else {"format": "folders", "root": given}
    if isinstance(given, Mapping):
        plain = {name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in given.items()}
        return Files(corpus_settings(plain, "measure"), seed)
    if not isinstance(given, Iterable):
        raise SpoofgaugeError(f"{given!r:.80} is no corpus. Give a folder, a manifest, settings or a list of Clip.")
    return InMemory(given, seed)


def _inspect(files: list[str], channel: int | None) -> list[Inspection]:
    return [inspect_clip(file, channel) for file in files]


def _mono_array(audio: Any) -> ArrayLike:
    array = audio.detach().cpu().float().numpy() if hasattr(audio, "detach") and audio.is_floating_point() else audio
    return array[0] if np.ndim(array) == 2 and len(array) == 1 else array
