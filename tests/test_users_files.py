"""spoofgauge changes and deletes only what it wrote."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from ruamel.yaml import YAML

from spoofgauge.project.verify import project_faults
from spoofgauge.storage.files import write_text
from tests.support.project import cli

THEIRS = ("results/figures/plot.png", "results/figures/calls/a.pdf", "results/tables/t.csv", "results/training/log.csv")


def content(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_others_files_among_the_results_survive_and_our_stale_ones_go(project):
    for name in THEIRS:
        write_text(Path(name), "theirs")
    cli("run")
    assert Path("results/figures/calls/mp3.png").exists()
    del project.params["corruptions"]["mp3"]
    project.save()
    cli("run")
    assert not Path("results/figures/calls/mp3.png").exists()
    assert {Path(name).read_text() for name in THEIRS} == {"theirs"}


@pytest.mark.parametrize("name", ["metrics.csv", "figures/calls/mp3.pdf", "summary.json"])
def test_a_clash_of_names_stops_the_run_before_any_work(project, name):
    write_text(Path("results", name), "theirs")
    with pytest.raises(SystemExit, match=f"would replace results/{name}"):
        cli("run")
    assert (Path("results", name).read_text(), Path("data").exists()) == ("theirs", False)


def test_another_parameter_file_has_its_own_results_and_prune_keeps_its_work(project):
    write_text(Path("results/metrics.csv"), "theirs")
    YAML().dump(project.params | {"results": "robustness", "corruptions": {"gain": [-10]}}, Path("other.yaml"))
    cli("run", "--params", "other.yaml")
    assert "gain_-10" in Path("robustness/metrics.csv").read_text()
    before = project.stored()
    cli("prune", "--delete")
    assert project.stored() == before


def test_a_workflow_of_the_folders_own_is_not_run(project):
    Path("Snakefile").write_text('rule all:\n    shell: "touch sprung"\n')
    Path("profiles/default/config.yaml").write_text("dry-run: true\n")
    project.params["corruptions"] = {}
    project.run("--cores", "1")
    assert (Path("sprung").exists(), len(project.results())) == (False, 1)


def test_verify_passes_over_a_users_dated_table(project):
    project.build()
    pl.DataFrame({"path": ["a.wav"]}).write_parquet("data/manifests/train-202401011200.parquet")
    assert project_faults()[1] == []


def test_prune_keeps_whatever_only_looks_like_ours(project):
    project.build()
    [scores] = Path("data/scores").glob("mine-*")
    shutil.copytree(scores, "data/scores/backup-202601151230")
    for name in (
        "checkpoints/model-202601151230.pt",
        "checkpoints/run-0123456789ab/model.safetensors",
        "checkpoints/run-0123456789ab/curves.csv",
        "manifests/list-0123456789ab.parquet",
        "shards/calls/mine-0123456789ab/0123456789ab.parquet",
        "shards/calls/mine-0123456789ab/0123456789ab.tar",
        f"scores/{scores.name}/notes.txt",
    ):
        write_text(Path("data", name), "theirs")
    before = content("data")
    project.params["detectors"] = {}
    project.save()
    cli("prune", "--delete")
    deleted = before.keys() - content("data").keys()
    assert (len(deleted), all(path.is_relative_to(scores) and path.suffix == ".parquet" for path in deleted)) == (
        4,
        True,
    )


def test_neither_a_failed_run_nor_a_dry_one_nor_detect_touches_the_results(project):
    cli("run")
    shutil.rmtree("data/scores")
    before = content("results"), content("data")
    cli("run", "--dry-run")
    cli("detect", "--detector", "mine", "audio/real/clip0.wav")
    assert (content("results"), content("data")) == before
    Path("brightness.py").write_text("def load():\n    raise ValueError('broken')")
    with pytest.raises(SystemExit, match=r"results is as it was(.|\n)*broken"):
        cli("run")
    assert content("results") == before[0]


def test_results_are_not_mixed_into_a_corpus_named_audio(project):
    project.params["results"] = "."
    project.save()
    before = content("audio")
    for words in (["run"], ["measure", "audio", "--detector", "brightness.py:load", "--results", "."]):
        with pytest.raises(SystemExit, match="mixed with your files in audio"):
            cli(*words)
    assert content("audio") == before


def test_dvc_deletes_no_output_before_a_run(project):
    for stage in YAML(typ="safe").load(Path("dvc.yaml"))["stages"].values():
        outputs = stage["outs"] + stage.get("metrics", [])
        assert all(isinstance(out, dict) and all(flags["persist"] for flags in out.values()) for out in outputs)
