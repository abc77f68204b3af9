"""Bad input, failing detectors, damage, full disks and kills."""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import soundfile
import torch

from spoofgauge import SpoofgaugeError
from spoofgauge.project.lock import take_lock
from spoofgauge.storage import parquet
from spoofgauge.storage.files import remove
from tests.support.project import cli, environment
from tests.support.signals import DEMO


def test_unusable_clips_are_all_listed_and_can_be_excluded(project):
    Path("audio/real/text.wav").write_text("not audio")
    soundfile.write("audio/fake/empty.wav", np.zeros(0), 16_000)
    soundfile.write("audio/fake/nan.wav", np.full(9000, np.nan), 16_000, "FLOAT")
    Path("audio/real/._clip0.wav").write_text("a resource fork")
    failed = project.run(check=False)
    assert failed.returncode == 1
    assert all(
        words in failed.output for words in ("3 of 15 clips", "text.wav", "empty.wav", "nan.wav", "exclude_unreadable")
    )
    assert "Traceback" not in failed.output
    assert not Path("data").exists()
    project.params["corpora"]["calls"]["exclude_unreadable"] = True
    project.params["corruptions"] = {}
    assert project.build(report=True).select("n_genuine", "n_fake").row(0) == (6, 6)
    assert "3 unreadable clips were excluded" in Path("results/report.html").read_text()


def test_a_wrong_checkpoint_stops_the_run_before_any_work(project):
    project.params["detectors"]["aasist"] = {"architecture": "aasist", "checkpoint": "a.pth"}
    with pytest.raises(SpoofgaugeError, match=r"a\.pth does not exist"):
        project.plan()
    torch.save({"other": torch.zeros(1)}, "a.pth")
    failed = project.run(check=False)
    assert failed.returncode == 1
    assert "detectors.aasist: a.pth does not hold the tensors of aasist" in failed.output
    assert "Traceback" not in failed.output
    assert not Path("data").exists()


def test_one_detectors_failure_keeps_the_others_work(project):
    Path("bad.py").write_text("def load():\n    return lambda batch: batch[:, 0] * float('nan')")
    project.params["detectors"] = {"bad": {"python": "bad.py:load"}, **project.params["detectors"]}
    project.params["corruptions"] = {}
    failed = project.run(check=False)
    assert failed.returncode == 1
    assert "score bad calls clean: on fake/maker0/clip0.wav (clean), the detector returned nan" in failed.output
    assert "Traceback" not in failed.output
    del project.params["detectors"]["bad"]
    assert not project.pending()


def test_odd_paths_and_names_work_and_sources_are_never_written(project):
    odd = 'it\'s "é" $HOME {x} [1]'
    shutil.move("audio", odd)
    shutil.move(f"{odd}/real/clip0.wav", f"{odd}/real/{odd}.v2.WAV")
    sources = {path: path.stat().st_ctime_ns for path in Path(odd).rglob("*")}
    project.params |= {"corpora": {f"../{odd}": {"format": "folders", "root": odd, "split": "test"}}, "corruptions": {}}
    project.params["detectors"] = {f"$(touch x) {odd}": project.params["detectors"]["mine"]}
    project.run()
    assert project.results().select("corpus", "n_genuine").row(0) == (f"../{odd}", 6)
    assert {path: path.stat().st_ctime_ns for path in Path(odd).rglob("*")} == sources
    assert not Path("x").exists()


@pytest.mark.parametrize("damage", ["flip", "truncate", "index"])
def test_a_damaged_shard_is_named_and_never_scored(project, damage, capsys):
    project.build()
    [tar] = Path("data").glob("shards/calls/mp3-*/00000/*.tar")
    victim = tar.with_suffix(".parquet") if damage == "index" else tar
    content = victim.read_bytes()
    victim.write_bytes(
        content[:2000] + bytes([content[2000] ^ 1]) + content[2001:] if damage == "flip" else content[:900]
    )
    with pytest.raises(SystemExit, match="1 of 10 are damaged"):
        cli("verify")
    assert str(victim) in capsys.readouterr().out
    project.params["detectors"]["mine"]["window"] = 8000
    with pytest.raises(SpoofgaugeError, match=f"{victim} is .*damaged"):
        project.build()


def test_a_damaged_shard_is_rebuilt_alone(project):
    project.build()
    [tar] = Path("data").glob("shards/calls/mp3-*/00000/*.tar")
    whole, before = tar.read_bytes(), project.stored()
    tar.write_bytes(whole[:900])
    project.call("spoofgauge", "verify", "--repair")
    assert tar.read_bytes() == whole
    assert {path.parent for path, written in project.stored().items() if written != before[path]} == {tar.parent}


@pytest.mark.parametrize(
    ("damaged", "absent"),
    [
        ("shards/calls/clean-*/*/*.tar", ["audio"]),
        ("shards/calls/mp3-*/*/*.tar", ["audio", "data/shards/calls/clean-*"]),
        ("scores/*/calls/mp3-*", ["brightness.py"]),
    ],
)
def test_what_cannot_be_rebuilt_here_is_kept(project, damaged, absent):
    Path("clips.csv").write_text("path,label\naudio/real/clip0.wav,real\naudio/fake/maker0/clip0.wav,fake\n")
    project.params["corpora"] = {"calls": {"format": "manifest", "path": "clips.csv", "split": "test"}}
    project.build()
    [victim] = Path("data").glob(damaged)
    victim.write_bytes(victim.read_bytes()[:900])
    for pattern in absent:
        remove(*Path().glob(pattern))
    before = project.stored()
    with pytest.raises(SystemExit, match="nothing was changed"):
        cli("verify", "--repair")
    assert project.stored() == before


def test_a_shard_of_a_newer_format_says_so_and_is_kept(project, monkeypatch):
    project.build()
    [index] = Path("data").glob("shards/calls/mp3-*/00000/*.parquet")
    with monkeypatch.context() as patch:
        patch.setitem(parquet.FORMAT_VERSIONS, "shard", 9)
        parquet.write(index, pl.read_parquet(index), "shard")
    with pytest.raises(SystemExit, match=r"format version 9.*Upgrade spoofgauge"):
        cli("verify", "--repair")
    assert index.exists()


def test_a_full_disk_leaves_no_half_file(project):
    expected, plan = project.build(), project.plan()
    plan.save()
    job = next(plan.of_rule("corrupt"))
    shutil.rmtree(job.output)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    command = [sys.executable, "-m", "spoofgauge.project.jobs", job.output]
    failed = subprocess.run(command, preexec_fn=little_room, capture_output=True, text=True)
    assert (failed.returncode, "Traceback" in failed.stderr) == (1, False)
    assert not list(Path(job.output).parent.iterdir())
    shutil.rmtree("data/scores")
    shutil.rmtree(".spoofgauge")
    assert project.build().equals(expected)


def test_a_second_run_is_refused_while_the_first_lives(project):
    with take_lock():
        failed = project.run(check=False)
    assert failed.returncode == 1
    assert "another run is at work" in failed.output
    assert not project.stored()


@pytest.mark.slow
def test_twenty_kills_change_nothing(project):
    project.params["corpora"] = {"demo": {"format": "manifest", "path": str(DEMO / "manifest.csv"), "max_clips": 8}}
    project.params["detectors"]["lcnn"] = {"architecture": "lfcc_lcnn", "train": {"epochs": 4, "threads": 1}}
    project.params["shard_size"] = 5
    project.run("--cores", "2")
    expected, outputs = project.results(), list(project.plan().jobs)
    for folder in ("data", "results", ".spoofgauge"):
        shutil.rmtree(folder)

    # Each kill waits for a further share of the work, so that all stages are hit on a machine of any speed.
    rng, done_at_kills = random.Random(0), []
    for share in [0, *sorted(rng.random() for _ in range(17)), 1 - 2 / len(outputs), 1 - 1 / len(outputs)]:
        run = subprocess.Popen(
            ["spoofgauge", "run", "--cores", "2"], env=environment(), stderr=subprocess.DEVNULL, start_new_session=True
        )
        time.sleep(rng.uniform(0.5, 4))
        while run.poll() is None and sum(Path(output).exists() for output in outputs) < round(share * len(outputs)) - 1:
            time.sleep(0.05)
        time.sleep(rng.uniform(0, 0.7))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        assert run.wait() in (0, -signal.SIGKILL)
        done_at_kills.append(sum(Path(output).exists() for output in outputs))
    project.run("--cores", "2")
    assert len(set(done_at_kills)) >= 8
    assert project.results().equals(expected)
    assert not list(project.root.rglob(".partial-*"))
    cli("verify")
