"""Does RawGAT-ST learn? Its graph layers stay at chance for hundreds of steps, each of which costs 20 s on a core.

So they first train alone, on the output of the untrained encoders, which is computed once. Then the whole network
trains. Both stages use the product's loop, and the clips of small_networks.yaml. In that study's folder:

    spoofgauge run shards && python CHECKOUT/benchmarks/studies/rawgat_st.py
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from spoofgauge.detectors.catalogue import ARCHITECTURES, WINDOW_SAMPLES
from spoofgauge.detectors.networks.base import log_odds
from spoofgauge.detectors.networks.rawgat_st import RawGatSt
from spoofgauge.detectors.window import Window
from spoofgauge.memory import reuse_freed_memory
from spoofgauge.metrics.intervals import RESAMPLES, Bootstrap
from spoofgauge.pipeline import places
from spoofgauge.pipeline.params import read_params
from spoofgauge.pipeline.planner import make_plan
from spoofgauge.shards import read_index
from spoofgauge.training.data import ShardClips
from spoofgauge.training.detector import judge
from spoofgauge.training.loop import Trainer

FIGURES = ("eer", "auroc")
WHOLE = replace(ARCHITECTURES["rawgat_st"].recipe, epochs=5, batch_size=8, genuine_weight=0.5)
GRAPH = replace(WHOLE, epochs=100, learning_rate=3e-3, final_learning_rate=None)


class GraphLayers(torch.nn.Module):
    def __init__(self, network):
        super().__init__()
        self.network = network

    def forward(self, encoded):
        return self.network.decide(encoded)


class Encoded:
    @torch.no_grad()
    def __init__(self, network, clips):
        windows, labels = zip(*clips.batches(1, None), strict=True)
        self.images = torch.cat([network.eval().encode(network.front_end(torch.from_numpy(w))) for w in windows])
        self.labels = np.concatenate(labels)

    def __len__(self):
        return len(self.labels)

    def batches(self, size, epoch):
        order = torch.arange(len(self)) if epoch is None else torch.randperm(len(self))
        return ((self.images[part].numpy(), self.labels[part.numpy()]) for part in order.split(size))


@torch.no_grad()
def set_batch_norms(network, clips):
    torch.optim.swa_utils.update_bn((torch.from_numpy(windows) for windows, _ in clips.batches(8, 0)), network)


@torch.no_grad()
def show(stage, network, test, groups):
    scores, is_genuine = log_odds(network.eval().decide(test.images)).double().numpy(), test.labels == 1
    bootstrap = Bootstrap(groups, is_genuine, RESAMPLES, seed=0)
    row = bootstrap.metric_columns(bootstrap.measure(scores, 0))
    figures = (f"{name} {row[name]:.2f} [{row[name + '_low']:.2f}, {row[name + '_high']:.2f}]" for name in FIGURES)
    print(f"{stage}: {', '.join(figures)}", flush=True)


def main():
    reuse_freed_memory()
    plan = make_plan(read_params(places.PARAMS), fetch=False)
    tars = {job.split: Path(job.output, "clean.tar") for job in plan.of_rule("clean")}
    clips = {split: ShardClips([tar], Window(WINDOW_SAMPLES), seed=0) for split, tar in tars.items()}
    groups = read_index(tars["test"])["group"].to_numpy()
    torch.manual_seed(WHOLE.seed)
    network = RawGatSt()
    set_batch_norms(network, clips["train"])
    encoded = {split: Encoded(network, clips[split]) for split in clips}
    show("untrained", network, encoded["test"], groups)
    with tempfile.TemporaryDirectory() as folder:
        Trainer(GraphLayers(network), GRAPH, judge, Path(folder, "graph.pt")).fit(
            encoded["train"], encoded["validation"]
        )
        show("graph layers", network, encoded["test"], groups)
        Trainer(network, WHOLE, judge, Path(folder, "whole.pt")).fit(clips["train"], clips["validation"])
    show("whole network", network, Encoded(network, clips["test"]), groups)


if __name__ == "__main__":
    main()
