"""An audit as text for a terminal."""

import textwrap

from chaintag.data_utils.corpus import OUTSIDE, Span
from chaintag.model.evaluation.caveats import shown_range
from chaintag.model.evaluation.quoting import as_written, place_in_file
from chaintag.model.evaluation.summary import text_table
from chaintag.model.training.audit.findings import ABOUT_PROBABILITY, Findings
from chaintag.model.training.audit.suspects import Suspect
from chaintag.wording import counted

MAX_SUSPECTS, MAX_LACKING = 15, 10
_BAR, _WIDTH, _TEXT_WIDTH = 30, 100, 30


def summarize(audit: Findings) -> str:
    parts = {
        "How good is the model?": _scores(audit),
        "Would more labels help?": _curve(audit),
        "Which labels may be wrong?": _suspects(audit),
    }
    text = "\n\n".join(
        f"{title}\n{textwrap.indent(chr(10).join(lines), '  ')}" for title, lines in parts.items()
    )
    # The user's text must not steer the terminal.
    return "".join(
        "\ufffd" if each != "\n" and (each < " " or "\x7f" <= each <= "\x9f") else each for each in text
    )


def _scores(audit: Findings) -> list[str]:
    scores = audit.scores
    rows = [
        [
            label,
            *map(_percent, (row.precision, row.recall, row.f1)),
            f"{row.support:,}",
            shown_range(scores.label_intervals[label]),
        ]
        for label, row in scores.per_label.items()
    ]
    head = [
        "type" if scores.gold.has_entities else "tag",
        "precision",
        "recall",
        "F1",
        "gold",
        "95% interval",
    ]
    measure = audit.measure[0].upper() + audit.measure[1:]
    return [
        f"{measure} {_percent(scores.main)} (95% interval {shown_range(scores.interval)})",
        *(textwrap.fill(note, _WIDTH) for note in audit.notes),
        textwrap.fill(audit.method, _WIDTH),
        "",
        text_table(head, rows),
    ]


def _curve(audit: Findings) -> list[str]:
    lines = [textwrap.fill(audit.advice, _WIDTH)]
    if len(audit.curve) > 1:
        rows = [
            [f"{each.sentences:,}", _percent(each.score), shown_range(each.interval)] for each in audit.curve
        ]
        head, *body = text_table(["sentences", audit.measure, "95% interval"], rows, left=0).split("\n")
        bars = ("█" * round(_BAR * each.score) for each in audit.curve)
        lines += ["", head, *(f"{row}  {bar}".rstrip() for row, bar in zip(body, bars, strict=True))]
    if audit.lacking:
        named = [f"{lack.label} (has {lack.examples:,})" for lack in audit.lacking[:MAX_LACKING]]
        more = f" and {len(audit.lacking) - len(named):,} more" if len(named) < len(audit.lacking) else ""
        lines += ["", textwrap.fill(f"Most in need of examples: {', '.join(named)}{more}.", _WIDTH)]
    return lines


def _suspects(audit: Findings) -> list[str]:
    if not (suspects := audit.suspects):
        return ["None stands out."]
    rows = [
        [
            f"{rank}.",
            ", ".join(
                filter(None, [each.sentence.file, place_in_file(each.sentence, each.number, each.start)])
            ),
            _shortened(each.text),
            _labels(each, each.gold),
            _labels(each, each.predicted),
            each.shown_probability,
        ]
        for rank, each in enumerate(suspects[:MAX_SUSPECTS], 1)
    ]
    rest = " --html and --json list more." * (len(rows) < len(suspects))
    return [
        textwrap.fill(
            f"{counted(len(suspects), 'suspect')}, the likeliest first.{rest} {ABOUT_PROBABILITY}", _WIDTH
        ),
        "",
        text_table(["", "place", "text", "labelled", "suggested", "label's probability"], rows, left=5),
    ]


def _labels(suspect: Suspect, spans: list[Span]) -> str:
    """A label alone where it covers the whole text, and otherwise with its words."""
    if [span[:2] for span in spans] == [(suspect.start, suspect.end)]:
        return spans[0].label
    return (
        _shortened(
            ", ".join(f"{label} {as_written(suspect.sentence, start, end)}" for start, end, label in spans)
        )
        or OUTSIDE
    )


def _shortened(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _TEXT_WIDTH else text[: _TEXT_WIDTH - 1] + "…"


def _percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"
