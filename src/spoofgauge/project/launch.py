"""`spoofgauge run`: little work is done in this process, and any other goes to Snakemake."""

import os
import re
import sys
from pathlib import Path

from spoofgauge.project import paths
from spoofgauge.project.goals import goal_named
from spoofgauge.project.outlook import is_quick
from spoofgauge.project.params import read_params
from spoofgauge.project.run import Run
from spoofgauge.project.upgrade.results import renew_project_files
from spoofgauge.project.workflow import PARAMS_VARIABLE

_DRY_RUN = {"--dry-run", "--dryrun", "-n"}
_SETS_CORES = re.compile(r"-[a-z]*[cj](\d*|all)|--(cores|jobs|profile|executor)(=.*)?")


def launch(params_file: Path, options: list[str]) -> None:
    """`options` are Snakemake's."""
    is_dry, others = not _DRY_RUN.isdisjoint(options), [word for word in options if word not in _DRY_RUN]
    params = read_params(params_file)
    if not is_dry:
        renew_project_files()
    if others in ([], ["all"], ["shards"]) and "SNAKEMAKE_PROFILE" not in os.environ and not _has_own_rules():
        run = Run(params, goal_named("".join(others), params), params_file=params_file)
        if is_dry:
            run.foresee()
            return
        if is_quick(run.outlook.jobs) and run.do_all_here(while_quick=True):
            return
    os.environ[PARAMS_VARIABLE] = str(params_file)
    sys.stdout.flush()
    os.execv(sys.executable, _snakemake_command(options))


def _snakemake_command(options: list[str]) -> list[str]:
    command = [sys.executable, "-m", "snakemake", *options]
    if not any(map(_SETS_CORES.fullmatch, options)) and "SNAKEMAKE_PROFILE" not in os.environ:
        command += ["--cores", "all"]
    # A folder with only params.yaml is a project too, and any other workflow in it is not ours to run.
    if not _has_our_snakefile():
        command += ["--snakefile", str(paths.TEMPLATE / "Snakefile")]
    if not (_has_our_snakefile() and Path("profiles/default").is_dir()):
        command += ["--workflow-profile", str(paths.TEMPLATE / "workflow" / "profiles" / "default")]
    return command


def _has_our_snakefile() -> bool:
    return Path("Snakefile").is_file() and b"from spoofgauge.project.workflow import" in Path("Snakefile").read_bytes()


def _has_own_rules() -> bool:
    return _has_our_snakefile() and Path("Snakefile").read_bytes() != (paths.TEMPLATE / "Snakefile").read_bytes()
