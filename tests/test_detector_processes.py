"""Detectors in other processes: what they are given, and that nothing of them is left behind."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import soundfile

from spoofgauge import SpoofgaugeError, load_detector
from tests.support.signals import noise, tone

WITH_CHILDREN = """import os, subprocess, time
def load():
    forked = os.fork()
    if not forked:
        time.sleep(100)
    started = subprocess.Popen(["sleep", "100"], close_fds=False, start_new_session=True)
    open("pids", "w").write(f"{os.getpid()} {forked} {started.pid}")
    return lambda batch: os._exit(7) if batch.max() > 0.8 else time.sleep(100 * (batch.max() == 0)) or batch[:, 0]
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(WITH_CHILDREN)
    return tmp_path


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def all_ended(folder):
    for pid in (folder / "pids").read_text().split():
        with contextlib.suppress(psutil.NoSuchProcess):
            if psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE:
                return False
    return True


def test_children_neither_outlive_a_detector_nor_hide_its_crash(folder):
    with load_detector("own.py:load", timeout_s=30) as detector:
        with pytest.raises(SpoofgaugeError, match="crashed with exit status 7"):
            detector.score([tone(440, amplitude=1)])
        eventually(lambda: all_ended(folder))
        detector.score([noise(100)])
        assert not all_ended(folder)
    eventually(lambda: all_ended(folder))


@pytest.mark.parametrize("model", ["own.py:load", {"command": ["sh", "-c", "sleep 100 & echo $$ $! > pids; wait"]}])
def test_a_busy_detector_ends_when_we_are_killed(folder, model):
    program = f"import numpy, spoofgauge; spoofgauge.load_detector({model!r}).score([numpy.zeros(9)])"
    with subprocess.Popen([sys.executable, "-c", program]) as caller:
        eventually(lambda: (folder / "pids").exists() and (folder / "pids").read_text())
        caller.kill()
    eventually(lambda: all_ended(folder))


def test_an_interrupted_call_leaves_no_answer_for_the_next(folder):
    (folder / "own.py").write_text(f"""import os, signal, time
def score(batch):
    if batch.max() == 0:
        os.kill({os.getpid()}, signal.SIGUSR1)
        time.sleep(2)
    return batch[:, 0]
load = lambda: score""")
    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with load_detector("own.py:load") as detector, contextlib.ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGUSR1, usual)
        with pytest.raises(KeyboardInterrupt):
            detector.score([np.zeros(9)])
        assert detector.score([np.full(9, 0.5)]) == [0.5]


@pytest.mark.parametrize(("gpu", "cards"), [(True, 3), (False, 0)])
def test_cards_are_hidden_from_a_detector_that_wants_none(folder, monkeypatch, gpu, cards):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    (folder / "own.py").write_text("import os\nload = lambda: lambda _: [int(os.getenv('CUDA_VISIBLE_DEVICES') or 0)]")
    for model in ("own.py:load", {"command": ["sh", "-c", 'echo $(cat "$0") ${CUDA_VISIBLE_DEVICES:-0}']}):
        assert load_detector(model, gpu=gpu).score([noise(9)]) == [cards]


@pytest.mark.parametrize(("sample_format", "highest"), [("int16", 32_767 / 32_768), ("float32", 2)])
def test_a_command_hears_a_loud_clip_at_its_level(folder, sample_format, highest):
    loud = tone(440, 4, amplitude=2)
    command = ["sh", "-c", 'cp $(cat "$0") heard.wav; echo $(cat "$0") 0']
    load_detector(command=command, sample_format=sample_format).score([loud])
    assert np.abs(soundfile.read("heard.wav")[0] - loud.clip(-highest, highest)).max() < 4e-5


@pytest.mark.parametrize(("written", "log_odds"), [("1.0000", 9.9), ("0.0000", -9.9), ("1.0", 37.4)])
def test_a_commands_digits_bound_its_log_odds(written, log_odds):
    detector = load_detector(command=["sh", "-c", f'echo $(cat "$0") {written}'], output="probability")
    assert detector.score([noise(9)]) == pytest.approx([log_odds], abs=0.1)
