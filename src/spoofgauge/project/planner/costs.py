"""Estimates of time, memory and disk space, by which jobs are sized. They need only be right to a factor of two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corruptions.recipe import Recipe
from spoofgauge.detectors.kinds.base import Listening
from spoofgauge.detectors.training_memory import activations_of
from spoofgauge.detectors.window import LONGEST_UTTERANCE_S
from spoofgauge.project.job import Needs
from spoofgauge.project.params import Params
from spoofgauge.project.planner.detectors import PlannedDetector
from spoofgauge.project.planner.grids import Grid
from spoofgauge.project.sharding import Shard
from spoofgauge.project.units import Unit

LONGEST_JOB_S = 20 * 60
MOST_IN_HAND_S = 60  # of work on several units, none of which is stored yet
# CPU seconds for each clip, and for each second of audio at 16 kHz.
CLIP_S, DECODING_S, STORING_S, VISQOL_S = 0.001, 0.0005, 0.0003, 0.0015
CHOOSING_S, CHAIN_S = 0.005, 0.006  # the same, for a query of the search
USUAL_WINDOW_S = 4
UNKNOWN_WINDOW_S = 0.01  # for users' code, until it has been probed
TRAINING_PASSES = 5  # a training step costs this many scorings
GPU_CODEC_SPEEDUP = 10
GPU_SCORING_THREADS = 4  # to decode ahead of the card

FLAC_BYTES_PER_SAMPLE = 1.3  # the mean over the demo's conditions
TAR_BYTES_PER_CLIP = 800
# A job holds one clip at all its levels, and transforms of it.
WORKING_BYTES_PER_SAMPLE, LEVEL_BYTES_PER_SAMPLE = 100, 12
BASE_MB, NEURAL_CODEC_MB, TRAINING_MB = 1000, 3000, 2000
GPU_TRAINING_MB = 2000  # for CUDA, and the workers that load clips


def in_turn(parts: Sequence[Needs]) -> Needs:
    return Needs(
        seconds=sum(part.seconds for part in parts),
        memory_mb=max(part.memory_mb for part in parts),
        threads=max(part.threads for part in parts),
        gpu=any(part.gpu for part in parts),
    )


def audio_bytes(shard: Shard, sample_rate: int) -> int:
    return int(shard.duration_s * sample_rate * FLAC_BYTES_PER_SAMPLE + len(shard.clips) * TAR_BYTES_PER_CLIP)


def table_bytes(shard: Shard) -> int:
    return 4096 + 30 * len(shard.clips)


def of_inspection(files: int) -> Needs:
    return Needs(seconds=files * (CLIP_S + 10 * DECODING_S), memory_mb=2 * BASE_MB)


def of_tables(rows: int) -> Needs:
    return Needs(seconds=rows * 2e-5, memory_mb=BASE_MB + rows // 1000)


def of_report(clips: int, conditions: int, detectors: int) -> Needs:
    seconds = 0.1 * conditions + 1e-5 * clips * conditions * (1 + detectors)
    return Needs(seconds=seconds, memory_mb=2 * BASE_MB + clips * (2000 + 80 * conditions) // 2**20)


@dataclass
class Costs:
    has_gpu: bool
    _memory_mb: dict[str, int] = field(default_factory=dict)
    _wants_gpu: dict[str, bool] = field(default_factory=dict)

    def of_audio(self, shard: Shard, units: list[Unit], recipe: Recipe | None = None) -> Needs:
        is_neural = bool(recipe and recipe.is_neural)
        on_gpu = is_neural and self.has_gpu
        cost = recipe.cost / (GPU_CODEC_SPEEDUP if on_gpu else 1) if recipe else DECODING_S
        needs = self._for_levels(shard, units, cost + STORING_S)
        return Needs(seconds=needs.seconds, memory_mb=needs.memory_mb + NEURAL_CODEC_MB * is_neural, gpu=on_gpu)

    def of_quality(self, shard: Shard, units: list[Unit]) -> Needs:
        return self._for_levels(shard, units, VISQOL_S)

    def of_scoring(self, detector: PlannedDetector, shard: Shard) -> Needs:
        settings, behaviour = detector.settings, detector.model and detector.model.behaviour
        assert isinstance(settings, Listening)
        if detector.name not in self._memory_mb:
            measured = 0 if settings.memory_mb else BASE_MB // 2 + 2 * detector.probed.memory_mb
            self._memory_mb[detector.name] = max(settings.needed_memory_mb(), measured)
            self._wants_gpu[detector.name] = self.has_gpu and settings.wants_gpu()
        gpu = self._wants_gpu[detector.name]
        window_s = behaviour.seconds_per_window if behaviour else settings.seconds_per_window(gpu) or UNKNOWN_WINDOW_S
        is_long = shard.duration_s > LONGEST_UTTERANCE_S * len(shard.clips)
        windows = math.ceil(shard.duration_s / USUAL_WINDOW_S) if is_long else len(shard.clips)
        enhancing_s = enhancer.cost * shard.duration_s if (enhancer := settings.enhancer()) else 0
        return Needs(
            seconds=windows * (window_s + CLIP_S) + enhancing_s,
            memory_mb=self._memory_mb[detector.name] + shard.longest_samples * 10 * LEVEL_BYTES_PER_SAMPLE // 2**20,
            threads=settings.threads or (GPU_SCORING_THREADS if gpu else 1),
            gpu=gpu,
        )

    def of_search(self, detector: PlannedDetector, shard: Shard, sample_rate: int, queries: int) -> Needs:
        """If no clip flips. One that does ends early."""
        scoring = self.of_scoring(detector, shard)
        making_s = len(shard.clips) * CHOOSING_S + shard.duration_s * CHAIN_S * sample_rate / SAMPLE_RATE
        seconds, memory_mb = queries * (scoring.seconds + making_s), scoring.memory_mb + BASE_MB // 2
        return scoring.model_copy(update={"seconds": seconds, "memory_mb": memory_mb})

    def of_training(self, params: Params, detector: str, grids: list[Grid], weights_bytes: int) -> Needs:
        settings, train = params.trained_detectors[detector], params.training(detector)
        gpu = self.has_gpu and settings.wants_gpu()
        clips = sum(len(shard.clips) for grid in grids for shard in grid.shards)
        windows = clips * settings.hyperparameters().epochs
        beside_mb = GPU_TRAINING_MB if gpu else activations_of(settings).total_mb
        return Needs(
            seconds=30 + windows * (TRAINING_PASSES * settings.seconds_per_window(gpu) + CLIP_S),
            memory_mb=max(TRAINING_MB + beside_mb + 6 * weights_bytes // 2**20, settings.memory_mb or 0),
            threads=train.threads,
            gpu=gpu,
        )

    @staticmethod
    def _for_levels(shard: Shard, units: list[Unit], cost: float) -> Needs:
        scale = units[0].variant.sample_rate / SAMPLE_RATE
        working_bytes = scale * shard.longest_samples * (WORKING_BYTES_PER_SAMPLE + len(units) * LEVEL_BYTES_PER_SAMPLE)
        seconds = len(units) * (len(shard.clips) * CLIP_S + shard.duration_s * scale * cost)
        return Needs(seconds=seconds, memory_mb=BASE_MB + int(working_bytes) // 2**20)


def of_probing(detector: PlannedDetector, has_gpu: bool) -> Needs:
    settings, behaviour = detector.settings, detector.model and detector.model.behaviour
    assert isinstance(settings, Listening)
    return Needs(
        seconds=20 * (behaviour.seconds_per_window if behaviour else UNKNOWN_WINDOW_S),
        memory_mb=settings.needed_memory_mb(),
        threads=settings.threads or 1,
        gpu=has_gpu and settings.wants_gpu(),
    )
