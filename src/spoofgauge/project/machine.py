"""Where a run's jobs go: this machine, or a cluster."""

from dataclasses import dataclass, field

from spoofgauge.parallel import usable_cores
from spoofgauge.project import gpus


@dataclass(frozen=True)
class Machine:
    cores: int = field(default_factory=usable_cores)  # on a cluster, how many jobs may run at once
    cards: int = field(default_factory=lambda: len(gpus.visible_cards()))
    is_cluster: bool = False

    def slots(self, gpu: bool) -> int:
        return max(1, self.cards if gpu else self.cores)
