"""What every corpus format has in common. Each format is a subclass that reads itself."""

from abc import abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import polars as pl
from pydantic import Field, NonNegativeInt, field_validator

from spoofgauge.settings import Settings


@dataclass(frozen=True)
class Corpus:
    clips: pl.DataFrame  # layout.COLUMNS, and a column by_NAME for each further breakdown
    notes: list[str] = field(default_factory=list)  # for the report, so they name no path and no clip
    split_by_hash: bool = False
    taken_as_test: bool = False  # as `measure` takes a corpus that marks no split


class ClipSettings(Settings):
    """The settings that need no files, and so apply to clips in memory too."""

    split: Literal["auto", "test", "train"] = "auto"
    generators: list[str] | None = None
    speakers: list[str] | None = None
    balance: bool = False
    max_clips: int | None = Field(None, ge=2)
    exclude_unreadable: bool = False
    channel: NonNegativeInt | None = None

    corruptions: list[str] | None = None
    resample_by: Literal["group", "speaker"] = "group"
    source: str | None = None
    licence: str | None = None

    @field_validator("channel", mode="before")
    @classmethod
    def _side(cls, given: Any) -> Any:
        return {"left": 0, "right": 1}.get(str(given).lower(), given)


class CorpusSettings(ClipSettings):
    layout: ClassVar[str]
    is_all_test: ClassVar[bool] = False

    format: str

    @property
    @abstractmethod
    def location(self) -> Path:
        """The file or folder without which the corpus is not on this machine."""

    @abstractmethod
    def read(self) -> Corpus:
        """All the clips, with the split that the corpus itself gives them, if any."""

    @property
    def expected_layout(self) -> str:
        return f"The format {self.format} expects {self.layout}."

    def selection(self) -> dict[str, object]:
        """The settings that decide which clips are used."""
        return self.model_dump(exclude={"corruptions", "resample_by", "source", "licence"}, exclude_defaults=True)


class RootedSettings(CorpusSettings):
    """A corpus that lies in one folder."""

    root: str = Field(min_length=1)

    @property
    def location(self) -> Path:
        return Path(self.root).expanduser()
