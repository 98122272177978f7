"""Which field of a file's records holds the text, and which its spans. Both are found from the content."""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from chaintag.data_utils.formats.annotated_text import AnnotatedText, Offsets, RawSpan, locate
from chaintag.data_utils.formats.annotations import joined_offsets
from chaintag.data_utils.formats.entity_layers import Layer, which_layer
from chaintag.data_utils.formats.offsets import Convention, Fit, fits
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.record_layers import find_layers, is_settled, located_tokens, untyped_fields
from chaintag.data_utils.formats.reshaping import grouped_rows, strip_instruction
from chaintag.data_utils.formats.review_status import Entry, latest_annotations, merged_answers
from chaintag.data_utils.formats.span_shapes import SPAN_FIELDS, may_hold_spans, says_no_spans
from chaintag.data_utils.formats.token_shapes import Record, words_field
from chaintag.data_utils.records.names import plain_name, usual_text_field
from chaintag.errors import FileError
from chaintag.wording import excerpt

_FIRST_TEXT_FIELDS = ("text", "data", "content")
_BOOKKEEPING = frozenset(
    ("id", "created_at", "updated_at", "annotator", "answer", "status", "_task", "_view_id")
)
_SAMPLE = 200


def own_fields(record: Record, *used: str) -> dict[str, Any]:
    """What a record says about itself, such as its id: all but its text and its labels."""
    return {
        name: value
        for name, value in record.items()
        if name not in used and name != "_task" and (name == "meta" or not isinstance(value, list | dict))
    }


def add_texts(entries: list[Entry], raw: RawCorpus, text_field: str | None, span_field: str | None) -> None:
    if not entries:
        return
    entries = grouped_rows(entries, span_field)
    known = {name for entry in entries for name in entry.record} if span_field else set()
    columns = [] if not span_field else [span_field] if span_field in known else span_field.split(",")
    by_plain_name = {plain_name(name): name for name in sorted(known)}
    columns = [name if name in known else by_plain_name.get(plain_name(name), name) for name in columns]
    if not raw.tokens and (unknown := [name for name in columns if name not in known]):
        message = f"--column {unknown[0]} is no field of this file. Give one of {_fields(entries[0])}."
        raise entries[0].place.error(raw.file, message)
    marked = find_layers(entries, columns, raw)
    chosen = columns or _span_fields(entries, raw)
    found = marked or text_field or _text_field(entries, chosen, raw)
    has_labels = raw.tokens or columns or is_settled(entries)
    if not has_labels and (fields := untyped_fields(entries)):
        message = (
            f"{' and '.join(map(repr, fields))} may list entities. If so, give --column {','.join(fields)} "
            f"(a string without a label gets its field's name). The fields are {_fields(entries[0])}."
        )
        raise FileError(raw.file, None, message)
    has_offsets = any(span.start is not None for entry in entries for span in _spans_of(entry, chosen))
    if not has_offsets and (instruction := strip_instruction(entries, found)):
        raw.notes.append(f"left out the instruction {excerpt(instruction)}")
    is_understood = bool(chosen or raw.tokens) or any(entry.is_confirmed for entry in entries)
    for entry in merged_answers(latest_annotations(entries, found, raw), raw):
        spans = _spans_of(entry, chosen, len(columns) > 1)
        if spans or _is_free_of_entities(entry, chosen, is_understood, raw):
            _add_text(entry, spans, [found] if text_field or marked else [found, *_FIRST_TEXT_FIELDS], raw)
    _tell_labels_from_texts(raw.texts)
    if raw.texts:
        source = "the tokens" if raw.texts[0].is_pretokenized else repr(found)
        is_said = chosen and not marked and "_task" not in entries[0].record
        fields_used = f", spans from {' and '.join(map(repr, chosen))}" if is_said else ""
        raw.notes.insert(0, f"text from {source}{fields_used}")


def _fields(entry: Entry) -> str:
    names = [excerpt(name, 30) for name in entry.record if name != "_task"]
    return (", ".join(names[:30]) + ", ..." * (len(names) > 30)) or "none"


def _span_fields(entries: list[Entry], raw: RawCorpus) -> list[str]:
    """Those with a usual name, or the only one that holds spans. None, if the file has no span."""
    layers: dict[str, list[RawSpan]] = {}
    for entry in entries:
        for name, spans in entry.layers.items():
            layers.setdefault(name, []).extend(spans)
    if entries[0].is_annotation_row:
        return list(layers)
    usual = [name for name in SPAN_FIELDS if name in layers]
    if "ents" in entries[0].record and isinstance(entries[0].record.get("spans"), dict):
        usual = ["ents"]  # spaCy's groups of spans are no entities
    # Records of several tools may share a file, but a record that says two things has layers.
    by_record = (
        {
            frozenset((*span[:3], span.start is None and span.quote) for span in entry.layers.get(name, ()))
            for name in usual
        }
        for entry in entries
    )
    if len(usual) > 1 and any(len(said - {frozenset()}) > 1 for said in by_record):
        usual = []
    if not usual and len(layers) > 1:
        shown = (
            Layer(name, len(spans), {str(span.label) for span in spans}) for name, spans in layers.items()
        )
        raise which_layer(raw.file, shown, "span")
    chosen = usual or list(layers)
    raw.notes += [
        f"left out the spans in {name!r}; --column takes them" for name in layers if name not in chosen
    ]
    return chosen


def _spans_of(entry: Entry, chosen: list[str], takes_all: bool = False) -> list[RawSpan]:
    found = [entry.layers[name] for name in chosen if name in entry.layers]
    return list(chain.from_iterable(found if takes_all or entry.is_annotation_row else found[:1]))


def _is_free_of_entities(entry: Entry, chosen: list[str], is_understood: bool, raw: RawCorpus) -> bool:
    """Whether a record without spans says so. If not, it is counted as left out, or is refused."""
    record = entry.record
    given = {name: record[name] for name in chosen or SPAN_FIELDS if record.get(name) is not None}
    empty = [name for name in (*chosen, *SPAN_FIELDS) if isinstance(record.get(name), list | dict)]
    empty = [name for name in empty if says_no_spans(record[name])]
    # Beside an empty list of spans, a single value is the label of the whole text.
    odd = [name for name, value in given.items() if not says_no_spans(value)]
    odd = [name for name in odd if isinstance(record[name], list | dict) or not (empty or entry.is_confirmed)]
    if not (odd or empty or given or entry.is_confirmed):
        others = (name for name in record if name != "meta" and (may_hold_spans(name) or name == "sentences"))
        odd = list(entry.layers) or [
            name
            for name in others
            if not chosen and name != words_field(record, None) and _is_unknown(record[name])
        ]
    if odd:
        raise entry.place.error(raw.file, f"{_cause(entry, odd[0])} The fields are {_fields(entry)}.")
    if empty or given or entry.is_confirmed:
        is_doubtful = not entry.is_confirmed and "sents" not in record
        raw.tally("record", "with an empty list of spans read as free of entities", entry.place, is_doubtful)
        return True
    if is_understood:
        raw.tally("record", "left out as unannotated", entry.place)
    else:
        raw.tally("record", "without spans or tags", entry.place, example=f"its fields are {_fields(entry)}")
    return False


def _cause(entry: Entry, field: str) -> str:
    value = entry.record[field]
    if field in entry.layers:
        return f"this record has its spans in {field!r}, unlike the others. Rename that field."
    if isinstance(value, str | int) and len(str(value).split()) < 3:
        return (
            f"{field!r} is {excerpt(value)}, a class for the whole text. A tagger needs labels on words: "
            "spans in a text, or one token a row with its tag."
        )
    return (
        f"neither spans nor tags in {field!r}: {excerpt(value)}. A span needs a label, and either a start "
        "and an end or a string that is in the text. Tags need as many tokens."
    )


def _is_unknown(value: Any) -> bool:
    values = value.values() if isinstance(value, dict) else ()
    return (isinstance(value, list) and bool(value)) or any(
        isinstance(each, list | dict) and each for each in values
    )


def _strings(record: Record, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each string that is not in a list, after its path: `data.text`."""
    for name, value in record.items():
        if isinstance(value, str):
            yield name, value
        elif isinstance(value, dict) and depth < 2:
            yield from ((f"{name}.{inner}", text) for inner, text in _strings(value, depth + 1))


def _text_field(entries: list[Entry], chosen: list[str], raw: RawCorpus) -> str:
    """The field that holds the spans' quotes, or has a usual name, or whose words the spans fit."""
    sample = list(islice((entry for entry in entries if entry.layers), _SAMPLE)) or entries[:_SAMPLE]
    quoted, reached, fitted = Counter[str](), Counter[str](), Counter[str]()
    for entry in sample:
        spans = _spans_of(entry, chosen)
        for name, text in _strings(entry.record):
            if (
                name not in _BOOKKEEPING
                and not name.startswith(("meta", "_", "system"))
                and name not in chosen
            ):
                lower = text.lower()
                quoted[name] += sum(span.quote.lower() in lower for span in spans if span.quote)
                reached[name] += all((span.start or 0) < len(text) for span in spans)
                its_fits = fits(Convention(), AnnotatedText(text, spans, entry.place), lambda _: set())
                fitted[name] += sum(its_fits) if spans else Fit.WEAK * (" " in text.strip())
    names = [name for name in reached if 2 * quoted[name] >= max(quoted.values())]
    names = [name for name in names if 2 * reached[name] >= max(reached[each] for each in names)]
    if first := next((name for name in _FIRST_TEXT_FIELDS if name in names), None):
        return first
    usual = [name for name in names if usual_text_field([name.rpartition(".")[2]]) or name == "input"]
    if not usual and words_field(sample[0].record, None):
        return "text"  # the record has none, and its tokens stand in
    ranked = sorted(names, key=lambda name: (fitted[name], name in usual), reverse=True)
    if len(ranked) > 1 and fitted[ranked[0]] == fitted[ranked[1]] and not usual and chosen:
        message = f"the text may be {ranked[0]!r} or {ranked[1]!r}. Name its field with --word-column."
        raise sample[0].place.error(raw.file, message)
    return ranked[0] if ranked else "text"


def _add_text(entry: Entry, spans: list[RawSpan], names: list[str], raw: RawCorpus) -> None:
    record = entry.record
    strings = record if isinstance(record.get(names[0]), str) else dict(_strings(record))
    name = next((name for name in names if name in strings), "")
    name = name or (names[1:] and usual_text_field(strings)) or ""
    listed = words_field(record, names[0]) or words_field(record, None)
    if not name and not listed:
        if not spans and (names[0] in record or "tokens" in record) and not record.get(names[0]):
            return  # an empty text
        message = f"no text among the fields {_fields(entry)}. Name its field with --word-column."
        if raw.texts or names[0] in record:
            message = f"this record has no text in {names[0]!r}. Add it, or remove the record."
        raise entry.place.error(raw.file, message)
    item = AnnotatedText(strings.get(name, ""), spans, entry.place, own_fields(record, name, *SPAN_FIELDS))
    item.is_partial, item.convention, item.error = entry.is_partial, entry.convention, entry.error
    if entry.is_in_order and name:
        item.spans, item.convention = located_tokens(spans, item.text), "characters"
    if name and "sents" in record and "tokens" in record:  # as spaCy writes them
        item.tokens, sentences = (
            _given_offsets(entry, field, item.text, raw) for field in ("tokens", "sents")
        )
        item.sentence_starts, item.keeps_tokens, item.convention = (
            [start for start, _ in sentences],
            True,
            "characters",
        )
    elif listed:
        lists = record[listed] if isinstance(record[listed][0], list) else [record[listed]]
        words = [str(word) for sentence in lists for word in sentence]
        item.tokens = locate(words, item.text) if name else None
        if not name:
            item.text, item.tokens = " ".join(words), joined_offsets(words, gap=1)
            item.keeps_tokens = item.is_pretokenized = True
            lengths = [len(" ".join(map(str, sentence))) for sentence in lists]
            item.sentence_starts = [start for start, _ in joined_offsets([" " * n for n in lengths], gap=1)]
    raw.texts.append(item)


def _given_offsets(entry: Entry, field: str, text: str, raw: RawCorpus) -> Offsets:
    items = entry.record[field]
    if isinstance(items, list) and all(isinstance(item, dict) for item in items):
        offsets = [(item.get("start"), item.get("end")) for item in items]
        edges = [0, *(edge for pair in offsets for edge in pair), len(text)]
        if all(type(edge) is int for edge in edges) and edges == sorted(edges):
            return offsets
    message = '"tokens" and "sents" need a start and an end inside the text, in order. Or remove them.'
    raise entry.place.error(raw.file, message)


def _tell_labels_from_texts(items: list[AnnotatedText]) -> None:
    """In `[0, 3, "Ada", "PER"]`, what stands in the label's place is the text."""
    sample = [(item.text, span) for item in islice(items, _SAMPLE) for span in item.spans]
    labels = {span.label for _, span in sample}
    quoting = sum(
        span.quote is None
        and span.label in (text[span.start : span.end], text[span.start : (span.end or 0) + 1])
        for text, span in sample
    )
    if 2 * quoting > len(sample) and (len(labels) > 1 or sample[0][1].hints):
        for item in items:
            item.spans = [
                span._replace(label=span.hints[0] if span.hints else None, hints=(str(span.label),))
                for span in item.spans
            ]
