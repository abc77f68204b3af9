"""The next round of each search: first its shards are searched, and then the best chains are tried on them."""

from collections.abc import Iterator
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.models.checkpoint_info import CHECKPOINT
from spoofgauge.project.planner import costs
from spoofgauge.project.planner.report import stored_corpus
from spoofgauge.project.planner.searches import BUILD, PlannedSearch, searches_of
from spoofgauge.project.planner.steps import MissingWork, Step
from spoofgauge.project.sharding import Shard
from spoofgauge.project.tasks.search import SearchShard


class MissingSearch(MissingWork):
    """Until a detector's grid is scored, its steps have no tasks, and only say what the search will cost."""

    def __post_init__(self) -> None:
        self._costs, plan = costs.Costs(self.has_gpu), self.plan
        self.steps, self._planned = [], set[Path]()
        for corpus in plan.params.tested_corpora if plan.params.search and self.goal.scores_any else ():
            for search in searches_of(plan, corpus, stored_corpus(plan, corpus)):
                self.steps += self._of_search(search)

    def _of_search(self, search: PlannedSearch) -> Iterator[Step]:
        stored, shards = search.transfers or search.findings, search.grid.shards
        for shard, file in zip(shards, stored.files() if stored else [None] * len(shards), strict=True):
            if self.goal.wants_search(file) and not (file and (file.exists() or file in self._planned)):
                yield self._step(search, shard, file)

    def _step(self, search: PlannedSearch, shard: Shard, file: Path | None) -> Step:
        detector, grid, settings = search.detector, search.grid, self.plan.params.search
        assert settings is not None
        queries = settings.candidates if search.transfers else settings.queries
        needs = self._costs.of_search(detector, shard, grid.sample_rate, queries)
        step = Step("transfer" if search.transfers else "search", needs, group=detector.name)
        if file is None or search.threshold is None:
            return step
        if detector.absence and (detector.training or detector.probed.is_absent):
            raise SpoofgaugeError(
                f"{detector.name} has to be searched, but {detector.absence}. Fetch it, or remove `search`."
            )
        self._planned.add(file)  # detectors that differ only in name share their work
        units = {column.variant.condition: grid.unit(column, shard) for column in search.columns}
        clean = grid.unit(grid.clean, shard)
        step.tasks = [] if clean.has_audio else self._making(grid, shard, clean, {grid.clean: clean}).tasks
        step.tasks.append(
            SearchShard(
                detector=detector.name,
                checkpoint=detector.training and detector.training / CHECKPOINT,
                behaviour=detector.model and detector.model.behaviour,
                threshold=search.threshold,
                clean=clean,
                scores={
                    name: unit.scores(detector.folder).with_stem(detector.stored_as(unit) or unit.shard)
                    for name, unit in units.items()
                },
                quality={name: unit.quality for name, unit in units.items()},
                candidates=search.candidates,
                file=file,
            )
        )
        step.inputs, step.kept_bytes = (
            [BUILD, *([] if detector.training else detector.inputs)],
            costs.table_bytes(shard),
        )
        return step
