"""Which records count: labelling tools export rejected, unvisited, repeated and partly labelled ones too."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from chaintag.data_utils.formats.annotated_text import Place, RawSpan
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.token_shapes import Record
from chaintag.data_utils.model_labels import MODEL_FIELD

_REFUSED_ANSWERS = {"reject": "rejected", "ignore": "ignored"}
_TASK_FIELDS = ("annotations", "completions")
_ONE_SPAN_VIEWS = ("ner", "spans")  # Prodigy's ner_manual and spans_manual show all of a text's


@dataclass(slots=True)
class Entry:
    """A record of text, on its way to an `AnnotatedText`."""

    record: Record
    place: Place
    layers: dict[str, list[RawSpan]] = field(default_factory=dict)  # by field
    is_confirmed: bool = False  # someone has seen it, so no spans means no entities
    is_partial: bool = False
    is_in_order: bool = False  # its strings are tokens with tags
    convention: str | None = None  # as in `AnnotatedText`
    error: str = ""

    @property
    def is_annotation_row(self) -> bool:
        """Label Studio's JSON-MIN and CSV have a row for each annotation, and a field for each control."""
        return "annotation_id" in self.record


def reason_to_leave_out(record: Record) -> str | None:
    if "answer" in record and (reason := _REFUSED_ANSWERS.get(str(record["answer"]))):
        return reason
    if record.get("was_cancelled") in (True, "True", "true", "TRUE") or record.get("status") in (
        "Discarded",
        "discarded",
    ):
        return "skipped"
    return None


def is_task(record: Record) -> bool:
    """Whether this is a task of Label Studio's full JSON."""
    if not isinstance(record.get("data"), dict):
        return False
    lists = [record[name] for name in (*_TASK_FIELDS, "predictions") if isinstance(record.get(name), list)]
    return bool(lists) and all(
        isinstance(each, dict) and isinstance(each.get("result"), list) for each in lists[0]
    )


def add_entry(entries: list[Entry], record: Record, place: Place, raw: RawCorpus, column: str | None) -> None:
    """Add a record of text, unless its tool says that it does not count."""
    reason = None
    if is_task(record):
        reason, record = _flattened(record, column)
        raw.tally("record", "with predictions that nobody has corrected", place, reason == "predicted")
    elif "annotation_id" in record and record["annotation_id"] in (None, ""):
        reason = "unannotated"
    elif isinstance(spans := record.get("spans"), list):
        kept = [
            span for span in spans if not isinstance(span, dict) or span.get("answer", "accept") == "accept"
        ]
        reason = "rejected" if len(kept) < len(spans) and not (kept and _shows_one_span(record)) else None
        record["spans"] = kept
    if reason not in (None, "predicted"):
        raw.tally("record", f"left out as {reason}", place)
    else:
        is_confirmed = record.get("answer") == "accept" or "annotation_id" in record or reason is not None
        entries.append(Entry(record, place, is_confirmed=is_confirmed or "_task" in record))


def _flattened(task: Record, column: str | None) -> tuple[str | None, Record]:
    """A task's data, with the regions of its ground truth, or else of its latest annotation."""
    # An export has the field of annotations even if it is empty; a file for import has predictions alone.
    names = [name for name in (column or "", *_TASK_FIELDS) if isinstance(task.get(name), list)]
    annotations = task[names[0]] if names else task["predictions"]
    done = [
        each
        for each in annotations
        if isinstance(each, dict) and isinstance(each.get("result"), list)
        if not each.get("was_cancelled") and not each.get("skipped")
    ]
    if not done:
        return "skipped" if annotations else "unannotated", task
    chosen = max(
        reversed(done), key=lambda each: (bool(each.get("ground_truth")), str(each.get("updated_at")))
    )
    results = [result for result in chosen["result"] if isinstance(result, dict)]
    if column and column not in task:
        results = [result for result in results if result.get("from_name") == column]
    regions = [
        value for result in results if isinstance(value := result.get("value"), dict) and "start" in value
    ]
    data = {name: value for name, value in task["data"].items() if not isinstance(value, list)}
    if names:
        data.pop(MODEL_FIELD, None)  # a person has gone over it
    record = {"id": task["id"]} if "id" in task else {}
    return None if names else "predicted", record | data | {column or "spans": regions, "_task": True}


def latest_annotations(entries: list[Entry], text_field: str, raw: RawCorpus) -> list[Entry]:
    """Of the rows of one Label Studio task, the latest."""
    tasks: dict[Any, list[Entry]] = defaultdict(list)
    for entry in entries:
        is_row = entry.is_annotation_row and entry.record.get("id") is not None
        tasks[(str(entry.record["id"]), str(entry.record.get(text_field))) if is_row else id(entry)].append(
            entry
        )
    for rows in tasks.values():
        raw.tally("annotation", "left out for a later one of the same task", rows[0].place, len(rows) - 1)
    return [max(rows, key=_age) for rows in tasks.values()]


def _age(entry: Entry) -> tuple[str, str]:
    return str(entry.record.get("updated_at") or ""), str(entry.record.get("annotation_id")).zfill(20)


def _shows_one_span(record: Record) -> bool:
    return "answer" in record and record.get("_view_id") in _ONE_SPAN_VIEWS


def merged_answers(entries: list[Entry], raw: RawCorpus) -> list[Entry]:
    """Prodigy's yes or no to one span says nothing of the other words. A text's answers become one record."""
    answers: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if "answer" in entry.record and isinstance(entry.record.get("text"), str):
            answers[entry.record["text"]].append(entry)
    merged: set[int] = set()
    for group in answers.values():
        spans = [entry.layers.get("spans", []) for entry in group]
        # Old versions do not name their view.
        look_single = all(len(each) == 1 for each in spans) and len({each[0][:3] for each in spans}) > 1
        singles = [
            entry
            for entry, its_spans in zip(group, spans, strict=True)
            if its_spans
            and (_shows_one_span(entry.record) or (look_single and "_view_id" not in entry.record))
        ]
        merged.update(map(id, singles))
        if len(singles) < len(group):
            raw.tally("answer", "on one span left out for a whole annotation", group[0].place, len(singles))
            continue
        first = singles[0]
        first.layers["spans"], first.is_partial = [span for each in spans for span in each], True
        merged.remove(id(first))
        raw.tally("text", "labelled one span at a time, with the other tokens as ?", first.place)
    return [entry for entry in entries if id(entry) not in merged]
