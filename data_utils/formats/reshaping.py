"""Records in roundabout shapes, as texts with their entities: segments, chats, and a row for each entity."""

from os.path import commonprefix
from typing import Any

from chaintag.data_utils.formats.review_status import Entry
from chaintag.data_utils.formats.span_shapes import is_span
from chaintag.data_utils.formats.string_shapes import is_entity_row
from chaintag.data_utils.formats.token_shapes import Record

_SEGMENT_FIELDS = ("data", "parts", "segments", "chunks")
_SLOT_KEYS = ("entity", "slot_name", "slot", "alias", "entityType", "parameterId")  # Snips', Dialogflow's
_ROLES = {"user": "prompt", "human": "prompt", "assistant": "output", "gpt": "output", "model": "output"}


def from_segments(value: Any) -> Record | None:
    """`[{"text": "to "}, {"text": "Oslo", "entity": "city"}]`, or `[["to ", null], ["Oslo", "city"]]`."""
    record, items = {}, value
    if isinstance(value, dict):
        field = next((name for name in _SEGMENT_FIELDS if isinstance(value.get(name), list)), None)
        record, items = {name: each for name, each in value.items() if name != field}, value.get(field)
    segments = []
    for item in items or ():
        if (
            isinstance(item, dict)
            and not is_span(item)
            and not any(isinstance(v, list | dict) for v in item.values())
        ):
            text, label = (
                item.get("text"),
                next(filter(None, map(item.get, (*_SLOT_KEYS, "label", "type"))), None),
            )
        else:
            text, label = item if isinstance(item, list) and len(item) == 2 else (item, None)
        if not isinstance(text, str) or not isinstance(label, str | None):
            return None
        segments.append((text, label))
    text, labelled = "".join(piece for piece, _ in segments), [label is not None for _, label in segments]
    # Whole texts, with a class each or without, have no white space where they meet.
    are_pieces = any(piece != piece.strip() for piece, _ in segments[1:] + segments[:-1]) and not all(
        labelled
    )
    has_slots = any(isinstance(item, dict) and not item.keys().isdisjoint(_SLOT_KEYS) for item in items or ())
    if items is value:
        are_segments = any(labelled) and (are_pieces or (has_slots and not all(labelled)))
    else:
        are_segments = has_slots or labelled == [False] or (are_pieces and (any(labelled) or bool(record)))
    if not are_segments or record.get("text", text) != text:
        return None
    spans, start = [], 0
    for piece, label in segments:
        spans += [{"start": start, "end": start + len(piece), "label": label, "text": piece}] * bool(label)
        start += len(piece)
    return record | {"text": text, "spans": spans}


def from_chat(record: Record) -> Record | None:
    """One question and its answer, as in the files that fine-tune an LLM."""
    turns = record.get("messages", record.get("conversations"))
    if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
        return None
    said = [
        (_ROLES.get(str(each.get("role", each.get("from")))), each.get("content", each.get("value")))
        for each in turns
    ]
    said = [pair for pair in said if pair[0]]
    others = {name: each for name, each in record.items() if each is not turns}
    return others | dict(said) if [role for role, _ in said] == ["prompt", "output"] else None  # type: ignore[arg-type]


def strip_instruction(entries: list[Entry], field: str) -> str:
    """Remove and return the words that open every prompt, up to a colon or a line break."""
    prompts = [entry.record.get(field) for entry in entries]
    if (
        field not in ("prompt", "instruction")
        or len(prompts) < 2
        or not all(isinstance(p, str) for p in prompts)
    ):
        return ""
    shared = commonprefix(list(map(str, prompts)))  # noqa: RUF071
    instruction = shared[: max(map(shared.rfind, ":\n\uff1a")) + 1]
    for entry in entries:
        entry.record[field] = entry.record[field][len(instruction) :]
    return instruction


def grouped_rows(entries: list[Entry], column: str | None) -> list[Entry]:
    """Where each row has a text and one of its entities, the rows of a text become one record."""
    sample = [entry.record for entry in entries[:200]]
    if any(isinstance(value, list | dict) for record in sample for value in record.values()):
        return entries
    names = [name for name, value in sample[0].items() if isinstance(value, str)]
    field = max(names, key=lambda name: sum(len(str(record.get(name))) for record in sample), default="")
    keys = {name for record in sample for name in record} - {field}
    if not names or not (is_span(dict.fromkeys(keys)) or is_entity_row(keys)):
        return entries
    if column and not is_entity_row([column, "text"]):
        return entries
    texts: dict[Any, Entry] = {}
    for entry in entries:
        row = {name: each for name, each in entry.record.items() if name != field}
        first = texts.setdefault(str(text := entry.record.get(field)), entry)
        if first is entry:
            entry.record = {field: text, column or "entities": []}
        is_empty = not any(value for name, value in row.items() if is_entity_row([name, "text"]))
        first.record[column or "entities"] += [] if is_empty else [row]
    return list(texts.values())
