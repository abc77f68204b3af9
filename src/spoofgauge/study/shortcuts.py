"""The audit for shortcuts: traits of the clean clips that give the class away without any detector."""

from collections.abc import Iterator

import numpy as np

from spoofgauge.metrics.intervals import Bootstrap
from spoofgauge.metrics.rates import evaluate
from spoofgauge.quality.traits import Traits
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.rows import ShortcutRow


def shortcut_rows(measured: Measurements, bootstrap: Bootstrap) -> Iterator[ShortcutRow]:
    """The EER that each trait reaches alone at each sample rate, in whichever direction is better."""
    is_genuine = measured.is_genuine
    for sample_rate, quality in sorted(measured.quality.items()):
        for trait in (trait for trait in Traits._fields if trait in quality.traits.columns):
            values = quality.traits[trait].to_numpy().astype(np.float64)
            if not np.isfinite(values).all():  # some clips were measured before there was such a trait
                continue
            genuine_is_higher = not evaluate(values[is_genuine], values[~is_genuine]).auroc < 0.5
            eer = bootstrap.estimate("eer", bootstrap.measure(values if genuine_is_higher else -values, 0)["eer"])
            yield ShortcutRow(measured.corpus, trait, "genuine" if genuine_is_higher else "fake", eer, sample_rate)
