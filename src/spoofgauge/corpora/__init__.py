"""Corpora, read as they come out of their archives, into one row per clip."""

import polars as pl

from spoofgauge.corpora import asvspoof, folders, in_the_wild, manifest, vocoded
from spoofgauge.corpora.layout import LayoutError
from spoofgauge.corpora.selection import select
from spoofgauge.corpora.settings import CorpusSettings
from spoofgauge.errors import SpoofgaugeError, some

# Each format's reader, and the layout that it expects.
FORMATS = {
    "folders": (folders.read, folders.LAYOUT),
    "manifest": (manifest.read, manifest.LAYOUT),
    "wavefake": (vocoded.read_wavefake, vocoded.WAVEFAKE_LAYOUT),
    "librisevoc": (vocoded.read_librisevoc, vocoded.LIBRISEVOC_LAYOUT),
    "in_the_wild": (in_the_wild.read, in_the_wild.LAYOUT),
    "asvspoof2019": (asvspoof.read_2019, asvspoof.LAYOUT_2019),
    "asvspoof2021": (asvspoof.read_2021, asvspoof.LAYOUT_2021),
    "asvspoof5": (asvspoof.read_5, asvspoof.LAYOUT_5),
}


def read_corpus(settings: CorpusSettings, seed: int) -> pl.DataFrame:
    """The chosen clips: id, path, label, group, speaker, generator and split. No audio is opened."""
    try:
        clips = FORMATS[settings.format][0](settings)
    except LayoutError as error:
        raise SpoofgaugeError(f"{error} {expected_layout(settings)}") from None
    if clips.is_empty():
        raise SpoofgaugeError(f"{settings.location} lists no clips. {expected_layout(settings)}")
    if repeated := clips.filter(pl.col("id").is_duplicated())["path"].to_list():
        raise SpoofgaugeError(f"these files stand for the same clip: {some(repeated)}. Remove the copies.")
    return select(clips, settings, seed)


def expected_layout(settings: CorpusSettings) -> str:
    return f"The format {settings.format} expects {FORMATS[settings.format][1]}."
