"""A spoofgauge export, used as a corpus."""

from typing import Literal, Self

from pydantic import model_validator

from spoofgauge.corpora.settings import Corpus, RootedSettings
from spoofgauge.errors import SpoofgaugeError


class ExportCorpus(RootedSettings):
    layout = "ROOT/dataset.json and a folder of shards for each condition, as `spoofgauge export` writes them"
    is_all_test = True

    format: Literal["export"]

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.selection().keys() - {"format", "root", "split"}:
            raise SpoofgaugeError("an export is used whole. Remove the settings that choose clips.")
        return self

    def read(self) -> Corpus:
        raise SpoofgaugeError("an export holds shards, which only a project reads. List it in params.yaml, and run.")
