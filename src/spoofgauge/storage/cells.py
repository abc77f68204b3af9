"""Cut lines of text into cells. A stray quotation mark never swallows a row."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

BLANKS = " "  # as a separator: any run of spaces and tabs
NUMBER = "number"
MOST_LINES_IN_A_CELL = 100


@dataclass(frozen=True)
class Vocabulary:
    """What tells a header from a row of data."""

    headings: frozenset[str]  # as `plain` spells them
    kind_of: Callable[[str], str]  # NUMBER, another name for a kind of value, or "" for any other text
    spaced_name: str = ""  # a pattern for a first cell that may hold blanks without quotation marks

    def kinds(self, cells: Sequence[str]) -> set[tuple[int, str]]:
        return {(place, kind) for place, cell in enumerate(cells) if (kind := self.kind_of(cell))}


class Row(NamedTuple):
    line: int
    cells: list[str]


def plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading).lower()


def rows(lines: list[str], first_line: int, separator: str, vocabulary: Vocabulary) -> Iterator[Row]:
    """Each row that holds something, without trailing empty cells."""
    spaced_name = re.compile(vocabulary.spaced_name) if separator == BLANKS and vocabulary.spaced_name else None
    place = first_line - 1
    while place < len(lines):
        line, used = lines[place], 1
        if '"' in line:
            cells, used = _quoted(lines, place, separator, vocabulary)
        elif spaced_name and (name := spaced_name.match(line)):
            cells = [name.group().strip(), *line[name.end() :].split()]
        else:
            cells = _split(line, separator)
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(place + 1, cells)
        place += used


def _split(line: str, separator: str) -> list[str]:
    return line.split() if separator == BLANKS else [cell.strip() for cell in line.split(separator)]


def _quoted(lines: list[str], start: int, separator: str, vocabulary: Vocabulary) -> tuple[list[str], int]:
    """The cells of a row with quotation marks, and how many lines it takes.

    A quoted cell may hold line breaks, but never a line that is a row itself: there the mark is only text.
    """
    text = lines[start].replace("\t", " ") if separator == BLANKS else lines[start]
    if cells := _parsed(text, separator):
        return cells, 1
    literal = _literal(text, separator)
    kinds, widest = vocabulary.kinds(literal), 0
    for used, line in enumerate(lines[start + 1 : start + MOST_LINES_IN_A_CELL], 2):
        later = _literal(line, separator)
        if cells is not None or kinds & vocabulary.kinds(later):
            break
        text, widest = f"{text}\n{line}", max(widest, len(later))
        cells = _parsed(text, separator) if '"' in line else None
        # With no telling values to go by, lines that each have all the cells are rows.
        if cells and (kinds or min(len(literal), widest) < len(cells)):
            return cells, used
    return literal, 1


def _parsed(text: str, separator: str) -> list[str] | None:
    """The cells by the rules of CSV: none if the text breaks them, and None while a quotation is open."""
    for drops_padding in (False, True):
        attempt = re.sub(f'" +(?=$|[{separator}])', '"', text) if drops_padding else text
        # The reader takes the spare line only to go on with an open quotation.
        reader = csv.reader([attempt, ""], delimiter=separator, skipinitialspace=True, strict=True)
        try:
            return [cell.strip() for cell in next(reader)]
        except csv.Error:
            if reader.line_num > 1:
                return None
    return []


def _literal(line: str, separator: str) -> list[str]:
    return [cell[1:-1] if re.fullmatch('".*"', cell) else cell for cell in _split(line, separator)]
