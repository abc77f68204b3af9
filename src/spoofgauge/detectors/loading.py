"""From settings to a detector that is ready to score. Each kind imports only what it needs."""

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.detectors.command import CommandScorer
from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.isolated import IsolatedScorer
from spoofgauge.detectors.settings import DetectorSettings
from spoofgauge.detectors.window import Window
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.architectures import WINDOW_SAMPLES

OWN_CODE_BATCH = 16
COMMAND_BATCH = 1000  # each call starts the program and loads its model anew
GPU_BATCH = 64


def open_detector(settings: DetectorSettings) -> Detector:
    if settings.scores:
        raise SpoofgaugeError("a `scores` detector is a folder of finished scores, and cannot score new audio.")
    if settings.architecture or settings.huggingface:
        return _torch_detector(settings)
    window = _window(settings, settings.sample_rate)
    if settings.command:
        return _detector(CommandScorer(settings), settings, window, COMMAND_BATCH, settings.sample_rate)
    return _detector(IsolatedScorer(settings), settings, window, OWN_CODE_BATCH, settings.sample_rate)


def _torch_detector(settings: DetectorSettings) -> Detector:
    from spoofgauge.detectors import checkpoints
    from spoofgauge.detectors.torch_scorer import TorchScorer
    from spoofgauge.models.architectures import ARCHITECTURES

    if settings.huggingface:
        from spoofgauge.detectors.huggingface import AudioClassifier

        classifier = AudioClassifier(settings.huggingface, settings.genuine_label)
        scorer = TorchScorer(classifier, settings.precision, classifier.score)
        window = _window(settings, classifier.sample_rate)
        return _detector(scorer, settings, window, GPU_BATCH if scorer.on_gpu else 4, classifier.sample_rate)
    network, info = checkpoints.load(settings)
    scorer = TorchScorer(network, settings.precision)
    declared = settings.declared_window()
    window = Window(
        declared.get("window", info.window), declared.get("crop", info.crop), declared.get("padding", info.padding)
    )
    batch_size = GPU_BATCH if scorer.on_gpu else ARCHITECTURES[info.architecture].cpu_scoring_batch
    detector = _detector(scorer, settings, window, batch_size, SAMPLE_RATE)
    detector.threshold = info.threshold if settings.threshold is None else detector.threshold
    return detector


def _window(settings: DetectorSettings, sample_rate: int) -> Window:
    samples = settings.window or WINDOW_SAMPLES * sample_rate // SAMPLE_RATE
    return Window(None if samples == "whole" else int(samples), settings.crop, settings.padding, sample_rate)


def _detector(scorer: object, settings: DetectorSettings, window: Window, batch_size: int, rate: int) -> Detector:
    assert callable(scorer)
    # Whole clips differ in length, and padding them to a batch would change their scores.
    batch_size = 1 if window.samples is None and not settings.command else settings.batch_size or batch_size
    return Detector(scorer, settings, window, batch_size, settings.threshold_in_log_odds())
