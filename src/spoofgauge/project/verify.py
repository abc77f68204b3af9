"""Check stored files against their checksums, and rebuild the damaged ones."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from spoofgauge.errors import NewerFormat, SpoofgaugeError, some
from spoofgauge.progress import track
from spoofgauge.project import paths, stored_files
from spoofgauge.project.exports import MANIFEST, read_export
from spoofgauge.project.goals import Files
from spoofgauge.project.lock import take_lock
from spoofgauge.project.params import Params
from spoofgauge.project.run import Run
from spoofgauge.project.units import check_keys
from spoofgauge.storage import parquet, shards
from spoofgauge.storage.files import digest_file

Fault = tuple[list[Path], str]  # the files that belong together, and what is wrong with them


def project_faults() -> tuple[int, list[Fault]]:
    """How many shards and tables there are, and the damaged among them."""
    tables = list(stored_files.tables())
    return len(tables), list(_faults(tables))


def export_faults(folder: Path) -> tuple[int, list[Fault]]:
    export = read_export(folder)
    tars = [tar for condition in export.conditions for tar in export.tars(folder, condition.name)]
    tables = [("manifest", folder / MANIFEST), *(("shard", tar.with_suffix(".parquet")) for tar in tars)]
    return len(tables), list(_faults(tables))


def _faults(tables: list[tuple[str, Path]]) -> Iterator[Fault]:
    for kind, table in track(tables, len(tables), "Verifying"):
        files = [table, table.with_suffix(".tar")] if kind == "shard" else [table]
        try:
            if kind == "shard":
                shards.verify(files[1])
            elif (about := parquet.read_with_about(table, kind)[1]).get("keys"):
                check_keys(table, kind, about)
        except NewerFormat:
            raise  # not damage, and not to be replaced
        except SpoofgaugeError as error:
            yield files, str(error).partition(". Fetch it")[0]


def rebuild(params: Params, faults: list[Fault]) -> None:
    """Most of a damaged shard is still good, and it may be the only copy. So it is only set aside until then."""
    files = [file for group, _ in faults for file in group]
    with take_lock() as lock:
        cached = _in_dvc_cache(files)
        aside = {file: file.rename(file.with_name(f"{file.name}.damaged")) for file in files if file.exists()}
        try:
            Run(params, Files(files, any(file.is_relative_to(paths.SCORES) for file in files))).do_all_here(lock=lock)
            cause = "no current parameter refers to them, so delete them yourself"
        except SpoofgaugeError as error:
            cause = str(error)
        finally:
            lost = [file for file in files if not file.exists()]
            for file, kept in aside.items():
                kept.rename(file) if file in lost else kept.unlink()
        for file in cached.keys() - lost:
            cached[file].unlink()
    if lost:
        raise SpoofgaugeError(f"{some(list(map(str, lost)))} cannot be rebuilt here, and are as they were: {cause}")


def _in_dvc_cache(files: list[Path]) -> dict[Path, Path]:
    """The damaged files that DVC's cache shares by a link. DVC trusts its cache, and would bring them back."""
    here = [file for file in files if file.is_file()]
    linked = {file.stat().st_ino: file for file in here if file.is_symlink() or file.stat().st_nlink > 1}
    if not linked:
        return {}
    asked = subprocess.run([sys.executable, "-m", "dvc", "cache", "dir"], capture_output=True, text=True, check=False)
    # A cached file is named by its MD5, split after two digits.
    cached = Path(asked.stdout.strip()).glob("files/md5/*/*") if asked.returncode == 0 else ()
    twins = (twin for twin in cached if twin.stat().st_ino in linked and not twin.suffix)
    return {
        linked[twin.stat().st_ino]: twin for twin in twins if digest_file(twin, "md5") != twin.parent.name + twin.name
    }
