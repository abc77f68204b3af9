"""Imports point one way, inside functions too."""

import ast

import pytest

from tests.support.signals import REPOSITORY

PACKAGE = REPOSITORY / "src" / "spoofgauge"
# From the top. Packages of one layer do not import each other.
LAYERS = (
    "cli",
    "project",
    "report",
    "study",
    "detectors",
    "models",
    "corpora corruptions quality metrics",
    "storage",
    "audio",
)
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer.split()}


def imported_names(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def packages_imported(files):
    names = (name.split(".") for file in files for name in imported_names(file))
    return {parts[1] for parts in names if parts[0] == "spoofgauge" and len(parts) > 1} & DEPTH.keys()


def test_every_package_has_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == DEPTH.keys()


@pytest.mark.parametrize("package", DEPTH)
def test_a_package_imports_only_those_below_it(package):
    others = packages_imported((PACKAGE / package).rglob("*.py")) - {package}
    assert not {other for other in others if DEPTH[other] <= DEPTH[package]}


def test_a_file_at_the_top_is_no_way_back_up():
    shared = (file for file in PACKAGE.glob("*.py") if file.stem not in ("__init__", "__main__", "measuring"))
    assert packages_imported(shared) <= {"storage", "audio"}
