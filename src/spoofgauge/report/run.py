"""What a report is made from."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from spoofgauge.audio.samples import Audio
from spoofgauge.corruptions.recipe import Recipe

Row = dict[str, Any]


@dataclass
class CorpusResults:
    name: str
    tables: dict[str, pl.DataFrame]
    recipes: list[Recipe]
    units: int  # what the bootstrap resamples
    unit_name: str
    unreadable: int
    duplicates: int
    own_detectors: list[str]  # those whose polarity and scale the user declares
    examples: dict[str, Audio]  # one clip, by condition

    def rows(self, table: str, **equal: Any) -> list[Row]:
        found = self.tables[table]
        return (found.filter(**equal) if equal and len(found) else found).to_dicts()

    def ranked(self) -> list[Row]:
        """Best first: by EER over acceptable conditions, or by whatever is defined where that is not."""
        order = ["mean_eer", "mean_fixed_error", "clean_eer", "clean_fixed_error"]
        return self.tables["detectors"].sort(order, nulls_last=True, maintain_order=True).to_dicts()

    def conditions(self, **equal: Any) -> list[Row]:
        """One row for each condition, for the columns that all detectors share."""
        return self.rows("metrics", detector=self.tables["metrics"]["detector"][0], **equal)


@dataclass(frozen=True)
class Study:
    kind: str
    corpus: str
    detectors: list[str]
    speakers: list[str] | None


@dataclass
class Run:
    title: str
    detectors: list[str]
    corpora: list[CorpusResults]
    tables: dict[str, pl.DataFrame]  # of all corpora
    studies: list[Study]
    params: dict[str, Any]
    identities: dict[str, str]
