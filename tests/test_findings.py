"""The rule that reads the paper's four findings, on scores with known effects."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from benchmarks import findings
from spoofgauge.project.params import read_params
from tests.support.project import cli

FAMILY = {"clean": "clean", "gaussian_noise": "noise", "pitch_shift": "modification"}
FAMILY |= dict.fromkeys(("opus", "mimi", "lyra"), "compression")
HARM = {"gaussian_noise": 0.5, "pitch_shift": 1.5, "opus": 1.5, "mimi": 2.5, "lyra": 2.5}
FRAILTY = dict.fromkeys(findings.SMALL_NETWORKS, 1.4) | {"whisper_tiny": 1.3, "whisper_base": 0.7, "whisper_small": 0.6}
FRAILTY |= dict.fromkeys(findings.AUGMENTED.values(), 0.5)


def verdicts(harm, frailty, clean_gap=3.5):
    rng, is_genuine = np.random.default_rng(0), np.arange(300) % 2
    clips = {"id": np.arange(300), "group": np.arange(300) // 2, "label": np.where(is_genuine, "genuine", "fake")}
    tables = [
        pl.DataFrame(
            clips
            | {"detector": detector, "seed": seed, "condition": name, "corruption": name, "family": family}
            | {"score": rng.standard_normal(300) + is_genuine * (clean_gap - harm.get(name, 0) * frail)}
        )
        for detector, frail in frailty.items()
        for seed in (1, 2, 3)
        for name, family in FAMILY.items()
    ]
    table = pl.concat(tables)
    metrics = table.unique(["detector", "condition"]).with_columns(acceptable=True)
    errors = findings.Errors(table, metrics)
    return {find(errors).verdict for find in findings.FINDINGS}


@pytest.mark.parametrize(
    ("harm", "frailty", "clean_gap", "verdict"),
    [
        (HARM, FRAILTY, 3.5, "agrees"),
        (
            {name: 3 - harm for name, harm in HARM.items()},
            {name: 2 - f for name, f in FRAILTY.items()},
            3.5,
            "disagrees",
        ),
        (dict.fromkeys(HARM, 1), dict.fromkeys(FRAILTY, 1), 3.5, "undecided"),
        (HARM, FRAILTY, 0.5, "undecided"),
    ],
    ids=["as in the paper", "reversed", "no effects", "nothing learned"],
)
def test_each_verdict_follows_the_planted_effect(harm, frailty, clean_gap, verdict):
    assert verdicts(harm, frailty, clean_gap) == {verdict}


def test_the_preset_trains_what_the_rule_reads(tmp_path):
    cli("init", tmp_path, "--preset", "findings")
    params = read_params(Path(tmp_path, "params.yaml"))
    assert {name: len(params.seeds_of(name)) for name in FRAILTY} == dict.fromkeys(FRAILTY, 3)
    for name in findings.AUGMENTED.values():
        assert tuple(params.training(params.seeds_of(name)[0]).augment.corruptions) == findings.SEEN
    assert set(findings.NEURAL_CODECS) <= set(params.recipes)
