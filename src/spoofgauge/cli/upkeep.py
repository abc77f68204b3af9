"""`verify` and `prune`."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from spoofgauge.cli.project import snakemake_command
from spoofgauge.errors import NewerFormat, SpoofgaugeError
from spoofgauge.progress import track
from spoofgauge.project import paths
from spoofgauge.project.exports import read_export
from spoofgauge.project.jobs.conditions import conditions_of, tar_of
from spoofgauge.project.lock import take_lock
from spoofgauge.project.manifests import draft_path
from spoofgauge.project.params import Params, read_params
from spoofgauge.project.plan import SHARD_RULES, Job, Plan
from spoofgauge.project.planner import make_plan
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import digest_file, remove

TABLE_KINDS = {"manifest": "manifest", "quality": "quality", "score": "scores", "import_scores": "scores"}
_KEYED = re.compile(r"(.*-)?[0-9a-f]{12}(\.parquet|\.pt)?")
# Where keyed paths stand. Nothing else is ever pruned.
_PRUNABLE = {
    paths.MANIFESTS: ("*",),
    paths.SHARDS: ("*/*",),
    paths.QUALITY: ("*/*",),
    paths.CHECKPOINTS: ("*",),
    paths.SCORES: ("*", "*/*/*"),
    paths.STATE: ("metrics/*", "report/*", "manifests/*", "training/*"),
}


def verify(folder: Path | None, repair: bool) -> None:
    if folder:
        _verify_export(folder)
        return
    plan = make_plan(read_params(paths.PARAMS), fetch=False)
    present = [job for job in plan.of_rule(*SHARD_RULES, *TABLE_KINDS) if Path(job.output).exists()]
    damaged = [job for job in track(present, len(present), "Verifying") if not _is_whole(job, plan)]
    if not damaged:
        print(f"All {len(present):,} stored shards and tables are whole.")
        return
    if not repair:
        raise SpoofgaugeError(
            f"{len(damaged)} of {len(present):,} are damaged. `spoofgauge verify --repair` rebuilds them."
        )
    _rebuild([job.output for job in damaged], plan.params)
    print(f"Rebuilt {len(damaged)}.")


def _rebuild(outputs: list[str], params: Params) -> None:
    with take_lock():
        try:
            make_plan(params, redo=outputs)
        except SpoofgaugeError as error:
            # Most of a damaged shard is still good, and it may be the only copy.
            raise SpoofgaugeError(f"nothing was changed, since not all can be rebuilt here: {error}") from None
        for path in (*_in_dvc_cache(outputs), *map(Path, outputs)):
            remove(path)
    if subprocess.run(snakemake_command(outputs), check=False).returncode:
        raise SpoofgaugeError("rebuilding failed, for the reason above.")


def _in_dvc_cache(outputs: list[str]) -> list[Path]:
    """The damaged files that DVC's cache shares by a link. DVC trusts its cache, and would bring them back."""
    files = (file for output in map(Path, outputs) for file in (output, *output.glob("*")) if file.is_file())
    linked = {file.stat().st_ino for file in files if file.is_symlink() or file.stat().st_nlink > 1}
    if not linked:
        return []
    asked = subprocess.run([sys.executable, "-m", "dvc", "cache", "dir"], capture_output=True, text=True, check=False)
    # A cached file is named by its MD5, split after two digits.
    cached = Path(asked.stdout.strip()).glob("files/md5/*/*") if asked.returncode == 0 else ()
    twins = (twin for twin in cached if twin.stat().st_ino in linked and not twin.suffix)
    return [twin for twin in twins if digest_file(twin, "md5") != twin.parent.name + twin.name]


def _is_whole(job: Job, plan: Plan) -> bool:
    try:
        if job.rule in TABLE_KINDS:
            parquet.read(Path(job.output), TABLE_KINDS[job.rule])
        for condition in conditions_of(plan.params, job.corruption) if job.rule in SHARD_RULES else ():
            shards.verify(tar_of(Path(job.output), condition))
    except NewerFormat:
        raise  # not damage, and not to be replaced
    except SpoofgaugeError as error:
        print(str(error).partition(". Fetch it")[0])
        return False
    return True


def _verify_export(folder: Path) -> None:
    export = read_export(folder)
    tars = [tar for condition in export.conditions for tar in export.tars(folder, condition.name)]
    faults = []
    for tar in track(tars, len(tars), "Verifying"):
        try:
            shards.verify(tar)
        except SpoofgaugeError as error:
            faults.append(str(error).partition(", or run")[0])
    if faults:
        raise SpoofgaugeError("\n       ".join(faults))
    print(f"All {len(tars):,} shards are whole.")


def prune(delete: bool) -> None:
    with take_lock():
        unused = list(_unused(make_plan(read_params(paths.PARAMS), fetch=False)))
        total = 0
        for path in unused:
            size = sum(file.lstat().st_size for file in (path, *path.rglob("*")) if file.is_file())
            print(f"{size / 1e6:10,.1f} MB  {path}")
            total += size
            if delete:
                remove(path)
    outcome = "Deleted" if delete else "`spoofgauge prune --delete` would delete"
    print(f"{outcome} {len(unused)} paths, {total / 1e6:,.1f} MB." if unused else "Nothing to prune.")


def _unused(plan: Plan) -> Iterator[Path]:
    # A checkpoint that params.yaml names by its path is in use too, and so is the state of unfinished training.
    wanted = [Path(file) for files in plan.stamps.values() for file in files] + [Path(output) for output in plan.jobs]
    wanted += [paths.training_state(job.output) for job in plan.of_rule("train")]
    wanted += [draft_path(Path(job.output)) for job in plan.of_rule("manifest")]
    # A file that DVC has linked to its cache resolves to the cache, so its folder is resolved too.
    resolved = [path.resolve() for path in wanted] + [path.parent.resolve() / path.name for path in wanted]
    kept = {place for path in resolved for place in (path, *path.parents)}
    listed: set[Path] = set()
    for top, patterns in _PRUNABLE.items():
        for path in (path for pattern in patterns for path in sorted(top.glob(pattern))):
            # A link could lead out of the folder, to work that is not this project's.
            inside = path.parent.resolve().is_relative_to(top.resolve())
            if (
                inside
                and _KEYED.fullmatch(path.name)
                and path.resolve() not in kept
                and listed.isdisjoint(path.parents)
            ):
                listed.add(path)
                yield path
