"""The whole paper, scaled down: miniature corpora in the real layouts, and small models of the real classes."""

from pathlib import Path

import polars as pl
import pytest
from ruamel.yaml import YAML
from sklearn.metrics import roc_auc_score

from spoofgauge.corpora.labels import GENUINE
from spoofgauge.project.params import read_params
from tests.support import corpora
from tests.support.models import publish_codec, small_model
from tests.support.project import cli, write_clip


def test_the_preset_is_the_paper(tmp_path):
    cli("init", tmp_path, "--preset", "paper")
    params = read_params(tmp_path / "params.yaml")
    assert len(params.recipes) == 16
    assert len({detector.architecture for detector in params.detectors.values()}) == 10
    assert {params.training(name).corpus for name in params.detectors} == {"wavefake"}
    assert all((params.studies.model_size, params.studies.augmentation, params.studies.speakers))


@pytest.mark.slow
def test_the_preset_runs_end_to_end(project, tmp_path, reference_data):
    cli("init", tmp_path / "paper", "--preset", "paper")
    project.root = tmp_path / "paper"
    params = project.params = YAML(typ="safe").load(project.root / "params.yaml")
    corpora.wavefake(project.root / "corpora", 14, write_clip)
    corpora.in_the_wild(project.root / "corpora", params["corpora"]["in_the_wild"]["speakers"], write_clip)
    params["corpora"]["wavefake"]["max_clips"] = 2
    params["corruptions"] = {name: {"levels": levels[-1:]} for name, levels in params["corruptions"].items()}
    for name in ("encodec", "dac", "facodec", "audiodec"):
        folder = tmp_path / name
        small_model(name, folder) if name in ("encodec", "dac") else publish_codec(name, reference_data, folder)
        params["corruptions"][name]["weights"] = str(folder)
    for detector in params["detectors"].values():
        train = detector["train"] = detector.get("train", {}) | {"epochs": 1, "batch_size": 4}
        architecture = detector["architecture"]
        if architecture in ("clap", "wav2vec2", "hubert", "wav2vec2_bert", "whisper"):
            small_model(architecture, tmp_path / architecture)
            detector |= {"backbone": str(tmp_path / architecture), "size": None}
        if architecture not in ("lfcc_lcnn", "rawgat_st"):
            detector["window"] = 8000
        if "augment" in train:
            train["augment"]["corruptions"] = {
                name: params["corruptions"][name] for name in train["augment"]["corruptions"]
            }

    # In this process, since each job would import torch anew. Snakemake then finds them all done.
    project.build()
    project.run()
    results = project.results()
    assert dict(results["corpus"].value_counts().rows()) == {"wavefake": 15 * 17, "in_the_wild": 15}
    clips = pl.read_parquet(project.root / "results/clips.parquet")
    for row in results.iter_rows(named=True):
        scored = clips.filter(corpus=row["corpus"], detector=row["detector"], condition=row["condition"])
        assert row["auroc"] == pytest.approx(roc_auc_score(scored["label"] == GENUINE, scored["score"]), abs=1e-3)
    assert (
        pl.read_csv(project.root / "results/tables/breakdowns.csv").filter(corpus="in_the_wild")["name"].n_unique() == 7
    )
    assert len(list(Path(project.root / "results/figures").glob("study_*.pdf"))) == 3
