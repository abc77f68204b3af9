"""Between typed rows and the columns of a table.

A nested field is spread over columns: `mean.eer` becomes mean_eer, mean_eer_low and mean_eer_high. An undefined
figure is NaN in a row, and null in a table.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from operator import attrgetter
from typing import Any, TypeVar, get_args

import polars as pl

Row = TypeVar("Row")


def schema_of(kind: type) -> pl.Schema:
    return pl.Schema({_column(path): plain for path, plain in _leaves(kind)})


def to_table(kind: type[Row], rows: Iterable[Row]) -> pl.DataFrame:
    cells = attrgetter(*(path for path, _ in _leaves(kind)))
    return pl.DataFrame([cells(row) for row in rows], schema_of(kind), orient="row").fill_nan(None)


def from_table(kind: type[Row], table: pl.DataFrame) -> list[Row]:
    cells = table.select(schema_of(kind).names()).with_columns(pl.col(pl.Float64).fill_null(math.nan))
    return [_assemble(kind, iter(values)) for values in cells.iter_rows()]


def _leaves(kind: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The dotted path and the type of each plain value in a row."""
    for field in fields(kind):
        if is_dataclass(field.type):
            yield from _leaves(field.type, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, (*get_args(field.type), field.type)[0]


def _column(path: str) -> str:
    return path.removesuffix(".value").replace(".", "_")


def _assemble(kind: Any, values: Iterator[Any]) -> Any:
    return kind(*(_assemble(f.type, values) if is_dataclass(f.type) else next(values) for f in fields(kind)))
