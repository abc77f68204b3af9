"""What makes work run again, and what does not."""

import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from spoofgauge import SpoofgaugeError
from spoofgauge.project import identities
from spoofgauge.project.planner import costs
from spoofgauge.project.sharding import divide
from spoofgauge.storage import shards
from tests.support.project import BRIGHTNESS, cli, write_clip
from tests.support.signals import DEMO

ONE_CORRUPTION = {"corrupt": 1, "assess": 1, "score": 1}
FAILS_WHEN_FAINT = "def fail(batch):\n    assert np.abs(batch).max() > 0.002\n"


def test_only_what_a_change_touches_is_pending(project):
    first = project.build()
    assert not project.pending()

    project.params["corruptions"]["mp3"] = [8]
    assert project.pending() == ONE_CORRUPTION
    assert not project.build().equals(first)
    project.params["corruptions"]["mp3"] = [16]
    assert not project.pending()
    assert project.build().equals(first)

    project.params["detectors"]["other"] = {"python": "brightness.py:load", "window": 8000}
    assert project.pending() == {"score": 4}
    project.build()

    project.params["detectors"]["other"] |= {"batch_size": 2, "threshold": -1}
    shutil.move("audio", "moved")
    project.params["corpora"]["calls"]["root"] = "moved"
    assert not project.pending()

    project.params["seed"] = 1
    assert project.pending() == {"corrupt": 3, "assess": 3, "score": 8}


SCALED = """
import numpy as np
from pathlib import Path

def load():
    return lambda batch: eval(Path(__file__).with_name("formula.txt").read_text(), {"np": np, "s": batch.std(axis=1)})
"""


def with_formula(project, name, formula):
    (project.root / name).mkdir(exist_ok=True)
    (project.root / name / "scaled.py").write_text(SCALED)
    (project.root / name / "formula.txt").write_text(formula)
    project.params["detectors"][name] = {"python": f"{name}/scaled.py:load"}


def scores_of(project, name):
    return project.found.clips.filter(detector=name)["score"]


def test_copies_of_one_script_keep_their_own_models_also_where_one_is_absent(project):
    project.params |= {"corruptions": {}, "detectors": {}}
    with_formula(project, "old", "s")
    with_formula(project, "new", "-s")
    project.build()
    old = scores_of(project, "old")
    assert (old.min() > 0, scores_of(project, "new").equals(-old)) == (True, True)
    shutil.rmtree("old")
    with_formula(project, "new", "-2 * s")
    for _ in range(2):
        project.build()
        assert (scores_of(project, "old").equals(old), scores_of(project, "new").equals(-2 * old)) == (True, True)


def test_a_setting_that_leaves_the_probes_alone_is_noticed(project):
    project.params |= {"corruptions": {"gain": [-60]}, "detectors": {}}
    with_formula(project, "mine", "s")
    project.build()
    assert scores_of(project, "mine").min() < 2e-4
    with_formula(project, "mine", "np.maximum(s, 3e-4)")
    project.build()
    assert scores_of(project, "mine").min() > 2e-4


def test_slow_levels_are_stored_one_by_one(project, monkeypatch):
    def stops_at_the_second(audio, sample_rate, levels, rng):
        if 40 in levels:
            raise SpoofgaugeError("stopped")
        return [audio / 2 for _ in levels]

    project.params["corruptions"] = {"gaussian_noise": [0, 40]}
    monkeypatch.setattr(costs, "MOST_IN_HAND_S", 0.001)
    with monkeypatch.context() as broken, pytest.raises(SpoofgaugeError, match="stopped"):
        broken.setattr("spoofgauge.corruptions.noise.gaussian_noise", stops_at_the_second)
        project.build()
    assert project.pending()["corrupt"] == 1


def test_a_changed_source_clip_is_noticed_even_with_its_old_size_and_time(project):
    project.build()
    clip = project.root / "audio" / "real" / "clip0.wav"
    before = clip.stat()
    clip.touch()
    assert not project.pending()
    write_clip(clip, 50)
    os.utime(clip, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert clip.stat().st_size == before.st_size
    assert project.pending() == {"decode": 1, "corrupt": 3, "assess": 4, "score": 4}


@pytest.mark.parametrize("edited", ["wrapper.py", "parts/inner.py", "brightness.py", "weights.txt"])
def test_editing_a_detectors_code_its_imports_or_its_weights_rescores(project, edited):
    (project.root / "parts").mkdir()
    files = {
        "wrapper.py": "from parts.inner import load",
        "parts/inner.py": "from brightness import load",
        "weights.txt": "1",
    }
    for name, text in files.items():
        (project.root / name).write_text(text)
    project.params |= {"detectors": {"mine": {"python": "wrapper:load", "files": ["weights.txt"]}}, "corruptions": {}}
    project.build()
    with (project.root / edited).open("a") as file:
        file.write("\n# edited")
    assert project.pending() == {"score": 1}


def test_a_changed_noise_folder_or_own_corruption_runs_again(project):
    write_clip(project.root / "noises" / "a.wav", 30)
    (project.root / "own.py").write_text("def flip(audio, level, rng):\n    return -audio")
    chain = ["gain:-10", {"use": "background_noise", "level": 10, "folder": "noises"}]
    project.params["corruptions"] = {"cafe": {"chain": chain}, "flip": {"python": "own.py:flip"}}
    assert project.build().select("corruption", "family").rows()[1:] == [("cafe", "chain"), ("flip", "modification")]
    write_clip(project.root / "noises" / "b.wav", 31)
    assert project.pending() == ONE_CORRUPTION
    project.build()
    (project.root / "own.py").write_text("def flip(audio, level, rng):\n    return audio[::-1]")
    assert project.pending() == ONE_CORRUPTION


def test_scores_of_a_file_edited_during_the_run_are_not_stored(project):
    source = "def load():\n    open(__file__, 'a').write('#')\n    return lambda batch: batch[:, 0]\n"
    (project.root / "brightness.py").write_text(source)
    with pytest.raises(SpoofgaugeError, match=r"brightness\.py changed during the run"):
        project.build()
    assert not list(project.root.glob("data/scores/*/*/*/*"))


def audio_bytes(project):
    tars = project.root.glob("data/shards/*/*/*.tar")
    return {
        (tar.parent.name, clip["id"]): shards.read_flac(tar, clip)
        for tar in tars
        for clip in shards.read_index(tar).to_dicts()
    }


def test_snakemake_gives_the_same_bytes_for_any_cores_and_shard_size_and_then_does_nothing(project):
    project.params["corruptions"] = {
        "gaussian_noise": [10],
        "path": {"chain": ["replay:low", "pitch_shift:1", "opus:16"]},
    }
    expected, expected_audio = project.build(), audio_bytes(project)
    shutil.rmtree("data")
    project.params["shard_size"] = 7
    project.save()
    assert "needs about" in project.call("snakemake", "--cores", "2", "--dry-run").output
    assert not (project.root / "data").exists()

    output = project.call("snakemake", "--cores", "2").output
    assert audio_bytes(project) == expected_audio
    assert project.results()["cllr"].to_list() == pytest.approx(expected["cllr"].to_list(), rel=1e-8)
    assert output.index("Clean EER") < output.index("results/report.html")

    for age, path in enumerate(sorted(project.root.glob("data/**/*"))):  # as after `dvc pull`
        os.utime(path, (1e9 - age, 1e9 - age))
    shutil.rmtree("results")
    before = project.stored()
    project.run()
    assert project.stored() == before
    assert len(project.results()) == 3


def test_prune_deletes_only_what_no_parameter_refers_to(project, capsys):
    project.build()
    current = set(project.stored())
    project.params["corruptions"]["mp3"] = [8]
    project.params["detectors"]["other"] = {"python": "brightness.py:load", "window": 8000}
    project.build()
    project.params["corruptions"]["mp3"] = [16]
    del project.params["detectors"]["other"]
    project.save()
    (project.root / "data" / "shards" / "calls" / "notes.txt").write_text("mine")
    everything = set(project.stored())
    cli("prune")
    assert "data/shards/calls/mp3_8-" in capsys.readouterr().out
    assert set(project.stored()) == everything
    cli("prune", "--delete")
    assert set(project.stored()) == current
    assert (project.root / "data" / "shards" / "calls" / "notes.txt").exists()


def test_deleted_scores_are_made_again_and_the_tables_follow(project, monkeypatch):
    (project.root / "brightness.py").write_text(
        "import os\ndef load():\n    return lambda b: b[:, 0] + int(os.environ['BIAS'])"
    )
    project.params["corruptions"] = {}
    monkeypatch.setenv("BIAS", "0")
    first = project.build()
    shutil.rmtree("data/scores")
    monkeypatch.setenv("BIAS", "5")
    assert project.build()["threshold"].item() == pytest.approx(first["threshold"].item() + 5, abs=1e-4)


def test_prune_keeps_scores_that_are_links_into_a_cache(project, tmp_path):
    project.build()
    for number, path in enumerate(sorted(project.root.glob("data/scores/*/*/*/*"))):
        path.symlink_to(path.rename(tmp_path / str(number)))
    cli("prune", "--delete")
    assert not project.pending()


def scores_folder(project):
    return project.plan().detectors["mine"].folder


def test_weights_beside_an_onnx_graph_are_in_the_key(project):
    project.params["detectors"] = {"mine": {"onnx": "m.onnx"}}
    Path("m.onnx").write_text("graph")
    folders = set()
    for weights in ("old", "new"):
        Path("m.onnx_data").write_text(weights)
        folders.add(scores_folder(project))
    assert len(folders) == 2


def test_the_backbones_settings_are_in_the_key_of_a_foreign_checkpoint(project):
    safetensors.numpy.save_file({"weight": np.zeros(1)}, "theirs.safetensors")
    project.params["detectors"] = {
        "mine": {"architecture": "hubert", "checkpoint": "theirs.safetensors", "backbone": "audio"}
    }
    Path("audio/config.json").write_text("{}")
    before = scores_folder(project)
    Path("audio/preprocessor_config.json").write_text('{"do_normalize": false}')
    assert scores_folder(project) != before


def test_which_step_of_a_chain_has_the_folder_is_in_the_key(project):
    with_folder, without = "background_noise:10,folder=audio", "background_noise:10"
    outputs = set()
    for chain in ([with_folder, without], [without, with_folder]):
        project.params["corruptions"] = {"path": {"chain": chain}}
        outputs.add(project.plan().grid("calls", "test", 16_000).columns[1].variant.key)
    assert len(outputs) == 2


def test_a_new_level_is_made_alone(project):
    project.build()
    project.params["corruptions"]["gaussian_noise"] = [0, 20, 40]
    assert project.pending() == ONE_CORRUPTION


def test_a_new_name_costs_nothing_and_neither_does_a_second_one(project):
    project.params["corpora"]["demo"] = {"format": "manifest", "path": str(DEMO / "manifest.csv"), "max_clips": 2}
    project.params["detectors"]["lcnn"] = {"architecture": "lfcc_lcnn", "train": {"epochs": 1}}
    project.params["corruptions"] = {}
    before, stored = project.build(), project.stored()
    detectors = project.params["detectors"]
    project.params["detectors"] = {"a": detectors["mine"], "b": detectors["lcnn"], "twin": detectors["lcnn"]}
    assert project.build().filter(pl.col("detector") != "twin").drop("detector").equals(before.drop("detector"))
    assert project.stored() == stored


def test_one_more_clip_redoes_one_shard(project):
    project.params |= {"shard_size": 4, "corruptions": {"gain": [-10]}}
    project.build()
    assert len(list(project.root.glob("data/shards/calls/clean-*/*.tar"))) >= 3
    write_clip(project.root / "audio" / "real" / "new.wav", 40)
    assert project.pending() == {"decode": 1, "corrupt": 1, "assess": 2, "score": 2}


@given(st.sets(st.text(max_size=4), min_size=1, max_size=200), st.integers(1, 40))
def test_shards_hold_each_clip_once_and_keep_them_when_the_corpus_grows(ids, most):
    clips = pl.DataFrame({"id": sorted(ids), "samples": 1} | dict.fromkeys([*shards.DESCRIPTION[1:], "digest"], ""))
    before, after = divide(clips[1:], most), divide(clips.reverse(), most)
    assert sorted(clip_id for shard in after for clip_id in shard.clips["id"]) == sorted(ids)
    assert max(len(shard.clips) for shard in after) <= most
    assert len({shard.key for shard in before} - {shard.key for shard in after}) <= 1


def test_without_stored_audio_the_figures_are_the_same_and_only_clean_audio_is_kept(project):
    project.params["shard_size"] = 5
    expected = project.build()
    shutil.rmtree("data")
    project.params["store_audio"] = False
    assert project.build().equals(expected)
    assert {tar.parent.name.partition("-")[0] for tar in project.root.rglob("*.tar")} == {"clean"}
    assert not project.pending()
    project.params["detectors"]["other"] = {"python": "brightness.py:load", "window": 8000}
    assert set(project.pending()) == {"corrupt", "score"}


def test_a_codec_of_another_build_makes_the_whole_condition_anew_once_more_of_it_is_needed(project, monkeypatch):
    project.params |= {"shard_size": 4, "corruptions": {"mp3": [16]}}
    project.build()
    count = len(list(project.root.glob("data/shards/calls/mp3_16-*/*.tar")))
    monkeypatch.setattr(identities, "version_of", lambda library: "99")
    assert not project.pending()
    write_clip(project.root / "audio" / "real" / "new.wav", 40)
    assert project.pending()["corrupt"] == count > 1


def test_a_failure_loses_only_the_unit_in_hand(project):
    source = BRIGHTNESS.replace("lambda batch:", "lambda batch: fail(batch) or") + FAILS_WHEN_FAINT
    Path("brightness.py").write_text(source)
    project.params["corruptions"] = {"gain": [-10], "faint": {"use": "gain", "levels": [-60]}}
    project.params["detectors"]["mine"]["batch_size"] = 4
    with pytest.raises(SpoofgaugeError, match=r"\(faint_-60\), the detector raised"):
        project.build()
    assert project.pending() == {"score": 1}
