"""Make a project folder."""

import shutil
import subprocess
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
    "findings": {"params.yaml": "workflow/presets/findings.yaml", "data/demo": "data/demo"},
    "paper": {"params.yaml": "workflow/presets/paper.yaml"},
}


def make_project(folder: Path, preset: str) -> None:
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
    is_in_git = any((parent / ".git").exists() for parent in (folder.resolve(), *folder.resolve().parents))
    if shutil.which("git") and not is_in_git:
        subprocess.run(["git", "init", "--quiet"], cwd=folder, check=False)
