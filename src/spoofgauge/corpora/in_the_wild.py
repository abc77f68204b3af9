"""In-the-Wild (Müller et al., 2022): found recordings and deepfakes of public figures. All of it is test data."""

from typing import Literal

import polars as pl

from spoofgauge.corpora.layout import locate
from spoofgauge.corpora.manifest import ManifestCorpus
from spoofgauge.corpora.settings import Corpus, RootedSettings


class InTheWild(RootedSettings):
    layout = "ROOT/meta.csv and ROOT/0.wav, 1.wav, ..., from https://deepfake-total.com/in_the_wild"
    is_all_test = True

    format: Literal["in_the_wild"]

    def read(self) -> Corpus:
        meta = locate(self.root, "meta.csv", "release_in_the_wild")
        clips = ManifestCorpus(format="manifest", path=str(meta)).read().clips
        return Corpus(clips.with_columns(split=pl.lit("test")))
