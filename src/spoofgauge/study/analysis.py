"""Every table of a run, for one corpus, from per-clip scores and per-clip quality."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.metrics.intervals import Bootstrap, trials_behind
from spoofgauge.metrics.rates import Floats, evaluate
from spoofgauge.quality import ACCEPTABLE_VISQOL
from spoofgauge.study.breakdowns import Breakdowns

Row = dict[str, Any]
Figures = dict[str, Floats]

SUMMARISED = ("eer", "accuracy", "fixed_error")
OVERALL = "all acceptable"
TABLES = ("metrics", "detectors", "families", "corruptions", "comparisons", "breakdowns", "shortcuts")


@dataclass(frozen=True)
class Condition:
    name: str
    corruption: str
    level: str
    family: str
    severity: int  # 0 for a corruption's mildest level
    visqol: Floats  # for each clip; NaN where there is none
    snr_db: Floats
    mean_visqol: float

    @property
    def acceptable(self) -> bool:
        return self.mean_visqol >= ACCEPTABLE_VISQOL

    def described(self) -> Row:
        return {"condition": self.name, "corruption": self.corruption, "level": self.level}


@dataclass(frozen=True)
class Scored:
    scores: Sequence[Floats]  # for each condition
    threshold: float
    threshold_source: str


@dataclass
class Analysis:
    """The first condition is `clean`. All arrays follow the order of `clips`."""

    clips: pl.DataFrame
    conditions: Sequence[Condition]
    bootstrap: Bootstrap
    break_margin: float
    rows: dict[str, list[Row]] = field(default_factory=lambda: defaultdict(list))

    def tables(self, detectors: Mapping[str, Callable[[], Scored]]) -> dict[str, list[Row]]:
        """Scores are loaded one detector at a time, which bounds memory."""
        self._breakdowns = Breakdowns(self.clips)
        self._trials = trials_behind(self.bootstrap.is_genuine)
        self._acceptable = [n for n, condition in enumerate(self.conditions) if n and condition.acceptable]
        figures = {name: self._detector(name, load()) for name, load in detectors.items()}
        self.rows["comparisons"] += self._comparisons(figures)
        return self.rows

    def _detector(self, detector: str, scored: Scored) -> list[Figures]:
        figures: list[Figures] = []
        for condition, scores in zip(self.conditions, scored.scores, strict=True):
            found = self.bootstrap.measure(scores, scored.threshold)
            figures.append({name: found[name] for name in SUMMARISED})
            names = {"detector": detector, **condition.described()}
            self.rows["metrics"].append(names | self._condition_row(condition, found, figures[0], scored))
            self.rows["breakdowns"] += (names | row for row in self._breakdowns.rows(scores, scored.threshold))
        for family in dict.fromkeys(self.conditions[n].family for n in self._acceptable):
            chosen = [n for n in self._acceptable if self.conditions[n].family == family]
            self.rows["families"].append(
                {"detector": detector, "family": family, **self._mean_columns(figures, chosen)}
            )
        for corruption in dict.fromkeys(condition.corruption for condition in self.conditions[1:]):
            self.rows["corruptions"].append({"detector": detector, **self._corruption_row(corruption, figures)})
        self.rows["detectors"].append({"detector": detector, **self._summary_row(figures, scored)})
        return figures

    def _condition_row(self, condition: Condition, found: Figures, clean: Figures, scored: Scored) -> Row:
        genuines = int(self.bootstrap.is_genuine.sum())
        return {
            "family": condition.family,
            "n_genuine": genuines,
            "n_fake": len(self.clips) - genuines,
            "visqol": condition.mean_visqol,
            "visqol_missing": int(np.isnan(condition.visqol).sum()),
            "snr_db": _mean(condition.snr_db),
            "acceptable": condition.acceptable,
            **self.bootstrap.metric_columns(found),
            "threshold": scored.threshold,
            "threshold_source": scored.threshold_source,
            **self.bootstrap.columns("eer_change", found["eer"] - clean["eer"]),
            **self.bootstrap.columns("fixed_error_change", found["fixed_error"] - clean["fixed_error"]),
        }

    def _means(self, figures: list[Figures], chosen: Sequence[int]) -> Figures:
        """Each corruption weighs the same, however many of its levels are chosen."""
        corruptions = [self.conditions[n].corruption for n in chosen]
        weights = [1 / corruptions.count(corruption) for corruption in corruptions]
        if not chosen:
            return {name: figures[0][name] * math.nan for name in SUMMARISED}
        return {name: np.average([figures[n][name] for n in chosen], axis=0, weights=weights) for name in SUMMARISED}

    def _mean_columns(self, figures: list[Figures], chosen: Sequence[int], prefix: str = "mean") -> Row:
        row: Row = {}
        for name, figure in self._means(figures, chosen).items():
            # A mean over conditions is tighter than any one of them, so only a mean with no spread needs the floor.
            trials = self._trials[name] if len(chosen) == 1 or not np.ptp(figure) else None
            row |= self.bootstrap.columns(f"{prefix}_{name}", figure, trials)
        return row

    def _corruption_row(self, corruption: str, figures: list[Figures]) -> Row:
        levels = [n for n, condition in enumerate(self.conditions) if condition.corruption == corruption]
        rises = {n: figures[n]["fixed_error"] - figures[0]["fixed_error"] for n in levels}
        broken = [
            self.conditions[n]
            for n, rise in rises.items()
            if rise[0] >= self.break_margin - 1e-12 and not self.bootstrap.interval(rise)[0] <= 0
        ]
        mildest = min(broken, key=lambda condition: condition.severity, default=None)
        return {
            "corruption": corruption,
            "breaks_at": mildest and mildest.level,
            "breaks_at_acceptable": mildest and mildest.acceptable,
            **self._mean_columns(figures, [n for n in levels if n in self._acceptable]),
        }

    def _summary_row(self, figures: list[Figures], scored: Scored) -> Row:
        caught = ~self.bootstrap.is_genuine & (scored.scores[0] < scored.threshold)
        evades = np.zeros(len(caught), bool)
        for condition, scores in zip(self.conditions[1:], scored.scores[1:], strict=True):
            evades |= (scores >= scored.threshold) & (condition.visqol >= ACCEPTABLE_VISQOL)
        evasion = self.bootstrap.share(evades, caught) * (1 if len(self.conditions) > 1 else math.nan)
        return {
            **self._mean_columns(figures, [0], "clean"),
            **self._mean_columns(figures, self._acceptable),
            **self.bootstrap.columns("evasion_rate", evasion, int(caught.sum())),
            "fakes_caught": int(caught.sum()),
            "threshold": scored.threshold,
            "threshold_source": scored.threshold_source,
            "lowest_score": float(min(map(np.min, scored.scores))),
            "highest_score": float(max(map(np.max, scored.scores))),
        }

    def _comparisons(self, figures: Mapping[str, list[Figures]]) -> Iterator[Row]:
        names = [OVERALL, *(condition.name for condition in self.conditions)]
        with_mean = {name: [self._means(found, self._acceptable), *found] for name, found in figures.items()}
        for first, second in combinations(figures, 2):
            for condition, one, other in zip(names, with_mean[first], with_mean[second], strict=True):
                row: Row = {"detector": first, "other": second, "condition": condition}
                for name in ("eer", "fixed_error"):
                    row |= self.bootstrap.columns(f"{name}_difference", one[name] - other[name])
                yield row


def shortcut_rows(traits: pl.DataFrame, clips: pl.DataFrame, bootstrap: Bootstrap) -> Iterator[Row]:
    """The EER that each trait of the clean clips reaches alone, in whichever direction is better."""
    is_genuine = (clips["label"] == GENUINE).to_numpy()
    for trait in traits.columns:
        values = traits[trait].to_numpy().astype(np.float64)
        genuine_is_higher = not evaluate(values[is_genuine], values[~is_genuine]).auroc < 0.5
        eer = bootstrap.measure(values if genuine_is_higher else -values, 0)["eer"]
        columns = bootstrap.columns("eer", eer, trials_behind(is_genuine)["eer"])
        yield {"trait": trait, "higher_in": "genuine" if genuine_is_higher else "fake", **columns}


def _mean(values: Floats) -> float:
    present = values[~np.isnan(values)]
    return float(present.mean()) if len(present) else math.nan
