"""An evaluation as text for a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wcwidth import wcswidth

from chaintag.model.evaluation.caveats import (
    advice_lines,
    caveat_lines,
    intervals_line,
    shown_range,
    with_interval,
)

if TYPE_CHECKING:
    from chaintag.model.evaluation.findings import Findings
    from chaintag.model.evaluation.scores import LabelScores


def summarize(result: Findings) -> str:
    """The details come first, so that the headline is still on the screen after a long tag set."""
    entities = result.gold.has_entities
    labels = [
        [label, *_cells(row), shown_range(result.label_intervals[label])]
        for label, row in result.per_label.items()
    ]
    if entities:
        overall = [f"{100 * (value or 0):.2f}" for value in (result.precision, result.recall, result.f1)]
        support = sum(row.support for row in result.per_label.values())
        labels.append(["all types", *overall, f"{support:,}", shown_range(result.interval)])
    if result.seen_entities and result.unseen_entities:
        labels.append(
            [
                "  seen in training",
                *_cells(result.seen_entities),
                shown_range(result.intervals["seen_entities"]),
            ]
        )
        labels.append(
            ["  unseen", *_cells(result.unseen_entities), shown_range(result.intervals["unseen_entities"])]
        )
    blocks = [
        text_table(
            ["type" if entities else "tag", "precision", "recall", "F1", "gold", "95% interval"], labels
        )
    ]

    if result.confusions:
        rows = [[pair.gold, pair.predicted, f"{pair.tokens:,}"] for pair in result.confusions]
        blocks.append("Commonest confusions\n" + text_table(["gold", "predicted", "tokens"], rows, left=2))
    return "\n\n".join([*blocks, "\n".join(_closing_lines(result))])


def _closing_lines(result: Findings) -> list[str]:
    lines = []
    entities = result.gold.has_entities
    if entities and result.mistakes:
        lines.append("Errors: " + ", ".join(f"{n:,} {kind}" for kind, n in result.mistake_counts().items()))
    for name, words in (("Known", result.known), ("Unknown", result.unknown)):
        if words and words.tokens:
            accuracy = with_interval(words.accuracy, result.intervals[name.lower()])
            lines.append(f"{name} words: accuracy {accuracy} on {words.tokens:,} tokens")
    if result.unseen_labels:
        counts = ", ".join(f"{label} ({count:,})" for label, count in result.unseen_labels.items())
        lines.append(f"Not in the training data, so counted as errors: {counts}")
    if result.unlabelled_tokens:
        touching = ", and the entities that touch them" * entities
        lines.append(f"Left out: {result.unlabelled_tokens:,} tokens tagged ?{touching}")
    accuracy = f"{100 * result.accuracy:.2f}"
    lines += advice_lines(result.interval, result.sentences, "test data")
    if entities:
        lines.append(intervals_line(result.score_record()))
        headline = (
            f"{'Strict F1' if result.strict else 'F1'} {100 * result.main:.2f}, token accuracy {accuracy}"
        )
    else:
        headline = f"Accuracy {accuracy} (95% interval {shown_range(result.interval)})"
    lines.append(f"{headline}, on {result.sentences:,} sentences and {result.tokens:,} tokens")
    return lines + caveat_lines(result.caveats())


def _cells(row: LabelScores) -> list[str]:
    return [*(f"{100 * value:.2f}" for value in (row.precision, row.recall, row.f1)), f"{row.support:,}"]


def text_table(head: list[str], rows: Sequence[list[str]], left: int = 1) -> str:
    """The first `left` columns are flush left, and the rest flush right."""
    widths = [max(map(wcswidth, column)) for column in zip(head, *rows, strict=True)]

    def pad(column: int, cell: str) -> str:
        space = " " * (widths[column] - wcswidth(cell))
        return cell + space if column < left else space + cell

    return "\n".join("  ".join(map(pad, range(len(head)), row)).rstrip() for row in [head, *rows])
