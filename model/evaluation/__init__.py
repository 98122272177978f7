"""Scores of predicted tags against gold ones, and the analysis of the errors."""

from chaintag.model.evaluation.analysis import Evaluation, evaluate_predictions
from chaintag.model.evaluation.intervals import paired_interval
from chaintag.model.evaluation.scores import LabelScores, Scores, score

__all__ = ["Evaluation", "LabelScores", "Scores", "evaluate_predictions", "paired_interval", "score"]
