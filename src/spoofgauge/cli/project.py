"""`init` and `run`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from spoofgauge.errors import SpoofgaugeError, some
from spoofgauge.project import paths

# Each file of a new project, and where it stands in the template.
PROJECT_FILES = {
    "Snakefile": "Snakefile",
    "dvc.yaml": "dvc.yaml",
    ".dvcignore": "workflow/project/dvcignore",
    ".dvc/config": "workflow/project/dvc-config",
    ".dvc/.gitignore": "workflow/project/dvc-gitignore",
    ".gitignore": "workflow/project/gitignore",
    "profiles": "workflow/profiles",
}
PRESETS = {
    "demo": {"params.yaml": "workflow/presets/demo.yaml", "data/demo": "data/demo"},
    "paper": {"params.yaml": "workflow/presets/paper.yaml"},
}
_SETS_CORES = re.compile(r"-[a-z]*[cj](\d*|all)|--(cores|jobs|profile|executor)(=.*)?")


def init(folder: Path, preset: str) -> None:
    files = PROJECT_FILES | PRESETS[preset]
    if taken := [name for name in files if (folder / name).exists() and name != ".gitignore"]:
        raise SpoofgaugeError(f"{folder} already has {some(taken)}, and nothing was changed. Choose another folder.")
    for name, origin in files.items():
        source, target = paths.TEMPLATE / origin, folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, target, copy_function=shutil.copyfile)
        else:
            target.write_bytes((target.read_bytes() + b"\n" if target.exists() else b"") + source.read_bytes())
    # DVC keeps its versions in git.
    if shutil.which("git") and not any(
        (parent / ".git").exists() for parent in (folder.resolve(), *folder.resolve().parents)
    ):
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=False)
    advice = "Set the corpora's paths in params.yaml, then call" if preset == "paper" else "Call"
    print(f"Made {folder}. {advice} `spoofgauge run` there.")


def snakemake_command(options: list[str]) -> list[str]:
    command = [sys.executable, "-m", "snakemake", *options]
    if not any(map(_SETS_CORES.fullmatch, options)) and "SNAKEMAKE_PROFILE" not in os.environ:
        command += ["--cores", "all"]
    # A folder with only params.yaml is a project too.
    if not Path("Snakefile").is_file():
        command += ["--snakefile", str(paths.TEMPLATE / "Snakefile")]
    if not Path("profiles/default").is_dir():
        command += ["--workflow-profile", str(paths.TEMPLATE / "workflow" / "profiles" / "default")]
    return command


def run(options: list[str]) -> None:
    os.execv(sys.executable, snakemake_command(options))
