"""The conditions that a job covers, and where each is stored."""

from pathlib import Path

from spoofgauge.corruptions.recipe import CLEAN
from spoofgauge.project.params import Params


def conditions_of(params: Params, corruption: str) -> list[str]:
    if corruption == CLEAN:
        return [CLEAN]
    recipe = params.recipes[corruption]
    return [recipe.condition(level) for level in recipe.levels]


def tar_of(shard: Path, condition: str) -> Path:
    return shard / f"{condition}.tar"
