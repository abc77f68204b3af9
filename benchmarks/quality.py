"""ViSQOL against visqol-python with numba and FFTW."""

import logging
from functools import partial

from visqol import VisqolApi

from benchmarks.timing import clips, compare
from spoofgauge import visqol
from spoofgauge.corruptions.parsing import make_recipe


def main():
    logging.getLogger("visqol").setLevel(logging.ERROR)
    api = VisqolApi()
    api.create(mode="speech", use_lattice_model=False)

    def theirs(reference, degraded):
        return [api.measure_from_arrays(reference, clip, 16_000) for clip in degraded]

    for length, clip in clips().items():
        cases = {name: make_recipe(name, None, {}).apply(clip, 16_000, 0, "") for name in ("mp3", "time_stretch")}
        for name, degraded in (cases | {"one pair": cases["mp3"][:1]}).items():
            pair = clip, degraded
            compare(
                f"ViSQOL, {name}, {length}", partial(theirs, *pair), partial(visqol, *pair), len(degraded), repeats=2
            )
