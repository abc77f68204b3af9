"""Users' own Python code, named as "file.py:function" or "module:function"."""

import ast
import importlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from spoofgauge.errors import SpoofgaugeError
from spoofgauge.storage.files import key


def split_target(target: str) -> tuple[str, str]:
    place, _, function = target.rpartition(":")
    if not place or not function.isidentifier():
        raise SpoofgaugeError(f"'{target}' does not name a function. Write it as file.py:function or module:function.")
    return place, function


def source_file(target: str) -> Path:
    """The file that defines `target`, found without running it."""
    place, _ = split_target(target)
    if place.endswith(".py"):
        if not Path(place).is_file():
            raise SpoofgaugeError(f"{place} does not exist. Correct the path in '{target}'.")
        return Path(place)
    parts = place.split(".")
    here = str(Path.cwd())  # Python would remember "." as the folder that it first stood for
    spec = importlib.machinery.PathFinder.find_spec(parts[0], [here]) or importlib.util.find_spec(parts[0])
    for part in parts[1:]:
        spec = spec and importlib.machinery.PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
    if spec is None or spec.origin is None:
        raise SpoofgaugeError(f"there is no module '{place}'. Install it, or name a file, as in file.py:function.")
    return Path(spec.origin)


def with_local_imports(script: Path) -> list[Path]:
    """`script` and the files around it that it imports, directly or not: editing any of them changes its results."""
    roots, found = _roots(script), [script.resolve()]
    for file in found:  # grows as imports are found
        for level, parts in _imports(file):
            for base in [file.parents[level - 1]] if level else roots:
                for depth in range(1, len(parts) + 1):
                    stem = base.joinpath(*parts[:depth])
                    candidates = (stem.with_name(f"{stem.name}.py"), stem / "__init__.py")
                    found += [path for path in candidates if path.is_file() and path not in found]
    return found


def imported_packages(script: Path) -> set[str]:
    """The installed and standard packages that `script` and its local imports name."""
    files = with_local_imports(script)
    roots = [root for root in _roots(script) if not root.name.endswith("-packages")]
    local = {file.relative_to(root).parts[0] for file in files for root in roots if file.is_relative_to(root)}
    named = {parts[0] for file in files for level, parts in _imports(file) if level == 0}
    return named - {name.removesuffix(".py") for name in local}


def _roots(script: Path) -> list[Path]:
    """The folders in which its imports may be found."""
    root = script.resolve().parent
    roots = [root, Path.cwd()]
    while (root / "__init__.py").is_file():
        root = root.parent
        roots.append(root)
    return roots


def _imports(file: Path) -> list[tuple[int, list[str]]]:
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):
        return []  # running the file reports this, and a command may use another Python
    imports = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [(0, alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            package = node.module.split(".") if node.module else []
            imports += [(node.level, [*package, alias.name]) for alias in node.names]
    return imports


def load_function(target: str) -> Callable[..., Any]:
    place, function = split_target(target)
    file = source_file(target)
    folder = str(file.resolve().parent if place.endswith(".py") else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    # Python trusts cached bytecode after an edit that keeps the size and the second.
    sys.dont_write_bytecode = True
    try:
        module = _run_file(file) if place.endswith(".py") else importlib.import_module(place)
    except Exception as error:
        raise SpoofgaugeError(f"importing {place} failed: {describe(error)}. Fix it and run again.") from error
    if not callable(getattr(module, function, None)):
        raise SpoofgaugeError(f"{place} has no function '{function}'. Correct the name in '{target}'.")
    return getattr(module, function)


def _run_file(file: Path) -> Any:
    spec = importlib.util.spec_from_file_location(f"spoofgauge_plugin_{key(str(file.resolve()))}", file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def describe(error: BaseException) -> str:
    """An exception from users' code in one line, with the place that raised it."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    place = f" ({Path(last.tb_frame.f_code.co_filename).name}, line {last.tb_lineno})" if last else ""
    return f"{type(error).__name__}: {error}{place}"


def is_about_something_missing(error: BaseException) -> bool:
    """Whether it, or the exception that it explains, says that a file or a module is not there."""
    is_missing = isinstance(error, FileNotFoundError | ModuleNotFoundError)
    return is_missing or (error.__cause__ is not None and is_about_something_missing(error.__cause__))
