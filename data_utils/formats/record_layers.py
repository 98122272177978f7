"""Finds the fields of a file's records that hold entities: as offsets, as strings, or as inline markup."""

import re
from collections import Counter

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.data_utils.formats.annotated_text import RawSpan
from chaintag.data_utils.formats.cell_values import parse_cell
from chaintag.data_utils.formats.markup import find_markup
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.review_status import Entry
from chaintag.data_utils.formats.span_shapes import LABEL_NAME, SPAN_FIELDS, find_spans, may_hold_spans
from chaintag.data_utils.formats.string_shapes import names_entities, string_spans, texts_of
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
    names = list(dict.fromkeys(name for entry in entries for name in entry.record))
    likely = {name for name in names if name in columns or _may_list_entities(name)}
    for entry in entries:
        for name, value in entry.record.items():
            if isinstance(value, str) and name in likely:  # JSON within JSON
                value = entry.record[name] = parse_cell(value)
            is_usual = name in SPAN_FIELDS or name in columns
            if isinstance(value, list | dict) and (is_usual or may_hold_spans(name)):
                spans = find_spans(value, keys_are_labels=is_usual)
                if spans and (is_usual or any(None not in span[:3] for span in spans)):
                    entry.layers[name] = spans
    with_offsets = {name for entry in entries for name, spans in entry.layers.items() if _has_offsets(spans)}
    if with_offsets and not columns:
        candidates = [name for name in names if name in with_offsets]
    else:
        nested = {
            name for entry in entries for name, each in entry.record.items() if isinstance(each, list | dict)
        }
        candidates = columns or [
            name for name in names if name in likely or (name in nested and may_hold_spans(name))
        ]
    for name in candidates:
        rest = [
            entry for entry in entries if entry.record.get(name) and not _has_offsets(entry.layers.get(name))
        ]
        if rest and not _take_strings(rest, name, name if columns else None, raw):
            continue
        for entry in entries if columns and rest and name not in with_offsets else ():
            entry.is_confirmed |= name in entry.record  # an empty cell among strings
    if any(entry.layers for entry in entries):
        return None
    return next((name for name in columns or names if _take_markup(entries, name, raw)), None)


def _has_offsets(spans: list[RawSpan] | None) -> bool:
    return any(span.start is not None for span in spans or ())


def _value(record: Record, name: str) -> object:
    """A list of strings may have the list of their labels beside it."""
    if holds_values(strings := record[name]) and not LABEL_NAME.fullmatch(plain_name(name)):
        for other, labels in record.items():
            if (
                holds_values(labels)
                and len(labels) == len(strings)
                and LABEL_NAME.fullmatch(plain_name(other))
            ):
                return {"text": strings, "label": labels}
    return strings


def _take_strings(entries: list[Entry], name: str, default: str | None, raw: RawCorpus) -> bool:
    values = [(_value(entry.record, name), texts_of(entry.record, name)) for entry in entries]
    found = string_spans(values, default)
    labels = Counter(span.label for spans in found or () for span in spans)
    if found is None or 2 * labels[None] > labels.total():
        return False
    covered = sum(len(span.quote or "") for spans in found for span in spans)
    if not (default or _may_list_entities(name)) and covered >= sum(len(text) for _, text in values):
        return False  # copies of the text
    tags = sum(count for label, count in labels.items() if looks_like_entity_tag(str(label)))
    for entry, spans in zip(entries, found, strict=True):
        entry.layers.pop(name, None)
        entry.layers |= {name: spans} if spans else {}
        entry.is_in_order = OUTSIDE in labels or 2 * tags > labels.total()
        if not spans:  # such as {"PER": "none"}
            entry.record[name] = []
    if not entries[0].is_in_order:
        raw.notes.append(f"the entities in {name!r} have no offsets, and were put at all their mentions")
    return True


def located_tokens(spans: list[RawSpan], text: str) -> list[RawSpan]:
    """Strings with tags are tokens, each of which stands once, after the one before it."""
    located, end = [], 0
    for span in spans:
        token = (span.quote or "").removeprefix("##").strip()
        starts = (match.start() for match in re.finditer(re.escape(token), text[end:], re.IGNORECASE))
        start = next((end + at for at in starts if not at or is_word_start(text, end + at)), None)
        label = span.label if looks_like_entity_tag(str(span.label)) else f"I-{span.label}"
        end = end if start is None else start + len(token)
        located.append(span._replace(label=label) if start is None else RawSpan(start, end, label))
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
    """The fields that list strings of the text without labels, which --column can read."""
    records = [entry.record for entry in entries[:_SAMPLE]]
    names = dict.fromkeys(name for record in records for name in record)
    fields = []
    for name in (name for name in names if name != usual_text_field(names)):
        values = [(record[name], texts_of(record, name)) for record in records if record.get(name)]
        found = zip(string_spans(values, name) or (), values, strict=False)
        quotes = [(span.quote or "", text) for spans, (_, text) in found for span in spans]
        are_names = [1 < len(quote) < min(60, len(text)) and not quote.isdigit() for quote, text in quotes]
        if 2 * sum(are_names) > len(quotes):
            fields.append(name)
    return fields
