"""The jobs that write scores: one row for each clip and condition."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import polars as pl

from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corpora.score_files import read_scores
from spoofgauge.detectors.detector import Heard
from spoofgauge.detectors.kinds.scores import ScoresSettings
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.checkpoint_info import CHECKPOINT
from spoofgauge.progress import track
from spoofgauge.project.jobs.conditions import conditions_of, tar_of
from spoofgauge.project.plan import Job, Plan
from spoofgauge.project.process_tuning import reuse_freed_memory
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import safe_name

CLIPS_AHEAD = 256


def score(job: Job, plan: Plan, path: Path) -> None:
    reuse_freed_memory()
    # The user's threshold is no part of the key, so only the checkpoint's own is stored with the scores.
    changes: dict[str, Any] = {"threshold": None}
    if "checkpoint" in job.inputs:
        changes |= {"checkpoint": str(job.paths("checkpoint")[0] / CHECKPOINT), "train": None}
    conditions = conditions_of(plan.params, job.corruption)
    tars = [(tar_of(shard, condition), condition) for condition in conditions for shard in job.paths("shards")]
    table = pl.concat(shards.read_index(tar).select("id", condition=pl.lit(condition)) for tar, condition in tars)
    clips = ((tar, condition, clip) for tar, condition in tars for clip in shards.read_index(tar).iter_rows(named=True))

    with plan.params.detectors[job.detector].model_copy(update=changes).open() as detector:

        def window(tar: Path, condition: str, clip: shards.Row) -> Heard:
            places = (detector.window.usual_place(plan.params.seed, clip["id"]),)
            return Heard(f"{clip['id']} ({condition})", shards.read_clip(tar, clip), SAMPLE_RATE, places)

        scores = pl.Series(list(track(detector.hear(_ahead(window, clips)), len(table), str(job))))
        _write(path, table.with_columns(score=scores), detector.threshold)


def _ahead(function: Callable[..., Heard], calls: Iterable[tuple[Any, ...]]) -> Iterator[Heard]:
    """Decode on the job's spare threads, a bounded way ahead of the model."""
    spare = int(os.environ.get("OMP_NUM_THREADS", "1")) - 1
    if spare < 1:
        yield from (function(*arguments) for arguments in calls)
        return
    with ThreadPoolExecutor(spare) as pool:
        waiting: deque[Future[Heard]] = deque()
        for arguments in calls:
            waiting.append(pool.submit(function, *arguments))
            if len(waiting) > CLIPS_AHEAD:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def import_scores(job: Job, plan: Plan, path: Path) -> None:
    """Scores made elsewhere from an export: a file for each condition, named after it."""
    settings = plan.params.detectors[job.detector]
    assert isinstance(settings, ScoresSettings)
    folder = Path(settings.scores).expanduser()
    if (folder / safe_name(job.corpus)).is_dir() or len(plan.params.tested_corpora) > 1:
        folder /= safe_name(job.corpus)
    ids = parquet.read(job.paths("manifest")[0], "manifest").filter(split="test")["id"].to_list()
    tables = []
    for condition in conditions_of(plan.params, job.corruption):
        files = [file for file in folder.glob("*") if file.stem.lower() == condition.lower() and file.is_file()]
        if len(files) != 1:
            raise SpoofgaugeError(f"{folder} needs one file of scores named {condition}.txt, and has {len(files)}.")
        scores = settings.log_odds(read_scores(files[0], ids), ids)
        tables.append(pl.DataFrame({"id": ids, "condition": condition, "score": scores}))
    _write(path, pl.concat(tables), None)


def _write(path: Path, table: pl.DataFrame, threshold: float | None) -> None:
    parquet.write(path, table.with_columns(checkpoint_threshold=pl.lit(threshold, pl.Float64)), "scores")
