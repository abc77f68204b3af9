"""What earlier releases stored still opens. Never regenerate these samples: add a folder for a new version.

Their audio is one second of the demo corpus (data/demo/CREDITS.md).
"""

import json
from pathlib import Path

import pytest

from spoofgauge import SpoofgaugeError, load_detector
from spoofgauge.models import checkpoint_info
from spoofgauge.project.identities import Identities
from spoofgauge.storage import parquet, shards
from tests.support.signals import level_db, probes

V1 = Path(__file__).with_name("formats") / "v1"


def test_manifests_shards_quality_and_scores():
    def read(pattern, kind):
        return parquet.read(next(V1.glob(f"data/{pattern}.parquet")), kind)

    assert read("manifests/*", "manifest").select("label", "split", "samples").rows() == [
        ("fake", "test", 16_000),
        ("genuine", "test", 16_000),
    ]
    clean, quiet = (
        next(shards.read_shard(next(V1.glob(f"data/shards/calls/{n}-*/*/*.tar"))))[1] for n in ("clean", "gain")
    )
    assert level_db(clean) - level_db(quiet) == pytest.approx(20, abs=0.01)
    assert read("quality/calls/gain-*/*", "quality")["visqol"].mean() == pytest.approx(4.9767, abs=1e-4)
    fake, genuine = read("scores/*/calls/gain-*", "scores")["score"]
    assert fake < genuine


def test_remembered_identities(monkeypatch):
    monkeypatch.chdir(V1)
    assert Identities().remembered == json.loads(Path("data/manifests/identities.json").read_text())["identities"]


def test_an_export(project):
    project.params["corpora"] = {"old": {"format": "export", "root": str(V1 / "export")}}
    project.params["corruptions"] = {"gain": [-20]}
    assert project.pending()["import"] == 2
    assert project.build()["cllr"].to_list() == pytest.approx([1.281962, 1.281967], abs=1e-4)


def test_a_checkpoint(monkeypatch):
    detector = load_detector("aasist_l", checkpoint=V1 / "model.safetensors")
    assert (detector.window.samples, detector.threshold) == (8000, 0.25)
    assert detector.score(list(probes(8000, 16_000))) == pytest.approx([-0.166605, -0.168900], abs=1e-4)
    monkeypatch.setattr(checkpoint_info, "FORMAT_VERSION", 0)
    with pytest.raises(SpoofgaugeError, match="Upgrade spoofgauge"):
        load_detector("aasist_l", checkpoint=V1 / "model.safetensors")
