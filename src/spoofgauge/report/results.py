"""Results as users hold them: they show themselves, plot, save and load. Only drawing imports matplotlib."""

from dataclasses import fields
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Self

from spoofgauge.report.check import Check
from spoofgauge.report.corpus_results import by_corpus
from spoofgauge.report.page import render_overview
from spoofgauge.report.reading import read_results
from spoofgauge.report.summary import summary_text
from spoofgauge.report.tables import notes_of, summary_of
from spoofgauge.storage import ownership
from spoofgauge.study import results as study
from spoofgauge.study.check import run_check

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Results(study.Results):
    @classmethod
    def of(cls, results: study.Results) -> Self:
        return cls(**{field.name: getattr(results, field.name) for field in fields(results)})

    def __repr__(self) -> str:
        corpora = by_corpus(self)
        return summary_text(summary_of(corpora), notes_of(corpora))

    def _repr_html_(self) -> str:
        return render_overview(by_corpus(self))

    def plot(self) -> dict[str, "Figure"]:
        """Every figure, by its name under figures/: "CORPUS/mp3", "CORPUS/heat_map_eer" and so on."""
        from spoofgauge.report import figures, style

        with style.styled():
            return dict(figures.all_figures(by_corpus(self)))

    def check(self, against: "study.Results | str | PathLike[str] | None" = None, detector: str | None = None) -> Check:
        """What `spoofgauge check` does. `against` is an earlier run, or its folder."""
        earlier = load_results(against) if isinstance(against, str | PathLike) else against
        return Check(**vars(run_check(self, earlier, detector)))

    def save(self, folder: str | PathLike[str]) -> None:
        """Write all that a run leaves in results/. Only files that spoofgauge wrote are replaced."""
        from spoofgauge.report.writing import write_results

        with TemporaryDirectory(prefix="spoofgauge-") as staged:
            write_results(self, Path(staged))
            ownership.publish(Path(staged), Path(folder).expanduser())


def load_results(folder: str | PathLike[str]) -> Results:
    """Read what a run or `Results.save` wrote."""
    return Results.of(read_results(Path(folder).expanduser()))
