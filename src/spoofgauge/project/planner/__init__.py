"""Derive the jobs and their keys. A key hashes all that decides a path's content, and nothing else."""

from collections.abc import Collection
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.project import paths, sources
from spoofgauge.project.manifests import Listing, Manifest
from spoofgauge.project.params import Params
from spoofgauge.project.plan import Job, Plan
from spoofgauge.project.planner import checks
from spoofgauge.project.planner.audio import AudioPlanner
from spoofgauge.project.planner.detectors import DetectorPlanner, detector_sources
from spoofgauge.project.sources import Sources
from spoofgauge.storage.files import digest_file, key, remove

AGGREGATION_MB = 2000


def make_plan(params: Params, fetch: bool = True, redo: Collection[str] = ()) -> Plan:
    """With `fetch`, whatever a pending job needs is then here, or its absence is an error.

    The outputs in `redo` count as pending even though they exist.
    """
    found = Sources()
    listings = [Listing(name, corpus, params.seed, found.remembered) for name, corpus in params.corpora.items()]
    try:
        _identify_sources(params, found)
        manifests = {listing.name: listing.manifest() for listing in listings}
        checks.check_corpora(params, manifests)
        plan = _assemble(params, found, manifests)
        # Fetching may bring other content than was remembered, which changes keys.
        while fetch and (needed := {name for job in plan.pending(redo) for name in job.sources} & found.absent.keys()):
            for name in sorted(needed):
                found.require(name)
            plan = _assemble(params, found, manifests)
    finally:
        found.keep_digests()
    if fetch:
        checks.check_pending(plan, manifests, redo)
    return plan


def _identify_sources(params: Params, found: Sources) -> None:
    """Find every missing input at once, before the audio is read."""
    wanted = [source for settings in params.detectors.values() for source in detector_sources(settings, found)]
    for corpus in params.tested_corpora:
        if params.corpora[corpus].format != "export":
            wanted += [source for recipe in params.recipes_of(corpus) for source in sources.of_recipe(recipe)]
    faults = []
    for source in {source.name: source for source in wanted}.values():
        try:
            found.identity(source)
        except SpoofgaugeError as error:
            faults.append(str(error))
    if faults:
        raise SpoofgaugeError("\n".join(faults))


def _assemble(params: Params, found: Sources, manifests: dict[str, Manifest]) -> Plan:
    plan = Plan(params, {}, found.stamps, found.remembered)
    for name, manifest in manifests.items():
        plan.add(Job("manifest", str(manifest.path), corpus=name))
    audio = AudioPlanner(plan, found, manifests)
    detectors = [DetectorPlanner(name, plan, found, audio) for name in params.detectors]
    examples = []
    for corpus in params.tested_corpora:
        corrupted = (audio.corrupted(corpus, recipe) for recipe in params.recipes_of(corpus))
        for variant in (audio.clean(corpus, "test"), *corrupted):
            examples.append(variant.shards[0])
            audio.add_quality(variant)
            for detector in detectors:
                detector.add_scores(variant)
        for detector in detectors if manifests[corpus].has_both_classes("validation") else ():
            if detector.needs_threshold:
                detector.add_scores(audio.clean(corpus, "validation"))
    _add_results(plan, examples if params.report.audio else [])
    return plan


def _add_results(plan: Plan, examples: list[str]) -> None:
    # These two are quick, so any change to the parameters or to the code simply makes them again.
    code = [digest_file(file) for file in sorted(paths.PACKAGE.rglob("*")) if file.suffix in (".py", ".jinja", ".css")]
    measured = [job.output for job in plan.of_rule("manifest", "quality", "score", "import_scores")]
    content = key(measured, plan.params.model_dump_json(), code)
    metrics, report = (f"{paths.STATE}/{stage}/{content}" for stage in ("metrics", "report"))
    manifests = [job.output for job in plan.of_rule("manifest")]
    plan.add(Job("metrics", metrics, {"measured": measured}, memory_mb=AGGREGATION_MB))
    inputs = {"metrics": [metrics], "examples": examples, "manifests": manifests}
    plan.add(Job("report", report, inputs, memory_mb=AGGREGATION_MB))
    # Whoever deletes scores wants them made again, and the tables to follow.
    if not all(Path(output).exists() for output in measured):
        remove(Path(metrics))
        remove(Path(report))
