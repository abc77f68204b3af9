"""The one reader of users' tables: delimited text, JSON Lines or Parquet. Every row is read, or the file is refused."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.storage import embedded
from spoofgauge.storage.cells import Vocabulary, plain
from spoofgauge.storage.delimited import read_rows
from spoofgauge.storage.files import read_text


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str] | None
    cells: pl.DataFrame  # `line`, and a column of text for each position
    file_places: tuple[int, ...] = ()  # of Parquet columns with files inside; their cells are the files' names

    @property
    def places(self) -> range:
        return range(self.cells.width - 1)

    def column(self, place: int) -> pl.Series:
        return self.cells[str(place)]

    def heading(self, place: int) -> str:
        return self.header[place] if self.header else ""

    def headed(self, accepted: Iterable[str]) -> int | None:
        """The column with the first of these headings that there is, in any case or spelling."""
        headings = list(map(plain, self.header or ()))
        for heading in map(plain, accepted):
            if headings.count(heading) > 1:
                raise SpoofgaugeError(f"{self.path} has two columns headed '{heading}'. Remove or rename one.")
            if heading in headings:
                return headings.index(heading)
        return None

    def named(self, column: str | int) -> int:
        """The column that a user names, by its heading or by its position from 0."""
        place = self.headed([column]) if isinstance(column, str) else None
        if place is None and str(column).isdecimal():
            place = int(column)
        if place is None or place not in self.places:
            raise self.unclear(f"has no column '{column}'", "Give a heading, or a position")
        return place

    def unclear(self, cause: str, remedy: str) -> SpoofgaugeError:
        """An error that shows the columns."""
        shown = []
        for place in self.places:
            example = "".join(self.column(place).head(1))[:30]
            shown.append(f"{place}: {self.heading(place)} ({example!r})" if self.header else f"{place}: {example!r}")
        return SpoofgaugeError(f"{self.path} {cause}. Its columns are {some(shown, 20) or 'none'}. {remedy}.")


def read_table(path: Path, vocabulary: Vocabulary) -> Table:
    if path.suffix.lower() == ".parquet":
        columns, file_places = embedded.read_columns(path)
        return _table(path, columns, range(1, len(columns) + 1), file_places)
    text = read_text(path)
    if text.lstrip().startswith("{"):
        return _from_json_lines(path, text)
    return Table(path, *read_rows(path, text, vocabulary))


def _from_json_lines(path: Path, text: str) -> Table:
    records: dict[int, dict[str, Any]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                records[number] = {**json.loads(line)}
            except (ValueError, TypeError, RecursionError):
                raise SpoofgaugeError(f"{path}, line {number} is no JSON object. Write one on each line.") from None
    names = dict.fromkeys(name for record in records.values() for name in record)
    columns = {name: [_text(record.get(name)) for record in records.values()] for name in names}
    return _table(path, pl.DataFrame(columns, schema=dict.fromkeys(names, pl.String)), records)


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else "" if value is None else json.dumps(value)


def _table(path: Path, columns: pl.DataFrame, lines: Iterable[int], file_places: tuple[int, ...] = ()) -> Table:
    cells = {str(place): column for place, column in enumerate(columns)}
    return Table(path, columns.columns, pl.DataFrame({"line": list(lines), **cells}), file_places)


def refuse(path: Path, faulty: pl.DataFrame, message: str) -> None:
    """Raise for the first row of `faulty`, if it has any. `message` may name its columns in braces."""
    if len(faulty):
        first = faulty.row(0, named=True)
        more = f" ({len(faulty) - 1:,} more lines have this fault.)" if len(faulty) > 1 else ""
        raise SpoofgaugeError(f"{path}, line {first['line']}: {message.format(**first)}{more}")
