"""How a user describes a corpus."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.settings import Settings

Format = Literal[
    "folders",
    "manifest",
    "wavefake",
    "in_the_wild",
    "asvspoof2019",
    "asvspoof2021",
    "asvspoof5",
    "librisevoc",
    "export",
]
_ONLY_FOR = {
    "path": ("manifest",),
    "genuine_label": ("manifest",),
    "ljspeech": ("wavefake",),
    "track": ("asvspoof2019", "asvspoof2021"),
    "keys": ("asvspoof2021",),
}


class CorpusSettings(Settings):
    format: Format
    root: str | None = None
    path: str | None = None
    genuine_label: str | None = None
    ljspeech: str | None = None
    track: Literal["LA", "PA", "DF"] | None = None
    keys: str | None = None

    split: Literal["auto", "test", "train"] = "auto"
    generators: list[str] | None = None
    speakers: list[str] | None = None
    balance: bool = False
    max_clips: int | None = Field(None, ge=2)
    exclude_unreadable: bool = False

    corruptions: list[str] | None = None
    resample_by: Literal["group", "speaker"] = "group"
    source: str | None = None
    licence: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, formats in _ONLY_FOR.items():
            if getattr(self, name) is not None and self.format not in formats:
                raise SpoofgaugeError(f"`{name}` does not apply to the format {self.format}. Remove it.")
        for name in {"manifest": ["path"], "wavefake": ["root", "ljspeech"]}.get(self.format, ["root"]):
            if not getattr(self, name):
                raise SpoofgaugeError(f"the format {self.format} needs `{name}`. Add it.")
        if self.format == "export" and self.selection().keys() - {"format", "root", "split"}:
            raise SpoofgaugeError("an export is used whole. Remove the settings that choose clips.")
        return self

    @property
    def location(self) -> Path:
        """The file or folder without which the corpus is not on this machine."""
        return Path(self.path or self.root or "").expanduser()

    def selection(self) -> dict[str, object]:
        """The settings that decide which clips are used."""
        return self.model_dump(exclude={"corruptions", "resample_by", "source", "licence"}, exclude_defaults=True)
