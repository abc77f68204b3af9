"""The files that spoofgauge 0.1 wrote into a project, which kept no ledger of them."""

import csv
import shutil
from pathlib import Path

from spoofgauge.progress import say
from spoofgauge.project import paths
from spoofgauge.project.scaffold import PROJECT_FILES
from spoofgauge.storage.files import atomic, digest_file, safe_name

_HEADER = b"corpus,detector,condition,corruption,level,family,n_genuine,n_fake,visqol,visqol_missing,snr_db,acceptable,"
_TABLES = ("detectors", "families", "corruptions", "comparisons", "breakdowns", "shortcuts")
_CURVES_HEADER = b"epoch,train_loss,validation_loss,validation_eer,threshold"
# As `spoofgauge init` wrote them. An edited one is the user's.
_PROJECT_FILES = {
    "Snakefile": "7146ed03a52b7ad82d847f8dcaefe637b13329a8c4dc74ab40186ebde82d1cef",
    "dvc.yaml": "6cb21d8dd146f1c15ef01b30d24d11d6268b126073f1e0dc29c82965d8777655",
    "profiles/default/config.yaml": "e82d265d10e3665464ec2ce5ee5c517370cc12366d7f7d054a739452644e8620",
    "profiles/slurm/config.yaml": "044bc8ca4f5cb5258ac928ac41d488d08b493d4b5fe22fd62b3a9ac48550962e",
}


def results_of_first_release(folder: Path) -> list[str]:
    """Its metrics.csv shows that the results are ours, and which figures belong to them."""
    if not _starts_with(folder / "metrics.csv", _HEADER) or not (folder / "summary.json").is_file():
        return []
    with (folder / "metrics.csv").open(encoding="utf-8", errors="replace", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["corruption"]]
    names = ["metrics.csv", "summary.json", "notes.txt", "report.html", "tables/robustness.tex"]
    names += [f"tables/{table}.csv" for table in _TABLES]
    figures = {f"study_{kind}" for kind in ("model_size", "augmentation", "speakers")}
    for row in rows:
        corpus, corruption, detector = (_as_named(row[column]) for column in ("corpus", "corruption", "detector"))
        figures |= {f"{corpus}/{name}" for name in (corruption, "heat_map_eer", "heat_map_fixed_error")}
        if _starts_with(folder / "training" / f"{detector}.csv", _CURVES_HEADER):
            names.append(f"training/{detector}.csv")
    return names + [f"figures/{figure}.{suffix}" for figure in figures for suffix in ("png", "pdf")]


def keep_copies(folder: Path, names: list[str]) -> None:
    """Without a ledger, nothing tells whether someone has edited these results."""
    kept = folder / "before-upgrade"
    wanted = [name for name in names if (folder / name).is_file() and not (kept / name).exists()]
    for name in wanted:
        with atomic(kept / name) as partial:
            shutil.copyfile(folder / name, partial)
    if wanted:
        (kept / ".gitignore").write_text("*\n")  # the old report may hold audio
        say(f"The earlier results have been copied to {kept}.")


def renew_project_files() -> None:
    for name, digest in _PROJECT_FILES.items():
        if Path(name).is_file() and digest_file(Path(name)) == digest:
            top, _, below = name.partition("/")
            current = paths.TEMPLATE / PROJECT_FILES[top] / below
            if digest_file(current) != digest:
                with atomic(Path(name)) as partial:
                    shutil.copyfile(current, partial)
                say(f"{name} was that of spoofgauge 0.1, and has been brought up to date.")
    if Path("Snakefile").is_file() and b"spoofgauge.pipeline" in Path("Snakefile").read_bytes():
        say(
            "Your edited Snakefile is for spoofgauge 0.1, and is not used. Put its rules in one from `spoofgauge init`."
        )


def _as_named(cell: str) -> str:
    """Without the apostrophe that kept a spreadsheet from running it."""
    return safe_name(cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell)


def _starts_with(path: Path, start: bytes) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(start)) == start
