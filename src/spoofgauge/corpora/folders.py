"""Folders of audio, whose paths say what each clip is."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import Field, field_validator

from spoofgauge.audio.finding import Found, search
from spoofgauge.corpora.grouping import groups_by_name, name_of
from spoofgauge.corpora.labels import FAKE, GENUINE, class_of, split_of
from spoofgauge.corpora.layout import BREAKDOWN_PREFIX, COLUMNS, LayoutError, in_order, locate, or_else
from spoofgauge.corpora.settings import Corpus, RootedSettings
from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.progress import say
from spoofgauge.storage.ownership import LEDGER, SharedFolder

# ISO 639-1 codes of widely spoken languages, which tell fake/LANGUAGE/GENERATOR/ from fake/GENERATOR/SPEAKER/.
_LANGUAGE_CODE = re.compile(
    "(am|ar|bg|bn|cs|da|de|el|en|es|et|fa|fi|fr|ga|ha|he|hi|hr|hu|id|it|ja|ko|lt|lv|mt|nl|no|pl|pt|ro|ru|sk|sl|sv|sw|ta"
    "|th|tr|uk|ur|vi|zh)([-_][a-zA-Z]{2})?"
)
_LANGUAGE = BREAKDOWN_PREFIX + "language"
_USE_PATTERNS = "Say which folders are which with `genuine` and `fake`."


class Folders(RootedSettings):
    layout = "ROOT/real/**/name.wav and ROOT/fake/GENERATOR/**/name.wav; a fake has the name of its source"

    format: Literal["folders"]
    genuine: list[str] = Field(default_factory=list)
    fake: list[str] = Field(default_factory=list)

    @field_validator("genuine", "fake", mode="before")
    @classmethod
    def _one_or_more(cls, given: Any) -> Any:
        if isinstance(given, dict):
            raise SpoofgaugeError("YAML reads a pattern that starts with { as a mapping. Put it in quotation marks.")
        return given if isinstance(given, list) else [given]

    @field_validator("genuine", "fake")
    @classmethod
    def _well_formed(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            _as_regex(pattern)
        return patterns

    def read(self) -> Corpus:
        root = locate(self.root, ".")
        found = _without_results(root, search(root))
        if not found.audio:
            raise LayoutError(f"{root} holds no audio.")
        clips = self._by_patterns(found.audio) if self.genuine or self.fake else self._by_common_layout(found.audio)
        clips = clips.with_columns(pl.lit("").alias(name) for name in COLUMNS if name not in clips).fill_null("")
        clips = clips.with_columns(
            path=pl.lit(f"{root}/") + pl.col("id"), group=or_else("group", groups_by_name(clips, "id"))
        )
        # In fake/call7/agent.wav, the folder is the group and no generator.
        is_group = (pl.col("generator") == pl.col("group")) & (pl.col("group") != name_of(pl.col("id")))
        clips = clips.with_columns(generator=pl.when(is_group).then(pl.lit("")).otherwise("generator"))
        return Corpus(in_order(clips), _notes(found, clips))

    def _by_patterns(self, names: list[str]) -> pl.DataFrame:
        left, parts = pl.DataFrame({"id": names}), []
        for label, patterns in ((GENUINE, self.genuine), (FAKE, self.fake)):
            for pattern in patterns:
                regex = _as_regex(pattern)
                matches = pl.col("id").str.contains(regex)
                part, left = left.filter(matches), left.filter(~matches)
                if part.is_empty():
                    raise SpoofgaugeError(
                        f"no audio in {self.root} is left to match `{pattern}`. Its paths are like {some(names, 3)}."
                    )
                if "{" in pattern:
                    part = part.with_columns(pl.col("id").str.extract_groups(regex).struct.unnest())
                parts.append(part.with_columns(label=pl.lit(label)))
        clips = pl.concat(parts, how="diagonal").fill_null("")
        if "split" not in clips:
            return clips
        splits = {word: split_of(word) for word in clips["split"].unique()}
        if strange := sorted(repr(word) for word, split in splits.items() if not split):
            raise SpoofgaugeError(f"{{split}} must be train, validation or test for every clip, not {some(strange)}.")
        return clips.with_columns(pl.col("split").replace(splits))

    def _by_common_layout(self, names: list[str]) -> pl.DataFrame:
        """A folder names the class. One may name the split, and those below the fakes' name language and generator."""
        clips = pl.DataFrame({"id": names}).with_columns(folder=pl.col("id").str.replace(r"/?[^/]*$", ""))
        folders = {folder: folder.split("/") for folder in clips["folder"].unique().sort()}
        classes = {folder: set(map(_class_of_folder, parts)) - {None} for folder, parts in folders.items()}
        if unclassed := [folder for folder in folders if not classes[folder]]:
            stray = clips.filter(pl.col("folder").is_in(unclassed))["id"].str.replace("/.*", "/").unique().sort()
            raise LayoutError(f"{self.root} has audio of no class: {some(stray.to_list())}. {_USE_PATTERNS}")
        if both := [folder for folder in folders if len(classes[folder]) > 1]:
            raise LayoutError(f"in {self.root}, these folders name both classes: {some(both)}. {_USE_PATTERNS}")
        splits = _splits_of_folders(folders)
        below = {}
        for folder, parts in folders.items():
            start = next(place for place, part in enumerate(parts) if _class_of_folder(part)) + 1
            if FAKE in classes[folder]:
                below[folder] = [part for part in parts[start:] if not (splits and split_of(part))]
        has_languages = _start_with_languages(list(below.values()))
        rows = []
        for folder, parts in folders.items():
            language, generator = [*[""] * (not has_languages), *below.get(folder, []), "", ""][:2]
            if has_languages and folder not in below:
                language = next(filter(_LANGUAGE_CODE.fullmatch, parts), "")
            rows.append((folder, classes[folder].pop(), generator, splits.get(folder, ""), language))
        described = pl.DataFrame(rows, ["folder", "label", "generator", "split", _LANGUAGE], orient="row")
        return clips.join(described if has_languages else described.drop(_LANGUAGE), on="folder").sort("id")


def _without_results(root: Path, found: Found) -> Found:
    """Results that were saved inside a corpus hold corrupted excerpts of its clips."""
    ours: set[str] = set()
    for folder in found.folders:
        if (root / folder / LEDGER).is_file():
            ours.update(folder + name for name in SharedFolder(root / folder).our_files())
    audio, strange = ([name for name in names if name not in ours] for names in (found.audio, found.strange))
    return replace(found, audio=audio, strange=strange)


@cache
def _class_of_folder(name: str) -> str | None:
    """Also from names such as 0_real, fakes and spoof_audio."""
    return class_of(re.sub(r"(?i)^\d+|(audio|sample|speech|wav|voice|clip)?s?$", "", name))


def _splits_of_folders(folders: dict[str, list[str]]) -> dict[str, str]:
    """Empty where the folders mark no split."""
    splits = {folder: next(filter(None, map(split_of, parts)), "") for folder, parts in folders.items()}
    leads = any(split_of(parts[0]) for parts in folders.values())
    marked = set(splits.values())
    if "" in marked and (leads or {"train", "test"} <= {part.lower() for parts in folders.values() for part in parts}):
        unmarked = [folder for folder, split in splits.items() if not split]
        raise LayoutError(f"some folders name a split, but not {some(unmarked)}. {_USE_PATTERNS}")
    return splits if "" not in marked and (leads or len(marked) > 1) else {}


def _start_with_languages(folders: list[list[str]]) -> bool:
    if not folders or min(map(len, folders)) < 2:
        return False
    first = {parts[0] for parts in folders}
    return 2 * len(list(filter(_LANGUAGE_CODE.fullmatch, first))) > len(first)


def _as_regex(pattern: str) -> str:
    """It matches a file, or a folder with all that is in it. `*` and {NAME} stay within one name; `**` does not."""
    regex = ""
    for piece in re.split(r"(\*\*/?|\*|\{\w+\})", pattern.strip("/").removeprefix("./")):
        if piece.startswith("*"):
            regex += {"*": "[^/]*", "**": ".*", "**/": "(?:.*/)?"}[piece]
        elif re.fullmatch(r"\{(?!(id|path|label)\})[a-z]\w*\}", piece, re.ASCII) and pattern.count(piece) == 1:
            regex += f"(?<{'' if piece[1:-1] in COLUMNS else BREAKDOWN_PREFIX}{piece[1:-1]}>[^/]+)"
        elif "{" in piece or "}" in piece:
            raise SpoofgaugeError(f"in `{pattern}`, write names such as {{generator}} or {{split}}, and each once.")
        else:
            regex += pl.escape_regex(piece)
    return f"^{regex}(?:/|$)"


def _notes(found: Found, clips: pl.DataFrame) -> list[str]:
    notes = []
    for names, what in (
        (sorted(set(found.audio).difference(clips["id"].to_list())), "audio files that match no pattern"),
        (found.strange, "files in which no audio was found"),
        (found.links, "links to folders that are read already, or lie above the corpus"),
    ):
        if names:
            say(f"Passed over {what}: {some(names)}.")
            notes.append(f"Passed over {what}: {len(names):,}.")
    return notes
