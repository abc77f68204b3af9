"""ASVspoof 2019, 2021 and 5. Their folders hold files that are in no protocol, so only protocols are read."""

from pathlib import Path
from typing import Literal

import polars as pl

from spoofgauge.corpora.labels import GENUINE, class_of, with_classes
from spoofgauge.corpora.layout import COLUMNS, LayoutError, locate
from spoofgauge.corpora.manifest import or_else
from spoofgauge.corpora.settings import Corpus, RootedSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import read_text
from spoofgauge.storage.tables import refuse

# Where the fields stand, by the number of fields in a line.
_EDITION_2021 = {"speaker": 0, "id": 1, "generator": 4, "label": 5, "subset": 7}
_FIELDS = {
    2: {"id": 0, "label": 1},
    5: {"speaker": 0, "id": 1, "generator": 3, "label": 4},
    8: _EDITION_2021,
    13: _EDITION_2021,
    10: {"speaker": 0, "id": 1, "group": 5, "generator": 7, "label": 8},
}
_TO_SPACES = str.maketrans(',;|"', "    ")


def read_protocol(path: Path, genuine_label: str | None = None) -> pl.DataFrame:
    """The trials that count, from a protocol of any edition or from plain `id label` lines."""
    lines = read_text(path).translate(_TO_SPACES).splitlines()
    table = pl.DataFrame({"text": lines}, schema={"text": pl.String}).with_row_index("line", 1)
    table = table.select("line", fields=pl.col("text").str.extract_all(r"\S+"))
    table = table.with_columns(count=pl.col("fields").list.len()).filter(pl.col("count") > 0)
    count = table["count"].mode().max()
    if not isinstance(count, int) or count not in _FIELDS:
        raise SpoofgaugeError(
            f"{path} is neither an ASVspoof protocol nor a table with a header. "
            "Give one of those, or lines of the form `id label`."
        )
    # Whatever stands above the first trial and names no class is a title.
    first = next((n for n, fields in enumerate(table["fields"].head(30)) if any(map(class_of, fields))), 0)
    table = table[first:]
    refuse(
        path, table.filter(pl.col("count") != count), f"{{count}} fields, where other lines have {count}. Correct it."
    )
    absent = {"speaker": pl.lit(""), "generator": pl.lit(""), "group": pl.lit(""), "subset": pl.lit("eval")}
    table = table.select("line", **absent | {name: pl.col("fields").list.get(n) for name, n in _FIELDS[count].items()})
    table = with_classes(path, table.filter(pl.col("subset").str.to_lowercase() == "eval"), genuine_label)
    refuse(path, table.filter(~pl.col("id").is_first_distinct()), "'{id}' is on an earlier line too. Keep one of them.")
    return table.with_columns(
        pl.col("group").replace("-", ""),
        generator=pl.when(label=GENUINE).then(pl.lit("")).otherwise("generator"),
    ).with_columns(group=or_else("group", "id"))


class Asvspoof2019(RootedSettings):
    layout = (
        "ROOT/ASVspoof2019_LA_cm_protocols/ and ROOT/ASVspoof2019_LA_{train,dev,eval}/flac/ (or PA, with `track: PA`), "
        "from https://www.asvspoof.org"
    )

    format: Literal["asvspoof2019"]
    track: Literal["LA", "PA"] | None = None

    def read(self) -> Corpus:
        track = self.track or "LA"
        protocols = locate(self.root, f"ASVspoof2019_{track}_cm_protocols", track, f"{track}/{track}")
        names = {"train": ("train", "trn"), "validation": ("dev", "trl"), "test": ("eval", "trl")}
        parts = {
            split: (
                protocols / f"ASVspoof2019.{track}.cm.{name}.{kind}.txt",
                protocols.parent / f"ASVspoof2019_{track}_{name}" / "flac",
            )
            for split, (name, kind) in names.items()
        }
        return _read_parts(self, parts)


class Asvspoof2021(RootedSettings):
    layout = (
        "ROOT/ASVspoof2021_LA_eval/flac/ and ROOT/keys/LA/CM/trial_metadata.txt (or DF, with `track: DF`), "
        "from https://www.asvspoof.org"
    )
    is_all_test = True

    format: Literal["asvspoof2021"]
    track: Literal["LA", "DF"] | None = None
    keys: str | None = None

    def read(self) -> Corpus:
        track = self.track or "LA"
        name = f"ASVspoof2021_{track}_eval"
        keys = Path(self.keys).expanduser() if self.keys else None
        protocol = keys or locate(self.root, f"keys/{track}/CM/trial_metadata.txt", name)
        return _read_parts(self, {"test": (protocol, locate(self.root, "flac", name, f"{name}/{name}"))})


class Asvspoof5(RootedSettings):
    layout = (
        "ROOT/ASVspoof5.{train,dev.track_1,eval.track_1}.tsv and ROOT/{flac_T,flac_D,flac_E_eval}/, "
        "from https://www.asvspoof.org"
    )

    format: Literal["asvspoof5"]

    def read(self) -> Corpus:
        root = locate(self.root, ".")
        names = {"train": ("train", "T"), "validation": ("dev.track_1", "D"), "test": ("eval.track_1", "E_eval")}
        parts = {
            split: (root / f"ASVspoof5.{name}.tsv", root / f"flac_{mark}") for split, (name, mark) in names.items()
        }
        return _read_parts(self, parts)


def _read_parts(settings: RootedSettings, parts: dict[str, tuple[Path, Path]]) -> Corpus:
    wanted = {"auto": list(parts), "test": ["test"], "train": ["train", "validation"]}[settings.split]
    tables = []
    for split, (protocol, folder) in parts.items():
        if split not in wanted:
            continue
        for needed in (protocol, folder):
            if not needed.exists():
                hint = " To use the evaluation part alone, set `split: test`." if split != "test" else ""
                raise LayoutError(f"{needed} does not exist.{hint}")
        path = pl.lit(f"{folder}/") + pl.col("id") + ".flac"
        tables.append(read_protocol(protocol).with_columns(path=path, split=pl.lit(split)).select(COLUMNS))
    if not tables:
        raise SpoofgaugeError(f"{settings.format} has no training part. Remove `split: train`.")
    return Corpus(pl.concat(tables))
