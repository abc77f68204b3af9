import os
from pathlib import Path

# Before numpy and torch start their thread pools: the tests run side by side.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("NUMBA_NUM_THREADS", "1")
os.environ["HF_HUB_OFFLINE"] = "1"

import pooch
import pytest
from hypothesis import settings

from spoofgauge import load_audio
from tests.support.project import Project
from tests.support.signals import DEMO

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def only_local_downloads(monkeypatch):
    """A published detector's name is enough to start a download."""
    download = pooch.HTTPDownloader.__call__

    def checked(self, url, *rest, **options):
        if not url.startswith("http://127.0.0.1:"):
            pytest.fail(f"a test must not download {url}")
        return download(self, url, *rest, **options)

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", checked)


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("SPOOFGAUGE_REFERENCE_DATA")
    if not folder:
        pytest.skip("SPOOFGAUGE_REFERENCE_DATA does not name the folder of outside test data")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def pinned_weights(tmp_path_factory):
    """Those among the reference data stand for downloads."""
    folder = tmp_path_factory.mktemp("weights")
    if reference := os.environ.get("SPOOFGAUGE_REFERENCE_DATA"):
        for pattern in ("lyra/*.tflite", "gtcrn/*.onnx"):
            for file in Path(reference).resolve().glob(pattern):
                (folder / file.name).symlink_to(file)
    os.environ["SPOOFGAUGE_WEIGHTS"] = str(folder)


@pytest.fixture(scope="session")
def speech():
    return load_audio(sorted(DEMO.glob("real/en-*.wav"))[0])


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A small project, as the working directory."""
    made = Project(tmp_path / "project")
    monkeypatch.chdir(made.root)
    return made
