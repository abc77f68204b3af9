"""Bad input, failing detectors, damage, full disks and kills."""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
import soundfile
import torch
from filelock import FileLock
from polars.testing import assert_frame_equal

from spoofgauge import SpoofgaugeError
from spoofgauge.project import lock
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
    assert "cannot be read are left out: 3 of 15" in Path("results/report.html").read_text()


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
    assert "probing bad: on the probe of genuine speech, the detector returned nan" in failed.output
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
    [tar] = Path("data").glob("shards/calls/mp3_16-*/*.tar")
    victim = tar.with_suffix(".parquet") if damage == "index" else tar
    content = victim.read_bytes()
    victim.write_bytes(
        content[:2000] + bytes([content[2000] ^ 1]) + content[2001:] if damage == "flip" else content[:900]
    )
    with pytest.raises(SystemExit, match="1 of 13 are damaged"):
        cli("verify")
    assert str(victim) in capsys.readouterr().out
    project.params["detectors"]["mine"]["window"] = 8000
    with pytest.raises(SpoofgaugeError, match=f"{victim} is .*damaged"):
        project.build()


def test_a_damaged_shard_is_rebuilt_alone(project):
    project.build()
    [tar] = Path("data").glob("shards/calls/mp3_16-*/*.tar")
    whole, before = tar.read_bytes(), project.stored()
    tar.write_bytes(whole[:900])
    project.call("spoofgauge", "verify", "--repair")
    assert tar.read_bytes() == whole
    assert {path.parent for path, written in project.stored().items() if written != before[path]} == {tar.parent}


@pytest.mark.parametrize(
    ("damaged", "absent"),
    [
        ("shards/calls/clean-*/*.tar", ["audio"]),
        ("shards/calls/mp3_16-*/*.tar", ["audio", "data/shards/calls/clean-*"]),
        ("scores/*/calls/mp3_16-*/*", ["brightness.py"]),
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
    with pytest.raises(SystemExit, match="cannot be rebuilt here, and are as they were"):
        cli("verify", "--repair")
    assert project.stored() == before


def test_a_shard_of_a_newer_format_says_so_and_is_kept(project, monkeypatch):
    project.build()
    [index] = Path("data").glob("shards/calls/mp3_16-*/*.parquet")
    with monkeypatch.context() as patch:
        patch.setitem(parquet.FORMAT_VERSIONS, "shard", 9)
        parquet.write(index, pl.read_parquet(index), "shard")
    with pytest.raises(SystemExit, match=r"format version 9.*Upgrade spoofgauge"):
        cli("verify", "--repair")
    assert index.exists()


def test_a_second_run_is_refused_while_the_first_lives(project):
    with take_lock():
        failed = project.run(check=False)
    assert failed.returncode == 1
    assert "another run is at work" in failed.output
    assert not project.stored()


def test_a_full_disk_leaves_no_half_file(project):
    expected = project.build()
    shutil.rmtree("data")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    failed = subprocess.run(["spoofgauge", "run"], preexec_fn=little_room, env=environment(), capture_output=True)
    assert (failed.returncode, b"Traceback" in failed.stderr) == (1, False)
    assert not [path for path in Path("data/shards").rglob("*") if path.is_file()]
    assert project.build().equals(expected)


def test_a_plan_that_cannot_fit_the_disk_is_refused_with_the_remedy(project, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=100_000))
    with pytest.raises(SpoofgaugeError, match=r"disk space.*`store_audio: false`"):
        project.build()
    assert not Path("data").exists()


@pytest.mark.parametrize("damage", ["flip", "swap"])
def test_damaged_or_replaced_scores_never_reach_a_table_and_are_rebuilt(project, damage):
    expected = project.build(report=True)
    [victim], [other] = (Path("data").glob(f"scores/*/calls/{name}-*/*") for name in ("mp3_16", "gaussian_noise_0"))
    content = victim.read_bytes()
    victim.write_bytes(
        content[:99] + bytes([content[99] ^ 1]) + content[100:] if damage == "flip" else other.read_bytes()
    )
    with pytest.raises(SystemExit, match=f"{victim} .*verify --repair"):
        cli("run")
    with pytest.raises(SystemExit, match="1 of 13 are damaged"):
        cli("verify")
    cli("verify", "--repair")
    assert project.build().equals(expected)


def test_damaged_working_state_costs_only_time(project):
    expected = project.build(report=True)
    for file in Path(".spoofgauge").rglob("*.*"):
        if file.is_file():
            file.write_text("damaged")
    assert project.build(report=True).equals(expected)


def test_a_run_waits_for_the_jobs_that_an_earlier_one_left_at_work(project, monkeypatch, capsys):
    live = FileLock(".spoofgauge/runs/earlier/train-0.lock")
    partial = Path("data/checkpoints/.partial-0123abcd")
    live.acquire()
    partial.mkdir(parents=True)

    def job_ends(seconds):
        assert partial.exists()
        live.release()

    monkeypatch.setattr(lock.time, "sleep", job_ends)
    project.build()
    assert ("train-0" in capsys.readouterr().err, live.is_locked, partial.exists()) == (True, False, False)


@pytest.mark.slow
def test_twelve_kills_change_nothing(project):
    project.params["corpora"] = {"demo": {"format": "manifest", "path": str(DEMO / "manifest.csv"), "max_clips": 12}}
    project.params["detectors"]["lcnn"] = {"architecture": "lfcc_lcnn", "train": {"epochs": 4, "threads": 1}}
    project.params["shard_size"] = 3
    project.run("--cores", "2")
    expected, files = project.results(), len(project.stored())
    for folder in ("data", "results", ".spoofgauge"):
        shutil.rmtree(folder)

    def stored():
        return sum(not name.startswith(".") and "." in name for *_, names in os.walk("data") for name in names)

    # Each kill waits for a further share of the work, so that all stages are hit on a machine of any speed.
    rng, done_at_kills = random.Random(0), []
    for share in [0, *sorted(rng.random() for _ in range(10)), 1]:
        run = subprocess.Popen(
            ["spoofgauge", "run", "--cores", "2"], env=environment(), stderr=subprocess.DEVNULL, start_new_session=True
        )
        time.sleep(rng.uniform(0.5, 3))
        while run.poll() is None and stored() < share * files:
            time.sleep(0.002)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        assert run.wait() in (0, -signal.SIGKILL)
        done_at_kills.append(stored())
    project.run("--cores", "2")
    assert len(set(done_at_kills)) >= 6
    assert_frame_equal(project.results(), expected, abs_tol=1e-5)
    assert not list(project.root.rglob(".partial-*"))
    cli("verify")


def test_a_home_folder_that_cannot_be_written_is_no_fault(project):
    project.params["corruptions"] = {"reverb": [0.2]}
    home = "/proc/home"  # not even root can write there
    output = project.run("--cores", "1", HOME=home, XDG_CACHE_HOME=f"{home}/.cache").output
    assert ("Traceback" in output, len(project.results())) == (False, 2)
