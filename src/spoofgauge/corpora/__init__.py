"""Corpora, read as they come out of their archives, into one row per clip."""

from dataclasses import replace
from typing import Annotated, Any, get_args

import polars as pl
from pydantic import BeforeValidator, Field, field_validator

from spoofgauge.corpora.asvspoof import Asvspoof5, Asvspoof2019, Asvspoof2021
from spoofgauge.corpora.export import ExportCorpus
from spoofgauge.corpora.folders import Folders
from spoofgauge.corpora.in_the_wild import InTheWild
from spoofgauge.corpora.layout import LayoutError, completed
from spoofgauge.corpora.manifest import ManifestCorpus
from spoofgauge.corpora.selection import select
from spoofgauge.corpora.settings import ClipSettings, Corpus, CorpusSettings
from spoofgauge.corpora.vocoded import LibriSeVoc, WaveFake
from spoofgauge.errors import SpoofgaugeError, some, unknown
from spoofgauge.settings import Settings

_Formats = (
    Folders
    | ManifestCorpus
    | WaveFake
    | InTheWild
    | Asvspoof2019
    | Asvspoof2021
    | Asvspoof5
    | LibriSeVoc
    | ExportCorpus
)
FORMATS: dict[str, type[CorpusSettings]] = {
    get_args(kind.model_fields["format"].annotation)[0]: kind for kind in get_args(_Formats)
}


class _Format(Settings):
    format: str

    @field_validator("format")
    @classmethod
    def _known(cls, given: str) -> str:
        if given.lower() not in FORMATS:
            raise unknown("value", given, FORMATS)
        return given.lower()


def _validated(given: Any) -> CorpusSettings:
    # Ahead of the union, which would put the format's name into the place that a message gives.
    if isinstance(given, CorpusSettings):
        return given
    if not isinstance(given, dict):
        raise SpoofgaugeError(f"expected settings in the form `name: value`, not {given!r}.")
    named = {str(name).strip().lower(): value for name, value in given.items()}
    chosen = _Format.model_validate({name: named[name] for name in named.keys() & {"format"}}).format
    for name in named:
        if name not in FORMATS[chosen].model_fields and any(name in kind.model_fields for kind in FORMATS.values()):
            raise SpoofgaugeError(f"`{name}` does not apply to the format {chosen}. Remove it.")
    return FORMATS[chosen].model_validate(given)


AnyCorpus = Annotated[_Formats, Field(discriminator="format"), BeforeValidator(_validated)]


class _OneCorpus(Settings):
    corpus: AnyCorpus


def corpus_settings(given: Any, origin: str = "settings") -> CorpusSettings:
    """The checked settings of one corpus, from a mapping as in params.yaml."""
    return _OneCorpus.check({"corpus": given}, origin).corpus


def read_corpus(settings: CorpusSettings, seed: int) -> Corpus:
    """The chosen clips, each with its split. No audio is decoded."""
    return select(_listed(settings), settings, seed)


def corpus_to_measure(source: CorpusSettings | pl.DataFrame, seed: int) -> Corpus:
    """The clips of a study that trains nothing: all are test data, unless the corpus marks a split.

    A table needs the columns `id` and `label`. It may have any others, which are kept.
    """
    if isinstance(source, pl.DataFrame):
        listed, settings = Corpus(completed(source)), ClipSettings()
    else:
        listed, settings = _listed(source), source
    if settings.split == "train":
        raise SpoofgaugeError("`split: train` leaves nothing to measure. Remove it.")
    if "test" not in listed.clips["split"]:
        settings = settings.model_copy(update={"split": "test"})
    chosen = select(listed, settings, seed)
    return replace(
        chosen, clips=chosen.clips.filter(pl.col("split") != "train"), taken_as_test=settings.split == "test"
    )


def _listed(settings: CorpusSettings) -> Corpus:
    try:
        corpus = settings.read()
    except LayoutError as error:
        raise SpoofgaugeError(f"{error} {settings.expected_layout}") from None
    if corpus.clips.is_empty():
        raise SpoofgaugeError(f"{settings.location} lists no clips. {settings.expected_layout}")
    if repeated := corpus.clips.filter(pl.col("id").is_duplicated())["path"].to_list():
        raise SpoofgaugeError(f"these files stand for the same clip: {some(repeated)}. Remove the copies.")
    return corpus
