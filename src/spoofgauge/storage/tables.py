"""Tables as people save them: any common separator, any letter case, blank rows, a title above the header."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

import polars as pl

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import read_text

SEPARATORS = "\t;|, "
MOST_TITLE_ROWS = 30
Columns = Mapping[str, Sequence[str]]  # each column's accepted headings, the most telling first


def rows(path: Path, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds something, with its line number and without trailing empty cells."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise SpoofgaugeError(f"{path}, line {reader.line_num}: {error}. Check the quotation marks.") from None


def read_table(path: Path, columns: Columns, required: Sequence[str]) -> pl.DataFrame:
    table = find_table(path, columns, required)
    if table is None:
        wanted = " and ".join(f"`{name}` (or {', '.join(columns[name][1:])})" for name in required)
        raise SpoofgaugeError(f"{path} has no header row that names the columns {wanted}. Add or rename them.")
    return table


def find_table(path: Path, columns: Columns, required: Sequence[str]) -> pl.DataFrame | None:
    """`columns` as text, empty where absent, and `line`. None if no header names the required columns."""
    if path.suffix.lower() == ".parquet":
        return _from_parquet(path, columns, required)
    text = read_text(path)
    for separator in SEPARATORS:
        remaining = rows(path, text, separator)
        for _, header in islice(remaining, MOST_TITLE_ROWS):
            places = _places(path, header, columns)
            if places.keys() >= set(required):
                return _body(path, remaining, header, places, columns)
    return None


def _places(path: Path, header: Sequence[str], columns: Columns) -> dict[str, int]:
    headings = [re.sub(r"[\W_]+", "", cell).lower() for cell in header]
    places = {}
    for name, accepted in columns.items():
        if heading := next((h.replace("_", "") for h in accepted if h.replace("_", "") in headings), None):
            if headings.count(heading) > 1 and len(headings) > headings.count(heading):
                raise SpoofgaugeError(f"{path} has two columns headed '{heading}'. Remove or rename one.")
            places[name] = headings.index(heading)
    return places


def _body(
    path: Path, body: Iterator[tuple[int, list[str]]], header: list[str], places: dict[str, int], columns: Columns
) -> pl.DataFrame:
    lines, records = [], []
    for line, cells in body:
        if len(cells) > len(header):
            raise SpoofgaugeError(
                f"{path}, line {line}: {len(cells)} cells under {len(header)} headings. "
                "Put quotation marks around any value that holds the separator."
            )
        if cells != header:  # files joined end to end repeat it
            lines.append(line)
            records.append(cells + [""] * (len(header) - len(cells)))
    found = {name: pl.Series([record[place] for record in records], dtype=pl.String) for name, place in places.items()}
    return _completed(pl.DataFrame({"line": pl.Series(lines, dtype=pl.Int64), **found}), columns)


def _from_parquet(path: Path, columns: Columns, required: Sequence[str]) -> pl.DataFrame | None:
    try:
        table = pl.read_parquet(io.BytesIO(path.read_bytes()))
        places = _places(path, table.columns, columns)
        found = {name: table.to_series(place).cast(pl.String).fill_null("") for name, place in places.items()}
    except (OSError, pl.exceptions.PolarsError) as error:
        raise SpoofgaugeError(f"cannot read {path}: {error}. Check the path and the file.") from None
    return _completed(pl.DataFrame(found).with_row_index("line", 1), columns) if found.keys() >= set(required) else None


def _completed(table: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    return table.with_columns(pl.lit("").alias(name) for name in columns if name not in table.columns)


def refuse(path: Path, faulty: pl.DataFrame, message: str) -> None:
    """Raise for the first row of `faulty`, if it has any. `message` may name its columns in braces."""
    if len(faulty):
        first = faulty.row(0, named=True)
        more = f" ({len(faulty) - 1:,} more lines have this fault.)" if len(faulty) > 1 else ""
        raise SpoofgaugeError(f"{path}, line {first['line']}: {message.format(**first)}{more}")
