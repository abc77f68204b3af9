"""Corruptions that need more than a plain install."""

import pytest

from spoofgauge import SpoofgaugeError, libraries
from spoofgauge.corruptions.parsing import make_recipe


def runnable(recipe):
    """The recipe, unless this machine cannot run it. Nothing is downloaded."""
    try:
        libraries.require(recipe.libraries)
    except SpoofgaugeError as error:
        pytest.skip(str(error))
    if not all(file.find() for step in recipe.steps for file in step.entry.pinned_files):
        pytest.skip(f"{recipe.name} needs its weights, from SPOOFGAUGE_REFERENCE_DATA")
    return recipe


def needs(name):
    runnable(make_recipe(name, None, {}))
