"""Pack steps into jobs: few enough that starting them costs little, and enough to keep every core busy."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from spoofgauge.models.checkpoint_info import CHECKPOINT
from spoofgauge.project.identities import Identities
from spoofgauge.project.job import RULES, AnyTask, Job, Rule
from spoofgauge.project.machine import Machine
from spoofgauge.project.planner import costs
from spoofgauge.project.planner.detectors import PlannedDetector
from spoofgauge.project.planner.steps import Step
from spoofgauge.project.tasks.audio import Discard
from spoofgauge.project.tasks.detectors import Score
from spoofgauge.project.units import Unit

MOST_PASSING_BYTES = 2 * 10**9  # of audio in flight, for one job
# A job should outlast its start: importing, loading a model, or waiting in a cluster's queue.
SHORTEST_JOB_S, SHORTEST_MODEL_JOB_S, SHORTEST_CLUSTER_JOB_S = 10, 60, 600
JOBS_FOR_EACH_SLOT = 2  # so that no core idles for long at the end
_LOAD_A_MODEL = ("corrupt_neural", "train", "score", "search", "transfer")


def pack(steps: Sequence[Step], machine: Machine, identities: Identities) -> list[Job]:
    groups: dict[tuple[Rule, str, bool], list[Step]] = defaultdict(list)
    for step in sorted(steps, key=lambda step: RULES.index(step.rule)):
        groups[step.rule, step.group, step.needs.gpu].append(step)
    total_s = {gpu: sum(step.needs.seconds for step in steps if step.needs.gpu == gpu) for gpu in (False, True)}
    parts: list[list[Step]] = []
    for (rule, _, gpu), group in groups.items():
        shortest_s = SHORTEST_MODEL_JOB_S if rule in _LOAD_A_MODEL else SHORTEST_JOB_S
        shortest_s = SHORTEST_CLUSTER_JOB_S if machine.is_cluster else shortest_s
        # Scoring waits for the audio, so all cores share that work, however small a part of the whole it is.
        shared_s = total_s[gpu] if rule in _LOAD_A_MODEL else sum(step.needs.seconds for step in group)
        share_s = shared_s / machine.slots(gpu) / (1 if gpu else JOBS_FOR_EACH_SLOT)
        parts += _divided(group, min(max(share_s, shortest_s), costs.LONGEST_JOB_S))
    makers = {made: (part[0].rule, number) for number, part in enumerate(parts) for step in part for made in step.makes}
    return _timed([_job(number, part, makers, identities) for number, part in enumerate(parts)])


def _timed(jobs: list[Job]) -> list[Job]:
    """Those with the most work behind them will start first. Each needs only jobs with lower numbers."""
    behind_s = [0.0] * len(jobs)
    for job in reversed(jobs):
        behind_s[job.number] += job.needs.seconds
        for _, earlier in job.after:
            behind_s[earlier] = max(behind_s[earlier], behind_s[job.number])
    return [job.model_copy(update={"seconds_to_end": behind_s[job.number]}) for job in jobs]


def _divided(steps: list[Step], longest_s: float) -> Iterator[list[Step]]:
    total_s = sum(step.needs.seconds for step in steps)
    jobs = max(1, math.ceil(total_s / longest_s))
    part: list[Step] = []
    seconds = passing = 0.0
    for step in steps:
        if part and (seconds >= total_s / jobs or passing + step.passing_bytes > MOST_PASSING_BYTES):
            yield part
            part, seconds, passing = [], 0, 0
        part.append(step)
        seconds, passing = seconds + step.needs.seconds, passing + step.passing_bytes
    yield part


def _job(number: int, steps: list[Step], makers: dict[Unit | Path, tuple[Rule, int]], identities: Identities) -> Job:
    tasks: list[AnyTask] = [task for step in steps for task in step.tasks]
    scored: dict[PlannedDetector, list[tuple[Unit, Unit]]] = defaultdict(list)
    for detector, clean, unit in (score for step in steps for score in step.scores):
        scored[detector].append((clean, unit))
    tasks += [_score(detector, units) for detector, units in scored.items()]
    if passing := [made for step in steps for made in step.makes if isinstance(made, Unit) and not made.keeps_audio]:
        tasks.append(Discard(units=passing))
    return Job(
        rule=steps[0].rule,
        number=number,
        tasks=tasks,
        needs=costs.in_turn([step.needs for step in steps]),
        after=sorted(
            {makers[used] for step in steps for used in step.uses if used in makers} - {(steps[0].rule, number)}
        ),
        stamps=identities.stamps_of({name for step in steps for name in step.inputs}),
    )


def _score(detector: PlannedDetector, units: list[tuple[Unit, Unit]]) -> Score:
    return Score(
        detector=detector.name,
        key=detector.key,
        model=detector.model.id if detector.model else "",
        checkpoint=detector.training and detector.training / CHECKPOINT,
        behaviour=detector.model and detector.model.behaviour,
        units=units,
    )
