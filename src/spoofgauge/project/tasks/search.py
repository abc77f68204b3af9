"""The task that searches one shard with one detector."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Literal

from spoofgauge.detectors.probes import Behaviour
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.process_tuning import reuse_freed_memory
from spoofgauge.progress import track
from spoofgauge.project import paths
from spoofgauge.project.tasks.base import Context, Task
from spoofgauge.project.units import Unit, keys_in, read_table, write_table
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import key
from spoofgauge.study.measurements import ByCondition
from spoofgauge.study.search.chains import chains_among
from spoofgauge.study.search.climbing import Search
from spoofgauge.study.search.records import Finding, Judged, Transfer
from spoofgauge.study.search.transfer import Candidates, transfers
from spoofgauge.study.steps import CleanClip, in_order

SAVED_EVERY_S = 30


class SearchShard(Task, frozen=True):
    """With `candidates`, it tries those chains on every clip instead."""

    kind: Literal["search"] = "search"
    detector: str
    checkpoint: Path | None
    behaviour: Behaviour | None
    threshold: float
    clean: Unit
    scores: dict[str, Path]  # this shard's, by condition
    quality: dict[str, Path]
    candidates: Candidates | None
    file: Path

    def run(self, context: Context) -> None:
        from spoofgauge.study.columns import to_table

        if self.file.exists():
            return
        params, settings = context.params, context.params.detectors[self.detector]
        if self.checkpoint:
            settings = params.trained_detectors[self.detector].with_checkpoint(self.checkpoint)
        assert params.search is not None
        queries, grid = params.search.queries, chains_among(params.recipes_of(self.clean.variant.corpus))
        judged = self._judged()
        reuse_freed_memory()
        with (
            settings.open(context.has_card) as detector,
            ThreadPoolExecutor(context.threads) if context.threads > 1 else nullcontext() as pool,
        ):
            if self.behaviour:
                self.behaviour.confirm(detector)
            search = Search(detector, self.threshold, queries, params.seed, grid, pool, params.acceptable_visqol)
            if self.candidates is None:
                table = to_table(Finding, self._findings(search, judged, context))
            else:
                targets = track(judged.targets(self._clips()), len(judged.rows), str(self))
                table = to_table(Transfer, transfers(targets, self.candidates, search))
        context.check_inputs()
        write_table(self.file, table.sort("id", "chain"), "scores")
        self._unfinished.unlink(missing_ok=True)

    def _findings(self, search: Search, judged: Judged, context: Context) -> list[Finding]:
        """A shard can take an hour, so the clips that are finished are saved on the way."""
        from spoofgauge.study.columns import from_table, to_table

        found, saved = list[Finding](), time.monotonic()
        with suppress(SpoofgaugeError):  # it only saves time
            found = from_table(Finding, parquet.read(self._unfinished, "scores"))
        done = {finding.id for finding in found}
        left = judged.targets(clip for clip in self._clips() if clip.id not in done)
        for finding in track(search.findings(left), len(judged.rows) - len(done), str(self)):
            found.append(finding)
            if time.monotonic() - saved >= SAVED_EVERY_S:
                context.check_inputs()
                parquet.write(self._unfinished, to_table(Finding, found), "scores")
                saved = time.monotonic()
        return found

    def _judged(self) -> Judged:
        clips = shards.read_index(self.clean.tar)

        def by_condition(files: dict[str, Path], kind: str, column: str) -> ByCondition:
            tables = ((name, read_table(file, kind)[0]) for name, file in files.items())
            return {name: in_order(table, clips, kind)[column].to_numpy() for name, table in tables}

        scores, visqol = by_condition(self.scores, "scores", "score"), by_condition(self.quality, "quality", "visqol")
        return Judged(clips, scores, visqol, self.threshold)

    def _clips(self) -> Iterator[CleanClip]:
        return (CleanClip(row["id"], audio, row["sample_rate"]) for row, audio in shards.read_shard(self.clean.tar))

    @property
    def _unfinished(self) -> Path:
        return paths.SEARCHES / f"{key(keys_in(self.file))}.parquet"

    def __str__(self) -> str:
        return f"searching {self.detector}" if self.candidates is None else f"the best chains of {self.detector}"
