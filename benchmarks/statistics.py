"""Every table for 15 detectors, 90 conditions and 5,240 clips, with 1,000 resamples."""

import resource

import numpy as np
import polars as pl

from benchmarks.timing import cpu_seconds
from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.study.analysis import Analysis, Condition, Scored

CLIPS = 5240


def main():
    rng, started = np.random.default_rng(0), cpu_seconds()
    is_genuine = np.arange(CLIPS) % 2 == 0
    generators = np.where(is_genuine, "", rng.integers(6, size=CLIPS).astype(str))
    clips = pl.DataFrame({"label": np.where(is_genuine, "genuine", "fake"), "generator": generators, "speaker": "LJ"})
    conditions = [
        Condition(str(n), str(n // 5), str(n), "noise", n, *rng.uniform(2.5, 4, (2, CLIPS)), 3.25) for n in range(90)
    ]

    def scored():
        return Scored(list(rng.standard_normal((90, CLIPS)) + 2 * is_genuine), 1.0, "user")

    analysis = Analysis(clips, conditions, Bootstrap(np.arange(CLIPS) // 2, is_genuine, 1000, 0), 0.1)
    analysis.tables({str(n): scored for n in range(15)})
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"  {cpu_seconds() - started:.0f} s; this process has peaked at {peak_mb:.0f} MB")
