"""Every table and the whole report, from made-up scores: for a study like the paper's, and for a very large corpus."""

import resource
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import cpu_seconds
from spoofgauge.quality.traits import Traits
from spoofgauge.report.writing import write_results
from spoofgauge.study.conditions import conditions_of
from spoofgauge.study.measurements import DetectorScores, Measurements, Quality
from spoofgauge.study.results import analyse
from spoofgauge.study.settings import StudySettings

SIZES = (
    {"clips": 5240, "detectors": 15, "speakers": 1, "generators": 6},
    {"clips": 700_000, "detectors": 2, "speakers": 2000, "generators": 16},
)


def made_up(conditions, clips, detectors, speakers, generators):
    """A fifth of the clips are genuine, and each clip is its own group, as in ASVspoof 5."""
    rng, names = np.random.default_rng(0), [condition.name for condition in conditions]
    is_genuine = rng.random(clips) < 0.2
    table = pl.DataFrame(
        {
            "id": np.arange(clips),
            "label": np.where(is_genuine, "genuine", "fake"),
            "group": np.arange(clips),
            "speaker": rng.integers(speakers, size=clips),
            "generator": np.where(is_genuine, "", rng.integers(generators, size=clips).astype(str)),
        }
    ).cast(pl.String)
    visqol, snr_db = ({name: rng.uniform(2.5, 4, clips) for name in names} for _ in range(2))
    quality = Quality(visqol, snr_db, pl.DataFrame({trait: rng.random(clips) for trait in Traits._fields}))

    def scores(seed):
        draws = np.random.default_rng(seed)
        return {name: draws.standard_normal(clips) + 2 * is_genuine for name in names}

    scored = {f"detector {seed}": DetectorScores(lambda seed=seed: scores(seed)) for seed in range(detectors)}
    return Measurements("corpus", table, conditions, {16_000: quality}, scored)


def main():
    settings = StudySettings()
    conditions = conditions_of(settings.recipes.values())
    for size in SIZES:
        measurements, started = made_up(conditions, **size), cpu_seconds()
        results, analysed = analyse(settings, [measurements]), cpu_seconds()
        with tempfile.TemporaryDirectory() as folder:
            write_results(results, Path(folder))
            page_mb, clips_mb = (Path(folder, name).stat().st_size / 1e6 for name in ("report.html", "clips.parquet"))
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"  {len(conditions)} conditions, " + ", ".join(f"{count:,} {what}" for what, count in size.items()))
        print(f"    tables {analysed - started:.0f} s, report {cpu_seconds() - analysed:.0f} s, peak {peak_mb:.0f} MB")
        print(f"    report.html {page_mb:.1f} MB, clips.parquet {clips_mb:.0f} MB", flush=True)
