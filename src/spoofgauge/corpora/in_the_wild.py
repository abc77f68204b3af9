"""In-the-Wild (Müller et al., 2022): found recordings and deepfakes of public figures. All of it is test data."""

import polars as pl

from spoofgauge.corpora.layout import locate
from spoofgauge.corpora.manifest import read_manifest
from spoofgauge.corpora.settings import CorpusSettings

LAYOUT = "ROOT/meta.csv and ROOT/0.wav, 1.wav, ..., from https://deepfake-total.com/in_the_wild"


def read(settings: CorpusSettings) -> pl.DataFrame:
    meta = locate(settings.root, "meta.csv", "release_in_the_wild")
    return read_manifest(meta, meta.parent).with_columns(split=pl.lit("test"))
