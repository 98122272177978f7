"""Finds the fields of a file's records that hold entities: as offsets, as strings, or as inline markup."""

import re
from collections import Counter
from itertools import chain

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.data_utils.formats.annotated_text import RawSpan
from chaintag.data_utils.formats.cell_values import parse_cell
from chaintag.data_utils.formats.markup import find_markup
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.review_status import Entry
from chaintag.data_utils.formats.span_shapes import LABEL_NAME, SPAN_FIELDS, find_spans, may_hold_spans
from chaintag.data_utils.formats.string_shapes import (
    is_entity_row,
    names_entities,
    spell_out,
    string_spans,
    texts_of,
)
from chaintag.data_utils.formats.token_shapes import Record, holds_values
from chaintag.data_utils.records.names import plain_name, usual_text_field
from chaintag.data_utils.tag_spellings import looks_like_entity_tag
from chaintag.data_utils.text.word_edges import is_word_start

_ANSWER = re.compile(r"(llm|model|gpt)?(output|response|completion|answer|target|assistant|result)s?")
_SAMPLE = 200


def _may_list_entities(name: str) -> bool:
    return name in SPAN_FIELDS or names_entities(name) or bool(_ANSWER.fullmatch(plain_name(name)))


def find_layers(entries: list[Entry], columns: list[str], raw: RawCorpus) -> str | None:
    """Fill in each entry's `layers`. Returns the field of the text, if the entities were marked in it."""
    names = list(dict.fromkeys(chain.from_iterable(entry.record for entry in entries)))
    likely = {name for name in names if name in columns or _may_list_entities(name)}
    nested, with_offsets = set(), set()
    for entry in entries:
        if isinstance(task := entry.record.get("instruction"), str) and task.startswith('{"'):  # IEPile's
            entry.record |= {"instruction": None} | (
                parsed if isinstance(parsed := parse_cell(task), dict) else {}
            )
        for name, value in entry.record.items():
            if name in likely and isinstance(value, str):  # JSON within JSON
                value = entry.record[name] = parse_cell(value)
            is_usual = name in SPAN_FIELDS or name in columns
            if isinstance(value, list | dict) and (is_usual or may_hold_spans(name)):
                nested.add(name)
                spans = find_spans(value, keys_are_labels=is_usual)
                if spans and (is_usual or any(None not in span[:3] for span in spans)):
                    entry.layers[name] = spans
                    if name not in with_offsets and _has_offsets(spans):
                        with_offsets.add(name)
    for name in columns or [name for name in names if name in (with_offsets or likely | nested)]:
        rest = [each for each in entries if each.record.get(name) and not _has_offsets(each.layers.get(name))]
        if rest and _take_strings(rest, name, bool(columns), raw) and columns and name not in with_offsets:
            for entry in (entry for entry in entries if name in entry.record):
                entry.record[name] = entry.record[name] or []  # an empty cell among strings
    if is_settled(entries):
        return None
    return next((name for name in columns or names if _take_markup(entries, name, raw)), None)


def is_settled(entries: list[Entry]) -> bool:
    """Whether spans were found, or every record says that it has none."""
    return any(entry.layers for entry in entries) or all(
        entry.is_confirmed or [] in map(entry.record.get, SPAN_FIELDS) for entry in entries
    )


def _has_offsets(spans: list[RawSpan] | None) -> bool:
    return any(span.start is not None for span in spans or ())


def _value(record: Record, name: str) -> object:
    """A list of strings may have the list of their labels beside it."""
    if holds_values(strings := record[name]) and not LABEL_NAME.fullmatch(plain_name(name)):
        for labels in (record[other] for other in record if LABEL_NAME.fullmatch(plain_name(other))):
            if holds_values(labels) and len(labels) == len(strings):
                return {"text": strings, "label": labels}
    return strings


def _take_strings(entries: list[Entry], name: str, is_chosen: bool, raw: RawCorpus) -> bool:
    values = [(_value(entry.record, name), texts_of(entry.record, name)) for entry in entries]
    found = string_spans(values, name if is_chosen else None)
    labels = Counter(span.label for spans in found or () for span in spans)
    if found is None or 2 * labels[None] > labels.total():
        return False
    tags = sum(count for label, count in labels.items() if looks_like_entity_tag(str(label)))
    are_tagged = OUTSIDE in labels or 2 * tags > labels.total()
    # A tweet's `user` has strings of its text too, so a field of another name must look like entities.
    first = values[0][0][0] if isinstance(values[0][0], list) else None
    has_form = (isinstance(first, dict) and is_entity_row(first)) or all(
        str(each).isupper() for each in labels
    )
    are_tokens = 2 * sum(
        spell_out(spans, text) for spans, (_, text) in zip(found, values, strict=True)
    ) > len(found)
    if not (is_chosen or has_form or _may_list_entities(name)) or (are_tokens and not are_tagged):
        return False
    for entry, spans in zip(entries, found, strict=True):
        entry.layers.pop(name, None)
        entry.layers |= {name: spans} if spans else {}
        entry.is_in_order = are_tagged
        if not spans:  # such as {"PER": "none"}
            entry.record[name] = []
    if not are_tagged:
        raw.notes.append(f"the entities in {name!r} have no offsets, and were put at all their mentions")
    return True


def located_tokens(spans: list[RawSpan], text: str) -> list[RawSpan]:
    """Strings with tags are tokens, each of which stands once, after the one before it."""
    located, end = [], 0
    for span in spans:
        token = (span.quote or "").removeprefix("##").strip()
        start = text.find(token, end)
        while start > end and not is_word_start(text, start):
            start = text.find(token, start + 1)
        label = span.label if looks_like_entity_tag(str(span.label)) else f"I-{span.label}"
        end = end if start < 0 else start + len(token)
        located += (
            [RawSpan(start, end, label)] if start >= 0 else [span._replace(label=label)] * (label != OUTSIDE)
        )
    return located


def _take_markup(entries: list[Entry], name: str, raw: RawCorpus) -> bool:
    marked = [entry for entry in entries if isinstance(entry.record.get(name), str)]
    if not (markup := find_markup([entry.record[name][:2000] for entry in marked[:_SAMPLE]])):
        return False
    for entry in marked:
        entry.record[name], spans, entry.error = markup.parse(entry.record[name])
        entry.layers |= {name: spans} if spans else {}
        entry.is_confirmed, entry.convention = True, "characters"
    raw.notes.append(f"entities marked as {markup.style.example}")
    return True


def untyped_fields(entries: list[Entry]) -> list[str]:
    """The fields with strings of the text, which --column can read as entities."""
    records = [entry.record for entry in entries[:_SAMPLE]]
    names = dict.fromkeys(name for record in records for name in record)
    fields: list[str] = []
    if "label" in names and not isinstance(records[0].get("label"), list | dict):
        return fields  # texts with a class each
    for name in (name for name in names if name != usual_text_field(names) and may_hold_spans(name)):
        values = [(record[name], texts_of(record, name)) for record in records if record.get(name)]
        found = zip(string_spans(values, name) or (), values, strict=False)
        quotes = [(span.quote or "", text) for spans, (_, text) in found for span in spans]
        are_names = [1 < len(quote) < min(60, len(text)) and not quote.isdigit() for quote, text in quotes]
        if 2 * sum(are_names) > len(quotes):
            fields.append(name)
    return fields
