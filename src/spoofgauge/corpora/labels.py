"""The field's words for the two classes and the three splits."""

import re
from pathlib import Path

import polars as pl

from spoofgauge.storage.tables import refuse

GENUINE, FAKE = "genuine", "fake"
SPLITS = ("train", "validation", "test")
_CLASS_WORDS = {
    **dict.fromkeys(("genuine", "bonafide", "real", "human", "authentic", "original"), GENUINE),
    **dict.fromkeys(("fake", "spoof", "spoofed", "deepfake", "synthetic", "generated"), FAKE),
}
_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}


def class_of(word: str) -> str | None:
    return _CLASS_WORDS.get(re.sub(r"[\s_-]", "", word.lower()))


def split_of(word: str) -> str | None:
    """By the first word, so that `train-clean-100` and `test2` are understood."""
    return _SPLIT_WORDS.get(re.split(r"[\W\d_]", word.lower(), maxsplit=1)[0])


def with_classes(
    path: Path, table: pl.DataFrame, genuine_label: str | None = None, all_others_fake: bool = False
) -> pl.DataFrame:
    """Rewrite `label` as genuine or fake. 0 and 1 mean either, so `genuine_label` must say which.

    One other word then means fake. A third is a slip, unless the column names attacks: `all_others_fake`.
    """
    meaning = {word: class_of(word) for word in table["label"].unique(maintain_order=True)}
    if genuine_label is not None:
        named = {word for word in meaning if word.lower().removesuffix(".0") == genuine_label.lower()}
        meaning |= dict.fromkeys(named, GENUINE)
        others = [word for word, found in meaning.items() if found is None and word]
        if named and all_others_fake:
            meaning |= dict.fromkeys(others, FAKE)
        elif others and (named or genuine_label in ("0", "1")) and FAKE not in meaning.values():
            meaning[others[0]] = FAKE
    refuse(
        path,
        table.filter(pl.col("label").is_in([word for word, found in meaning.items() if found is None])),
        "the label '{label}' is neither genuine (bonafide, real) nor fake (spoof). Correct it; for labels of your own, "
        "such as 0 and 1, say which is genuine with genuine_label (in `metrics`, --genuine-label).",
    )
    return table.with_columns(pl.col("label").replace(meaning))


def with_splits(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    """Rewrite `split` in our words. Either every row has one, or none has."""
    meaning = {word: split_of(word) for word in table["split"].unique()}
    if not any(meaning.keys()):
        return table
    refuse(
        path,
        table.filter(pl.col("split").is_in([word for word, found in meaning.items() if found is None])),
        "the split '{split}' is not train, validation or test. "
        "Correct it; or, if that column is no split, set `columns: {{split: null}}`.",
    )
    return table.with_columns(pl.col("split").replace(meaning))
