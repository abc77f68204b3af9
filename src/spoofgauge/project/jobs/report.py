"""Everything that a run leaves in results/."""

from dataclasses import replace
from pathlib import Path

from spoofgauge.audio.samples import Audio
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.project.jobs.conditions import conditions_of, tar_of
from spoofgauge.project.jobs.metrics import measurements
from spoofgauge.project.plan import Job, Plan
from spoofgauge.report.writing import write_results
from spoofgauge.storage import shards
from spoofgauge.study.measurements import Examples
from spoofgauge.study.results import analyse


def report(job: Job, plan: Plan, folder: Path) -> None:
    params, examples = plan.params, [plan.jobs[output] for output in job.inputs["examples"]]
    corpora = [
        replace(measured, examples=Examples(_examples([j for j in examples if j.corpus == measured.corpus], plan)))
        for measured in measurements(plan)
    ]
    used = {name for planned in plan.jobs.values() for name in planned.sources}
    identities = {name: identity for name, identity in sorted(plan.identities.items()) if name in used}
    identities |= {f"corpus {j.corpus}": Path(j.output).stem.rpartition("-")[2] for j in plan.of_rule("manifest")}
    settings = params.model_dump(mode="json", exclude_unset=True)
    write_results(analyse(params, corpora, settings, identities), folder)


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
