"""ASVspoof 2019, 2021 and 5. Their folders hold files that are in no protocol, so only protocols are read."""

import os
from pathlib import Path
from typing import Literal

import polars as pl

from spoofgauge.corpora.columns import CLASS, holding, open_table, with_useful_breakdowns
from spoofgauge.corpora.labels import GENUINE, with_classes
from spoofgauge.corpora.layout import LayoutError, in_order, locate, or_else
from spoofgauge.corpora.settings import Corpus, RootedSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.tables import Table, refuse

# Where the fields stand, by their number. Every protocol starts with the speaker and the id.
_FIELDS = {
    5: {"by_environment": 2, "generator": 3, "label": 4},  # 2019
    8: {"by_codec": 2, "by_transmission": 3, "generator": 4, "label": 5, "subset": 7},  # 2021 LA
    12: {"by_room": 2, "by_microphone": 3, "by_distance": 4, "generator": 7, "label": 9, "subset": 11},  # 2021 PA
    13: {"by_codec": 2, "by_source": 3, "generator": 4, "label": 5, "subset": 7, "by_vocoder": 8},  # 2021 DF
    10: {"by_gender": 2, "by_codec": 3, "group": 5, "generator": 7, "label": 8},  # 5
}


def is_protocol(table: Table) -> bool:
    fields = _FIELDS.get(len(table.places))
    return bool(not table.header and fields and holding(table, CLASS, [fields["label"]]))


def read_protocol(path: Path) -> pl.DataFrame:
    return trials_of(open_table(path))


def trials_of(protocol: Table) -> pl.DataFrame:
    """The trials that count, from a protocol of any edition."""
    path, fields = protocol.path, _FIELDS.get(len(protocol.places))
    if not fields:
        raise protocol.unclear("is no ASVspoof protocol", "Give the file as it was published")
    columns = {"group": pl.lit(""), "subset": pl.lit("eval")}
    columns |= {name: pl.col(str(place)) for name, place in ({"speaker": 0, "id": 1} | fields).items()}
    table = protocol.cells.select("line", **columns).with_columns(pl.col("subset").str.to_lowercase())
    strange = table.filter(~pl.col("subset").str.contains("^(eval|progress|hidden)"))
    refuse(path, strange, "the subset '{subset}' is not eval, progress or hidden. Correct it.")
    table = with_classes(path, table.filter(subset="eval"))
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
                [protocols.parent / f"ASVspoof2019_{track}_{name}" / "flac"],
            )
            for split, (name, kind) in names.items()
        }
        return _read_parts(self, parts)


class Asvspoof2021(RootedSettings):
    layout = (
        "ROOT/ASVspoof2021_LA_eval/flac/, or that in each of ROOT/ASVspoof2021_LA_eval_part*/, and "
        "ROOT/keys/LA/CM/trial_metadata.txt (or DF, or PA), from https://www.asvspoof.org"
    )
    is_all_test = True

    format: Literal["asvspoof2021"]
    track: Literal["LA", "DF", "PA"] | None = None
    keys: str | None = None

    def read(self) -> Corpus:
        present = (track for track in ("LA", "DF", "PA") if any(self.location.glob(f"ASVspoof2021_{track}_eval*/")))
        track: str = self.track or next(present, "LA")
        name = f"ASVspoof2021_{track}_eval"
        folders = sorted(self.location.glob(f"{name}_part*/{name}/flac")) + sorted(
            self.location.glob(f"{name}_part*/flac")
        )
        folders = folders or [locate(self.root, "flac", name, f"{name}/{name}")]
        return _read_parts(self, {"test": (self._keys(track, name), folders)})

    def _keys(self, track: str, name: str) -> Path:
        if self.keys:
            return Path(self.keys).expanduser()
        try:
            return locate(self.root, f"keys/{track}/CM/trial_metadata.txt", name, f"{track}-keys-full")
        except LayoutError:
            # The keys of a single track were first published without its folder.
            if (earlier := self.location / "keys/CM/trial_metadata.txt").exists():
                return earlier
            raise


class Asvspoof5(RootedSettings):
    layout = (
        "ROOT/ASVspoof5.{train,dev.track_1,eval.track_1}.tsv, there or in ROOT/ASVspoof5_protocols/, and "
        "ROOT/{flac_T,flac_D,flac_E_eval}/, from https://www.asvspoof.org"
    )

    format: Literal["asvspoof5"]

    def read(self) -> Corpus:
        root = locate(self.root, ".")
        protocols = root if any(root.glob("ASVspoof5.*.tsv")) else locate(self.root, "ASVspoof5_protocols")
        names = {"train": ("train", "T"), "validation": ("dev.track_1", "D"), "test": ("eval.track_1", "E_eval")}
        parts = {
            split: (protocols / f"ASVspoof5.{name}.tsv", [root / f"flac_{mark}"])
            for split, (name, mark) in names.items()
        }
        return _read_parts(self, parts)


def _read_parts(settings: RootedSettings, parts: dict[str, tuple[Path, list[Path]]]) -> Corpus:
    """From each split's protocol and the folders of its audio."""
    wanted = {"auto": list(parts), "test": ["test"], "train": ["train", "validation"]}[settings.split]
    tables = []
    for split, (protocol, folders) in parts.items():
        if split not in wanted:
            continue
        for needed in (protocol, *folders):
            if not needed.exists():
                hint = " To use the evaluation part alone, set `split: test`." if split != "test" else ""
                raise LayoutError(f"{needed} does not exist.{hint}")
        name = pl.col("id") + ".flac"
        elsewhere = {entry.name: entry.path for folder in folders[1:] for entry in os.scandir(folder)}
        path = name.replace_strict(elsewhere, default=pl.lit(f"{folders[0]}/") + name, return_dtype=pl.String)
        tables.append(in_order(read_protocol(protocol).with_columns(path=path, split=pl.lit(split))))
    if not tables:
        raise SpoofgaugeError(f"{settings.format} has no training part. Remove `split: train`.")
    return Corpus(with_useful_breakdowns(pl.concat(tables, how="diagonal").fill_null("")))
