"""Tables of text as people save them: any common separator, blank rows, a title, a header or none."""

import re
from collections import Counter
from itertools import islice, pairwise
from pathlib import Path

import polars as pl

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.cells import BLANKS, NUMBER, Row, Vocabulary, plain, rows

SEPARATORS = "\t;|," + BLANKS  # of two that make equal sense, the earlier is taken
SAMPLED_ROWS = 100


def read_rows(path: Path, text: str, vocabulary: Vocabulary) -> tuple[list[str] | None, pl.DataFrame]:
    """The header, if there is one, and the rows below it: `line`, and a column of text for each position."""
    if "\0" in text:
        raise SpoofgaugeError(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.")
    lines = text.split("\n")
    sample = _best_sample(lines, vocabulary)
    separator, (header, first_line) = sample.separator, sample.top()
    width = len(header) if header else sample.usual_width if separator == BLANKS else sample.widest_from(first_line)
    numbers, joined = [], []
    for line, cells in rows(lines, first_line, separator, vocabulary):
        if len(cells) > width or (len(cells) < width and separator == BLANKS and not header):
            against = f"under {width} headings" if header else f"where other lines have {width}"
            raise SpoofgaugeError(
                f"{path}, line {line}: {len(cells)} cells {against}. "
                "Correct it, or put quotation marks around any value that holds the separator."
            )
        if cells != header:  # files joined end to end repeat it
            numbers.append(line)
            joined.append("\0".join(cells))  # one string is far quicker to hand to polars than a list
    table = pl.DataFrame({"line": numbers, "cells": joined}, schema={"line": pl.Int64, "cells": pl.String})
    table = table.with_columns(pl.col("cells").str.split("\0"))
    columns = {str(place): pl.col("cells").list.get(place, null_on_oob=True).fill_null("") for place in range(width)}
    return header, table.select("line", **columns)


class _Sample:
    """The first rows of a file, as one separator cuts them."""

    def __init__(self, lines: list[str], separator: str, vocabulary: Vocabulary) -> None:
        self.separator, self._headings = separator, vocabulary.headings
        self._rows = list(islice(rows(lines, 1, separator, vocabulary), SAMPLED_ROWS))
        self._kinds = {row.line: vocabulary.kinds(row.cells) for row in self._rows}
        # Rows that are surely data: the later half, less any titles that reach into it.
        later = self._rows[len(self._rows) // 2 :]
        last = self._kinds[later[-1].line] if later else set()
        self._data = [row for row in later if self._kinds[row.line] & last] or later
        self._typical = {kind for row in self._data for kind in self._kinds[row.line]}
        widths = Counter(len(row.cells) for row in self._data)
        self.usual_width = max(widths, key=lambda width: (widths[width], width), default=0)

    def widest_from(self, line: int) -> int:
        return max((len(row.cells) for row in self._rows if row.line >= line), default=0)

    def sense(self) -> tuple[bool, ...]:
        """Greater for the separator that the file really has."""
        later = self._rows[len(self._rows) // 2 :]
        divided = [row for row in self._data if len(row.cells) > 1]
        with_values = [row for row in later if len(row.cells) > 1 and self._kinds[row.line]]
        # `a 2,5` has a decimal comma, and `a, 2.5` has none.
        cuts_numbers = self.separator == "," and all(re.search(r"\s-?\d+$", row.cells[0]) for row in divided)
        is_even = len({len(row.cells) for row in self._data}) == 1
        return 4 * len(with_values) >= len(later), 2 * len(divided) >= len(self._data), not cuts_numbers, is_even

    def named_header(self) -> Row | None:
        """A row above all data that has two headings we know."""
        for row in self._rows:
            if self._likeness(row) - {NUMBER} and len(row.cells) >= self.usual_width:
                break
            # A title may have words that look like headings, but has more of them than there are columns.
            is_prose = self.separator == BLANKS and len(row.cells) > self.widest_from(row.line + 1) > 0
            if len(self._headings.intersection(map(plain, row.cells))) >= 2 and not is_prose:
                return row
        return None

    def top(self) -> tuple[list[str] | None, int]:
        """The header, and the line on which the data starts. What may be data is never passed over as a title."""
        if header := self.named_header():
            return header.cells, header.line + 1
        for row, below in pairwise(self._rows):
            if self._likeness(row) - {NUMBER} or _is_numbered_like(row, below):
                return None, row.line
            if len(row.cells) < self.usual_width or (self.separator == BLANKS and len(row.cells) > self.usual_width):
                continue
            is_known = [plain(cell) in self._headings for cell in row.cells]
            if self._likeness(row) and not is_known[0]:
                return None, row.line
            is_above_data = bool(self._likeness(below)) or not self._typical
            if is_above_data and (any(is_known) or NUMBER in self._likeness(below)):
                return row.cells, row.line + 1
            # It is as wide as the data. A title stands apart, or lacks the numbers that the data has.
            stands_apart = below.line > row.line + 1 or any(plain(cell) in self._headings for cell in below.cells)
            has_numbers = any(kind == NUMBER for place, kind in self._typical if place)
            if not (self._typical and (stands_apart or has_numbers)):
                return None, row.line
        return None, self._rows[-1].line if self._rows else 1

    def _likeness(self, row: Row) -> set[str]:
        """The kinds of value that a row has where the data has them too."""
        return {kind for _, kind in self._kinds[row.line] & self._typical}


def _is_numbered_like(row: Row, other: Row) -> bool:
    """As LA_E_01 is like LA_E_02. A bare number may be a heading that pandas wrote."""
    name, other_name = (re.sub(r"\d+", "0", each.cells[0]) for each in (row, other))
    return name == other_name and "0" in name and name != "0"


def _best_sample(lines: list[str], vocabulary: Vocabulary) -> _Sample:
    samples = [_Sample(lines, separator, vocabulary) for separator in SEPARATORS]
    headed = {sample: header.line for sample in samples if (header := sample.named_header())}
    return min(headed, key=headed.__getitem__) if headed else max(samples, key=_Sample.sense)
