import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve

from spoofgauge import SpoofgaugeError, evaluate
from spoofgauge.metrics.intervals import Bootstrap

SCORES = st.lists(st.integers(-6, 6).map(float), min_size=1, max_size=30)


@pytest.mark.parametrize(
    ("genuine", "fake", "expected"),
    [
        ([2, 1, 0.5, -1], [0, -0.5, -2, -3], (0.25, 0.475, 0.975, 0.643851)),
        ([2, 3], [0, 1], (0, 0, 1, 0.786963)),
        ([0.5] * 4, [0.5] * 4, (0.5, 1, 1, 1.044622)),
        ([-800, 3], [0, 1], (0.5, 0.95, 1.95, (800.048587 + 2.006409) / 4 / math.log(2))),
    ],
)
def test_cases_worked_by_hand(genuine, fake, expected):
    result = evaluate(genuine, fake)
    assert (result.eer, result.min_dcf, result.act_dcf, result.cllr) == pytest.approx(expected, abs=1e-5)
    assert result.accuracy == 1 - result.eer


@given(SCORES, SCORES)
def test_agreement_with_scikit_learn_ties_included(genuine, fake):
    labels, scores, result = [1] * len(genuine) + [0] * len(fake), genuine + fake, evaluate(genuine, fake)
    accepts, hits, _ = roc_curve(labels, scores, drop_intermediate=False)
    gaps = np.abs(1 - hits - accepts)
    assert result.auroc == pytest.approx(roc_auc_score(labels, scores))
    assert result.min_dcf == pytest.approx(np.min(1.9 * (1 - hits) + accepts))
    assert np.isclose(((1 - hits + accepts) / 2)[gaps < gaps.min() + 1e-9], result.eer).any()
    assert result.accuracy == pytest.approx(np.mean((np.array(scores) >= result.threshold) == labels))


@given(SCORES, SCORES)
def test_a_resample_is_measured_as_if_its_clips_were_repeated(genuine, fake):
    scores, is_genuine = np.array(genuine + fake), np.arange(len(genuine + fake)) < len(genuine)
    bootstrap = Bootstrap(np.arange(len(scores)) // 2, is_genuine, 3, seed=0)
    counts = bootstrap.weights[bootstrap.unit, 3]
    drawn, drawn_genuine = scores.repeat(counts), is_genuine.repeat(counts)
    expected, found = vars(evaluate(drawn[drawn_genuine], drawn[~drawn_genuine])), bootstrap.measure(scores, 0)
    for name in ("eer", "accuracy", "auroc", "min_dcf", "act_dcf", "cllr"):
        assert found[name][3] == pytest.approx(expected[name])


def test_a_score_that_is_not_finite_is_an_error():
    with pytest.raises(SpoofgaugeError, match="genuine score 1 is nan"):
        evaluate([1, math.nan], [0])


def test_scores_that_may_be_probabilities_have_no_costs_unless_they_are_declared_log_odds():
    assert math.isnan(evaluate([0.9, 0.8], [0.1]).cllr)
    assert evaluate([0.9, 0.8], [0.1], are_log_odds=True).act_dcf == 1
