"""The main figures as text. This reads only what it prints, so that a run with nothing to do ends at once."""

import json
from collections.abc import Mapping
from pathlib import Path

from spoofgauge.storage.files import read_text

SUMMARY, NOTES, PAGE = "summary.json", "notes.txt", "report.html"
Summary = Mapping[str, Mapping[str, Mapping[str, float]]]  # by corpus, detector and figure; the undefined are absent

_HEADINGS = ("Detector", "Clean EER", "Mean EER", "Fakes accepted", "Genuine rejected", "Evasion", "Accusation", "Rank")
_ALWAYS_SHOWN = ("Fakes accepted", "Genuine rejected")
_UNDEFINED = "undefined"
_LEGEND = (
    "Means are over a suite, or else over the deployment's conditions and those that still sound acceptable.\n"
    "Fakes accepted and genuine rejected are at the fixed threshold: clean -> mean.\n"
)
_ON_RANKS = "Detectors that this corpus cannot tell apart share a rank.\n"


def print_summary(folder: Path) -> None:
    """Sum up a folder of saved results."""
    print(summary_text(json.loads(read_text(folder / SUMMARY)), read_text(folder / NOTES)))
    print(f"Report: {(folder / PAGE).resolve()}")


def summary_text(summary: Summary, notes: str) -> str:
    """Nothing is wrapped or cut, whatever the terminal's width."""
    lines = []
    for corpus, detectors in summary.items():
        rows = [(name, *_cells(figures, len(detectors) > 1)) for name, figures in detectors.items()]
        columns = [each for each in zip(_HEADINGS, *rows, strict=True) if each[0] in _ALWAYS_SHOWN or any(each[1:])]
        table = [[cell or _UNDEFINED for cell in row] for row in zip(*columns, strict=True)]
        first, *widths = (max(map(len, cells)) for cells in zip(*table, strict=True))
        aligned = ("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in table)
        lines += [corpus, *aligned, ""]
    on_ranks = _ON_RANKS if any(len(detectors) > 1 for detectors in summary.values()) else ""
    return "\n".join([*lines, _LEGEND + on_ranks + notes]).rstrip()


def _cells(figures: Mapping[str, float], is_ranked: bool) -> list[str]:
    """Empty where a figure is undefined."""

    def shown(*names: str) -> str:
        return " -> ".join(f"{figures[name]:.1%}" for name in names if name in figures)

    rates = [shown(f"clean_{rate}", f"mean_{rate}") for rate in ("false_accept_rate", "miss_rate")]
    rank = str(figures.get("rank", "")) if is_ranked else ""
    flipped = [shown(f"{direction}_rate", f"search_{direction}_rate") for direction in ("evasion", "accusation")]
    return [shown("clean_eer"), shown("mean_eer"), *rates, *flipped, rank]
