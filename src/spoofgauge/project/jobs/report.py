"""Everything that a run leaves in results/."""

from pathlib import Path

import polars as pl

from spoofgauge.audio.samples import Audio
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corpora.screening import DUPLICATE, UNREADABLE
from spoofgauge.project.jobs.conditions import conditions_of, tar_of
from spoofgauge.project.plan import Job, Plan
from spoofgauge.report.page import write_report
from spoofgauge.report.run import CorpusResults, Run, Study
from spoofgauge.storage import shards
from spoofgauge.study.analysis import TABLES


def report(job: Job, plan: Plan, folder: Path) -> None:
    params = plan.params
    tables = {name: pl.read_parquet(job.paths("metrics")[0] / f"{name}.parquet") for name in TABLES}
    corpora = []
    for corpus in params.tested_corpora:
        manifest = plan.read_manifest(corpus)
        corpora.append(
            CorpusResults(
                name=corpus,
                tables={name: table.filter(corpus=corpus) for name, table in tables.items()},
                recipes=params.recipes_of(corpus),
                units=manifest.filter(split="test")[params.corpora[corpus].resample_by].n_unique(),
                unit_name=params.corpora[corpus].resample_by,
                unreadable=len(manifest.filter(split=UNREADABLE)),
                duplicates=len(manifest.filter(split=DUPLICATE)),
                own_detectors=[name for name, d in params.detectors.items() if not (d.architecture or d.huggingface)],
                examples=_examples(
                    [j for j in map(plan.jobs.__getitem__, job.inputs["examples"]) if j.corpus == corpus], plan
                ),
            )
        )
    studies = [
        Study(kind, study.corpus or params.tested_corpora[0], study.detectors or list(params.detectors), study.speakers)
        for kind, study in params.studies
        if study
    ]
    used = {name for planned in plan.jobs.values() for name in planned.sources}
    identities = {name: identity for name, identity in sorted(plan.identities.items()) if name in used}
    identities |= {f"corpus {j.corpus}": Path(j.output).stem.rpartition("-")[2] for j in plan.of_rule("manifest")}
    settings = params.model_dump(mode="json", exclude_unset=True)
    run = Run(params.report.title, list(params.detectors), corpora, tables, studies, settings, identities)
    write_report(run, params.statistics.resamples, params.statistics.break_margin, folder)


def _examples(jobs: list[Job], plan: Plan) -> dict[str, Audio]:
    """One clip under every condition: a genuine one, if the first shard has any."""
    examples = {}
    for job in jobs:
        for condition in conditions_of(plan.params, job.corruption):
            tar = tar_of(Path(job.output), condition)
            index = shards.read_index(tar)
            examples[condition] = shards.read_clip(
                tar, index.row((index["label"] == GENUINE).arg_max() or 0, named=True)
            )
    return examples
