"""The tasks that load a detector: to probe it, to train it and to score with it."""

import resource
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Literal

import polars as pl
from pydantic import BaseModel

from spoofgauge.corpora.score_files import read_scores
from spoofgauge.detectors.detector import Detector, Heard
from spoofgauge.detectors.kinds.base import Kind
from spoofgauge.detectors.kinds.scores import ScoresSettings
from spoofgauge.detectors.outputs import Scores
from spoofgauge.detectors.probes import Behaviour, probe
from spoofgauge.detectors.training_memory import activations_of
from spoofgauge.devices import require_gpu
from spoofgauge.errors import DetectorAbsent, SpoofgaugeError
from spoofgauge.models.checkpoint_info import CHECKPOINT
from spoofgauge.parallel import ahead
from spoofgauge.process_tuning import reuse_freed_memory
from spoofgauge.progress import track
from spoofgauge.project import paths
from spoofgauge.project.tasks.audio import clips_by_shard
from spoofgauge.project.tasks.base import Context, Task
from spoofgauge.project.units import OUTDATED, Unit, scores_folder, write_table
from spoofgauge.storage import shards
from spoofgauge.storage.files import atomic, digest_file, key, safe_name, write_text
from spoofgauge.study.privacy import relative_names
from spoofgauge.study.steps import CleanClip, Placement

SAMPLES_READ_AT_ONCE = 2**21  # by one thread that decodes ahead of the model


class Probed(BaseModel):
    behaviour: Behaviour | None = None
    fault: str = ""
    is_absent: bool = False
    memory_mb: int = 0  # of its own process

    @classmethod
    def of(cls, settings: Kind, has_card: bool = False) -> "Probed":
        try:
            with settings.open(has_card) as detector:
                behaviour = probe(detector)
        except SpoofgaugeError as error:
            return cls(fault=str(error), is_absent=isinstance(error, DetectorAbsent))
        return cls(behaviour=behaviour, memory_mb=resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)


class Probe(Task, frozen=True):
    """It stores a fault rather than fail, so that the other detectors' work is still planned."""

    kind: Literal["probe"] = "probe"
    detector: str

    def run(self, context: Context) -> None:
        found = Probed.of(context.params.detectors[self.detector], context.has_card)
        write_text(self._outcome(context.run_folder), found.model_dump_json())

    def outcome(self, run_folder: Path) -> Probed:
        return Probed.model_validate_json(self._outcome(run_folder).read_bytes())

    def _outcome(self, run_folder: Path) -> Path:
        return run_folder / f"probed-{key(self.detector)}.json"

    def __str__(self) -> str:
        return f"probing {self.detector}"


class Train(Task, frozen=True):
    kind: Literal["train"] = "train"
    detector: str
    folder: Path
    train: list[Unit]
    validation: list[Unit]

    def run(self, context: Context) -> None:
        from spoofgauge.detectors.training import train_detector

        if (self.folder / CHECKPOINT).exists():
            return
        if context.has_card:
            require_gpu()
        params, state = context.params, paths.training_state(self.folder)
        settings = params.trained_detectors[self.detector].model_copy(update={"train": params.training(self.detector)})
        tars = {"train": [unit.tar for unit in self.train], "validation": [unit.tar for unit in self.validation]}
        if not activations_of(settings).are_recomputed():  # the gaps between large blocks would double the memory
            reuse_freed_memory()
        with atomic(self.folder, folder=True) as partial_folder:
            train_detector(str(self), settings, tars, partial_folder, state)
            context.check_inputs()
        state.unlink(missing_ok=True)

    def __str__(self) -> str:
        return f"training {self.detector}"


class Score(Task, frozen=True):
    kind: Literal["score"] = "score"
    detector: str
    key: str  # of the detector, whichever model it stands for
    model: str  # empty where the model is a checkpoint still to be trained
    checkpoint: Path | None = None
    behaviour: Behaviour | None = None
    units: list[tuple[Unit, Unit]]  # the shard's clean unit, and the one to score

    def run(self, context: Context) -> None:
        settings, model = context.params.detectors[self.detector], self.model
        if self.checkpoint:
            settings = context.params.trained_detectors[self.detector].with_checkpoint(self.checkpoint)
            model = model or digest_file(self.checkpoint)
        folder = scores_folder(self.detector, self.key, model)
        units = [(clean, unit) for clean, unit in self.units if not unit.scores(folder).exists()]
        if not units:
            return
        reuse_freed_memory()
        # The user's threshold is no part of the key, so only the checkpoint's own is stored with the scores.
        with (
            settings.model_copy(update={"threshold": None}).open(context.has_card) as detector,
            ThreadPoolExecutor(max(context.threads - 1, 1)) as pool,
        ):
            if self.behaviour:
                self.behaviour.confirm(detector)
            reads = ahead(pool if context.has_card else None, _reads(units, detector, context), 2 * context.threads)
            scores = detector.hear(heard for read in reads for heard in read)
            for _, unit in track(units, len(units), str(self)):
                ids = shards.read_index(unit.tar)["id"]
                table = pl.DataFrame({"id": ids, "score": list(islice(scores, len(ids)))})
                about = {"device": detector.scorer.device, "precision": detector.scorer.precision}
                context.check_inputs()
                write_scores(unit.scores(folder), table, detector.threshold, about)

    def __str__(self) -> str:
        return f"scoring with {self.detector}"


def _reads(units: list[tuple[Unit, Unit]], detector: Detector, context: Context) -> Iterator[Callable[[], list[Heard]]]:
    """Calls that each decode the next few clips."""
    for clean, pairs in groupby(units, key=lambda pair: pair[0]):
        placements = {
            row["id"]: CleanClip(row["id"], audio, row["sample_rate"]).placement(detector.window, context.params.seed)
            for row, audio in shards.read_shard(clean.tar)
        }
        for _, unit in pairs:
            index = shards.read_index(unit.tar).with_columns(read=pl.col("samples").cum_sum() // SAMPLES_READ_AT_ONCE)
            for part in index.partition_by("read"):
                yield partial(_read, unit, part.to_dicts(), placements)


def _read(unit: Unit, rows: Sequence[shards.Row], placements: dict[str, Placement]) -> list[Heard]:
    tar, condition = unit.tar, unit.variant.condition
    return [placements[row["id"]].heard(shards.read_clip(tar, row), condition) for row in rows]


class ImportScores(Task, frozen=True):
    """One condition's scores, made elsewhere from an export, in a file named after the condition."""

    kind: Literal["import scores"] = "import scores"
    detector: str
    folder: Path
    manifest: Path
    units: list[Unit]

    def run(self, context: Context) -> None:
        settings, variant = context.params.detectors[self.detector], self.units[0].variant
        assert isinstance(settings, ScoresSettings)
        given = Path(settings.scores).expanduser()
        if (given / safe_name(variant.corpus)).is_dir() or len(context.params.tested_corpora) > 1:
            given /= safe_name(variant.corpus)
        files = [file for file in given.glob("*") if file.stem.lower() == variant.condition.lower() and file.is_file()]
        if len(files) != 1:
            raise SpoofgaugeError(
                f"{given} needs one file of scores named {variant.condition}.txt, and has {len(files)}."
            )
        by_shard = clips_by_shard(self.manifest, variant.split, context.params.shard_size)
        ids = [clip_id for clips in by_shard.values() for clip_id in clips["id"]]
        scores = iter(settings.log_odds(_read_by_exported_id(files[0], ids, settings), ids))
        tables = {
            shard: clips.select("id", score=pl.Series(list(islice(scores, len(clips)))))
            for shard, clips in by_shard.items()
        }
        context.check_inputs()
        for unit in self.units:
            write_scores(unit.scores(self.folder), tables[unit.shard.removesuffix(OUTDATED)], None, {})

    def __str__(self) -> str:
        return f"reading the scores of {self.detector}"


def _read_by_exported_id(file: Path, ids: list[str], settings: ScoresSettings) -> Scores:
    columns = settings.score_column, settings.genuine_column
    exported = relative_names(pl.Series(ids)).to_list()
    if exported != ids:
        with suppress(SpoofgaugeError):  # the exports of 0.1 kept absolute paths in their ids
            return read_scores(file, exported, *columns)
    return read_scores(file, ids, *columns)


def write_scores(path: Path, table: pl.DataFrame, threshold: float | None, about: dict[str, str]) -> None:
    write_table(path, table, "scores", about | ({} if threshold is None else {"checkpoint_threshold": repr(threshold)}))
