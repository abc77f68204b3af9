"""`spoofgauge.measure`: a whole study in the caller's process, which writes nothing."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from spoofgauge.corruptions.recipe import CLEAN, Recipe, require
from spoofgauge.detectors import lineup
from spoofgauge.detectors.detector import Detector
from spoofgauge.detectors.kinds.base import Kind, OwnOutput
from spoofgauge.detectors.kinds.live import LiveSettings
from spoofgauge.detectors.overlap import origins, overlap_notes
from spoofgauge.detectors.settings import KINDS
from spoofgauge.errors import SpoofgaugeError, unknown
from spoofgauge.parallel import usable_cores, worker_processes
from spoofgauge.progress import bar
from spoofgauge.report.results import Results
from spoofgauge.study.conditions import conditions_of
from spoofgauge.study.in_process import Pass, made_again
from spoofgauge.study.measurements import DetectorScores, Measurements, Quality
from spoofgauge.study.results import analyse
from spoofgauge.study.search.in_process import with_search
from spoofgauge.study.settings import StudySettings, require_known
from spoofgauge.study.sources import Files, Source, sources_of
from spoofgauge.study.steps import in_order
from spoofgauge.study.thresholds import LabelledScores

FEWEST_FOR_WORKERS = 300  # clips times conditions: fewer are done in the time that workers take to start
_CHANGE_NO_RESULT = ("shard_size", "store_audio")  # of params.yaml


def measure(model: Any, corpus: Any, **settings: Any) -> Results:
    """How `model` holds up on `corpus` under each corruption.

    measure(model, "audio/", corruptions={"mp3": [16], "gaussian_noise": [20]})

    `model` is a function from a batch of windows to their scores, a torch module, a loaded detector, a name as
    `load_detector` takes it, or a dict of these by name. `corpus` is a folder, a manifest, a dict of corpus settings or
    an iterable of `Clip`; all of it is test data unless it marks a split. The other keywords are those of params.yaml,
    or a detector's own, such as `sample_rate` and `genuine_column`.
    """
    return Measuring(model, corpus, settings).run()


class Measuring:
    """Making one checks all that can be checked without loading a model or decoding a clip."""

    def __init__(self, models: Any, corpus: Any, given: Mapping[str, Any]) -> None:
        if "results" in given:
            raise SpoofgaugeError("measure writes nothing. Call `save(FOLDER)` on what it returns.")
        own = {
            name: value
            for name, value in given.items()
            if name not in (*StudySettings.model_fields, *_CHANGE_NO_RESULT)
        }
        known = {*StudySettings.model_fields, *(name for kind in KINDS for name in kind.model_fields)}
        for name in own.keys() - known:
            raise unknown("setting", name, sorted(known))
        self._given = {name: value for name, value in given.items() if name in StudySettings.model_fields}
        self.settings = StudySettings.check(self._given, "measure")
        self._models = lineup.described(models, own)
        require(self.settings.recipes.values())
        self.corpora = sources_of(corpus, self.settings.seed)
        if not (self._models and self.corpora):
            raise SpoofgaugeError("measure needs at least one detector and one corpus.")
        self.settings.check_studies(self.corpora, self._models)
        for source in self.corpora.values():
            require_known("measure", "corruption", source.settings.corruptions, self.settings.recipes)

    def run(self) -> Results:
        with ExitStack() as stack:
            detectors = {name: stack.enter_context(lineup.opened(name, model)) for name, model in self._models.items()}
            measured = [self._measure(name, source, detectors) for name, source in self.corpora.items()]
        identities = origins({name: model for name, model in self._models.items() if isinstance(model, Kind)})
        return Results.of(analyse(self.settings, measured, self._record(), identities, defaults=self._defaults()))

    def _measure(self, name: str, source: Source, detectors: dict[str, Detector]) -> Measurements:
        recipes = self.settings.recipes_for(source.settings.corruptions)
        with _workers(source.count(), recipes) as pool:
            done = Pass(recipes, detectors, self.settings.seed, pool, self.settings.deployment_recipes)
            given = list(source.clips(pool)) if self.settings.search else source.clips(pool)  # to search them later
            done.run(bar(given, source.count(), f"Measuring {name}"))
        corpus = source.corpus()
        clips, validation = (corpus.clips.filter(split=split) for split in ("test", "validation"))
        conditions, rates = conditions_of(recipes), sorted(set(done.rates.values()))

        layout = source.settings.format if isinstance(source, Files) else ""

        def scores(detector: str, condition: str, of: pl.DataFrame = clips) -> NDArray[np.float64]:
            return in_order(done.scores[detector, condition].table(), of, "scores")["score"].to_numpy()

        def quality(rate: int) -> Quality:
            return Quality.of(
                (c.name, in_order(done.quality[rate, c.name].table(), clips, "quality")) for c in conditions
            )

        def detector_scores(detector: str) -> DetectorScores:
            model, loaded = self._models[detector], detectors[detector]
            for_threshold = {
                each: scores(detector, each, validation) for each in (CLEAN, *self.settings.deployment_conditions)
            }
            return DetectorScores(
                load=partial(dict, {condition.name: scores(detector, condition.name) for condition in conditions}),
                sample_rate=done.rates[detector],
                validation=LabelledScores.of(validation, for_threshold, source.settings.resample_by),
                user_threshold=None if loaded.threshold == loaded.checkpoint_threshold else loaded.threshold,
                checkpoint_threshold=loaded.checkpoint_threshold,
                user_declares_scale=isinstance(model, OwnOutput | Detector),
                meaning=loaded.meaning,
                notes=overlap_notes(model, layout, corpus.split_by_hash, name) if isinstance(model, Kind) else (),
            )

        measured = Measurements(
            corpus=name,
            clips=clips,
            conditions=conditions,
            quality={rate: quality(rate) for rate in rates},
            detectors={detector: detector_scores(detector) for detector in detectors},
            resample_by=source.settings.resample_by,
            notes=corpus.notes,
            audio_of=partial(made_again, source.load_again, recipes, self.settings.seed),
            plain_of=self.settings.defence_pairs(name, self._models),
        )
        return with_search(measured, detectors, list(given), recipes, self.settings)

    def _record(self) -> dict[str, Any]:
        """In the form of params.yaml, as far as it can be written there."""
        corpora: dict[str, Any] = {name: {"format": "folders", "root": "…", "split": "test"} for name in self.corpora}
        for name, source in self.corpora.items():
            if isinstance(source, Files):  # a project would split a corpus that marks no split
                split = {"split": "test"} if source.corpus().taken_as_test else {}
                corpora[name] = source.settings.model_dump(exclude_unset=True) | split
        detectors = {
            name: ({"python": "…"} if isinstance(model, LiveSettings | Detector) else {})
            | (model.model_dump(exclude_unset=True, exclude={"model"}) if isinstance(model, Kind) else {})
            for name, model in self._models.items()
        }
        return {"corpora": corpora, **self._given, "detectors": detectors}

    def _defaults(self) -> dict[str, Any]:
        corpora = {name: source.settings.defaults() for name, source in self.corpora.items()}
        for each in corpora.values():
            each.pop("split", None)  # which `_record` writes out
        detectors = {name: model.defaults() for name, model in self._models.items() if isinstance(model, Kind)}
        return {"corpora": corpora, "detectors": detectors}


@contextmanager
def _workers(clips: int | None, recipes: list[Recipe]) -> Iterator[Executor | None]:
    conditions = 1 + sum(len(recipe.levels) for recipe in recipes)
    if usable_cores() == 1 or (clips is not None and clips * conditions < FEWEST_FOR_WORKERS):
        yield None
    else:
        with worker_processes() as pool:
            yield pool
