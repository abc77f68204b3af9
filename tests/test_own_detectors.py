import re
import shlex
import sys
import venv

import numpy as np
import onnx
import pytest
import torch
import transformers
from ruamel.yaml import YAML

from spoofgauge import SpoofgaugeError, load_detector
from spoofgauge.detectors.loading import settings_for
from tests.support.models import small_model
from tests.support.project import cli
from tests.support.signals import REPOSITORY, noise, tone

CLIPS = [np.full(100, value, np.float32) for value in (0.1, 0.2, 0.9, 0.4)]


@pytest.fixture
def python_detector(tmp_path):
    def load(expression, **settings):
        source = (
            f"import os, time, numpy as np\ndef load():\n    print('loading')\n    return lambda batch: {expression}"
        )
        (tmp_path / "own.py").write_text(source)
        return load_detector(python=f"{tmp_path}/own.py:load", **settings)

    return load


def write_onnx(path):
    """Two logits: zero, and the log of the mean absolute step."""
    text = """
        <ir_version: 9, opset_import: ["" : 13]>
        model (float[N, S] audio) => (float[N, 2] logits) {
            zero = Constant<value = int64[1] {0}>()  one = Constant<value = int64[1] {1}>()
            last = Constant<value = int64[1] {-1}>()  end = Constant<value = int64[1] {9999999}>()
            earlier = Slice(audio, zero, last, one)  later = Slice(audio, one, end, one)
            step = Sub(later, earlier)  size = Abs(step)  mean = ReduceMean<axes = [1]>(size)
            genuine = Log(mean)  fake = Sub(genuine, genuine)  logits = Concat<axis = 1>(fake, genuine)
        }"""
    onnx.save(onnx.parser.parse_model(text), path)


def write_classifier(folder, **changes):
    extractor = transformers.Wav2Vec2FeatureExtractor()
    extractor.save_pretrained(folder)
    return small_model("classifier", folder, **changes), extractor


def test_the_examples_in_the_manual(project, capsys):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (REPOSITORY / "docs" / "your-detector.md").read_text(), re.DOTALL)
    venv.create(project.root / "old-venv", symlinks=True)  # it has no numpy, and no spoofgauge
    write_onnx(project.root / "model.onnx")
    write_classifier(project.root / "my-classifier")
    project.params |= {"detectors": {}, "corruptions": {}}
    for language, text in blocks:
        if named := re.match(r"# (\S+\.\w+)\n", text):
            (project.root / named.group(1)).write_text(text)
        elif language == "yaml":
            project.params["detectors"] |= YAML(typ="safe").load(text)["detectors"]
    aurocs = dict(project.build().select("detector", "auroc").rows())
    assert list(aurocs) == ["mine", "classifier", "exported", "legacy"]
    assert min(aurocs["mine"], aurocs["exported"], aurocs["legacy"]) > 0.8
    (_, command), (_, program) = blocks[-2:]
    cli(*shlex.split(command)[1:])
    genuine, fake = (float(line.split()[0]) for line in capsys.readouterr().out.splitlines())
    exec(program, {})
    assert float(capsys.readouterr().out.strip("[]\n").split()[0]) == pytest.approx(genuine, abs=1e-3)
    assert genuine > fake


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("[1 / int(x[0] < 0.8) for x in batch]", "on clip 2, the detector raised ZeroDivisionError.*own.py, line 4"),
        ("os.abort() if batch.max() > 0.8 else batch[:, 0]", "on clip 2, the detector crashed"),
        ("time.sleep(60) if batch.max() > 0.8 else batch[:, 0]", "on clip 2, the detector gave no answer in 2 s"),
        ("np.where(batch[:, 0] > 0.8, np.nan, 0)", "on clip 2, the detector returned nan"),
        ("batch[:1, 0]", r"for 4 clips \(clip 0.*shape \(1,\)"),
        ("batch[:, :2]", "genuine_column"),
    ],
)
def test_a_failing_detector_names_the_clip(python_detector, expression, message):
    with pytest.raises(SpoofgaugeError, match=message):
        python_detector(expression, timeout_s=2).score(CLIPS)


@pytest.mark.parametrize(
    ("expression", "settings"),
    [
        ("-np.log(batch[:, 0] / (1 - batch[:, 0]))", {"higher_means": "fake"}),
        ("batch[:, :1]", {"output": "probability"}),
        ("1 - batch[:, 0]", {"output": "probability", "higher_means": "fake"}),
        ("np.log(np.stack([batch[:, 0], 1 - batch[:, 0]], 1))", {"genuine_column": 0}),
        ("np.stack([1 - batch[:, 0], batch[:, 0]], 1)", {"genuine_column": 1, "output": "probability"}),
    ],
)
def test_declared_outputs_become_the_same_log_odds(python_detector, expression, settings):
    assert python_detector(expression, **settings).score(CLIPS) == pytest.approx(
        np.log([1 / 9, 1 / 4, 9, 2 / 3]), abs=1e-5
    )


def test_a_threshold_is_given_on_the_detectors_own_scale(python_detector):
    detector = python_detector("batch[:, 0]", output="probability", higher_means="fake", threshold=0.3)
    assert (detector.score(CLIPS) >= detector.threshold).tolist() == [True, True, False, False]


def test_an_onnx_model_does_not_run_on_the_cpu_in_a_job_with_a_card(tmp_path):
    write_onnx(tmp_path / "model.onnx")
    if (settings := settings_for(tmp_path / "model.onnx", {})).wants_gpu():
        pytest.skip("it needs an onnxruntime without CUDA")
    assert settings.open(given_card=True).scorer.device == "cpu"
    with pytest.raises(SpoofgaugeError, match=r"onnxruntime-gpu.*`gpu: false`"):
        settings_for(settings, {"gpu": True}).open(given_card=True)


def test_declared_rate_and_window(python_detector):
    pitch_hz = "np.abs(np.fft.rfft(batch)).argmax(1) * 8000 / batch.shape[1]"
    assert python_detector(pitch_hz, sample_rate=8000).score([tone(440)]) == pytest.approx([440])
    assert python_detector("[batch.shape[1]]", window="whole").score([noise(10), noise(70_000)]).tolist() == [
        10,
        70_000,
    ]


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("sys.exit('too loud')", r"on clip 2, the detector exited with status 1 \(too loud\)"),
        ("time.sleep(60)", "on clip 2, the detector did not finish in 2 s"),
        ("continue", "on clip 2, the detector wrote unusable scores.*no score"),
    ],
)
def test_a_failing_command_names_the_clip(ending, message):
    program = f"""import sys, time, wave
with open(sys.argv[2], "w") as scores:
    for path in open(sys.argv[1]).read().split():
        if int.from_bytes(wave.open(path).readframes(1), "little") > 20000:
            {ending}
        print(path, 1, file=scores)"""
    with pytest.raises(SpoofgaugeError, match=message):
        load_detector(command=[sys.executable, "-S", "-c", program, "{files}", "{scores}"], timeout_s=2).score(CLIPS)


@pytest.mark.parametrize(
    ("labels", "genuine"), [(["spoof", "Bona-fide"], 1), (["real", "tts", "vc"], 0), (["other", "fake"], 0)]
)
def test_a_classifier_scores_the_log_odds_of_its_genuine_label(tmp_path, labels, genuine):
    model, extractor = write_classifier(tmp_path, id2label=dict(enumerate(labels)))
    probability = model(**extractor(noise(64_000), sampling_rate=16_000, return_tensors="pt")).logits.softmax(1)[
        0, genuine
    ]
    assert load_detector(huggingface=tmp_path).score([noise(64_000)]) == pytest.approx(
        [torch.logit(probability).item()], abs=1e-5
    )


def test_a_classifier_with_unclear_labels_or_no_head_is_refused(tmp_path):
    write_classifier(tmp_path)
    with pytest.raises(SpoofgaugeError, match=r"LABEL_0, LABEL_1\. Say which is genuine"):
        load_detector(huggingface=tmp_path)
    small_model("wav2vec2", tmp_path)
    with pytest.raises(SpoofgaugeError, match="lacks tensors"):
        load_detector(huggingface=tmp_path, genuine_label="LABEL_1")
