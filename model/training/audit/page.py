"""An audit as one HTML page that loads nothing."""

from chaintag.data_utils.corpus import Span
from chaintag.model.evaluation.report.charts import Axis, Chart
from chaintag.model.evaluation.report.error_list import short_names
from chaintag.model.evaluation.report.rendering import render_page
from chaintag.model.training.audit.findings import Findings
from chaintag.model.training.audit.suspects import Suspect

SHOWN_AT_FIRST, MAX_SUSPECTS = 20, 2000
CONTEXT_TOKENS = 12


def render_audit(audit: Findings, title: str) -> str:
    page = render_page(
        __package__,
        "audit.html",
        title=title,
        audit=audit,
        result=audit.scores,
        entities=audit.scores.gold.has_entities,
        curve=_learning_curve(audit),
        first=audit.suspects[:SHOWN_AT_FIRST],
        others=audit.suspects[SHOWN_AT_FIRST:MAX_SUSPECTS],
        files=short_names(sentence.file for sentence in audit.scores.gold.sentences),
        pieces=_pieces,
    )
    return page.encode(errors="replace").decode()  # a file's name may not be text


def _learning_curve(audit: Findings) -> Chart:
    points = [(float(each.sentences), 100 * each.score) for each in audit.curve]
    ranges = [(float(each.sentences), 100 * each.interval[0], 100 * each.interval[1]) for each in audit.curve]
    heights = [*(y for _, y in points), *(y for _, *ends in ranges for y in ends)]
    return Chart(
        Axis.around("Labelled sentences", [0, audit.scores.sentences], smallest_step=1),
        Axis.around("F1, %" if audit.scores.gold.has_entities else "Accuracy, %", heights, smallest_step=0.1),
        points,
        ranges=ranges,
    )


def _pieces(suspect: Suspect, spans: list[Span]) -> list[tuple[str, str | None]]:
    """The words around a suspect as (text, label). Those of its own that are in no span have the label ""."""
    tokens, first = suspect.sentence.tokens, max(suspect.start - CONTEXT_TOKENS, 0)
    last, done = suspect.end + CONTEXT_TOKENS, suspect.start
    parts: list[tuple[list[str], str | None]] = [(["…"] * (first > 0) + tokens[first:done], None)]
    for start, end, label in spans:
        parts += [(tokens[done:start], ""), (tokens[start:end], label)]
        done = end
    parts += [
        (tokens[done : suspect.end], ""),
        (tokens[suspect.end : last] + ["…"] * (last < len(tokens)), None),
    ]
    return [(" ".join(words), label) for words, label in parts if words]
