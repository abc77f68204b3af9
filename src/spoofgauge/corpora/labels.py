"""The field's words for the two classes and the three splits."""

import re
from pathlib import Path

import polars as pl

from spoofgauge.storage.tables import refuse

GENUINE, FAKE = "genuine", "fake"
_WORDS = dict.fromkeys(("genuine", "bonafide", "real", "human", "authentic"), GENUINE) | dict.fromkeys(
    ("fake", "spoof", "spoofed", "deepfake", "synthetic", "generated"), FAKE
)
SPLITS = ("train", "validation", "test")
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid", "dev", "development"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}


def class_of(word: str) -> str | None:
    return _WORDS.get(re.sub(r"[\s_-]", "", word.lower()))


def split_of(word: str) -> str | None:
    return SPLIT_WORDS.get(word.lower())


def with_classes(path: Path, table: pl.DataFrame, genuine_label: str | None = None) -> pl.DataFrame:
    """Rewrite `label` as genuine or fake. 0 and 1 mean either, so `genuine_label` must say which."""
    meaning = {word: class_of(word) for word in table["label"].unique(maintain_order=True)}
    if genuine_label is not None:
        named = {word for word in meaning if word.lower().removesuffix(".0") == genuine_label.lower()}
        meaning |= dict.fromkeys(named, GENUINE)
        others = [word for word, found in meaning.items() if found is None and word]
        if others and (named or genuine_label in ("0", "1")) and FAKE not in meaning.values():
            meaning[others[0]] = FAKE
    refuse(
        path,
        table.filter(pl.col("label").is_in([word for word, found in meaning.items() if found is None])),
        "the label '{label}' is neither genuine (bonafide, real) nor fake (spoof). "
        "Correct it; for two labels of your own, such as 0 and 1, say which is genuine with genuine_label.",
    )
    return table.with_columns(pl.col("label").replace(meaning))
