"""Scores of predicted tags against gold ones, and the analysis of the errors."""

from chaintag.model.evaluation.scores import LabelScores, Scores, score

__all__ = ["LabelScores", "Scores", "score"]
