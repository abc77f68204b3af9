"""Where a search is stored. Its keys hold the threshold and the chains to try, and so are known only late."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from spoofgauge import quality
from spoofgauge.corruptions.parsing import make_recipe
from spoofgauge.detectors.kinds.base import Listening
from spoofgauge.project.identities import steps_as_keyed
from spoofgauge.project.planner.detectors import PlannedDetector
from spoofgauge.project.planner.grids import Column, Grid
from spoofgauge.project.planner.plan import Plan
from spoofgauge.project.tasks.report import Stored, StoredCorpus, StoredSearch, measurements_of
from spoofgauge.storage.files import key
from spoofgauge.study.search import chains, transfer

BUILD = "build of the search"  # the input that stands for the codecs' libraries
_NOT_SEARCHED = "it was not searched, since its scores come from files."


@dataclass
class PlannedSearch:
    """Of one detector on one corpus."""

    plan: Plan
    detector: PlannedDetector
    grid: Grid
    stored: StoredCorpus  # with this detector alone

    @cached_property
    def columns(self) -> list[Column]:
        """Clean audio, and the conditions that the search learns from."""
        usable = chains.chains_among(self.plan.params.recipes_of(self.grid.corpus))
        return [self.grid.clean, *(column for column in self.grid.columns if column.variant.condition in usable)]

    @cached_property
    def threshold(self) -> float | None:
        """None until the grid has been scored."""
        from spoofgauge.study.checkpoint_scores import threshold_of  # a run without a search should not wait for numba

        if not all(map(Path.is_file, self.stored.files())):
            return None
        measured = measurements_of(self.grid.corpus, self.stored, self.plan.params)
        return threshold_of(measured.detectors[self.detector.name], measured, self.plan.params)

    @cached_property
    def findings(self) -> Stored | None:
        if self.threshold is None or self.plan.params.search is None:
            return None
        return self._stored("search", self.plan.params.search.queries, [column.variant.key for column in self.columns])

    @cached_property
    def candidates(self) -> transfer.Candidates | None:
        """None until every shard has been searched."""
        params = self.plan.params
        if not (params.search and self.findings and all(map(Path.is_file, self.findings.files()))):
            return None
        clips, unit = self.grid.manifest.split("test"), params.corpora[self.grid.corpus].resample_by
        return transfer.candidates(self.findings.whole("scores"), clips, unit, params.seed, params.search.candidates)

    @cached_property
    def transfers(self) -> Stored | None:
        return None if self.candidates is None else self._stored("best_chains", list(self.candidates.items()))

    def files_in_use(self) -> list[Path]:
        """While a key is not known yet, any earlier search may turn out to have it."""
        if self.findings and self.transfers:
            return [*self.findings.files(), *self.transfers.files()]
        return [file for name in ("search", "best_chains") for file in self._top.glob(f"{name}-*/*.parquet")]

    @property
    def _top(self) -> Path:
        return self.detector.folder / self.grid.clean.variant.folder.parent

    def _stored(self, name: str, *content: object) -> Stored:
        identities = self.plan.identities
        recipes = [make_recipe(ladder.corruption, None, {}) for ladder in chains.LADDERS]
        build = identities.of_build(BUILD, sorted({library for recipe in recipes for library in recipe.libraries}))
        code = chains.REVISION, quality.REVISION, build, [steps_as_keyed(recipe, identities) for recipe in recipes]
        rules = self.threshold, self.plan.params.acceptable_visqol
        folder = f"{name}-{key(name, content, code, rules, self.grid.clean.variant.key)}"
        shards = [self.grid.unit(self.grid.clean, shard).shard for shard in self.grid.shards]
        return Stored(folder=self._top / folder, shards=shards)


def searches_of(plan: Plan, corpus: str, stored: StoredCorpus) -> list[PlannedSearch]:
    return [
        PlannedSearch(
            plan,
            detector,
            plan.grid(corpus, "test", plan.rate_of(name)),
            stored.model_copy(update={"detectors": {name: stored.detectors[name]}}),
        )
        for name, detector in plan.detectors.items()
        if plan.params.search and isinstance(detector.settings, Listening)
    ]


def with_searches(plan: Plan, corpus: str, stored: StoredCorpus) -> StoredCorpus:
    """For the report, once every search is done."""
    searches = {search.detector.name: search for search in searches_of(plan, corpus, stored)}
    for name, scores in stored.detectors.items() if plan.params.search else ():
        if search := searches.get(name):
            assert search.findings is not None
            assert search.transfers is not None
            scores.search = StoredSearch(findings=search.findings, transfers=search.transfers)
        else:
            scores.notes.append(_NOT_SEARCHED)
    return stored
