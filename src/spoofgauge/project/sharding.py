"""Divide clips into shards that keep their clips when the corpus grows."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from spoofgauge import seeds
from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.storage.files import key
from spoofgauge.storage.shards import DESCRIPTION

LONGEST_SHARD_S = 2 * 3600  # long recordings get fewer to a shard, which keeps its jobs short


@dataclass(frozen=True, eq=False)
class Shard:
    key: str  # of its clips' names, labels and content
    clips: pl.DataFrame
    duration_s: float
    longest_samples: int  # at 16 kHz


def content_key(clips: pl.DataFrame, *further_columns: str) -> str:
    return key(hashlib.sha256(clips.select(*DESCRIPTION, "digest", *further_columns).write_csv().encode()).hexdigest())


def divide(clips: pl.DataFrame, most_clips: int) -> list[Shard]:
    """Each clip's id gives it a place from 0 to 1, and a range of places is halved until it fits a shard.

    A new clip therefore changes only the shard whose range it falls in.
    """
    places = np.array([seeds.fraction(0, "shard", clip_id) for clip_id in clips["id"]])
    order = np.argsort(places, kind="stable")
    clips, places = clips[order], places[order]
    ends_s = np.append(0, clips["samples"].to_numpy().cumsum() / SAMPLE_RATE)

    def within(low: float, high: float) -> Iterator[Shard]:
        first, end = map(int, places.searchsorted([low, high]))
        duration_s = float(ends_s[end] - ends_s[first])
        if end - first > 1 and (end - first > most_clips or duration_s > LONGEST_SHARD_S):
            yield from within(low, (low + high) / 2)
            yield from within((low + high) / 2, high)
        elif end > first:
            part = clips[first:end]
            yield Shard(content_key(part), part, duration_s, int(part["samples"].to_numpy().max()))

    return list(within(0, 1))
