import math
import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.torch import load_file

from spoofgauge import Augment, SpoofgaugeError, evaluate, load_detector
from spoofgauge.detectors import checkpoints
from spoofgauge.detectors.kinds.architecture import ArchitectureSettings
from spoofgauge.detectors.overlap import overlap_notes
from spoofgauge.detectors.training import train_detector
from spoofgauge.detectors.training_clips import ShardClips
from spoofgauge.detectors.window import Window
from spoofgauge.models.architectures import ARCHITECTURES
from spoofgauge.models.checkpoint_info import read_info
from spoofgauge.models.networks.base import Network
from spoofgauge.models.training import Trainer, learning_rate
from spoofgauge.storage.files import digest_file
from spoofgauge.storage.shards import ShardWriter, read_shard
from tests.support.models import small_model
from tests.support.signals import DEMO, level_db, noise, tone

RECIPE = replace(ARCHITECTURES["lfcc_lcnn"].hyperparameters, epochs=4, batch_size=8, learning_rate=0.05)


@pytest.fixture(scope="module")
def shard(tmp_path_factory):
    """Genuine clips are noise and fakes are tones, of one level."""
    path = tmp_path_factory.mktemp("shard") / "clips.tar"
    with ShardWriter(path) as writer:
        for n in range(16):
            label, audio = ("genuine", noise(9000, n)) if n % 2 else ("fake", tone(200 + 20 * n, 9000 / 16_000, 0.1414))
            writer.add({"id": str(n), "label": label, "group": str(n), "speaker": "", "generator": ""}, audio)
    return path


class Toy(Network):
    def __init__(self, dropout=0.0):
        super().__init__()
        torch.manual_seed(0)
        self.front_end = lambda x: x.diff().abs().mean(dim=1, keepdim=True).log()
        self.backbone, self.head = (
            torch.nn.Sequential(torch.nn.Linear(1, 4), torch.nn.Dropout(dropout)),
            torch.nn.Linear(4, 2),
        )

    def encode(self, features):
        return self.backbone(features)

    def decide(self, encoded):
        return self.head(encoded)


def equal_error(genuine, fake):
    result = evaluate(genuine, fake)
    return result.eer, result.threshold


def fit(network, shard, state, judge=equal_error, **changes):
    clips = ShardClips([shard], Window(8000), seed=0)
    history = Trainer(network, replace(RECIPE, **changes), judge, state).fit(clips, clips)
    return history, torch.nn.utils.parameters_to_vector(network.parameters()).detach()


def test_a_killed_run_resumes_to_the_same_weights(shard, tmp_path, monkeypatch):
    monkeypatch.setattr("spoofgauge.models.training.SAVE_EVERY_S", 0)
    undisturbed = fit(Toy(0.3), shard, tmp_path / "a.pt")
    epochs = []

    def dies_in_the_third_epoch(genuine, fake):
        epochs.append(None)
        if len(epochs) == 3:
            raise KeyboardInterrupt
        return equal_error(genuine, fake)

    with pytest.raises(KeyboardInterrupt):
        fit(Toy(0.3), shard, tmp_path / "b.pt", dies_in_the_third_epoch)
    history, weights = fit(Toy(0.3), shard, tmp_path / "b.pt", dies_in_the_third_epoch)
    assert (len(epochs), history) == (5, undisturbed[0])
    assert torch.equal(weights, undisturbed[1])


def test_the_best_epoch_on_validation_is_kept(shard, tmp_path):
    rates = iter([0.3, 0.1, 0.2, 0.4])
    _, kept = fit(Toy(), shard, tmp_path / "a.pt", lambda *scores: (next(rates), 0.0), final_learning_rate=None)
    assert torch.equal(kept, fit(Toy(), shard, tmp_path / "b.pt", epochs=2, final_learning_rate=None)[1])


def test_training_stops_once_neither_validation_figure_has_gained_for_so_many_epochs(shard, tmp_path):
    rates = iter([0.3, 0.4, 0.2, 0.2, 0.3, 0.1])
    still = {"learning_rate": 1e-9, "final_learning_rate": None, "epochs": 20, "patience": 2}
    assert len(fit(Toy(), shard, tmp_path / "a.pt", lambda *scores: (next(rates), 0.0), **still)[0]) == 5
    history, _ = fit(Toy(), shard, tmp_path / "b.pt", lambda *scores: (0.0, 0.0), epochs=200, patience=2)
    losses = [record["validation_loss"] for record in history]
    assert 3 < len(losses) < 200
    assert np.argmin(losses) == len(losses) - 3


def test_the_gradients_of_stated_parts_add_up_to_the_batchs(shard, tmp_path):
    whole = fit(Toy(), shard, tmp_path / "a.pt")[1]
    torch.testing.assert_close(fit(Toy(), shard, tmp_path / "b.pt", micro_batch_size=3)[1], whole, atol=1e-4, rtol=0)


def test_a_frozen_backbone_stays_as_it_was(shard, tmp_path):
    network = Toy()
    fit(network, shard, tmp_path / "a.pt", freeze_backbone=True)
    assert torch.equal(network.backbone[0].weight.cpu(), Toy().backbone[0].weight)
    assert not torch.equal(network.head.weight.cpu(), Toy().head.weight)


def test_the_rate_falls_along_half_a_cosine():
    rates = [learning_rate(ARCHITECTURES["lfcc_lcnn"].hyperparameters, progress) for progress in (0, 0.5, 1)]
    assert rates == pytest.approx([3e-4, 1.525e-4, 5e-6])


def test_augmentation_is_drawn_by_clip_for_both_classes_alike(shard):
    clips = ShardClips([shard], Window(8000), 0, 0, Augment({"gain": [-20, -40]}, probability=0.3))
    windows, labels = map(
        np.concatenate, zip(*(batch for epoch in range(40) for batch in clips.batches(8, epoch)), strict=True)
    )
    levels = np.round([level_db(window) for window in windows], -1)
    assert set(levels) == {-20, -40, -60}
    assert [np.mean(levels[labels == label] < -20) for label in (0, 1)] == pytest.approx([0.3, 0.3], abs=0.07)
    assert all(level_db(window) > -21 for batch, _ in clips.batches(8, None) for window in batch)


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """One leg of a call each: two short utterances in 10 or 24 s of near-silence."""
    path = tmp_path_factory.mktemp("calls") / "clips.tar"
    with ShardWriter(path) as writer:
        for n in range(4):
            audio = noise((24 if n < 2 else 10) * 16_000, n) / 300
            for start in (20_000, len(audio) - 40_000):
                audio[start : start + 16_000] += noise(16_000, start + n) if n % 2 else tone(200 + n + start / 999)
            label = "genuine" if n % 2 else "fake"
            writer.add({"id": str(n), "label": label, "group": str(n), "speaker": "", "generator": ""}, audio)
    return path


def test_training_windows_hold_speech(calls):
    clips = ShardClips([calls], Window(8000), 0, 0, Augment({"time_stretch": [1.1]}))
    assert min(level_db(window) for epoch in range(8) for batch, _ in clips.batches(4, epoch) for window in batch) > -35


def test_the_checkpoints_threshold_is_that_of_scoring_the_validation_clips(calls, tmp_path):
    settings = ArchitectureSettings(architecture="rawnet2", window=8000, train={"epochs": 1, "batch_size": 4})
    train_detector("test", settings, {"train": [calls], "validation": [calls]}, tmp_path, tmp_path / "state.pt")
    detector = load_detector("rawnet2", checkpoint=tmp_path / "model.safetensors", precision="float32")
    scores = detector.score([audio for _, audio in read_shard(calls)], ids=list("0123"))
    assert detector.threshold == pytest.approx(evaluate(scores[1::2], scores[::2]).threshold, abs=1e-4)
    recorded = read_info(tmp_path / "model.safetensors").training
    assert recorded["device"] and recorded["precision"] in ("float32", "bfloat16")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_batches_do_not_depend_on_the_workers(shard, tmp_path):
    small_model("encodec", tmp_path)
    augment = Augment({"pitch_shift": None, "time_stretch": None, "opus": [16], "encodec": {"weights": tmp_path}}, 1)
    alone, helped = (list(ShardClips([shard], Window(8000), 0, workers, augment).batches(8, 0)) for workers in (0, 1))
    np.testing.assert_equal(alone, helped)


@pytest.mark.parametrize(
    "architecture",
    [
        pytest.param(name, marks=[pytest.mark.slow] * (name == "rawgat_st"))
        for name in ARCHITECTURES
        if name != "aasist"
    ],
)
def test_every_architecture_trains_and_its_checkpoint_keeps_its_settings(shard, tmp_path, architecture):
    described = {"architecture": architecture, "train": {"epochs": 1, "batch_size": 8}}
    described |= {} if architecture in ("lfcc_lcnn", "rawgat_st") else {"window": 8000}
    if ARCHITECTURES[architecture].backbone:
        small_model(architecture, tmp_path / "backbone")
        described["backbone"] = str(tmp_path / "backbone")
    settings = ArchitectureSettings(**described)
    train_detector("test", settings, {"train": [shard], "validation": [shard]}, tmp_path, tmp_path / "state.pt")
    path = tmp_path / "model.safetensors"
    detector, [epoch] = load_detector(architecture, checkpoint=path), pl.read_csv(tmp_path / "curves.csv").to_dicts()
    assert (detector.threshold, detector.window.samples) == (epoch["threshold"], described.get("window", 64_000))
    assert read_info(path).training["learning_rate"] == ARCHITECTURES[architecture].hyperparameters.learning_rate
    torch.manual_seed(1234)
    start, end = (
        checkpoints.untrained(settings)[0],
        checkpoints.load(ArchitectureSettings(architecture=architecture, checkpoint=str(path)))[0],
    )
    moved = [not torch.equal(a, b) for a, b in zip(start.parameters(), end.parameters(), strict=True)]
    assert np.mean(moved) > 0.8


def trained(shard, folder, **described):
    folder.mkdir()
    train_detector(
        "test",
        ArchitectureSettings(**described),
        {"train": [shard], "validation": [shard]},
        folder,
        folder / "state.pt",
    )
    return folder / "model.safetensors"


def test_a_processor_refuses_a_batch_that_cannot_fit_and_trains_the_one_that_it_names(shard, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=500 * 2**20))
    described = {"architecture": "aasist_l", "window": 8000}
    with pytest.raises(
        SpoofgaugeError, match=r"64 clips at a time do not fit.*0\.5 GB.*`batch_size: (\d+)`"
    ) as refusal:
        trained(shard, tmp_path / "a", **described, train={"batch_size": 64})
    fitting = int(re.search(r"`batch_size: (\d+)", str(refusal.value))[1])
    path = trained(shard, tmp_path / "b", **described, train={"batch_size": fitting, "epochs": 1})
    assert load_file(path)["first_bn.num_batches_tracked"] == math.ceil(16 / fitting)
    assert read_info(path).training["micro_batch_size"] is None


def test_a_warm_start_keeps_the_checkpoints_weights_and_window_and_records_it(shard, tmp_path):
    first = trained(shard, tmp_path / "a", architecture="rawnet2", window=8000, crop="start", train={"epochs": 1})
    train = {"start_from": str(first), "epochs": 1, "learning_rate": 1e-9, "seed": 2}
    second = trained(shard, tmp_path / "b", architecture="rawnet2", padding="zeros", train=train)
    torch.testing.assert_close(load_file(second)["fc1_gru.weight"], load_file(first)["fc1_gru.weight"])
    info = read_info(second)
    assert (info.window, info.crop, info.padding) == (8000, "start", "zeros")
    described = {"name": "model.safetensors", "digest": digest_file(first), "training": read_info(first).training}
    assert info.training["start_from"] == described
    with pytest.raises(SpoofgaugeError, match="holds rawnet2, not aasist"):
        trained(shard, tmp_path / "c", architecture="aasist", train=train)


def test_a_warm_start_from_a_published_detector_scores_as_it_does(monkeypatch, reference_data):
    monkeypatch.setenv("SPOOFGAUGE_WEIGHTS", str(reference_data / "checkpoints"))
    settings, audio = ArchitectureSettings(architecture="aasist_l", train={"start_from": "aasist_l"}), noise(70_000)
    network, info = checkpoints.untrained(settings)
    assert (info.window, info.crop) == (64_600, "start")
    [score] = load_detector(published="aasist_l").score([audio])
    assert network(torch.from_numpy(audio[None, :64_600])).diff().item() == pytest.approx(score, abs=1e-3)
    assert "ASVspoof 2019" in overlap_notes(settings, "asvspoof2019", split_by_hash=False)[0]


@pytest.mark.parametrize(
    ("name", "remedy"), [("rawgat_st", "`architecture: rawgat_st`"), ("xlsr_sls", "cannot be trained")]
)
def test_a_published_start_must_be_of_the_architecture(name, remedy):
    with pytest.raises(SpoofgaugeError, match=remedy):
        load_detector(architecture="aasist", train={"start_from": name})


def test_what_retrains_in_a_project_and_what_the_job_asks_for(project):
    def planned():
        [job] = (job for job in project.planned().outlook.jobs if job.rule == "train")
        return job.tasks[0].folder, job.needs.memory_mb

    train = {"batch_size": 8}
    project.params["corpora"] = {"demo": {"format": "manifest", "path": str(DEMO / "manifest.csv")}}
    project.params["detectors"] = {"a": {"architecture": "aasist", "train": train, "gpu": False}}
    folder, memory_mb = planned()
    project.params["seed"] = 7
    assert planned()[0] == folder
    train["batch_size"] = 64
    assert planned()[1] > memory_mb + 15_000
    folders = {folder, planned()[0]}
    for change in ({"seed": 7}, {"patience": 3}, {"micro_batch_size": 4}, {"start_from": "start.pth"}):
        Path("start.pth").write_text("one")
        train |= change
        folders.add(planned()[0])
    Path("start.pth").write_text("another")
    assert len(folders | {planned()[0]}) == 7
