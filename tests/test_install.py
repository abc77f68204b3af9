"""The product outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.signals import REPOSITORY


@pytest.mark.slow
@pytest.mark.skipif(not (shutil.which("git") and (REPOSITORY / ".git").exists()), reason="it needs git and a clone")
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_init_and_run_from_an_installed_package(project, tmp_path, origin):
    home = tmp_path / "an env"
    venv.create(home, symlinks=True)
    packages = next(home.glob("lib/python*/site-packages"))
    source = f"git+{REPOSITORY.as_uri()}"
    if origin == "wheel":
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", tmp_path, REPOSITORY], check=True, capture_output=True
        )
        [source] = tmp_path.glob("*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "--no-deps", source], check=True
    )
    # The dependencies are borrowed, which saves gigabytes. Python does not follow the checkout's own link from there.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python, variables = (
        str(home / "bin/python"),
        {"PATH": f"{home}/bin:{Path(shutil.which('git')).parent}:/usr/bin:/bin"},
    )
    variables["DVC_SITE_CACHE_DIR"] = str(tmp_path / "site")
    assert project.call(python, "-c", "import spoofgauge; print(spoofgauge.__file__)").stdout.startswith(str(home))

    project.call("spoofgauge", "init", "../study", **variables)
    project.root = tmp_path / "study"
    project.params = YAML(typ="safe").load(project.root / "params.yaml")
    project.params["corpora"]["demo"]["max_clips"] = 8
    project.params["corruptions"] = {"background_noise": [30]}
    del project.params["deployment"]
    project.params["detectors"] = {"lfcc_lcnn": {"architecture": "lfcc_lcnn", "train": {"epochs": 1}}}
    project.run(**variables)
    assert project.results()["condition"].to_list() == ["clean", "background_noise_30"]
    stored = set(project.stored())
    for command in (["snakemake", "--cores", "all"], ["dvc", "repro"]):
        shutil.rmtree(project.root / "results")
        project.call(python, "-m", *command, **variables)
        assert "Ranking <small>demo" in (project.root / "results" / "report.html").read_text()
    assert set(project.stored()) == stored
