"""`list`."""

from spoofgauge.cli.output import print_table
from spoofgauge.corpora import FORMATS
from spoofgauge.corruptions.catalogue import CHAINS, CORRUPTIONS
from spoofgauge.corruptions.levels import label
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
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
                ", ".join(map(label, entry.levels)) + " (needs weights)" * bool(entry.weights),
            )
            for name, entry in CORRUPTIONS.items()
        ]
    )
    print()
    print_table([("CHAIN", "STEPS"), *((name, ", ".join(steps)) for name, steps in CHAINS.items())])
    print()
    print_table(
        [("ARCHITECTURE", "DEFAULT BACKBONE"), *((name, a.backbone or "") for name, a in ARCHITECTURES.items())]
    )
    print(f"\nYour own detector: {', '.join(kind.kind for kind in KINDS if kind is not ArchitectureSettings)}")
    print(f"Corpus formats: {', '.join(FORMATS)}")
