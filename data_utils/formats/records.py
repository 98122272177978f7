"""Records, from JSON or a table: tokens with their tags, or a text with its spans."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from sys import intern
from typing import Any

from chaintag.data_utils.corpus import OUTSIDE, SourceRecord
from chaintag.data_utils.formats import review_status, text_records
from chaintag.data_utils.formats.annotated_text import Place
from chaintag.data_utils.formats.entity_layers import Layer, which_layer
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.span_shapes import is_text_with_spans
from chaintag.data_utils.formats.string_shapes import are_entities
from chaintag.data_utils.formats.token_shapes import Record, as_tags, lists_by_form, usual_lists
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.names import usual_text_field
from chaintag.data_utils.schemes import split_tag
from chaintag.wording import counted


def read_records(records: Iterable[tuple[Place, Record]], file: str, options: ReadOptions) -> RawCorpus:
    raw = RawCorpus(file)
    word_field, tag_field = (
        None if each is None else str(each) for each in (options.word_column, options.column)
    )
    layouts: dict[tuple[str, str], None] = {}
    entries: list[review_status.Entry] = []
    document = None
    remaining = iter(records)
    first = list(islice(remaining, 50))
    lists_entities = 2 * sum(_lists_entities(record) for _, record in first) > len(first)
    remaining = chain(first, remaining)
    for place, record in remaining:
        if reason := review_status.reason_to_leave_out(record):
            raw.tally("record", f"left out as {reason}", place)
            continue
        if not lists_entities and (layout := usual_lists(record, word_field, tag_field)):
            tokens = record[layout[0]]
        else:
            is_usual = (is_text_with_spans(record) and not tag_field) or review_status.is_task(record)
            is_prodigys = "answer" in record and _holds_objects(record.get("tokens"))
            is_usual = is_usual or lists_entities or (is_prodigys and not tag_field)
            field, tokens, layers = ("", [], []) if is_usual else lists_by_form(record, word_field, tag_field)
            if not layers:
                if lists_entities and "words" in record:
                    record["entities"] = record.pop("words")
                if "sents" not in record and _holds_objects(record.get("tokens")):
                    del record["tokens"]  # Prodigy's are most of a record's memory
                review_status.add_entry(entries, record, place, raw, tag_field)
                continue
            if len(layers) > 1:
                raise which_layer(file, _counted_layers(layers, chain([(place, record)], remaining)))
            layout = field, layers[0]
        tags = record[layout[1]]
        tags = as_tags(tags) if isinstance(tags, str) else tags
        if len(tokens) != len(tags):
            counts = f"{counted(len(tokens), 'token')} but {counted(len(tags), 'tag')}"
            raise place.error(file, f"{counts}. Give each one tag.")
        if tokens[3:4] == tags[3:4] == ["..."]:
            raise place.error(
                file, "NumPy has shortened this list with '...'. Save the data as JSON or Parquet."
            )
        layouts[layout] = None
        previous, document = document, record.get("document", record.get("document_id", record.get("doc_id")))
        if document is None or document != previous:
            raw.start_document()
        if len(record) > 2:
            text = record.get(layout[0] if isinstance(record[layout[0]], str) else "text")
            fields = text_records.own_fields(record, "text", "document", *layout)
            raw.records[len(raw.lines)] = SourceRecord(fields, text if isinstance(text, str) else None)
        if place.record:
            raw.record_numbers[len(raw.lines)] = place.record
        try:
            words, names = list(map(intern, tokens)), list(map(intern, tags))
        except TypeError:  # numbers
            words, names = [intern(str(token)) for token in tokens], [intern(str(tag)) for tag in tags]
        raw.end_sentence([place.line] * len(words))
        raw.tokens += words
        raw.tags += names
    raw.notes += [f"words from {words!r}, tags from {tags!r}" for words, tags in layouts]
    text_records.add_texts(entries, raw, word_field, tag_field)
    return raw


def _lists_entities(record: Record) -> bool:
    """Whether its `words` are only the entities of its text."""
    layout, text = usual_lists(record, "words", None), record.get(usual_text_field(record) or "")
    return bool(layout and isinstance(text, str) and are_entities(record[layout[0]], record[layout[1]], text))


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _counted_layers(names: list[str], records: Iterator[tuple[Place, Record]]) -> Iterator[Layer]:
    counts: dict[str, Counter[str]] = {name: Counter() for name in names}
    for _, record in records:
        for name in names:
            counts[name].update(str(tag) for tag in as_tags(record.get(name)) if tag != OUTSIDE)
    for name, tags in counts.items():
        yield Layer(name, tags.total(), {split_tag(tag)[1] for tag in tags} - {""})
