"""What an enhancer in front of a detector changes, on the same clips. Each of the two has its own threshold."""

from collections.abc import Iterator, Mapping, Sequence

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.study.conditions import Condition
from spoofgauge.study.detector_figures import CHANGING, DetectorFigures
from spoofgauge.study.rows import OVERALL, DefenceRow


def defence_rows(detectors: Sequence[DetectorFigures], plain_of: Mapping[str, str]) -> Iterator[DefenceRow]:
    by_name = {one.name: one for one in detectors}
    for name, plain_name in plain_of.items():
        if name in by_name and plain_name in by_name:
            enhanced, plain = by_name[name], by_name[plain_name]
            shared = [condition for condition in plain.counted if condition in enhanced.counted]
            families = {each.family: [other for other in shared if other.family == each.family] for each in shared}
            for family, chosen in {CLEAN: plain.measured.conditions[:1], **families, OVERALL: shared}.items():
                if chosen:
                    yield _row(enhanced, plain, family, chosen)


def _row(enhanced: DetectorFigures, plain: DetectorFigures, family: str, chosen: Sequence[Condition]) -> DefenceRow:
    bootstrap, changes = plain.bootstrap, {}
    for metric in CHANGING:
        # Both draw their training seeds under one name, which pairs those too.
        after, before = (bootstrap.over_seeds(one.mean(metric, chosen), plain.name) for one in (enhanced, plain))
        changes[f"{metric}_change"] = bootstrap.difference(metric, after, before)
    return DefenceRow(plain.corpus, enhanced.name, plain.name, family, len(chosen), **changes)
