"""The whole search of a corpus, in the caller's process."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace

from spoofgauge.audio.pcm import as_stored
from spoofgauge.corruptions.recipe import Recipe
from spoofgauge.detectors.detector import Detector
from spoofgauge.errors import SpoofgaugeError
from spoofgauge.parallel import usable_cores, worker_processes
from spoofgauge.progress import bar
from spoofgauge.study.checkpoint_scores import threshold_of
from spoofgauge.study.columns import to_table
from spoofgauge.study.in_process import SourceClip
from spoofgauge.study.measurements import Measurements
from spoofgauge.study.search.chains import chains_among
from spoofgauge.study.search.climbing import Search
from spoofgauge.study.search.records import Finding, Judged, Searched, Target, Transfer
from spoofgauge.study.search.transfer import candidates, transfers
from spoofgauge.study.settings import StudySettings
from spoofgauge.study.steps import CleanClip

FEWEST_FOR_WORKERS = 2000  # clips times queries: fewer are done in the time that workers take to start


def with_search(
    measured: Measurements,
    detectors: Mapping[str, Detector],
    sources: Sequence[SourceClip],
    recipes: Sequence[Recipe],
    settings: StudySettings,
) -> Measurements:
    if settings.search is None:
        return measured
    is_quick = len(measured.clips) * settings.search.queries < FEWEST_FOR_WORKERS
    with nullcontext() if is_quick or usable_cores() == 1 else worker_processes() as pool:
        searched = {
            name: replace(given, search=_search(name, detectors[name], sources, recipes, measured, settings, pool))
            for name, given in measured.detectors.items()
        }
    return replace(measured, detectors=searched)


def _search(
    name: str,
    detector: Detector,
    sources: Sequence[SourceClip],
    recipes: Sequence[Recipe],
    measured: Measurements,
    settings: StudySettings,
    pool: Executor | None,
) -> Searched:
    assert settings.search is not None
    given, seed = measured.detectors[name], settings.seed
    rate, threshold = given.sample_rate, threshold_of(given, measured, settings)
    judged = Judged(measured.clips, given.load(), measured.quality[rate].visqol, threshold)
    chosen = [source for source in sources if source.id in judged.rows]

    def targets() -> Iterator[Target]:
        return judged.targets(CleanClip(source.id, as_stored(source.load(rate)), rate) for source in chosen)

    try:
        queries, grid = settings.search.queries, chains_among(recipes)
        searching = Search(detector, threshold, queries, seed, grid, pool, settings.acceptable_visqol)
        findings = to_table(Finding, bar(searching.findings(targets()), len(chosen), f"Searching {name}"))
        chains = candidates(findings, measured.clips, measured.resample_by, seed, settings.search.candidates)
        tried = transfers(bar(targets(), len(chosen), "Trying the best chains"), chains, searching)
        return Searched.of(findings, to_table(Transfer, tried), measured.clips, measured.resample_by, seed)
    except SpoofgaugeError as error:
        raise SpoofgaugeError(f"{name}: {error}") from error.__cause__
