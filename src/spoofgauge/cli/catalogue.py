"""`list`."""

from spoofgauge.cli.output import print_table
from spoofgauge.corpora import FORMATS
from spoofgauge.corruptions.catalogue import CHAINS, CORRUPTIONS
from spoofgauge.corruptions.levels import label
from spoofgauge.corruptions.suites import SUITES
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.kinds.published import PublishedSettings
from spoofgauge.detectors.published import PUBLISHED, Published
from spoofgauge.detectors.settings import KINDS
from spoofgauge.models.architectures import ARCHITECTURES


def show() -> None:
    print_table(
        [("CORRUPTION", "FAMILY", "LEVEL", "DEFAULT LEVELS")]
        + [
            (
                name,
                entry.family,
                entry.axis,
                ", ".join(map(label, entry.levels))
                + " (needs weights)" * bool(entry.weights)
                + " (optional)" * entry.is_optional,
            )
            for name, entry in CORRUPTIONS.items()
        ]
    )
    print()
    print_table([("CHAIN", "STEPS"), *((name, ", ".join(steps)) for name, steps in CHAINS.items())])
    print()
    print_table([("SUITE", "CORRUPTIONS"), *((name, ", ".join(suite)) for name, suite in SUITES.items())])
    print()
    print_table(
        [("PUBLISHED DETECTOR", "TRAINED ON", "PUBLISHED EER", "LICENCE", "SOURCE")]
        + [(name, _corpora(p), p.eer, p.licence, str(p.source)) for name, p in PUBLISHED.items()]
    )
    print()
    print_table(
        [("ARCHITECTURE", "DEFAULT BACKBONE"), *((name, a.backbone or "") for name, a in ARCHITECTURES.items())]
    )
    own = [kind.kind for kind in KINDS if kind not in (ArchitectureSettings, PublishedSettings)]
    print(f"\nYour own detector: {', '.join(own)}")
    print(f"Corpus formats: {', '.join(FORMATS)}")


def _corpora(entry: Published) -> str:
    return entry.trained_on[0] if entry.corpus_count == 1 else f"{entry.corpus_count} corpora"
