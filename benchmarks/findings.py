"""The paper's four findings, from a run of the preset `findings`: python -m benchmarks.findings RESULTS FIGURES

It prints a table of verdicts, and draws a figure for each. docs/paper.md gives the rule in words.
"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from spoofgauge import load_results
from spoofgauge.metrics.intervals import RESAMPLES, Bootstrap, Estimate
from spoofgauge.metrics.rates import Floats
from spoofgauge.report import style

SMALL_NETWORKS = ("lfcc_lcnn", "rawnet2")
WHISPERS = {"whisper_tiny": 8, "whisper_base": 20, "whisper_small": 88}  # millions of parameters in the encoder
AUGMENTED = {"lfcc_lcnn": "lfcc_lcnn_augmented", "whisper_tiny": "whisper_tiny_augmented"}
SEEN = ("pitch_shift", "time_stretch", "opus")
NEURAL_CODECS = ("mimi", "lyra")
MOST_CLEAN_EER = 0.2  # a detector above it has not learned the task, and so has no robustness to compare


class Errors:
    """Equal error rates, each followed by its values on resamples of the prompts and of the training seeds."""

    def __init__(self, clips: pl.DataFrame, metrics: pl.DataFrame) -> None:
        counted = metrics.filter(pl.col("acceptable") | (pl.col("corruption") == "clean"))
        self.family: dict[str, str] = dict(
            counted.filter(pl.col("corruption") != "clean")["corruption", "family"].rows()
        )
        clips = clips.join(counted["detector", "condition"], ["detector", "condition"]).sort("seed", "id")
        one_each = clips.unique("id").sort("id")
        self.bootstrap = Bootstrap(one_each["group"], (one_each["label"] == "genuine").to_numpy(), RESAMPLES, seed=0)
        self._rates = {
            (name, corruption): self.bootstrap.over_seeds(
                np.array([self._over_levels(seed) for seed in rows.partition_by("seed")]), name
            )
            for (name, corruption), rows in clips.partition_by("detector", "corruption", as_dict=True).items()
        }

    def _over_levels(self, rows: pl.DataFrame) -> Floats:
        levels = rows.partition_by("condition")
        return np.mean([self.bootstrap.measure(level["score"].to_numpy(), 0)["eer"] for level in levels], axis=0)

    def mean(self, detectors: Iterable[str], corruptions: Sequence[str] | None = None) -> Floats:
        """Over all acceptable corruptions, unless they are named. Undefined if there is nothing to average."""
        chosen = self.family if corruptions is None else corruptions
        found = [self._rates[name, each] for name in detectors for each in chosen if (name, each) in self._rates]
        return np.mean(found, axis=0) if found else np.full(1 + RESAMPLES, np.nan)

    def was_run(self, detector: str) -> bool:
        return (detector, "clean") in self._rates

    def learned(self, detectors: Iterable[str]) -> list[str]:
        return [name for name in detectors if self.mean([name], ["clean"])[0] <= MOST_CLEAN_EER]

    def of_families(self, *families: str) -> list[str]:
        return [corruption for corruption, family in self.family.items() if family in families]

    def above(self, higher: Floats, lower: Floats) -> Estimate:
        return self.bootstrap.difference("eer", higher, lower)


@dataclass
class Finding:
    name: str
    claims: dict[str, Estimate]  # differences that the paper expects to be above 0
    drawn: dict[str, Floats]

    @property
    def verdict(self) -> str:
        if any(claim.high < 0 for claim in self.claims.values()):
            return "disagrees"
        return "agrees" if all(claim.low > 0 for claim in self.claims.values()) else "undecided"


def families(errors: Errors) -> Finding:
    detectors = errors.learned([*SMALL_NETWORKS, *WHISPERS])
    groups = {family: errors.of_families(family) for family in ("noise", "modification", "compression")}
    groups |= {codec: [codec] for codec in NEURAL_CODECS}
    eer = {name: errors.mean(detectors, group) for name, group in ({"clean": ["clean"]} | groups).items()}
    others = [name for name in errors.of_families("modification", "compression") if name not in NEURAL_CODECS]
    claims = {f"{name} - noise": errors.above(eer[name], eer["noise"]) for name in ("modification", "compression")}
    claims |= {
        f"{name} - the others": errors.above(eer[name], errors.mean(detectors, others)) for name in NEURAL_CODECS
    }
    return Finding("families", claims, eer)


def foundation(errors: Errors) -> Finding:
    small, large = errors.learned(SMALL_NETWORKS), errors.learned(WHISPERS)
    claims = {"small networks - Whisper": errors.above(errors.mean(small), errors.mean(large))}
    return Finding("foundation", claims, {name: errors.mean([name]) for name in (*small, *large)})


def size(errors: Errors) -> Finding:
    eer = {name: errors.mean(errors.learned([name])) for name in WHISPERS}
    (tiny, base, small), (first_step, second_step) = eer.values(), np.diff(list(WHISPERS.values()))
    claims = {
        "tiny - small": errors.above(tiny, small),
        "gain of the first 12 M parameters - of 12 M later ones": errors.above(
            tiny - base, (base - small) * first_step / second_step
        ),
    }
    return Finding("size", claims, {f"{name}, {millions} M": eer[name] for name, millions in WHISPERS.items()})


def augmentation(errors: Errors) -> Finding:
    plain = [name for name in errors.learned(AUGMENTED) if errors.was_run(AUGMENTED[name])]
    augmented = [AUGMENTED[name] for name in plain]
    groups = {"seen": list(SEEN), "unseen": [name for name in errors.family if name not in SEEN]}
    claims = {
        f"plain - augmented, {name}": errors.above(errors.mean(plain, group), errors.mean(augmented, group))
        for name, group in groups.items()
    }
    pairs = [name for pair in zip(plain, augmented, strict=True) for name in pair]
    drawn = {f"{kind}: {name}": errors.mean([name], group) for kind, group in groups.items() for name in pairs}
    return Finding("augmentation", claims, drawn)


FINDINGS = (families, foundation, size, augmentation)


def draw(finding: Finding, errors: Errors, path: Path) -> None:
    estimates = [errors.bootstrap.estimate("eer", figure) for figure in finding.drawn.values()]
    with style.styled():
        figure = style.new_figure(6, 0.8 + 0.28 * len(estimates))
        axes, (values, lows, highs) = figure.subplots(), style.spread(estimates, 100)
        axes.errorbar(values, list(finding.drawn), xerr=[values - lows, highs - values], fmt="o")
        axes.set(
            xlabel="Mean EER (%), with its 95 % interval",
            xlim=(0, max(50, highs.max() + 2)),
            ylim=(len(estimates) - 0.5, -0.5),
        )
        figure.savefig(path, dpi=110, bbox_inches="tight")


def main(results_folder: Path, figures_folder: Path) -> None:
    results = load_results(results_folder)
    errors = Errors(results.clips, results.metrics)
    figures_folder.mkdir(parents=True, exist_ok=True)
    print("| Finding | Verdict | Difference | Points of EER |\n|---|---|---|---|")
    for finding in (find(errors) for find in FINDINGS):
        for name, claim in finding.claims.items():
            points = f"{100 * claim.value:.1f} [{100 * claim.low:.1f}, {100 * claim.high:.1f}]"
            print(f"| {finding.name} | {finding.verdict} | {name} | {points if claim.is_defined else 'not run'} |")
        if any(claim.is_defined for claim in finding.claims.values()):
            draw(finding, errors, figures_folder / f"findings_{finding.name}.png")
    plain = [*SMALL_NETWORKS, *WHISPERS]
    print("\nLeft out, as not learned or not run:", ", ".join(sorted({*plain} - {*errors.learned(plain)})) or "none")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
