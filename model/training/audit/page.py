"""An audit as one HTML page that loads nothing."""

from chaintag.model.evaluation.mistakes import WRONG_TAG, Mistake
from chaintag.model.evaluation.report.charts import Axis, Chart
from chaintag.model.evaluation.report.error_list import error_list
from chaintag.model.evaluation.report.rendering import render_page
from chaintag.model.training.audit.findings import ABOUT_PROBABILITY, Findings
from chaintag.model.training.audit.suspects import ENTITY_KINDS, Suspect


def render_audit(audit: Findings, title: str) -> str:
    gold = audit.scores.gold
    noted = [
        (Mistake(each.kind, each.number, each.gold, each.predicted), _note(each)) for each in audit.suspects
    ]
    page = render_page(
        __package__,
        "audit.html",
        title=title,
        audit=audit,
        result=audit.scores,
        entities=gold.has_entities,
        curve=_learning_curve(audit),
        kinds=ENTITY_KINDS if gold.has_entities else [WRONG_TAG],
        # Around a suggestion, the other entities are the data's own.
        suspects=error_list(gold, [sentence.tags for sentence in gold.sentences], noted),
        about_probability=ABOUT_PROBABILITY,
    )
    return page.encode(errors="replace").decode()  # a file's name may not be text


def _note(suspect: Suspect) -> str:
    changed, kept = suspect.elsewhere
    elsewhere = f" · the same words elsewhere: {changed:,} as suggested, {kept:,} as labelled"
    return f"label's probability {suspect.shown_probability}{elsewhere if changed or kept else ''}"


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
