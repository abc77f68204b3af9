"""The clips that the page plays and names. Both lie beside it, in a folder that git ignores."""

import io
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from spoofgauge.audio.pcm import encode_pcm16, to_pcm16
from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.report import names
from spoofgauge.report.explorer import Explorer
from spoofgauge.storage.files import read_text
from spoofgauge.study.measurements import AudioOf

EXCERPT_S = 4
MOST_BYTES = 16_000_000
MOST_SECONDS = 10  # of work, which only a slow corruption or very long clips use up
_ASSIGNMENT = "window.spoofgaugeClips = "  # a page that was opened from a file can load a script, but no data


class Wanted(NamedTuple):
    corpus: str
    clip: int
    id: str
    condition: str
    sample_rate: int


@dataclass(frozen=True)
class Excerpt:
    of: Wanted
    file: str
    flac: bytes


def choose_excerpts(explorers: Sequence[Explorer]) -> list[Excerpt]:
    """As many as the limits allow, each with its clean version."""
    flacs: dict[Wanted, bytes] = {}
    deadline = time.monotonic() + MOST_SECONDS
    for _, wanted in sorted(pair for explorer in explorers for pair in _by_urgency(explorer)):
        if len(flacs) + 2 > names.MOST_EXCERPTS or time.monotonic() > deadline:
            break
        if wanted in flacs or not (audio_of := explorers[0].corpus.results.audio.get(wanted.corpus)):
            continue
        more = flacs | _beside_clean(wanted, audio_of)
        if sum(map(len, more.values())) > MOST_BYTES:
            break
        flacs = more
    return [Excerpt(wanted, names.excerpt(number), flac) for number, (wanted, flac) in enumerate(flacs.items())]


def _by_urgency(explorer: Explorer) -> Iterator[tuple[tuple[int, int, int], Wanted]]:
    """Every condition gets its first excerpt before any gets a second, starting with the detector that errs most."""
    corpus = explorer.corpus
    for number, condition in enumerate(corpus.conditions):
        errors = [corpus.metrics[one.detector][condition].fixed_error.value for one in explorer.detectors]
        for turn, chosen in enumerate(np.argsort(errors, kind="stable")[::-1]):
            one = explorer.detectors[chosen]
            for place, case in enumerate(one.views[number].cases):
                wanted = Wanted(corpus.name, case.clip, explorer.ids[case.clip], condition, one.sample_rate)
                yield (place, turn, number), wanted


def _beside_clean(wanted: Wanted, audio_of: AudioOf) -> dict[Wanted, bytes]:
    """The same stretch of both: the clean clip's loudest."""
    rate, clean = wanted.sample_rate, wanted._replace(condition=CLEAN)
    versions: dict[Wanted, Audio] = {}
    for each in dict.fromkeys([wanted, clean]):
        if (audio := audio_of(each.id, each.condition, rate)) is None:
            return {}
        versions[each] = audio
    length, start_share, flacs = EXCERPT_S * rate, _loudest_start(versions[clean], rate) / len(versions[clean]), {}
    for each, audio in versions.items():
        start = max(0, min(round(start_share * len(audio)), len(audio) - length))
        flacs[each] = encode_pcm16(to_pcm16(audio[start : start + length])[0], rate=rate)
    return flacs


def _loudest_start(audio: Audio, sample_rate: int) -> int:
    if len(audio) <= EXCERPT_S * sample_rate:
        return 0
    each_second = np.add.reduceat(np.square(audio), np.arange(0, len(audio), sample_rate))
    return sample_rate * int(np.convolve(each_second, np.ones(EXCERPT_S), "valid").argmax())


def clips_script(explorers: Sequence[Explorer], excerpts: Sequence[Excerpt], run: str) -> str:
    """`run` is also in the page, which thus knows a folder that another run left."""
    listed = [(each.of.corpus, each.of.id, each.of.condition, each.of.sample_rate) for each in excerpts]
    named = {explorer.corpus.name: explorer.names() for explorer in explorers}
    return _ASSIGNMENT + json.dumps({"run": run, "names": named, "excerpts": listed}) + "\n"


def read_excerpts(folder: Path) -> dict[str, AudioOf]:
    """By corpus. They are read at once, since a later run into the folder puts other clips under the same names."""
    script, flacs = folder / names.CLIP_NAMES, {}
    try:
        listed = json.loads(read_text(script).removeprefix(_ASSIGNMENT))["excerpts"] if script.exists() else []
        for number, (corpus, clip_id, condition, sample_rate) in enumerate(listed):
            if (path := folder / names.excerpt(number)).is_file():
                flacs[corpus, clip_id, condition, sample_rate] = path.read_bytes()
    except (ValueError, KeyError, TypeError):
        raise SpoofgaugeError(f"{script} is damaged. Delete its folder, or run the study again.") from None

    def audio_of(*wanted: object) -> Audio | None:
        try:
            return soundfile.read(io.BytesIO(flacs[wanted]), dtype="float32")[0] if wanted in flacs else None
        except soundfile.LibsndfileError:
            raise SpoofgaugeError(f"a clip in {script.parent} is damaged. Delete that folder.") from None

    return {corpus: partial(audio_of, corpus) for corpus, *_ in flacs}
