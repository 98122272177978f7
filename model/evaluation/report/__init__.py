"""The evaluation as one HTML page that loads nothing."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from chaintag.model.evaluation.caveats import advice_lines, caveat_lines
from chaintag.model.evaluation.mistakes import ENTITY_KINDS, WRONG_TAG, Mistake
from chaintag.model.evaluation.reliability import reliability
from chaintag.model.evaluation.report import charts
from chaintag.model.evaluation.report.error_list import error_list
from chaintag.model.evaluation.report.rendering import render_page

if TYPE_CHECKING:
    from chaintag.model.core.info import ModelInfo
    from chaintag.model.evaluation.analysis import Evaluation
    from chaintag.model.tagging.annotation import TaggedSentence

MAX_MATRIX_LABELS = 20
# No label holds a space, so neither can be mistaken for one.
NO_ENTITY, OTHER_LABELS = "no match", "all others"


def render_report(evaluation: Evaluation, tagged: list[TaggedSentence], info: ModelInfo, title: str) -> str:
    calibration = reliability(evaluation.gold, tagged)
    labels, matrix = confusion_matrix(evaluation)
    return render_page(
        __name__,
        "page.html",
        title=title,
        info=info,
        result=evaluation,
        entities=info.has_entities,
        caveats=caveat_lines(evaluation.caveats()),
        advice=advice_lines(evaluation.interval, evaluation.sentences, "test data"),
        matrix_labels=labels,
        matrix=matrix,
        worst_cell=max((count for (gold, found), count in matrix.items() if gold != found), default=1),
        kinds=ENTITY_KINDS if info.has_entities else [WRONG_TAG],
        error_list=error_list(evaluation.gold, evaluation.predictions, _by_confidence(evaluation, tagged)),
        calibration=calibration,
        calibration_chart=calibration and charts.calibration_chart(calibration),
        curves=charts.training_curves(info),
    )


def _by_confidence(evaluation: Evaluation, tagged: list[TaggedSentence]) -> list[tuple[Mistake, str]]:
    """The most confident errors first: those teach the most, and are where gold labels are wrong."""
    errors = [
        (min(tagged[each.sentence].confidence[slice(*each.extent)]), each) for each in evaluation.mistakes
    ]
    errors.sort(key=lambda error: -error[0])
    return [(mistake, f"confidence {confidence:.2f}") for confidence, mistake in errors]


def confusion_matrix(evaluation: Evaluation) -> tuple[list[str], Counter[tuple[str, str]]]:
    """Labels, and counts by (gold, predicted). Entities pair up where they have the same boundaries."""
    gold = evaluation.gold
    pairs = Counter({(label, label): row.support for label, row in evaluation.per_label.items()})
    for mistake in evaluation.mistakes:  # each takes its gold spans off the diagonal
        expected, found = (
            {span[:2]: span.label for span in side} for side in (mistake.gold, mistake.predicted)
        )
        for at in expected | found:
            pairs[expected.get(at, NO_ENTITY), found.get(at, NO_ENTITY)] += 1
        for label in expected.values():
            pairs[label, label] -= 1

    errors: Counter[str] = Counter()
    for pair, count in pairs.items():
        if pair[0] != pair[1]:
            errors.update(dict.fromkeys(pair, count))
    labels = sorted(sorted(evaluation.per_label, key=lambda label: -errors[label])[:MAX_MATRIX_LABELS])
    labels += [OTHER_LABELS] * (len(labels) < len(evaluation.per_label)) + [NO_ENTITY] * gold.has_entities
    matrix: Counter[tuple[str, str]] = Counter()
    for pair, count in pairs.items():
        row, column = (label if label in labels else OTHER_LABELS for label in pair)
        matrix[row, column] += count
    return labels, matrix
