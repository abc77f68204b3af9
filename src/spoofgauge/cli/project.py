"""`init`, `run`, `export`, `verify` and `prune`."""

from pathlib import Path
from typing import Literal

from spoofgauge.errors import SpoofgaugeError


def init(folder: Path, preset: str) -> None:
    from spoofgauge.project.scaffold import make_project

    make_project(folder, preset)
    advice = "Set the corpora's paths in params.yaml, then call" if preset == "paper" else "Call"
    print(f"Made {folder}. {advice} `spoofgauge run` there.")


def run(params: Path, options: list[str]) -> None:
    from spoofgauge.project.launch import launch

    launch(params, options)


def export(
    params: Path, folder: Path, corpus: str | None, chosen: list[str], form: Literal["shards", "flac"], sample_rate: int
) -> None:
    from spoofgauge.project import exporting
    from spoofgauge.project.params import read_params

    written = exporting.export(read_params(params), folder, corpus, chosen, form, sample_rate)
    print(f"Wrote {written.clips:,} clips under {len(written.conditions)} conditions to {folder}.")


def verify(params: Path, folder: Path | None, repair: bool) -> None:
    from spoofgauge.project.params import read_params
    from spoofgauge.project.verify import export_faults, project_faults, rebuild

    given = None if folder else read_params(params)
    count, faults = export_faults(folder) if folder else project_faults()
    for _, cause in faults:
        print(cause)
    if not faults:
        print(f"All {count:,} shards and tables are whole.")
    elif given and repair:
        rebuild(given, faults)
        print(f"Rebuilt {len(faults):,}.")
    else:
        remedy = "`spoofgauge verify --repair` rebuilds them." if given else "Fetch them again."
        raise SpoofgaugeError(f"{len(faults):,} of {count:,} are damaged. {remedy}")


def prune(params: Path, delete: bool) -> None:
    from spoofgauge.project import prune as pruning
    from spoofgauge.project.lock import take_lock

    total_mb = 0.0
    with take_lock():
        unused = pruning.unused_files(params)
        for folder, files in unused.items():
            size_mb = sum(file.stat().st_size for file in files) / 1e6
            print(f"{size_mb:10,.1f} MB  {len(files):6,} files in {folder}")
            total_mb += size_mb
            if delete:
                pruning.delete(files)
    outcome = "Deleted" if delete else "`spoofgauge prune --delete` would delete"
    print(f"{outcome} {total_mb:,.1f} MB." if unused else "Nothing to prune.")
