"""Error rates, their intervals, and summaries. Scores are log-odds, higher meaning genuine."""

from spoofgauge.metrics.rates import Evaluation, evaluate

__all__ = ["Evaluation", "evaluate"]
