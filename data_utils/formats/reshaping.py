"""Records in roundabout shapes, as texts with their entities: segments, chats, and a row for each entity."""

from itertools import takewhile
from typing import Any

from chaintag.data_utils.formats.review_status import Entry
from chaintag.data_utils.formats.span_shapes import is_span
from chaintag.data_utils.formats.string_shapes import is_entity_row
from chaintag.data_utils.formats.token_shapes import Record

_SEGMENT_FIELDS = ("data", "parts", "segments", "chunks")
_SLOT_KEYS = ("entity", "slot_name", "slot", "alias", "entityType", "parameterId")  # Snips', Dialogflow's
_ROLES = {"user": "prompt", "human": "prompt", "assistant": "output", "gpt": "output", "model": "output"}


def _segment(item: Any) -> tuple[str, str | None] | None:
    text, label = item if isinstance(item, list) and len(item) == 2 else (item, None)
    if isinstance(item, dict) and not is_span(item) and {list, dict}.isdisjoint(map(type, item.values())):
        text, label = (
            item.get("text"),
            next(filter(None, map(item.get, (*_SLOT_KEYS, "label", "type"))), None),
        )
        if item.get("label", item.get("type")) and item.get("entity"):
            return None  # a text with one of its entities
    return (text, label) if isinstance(text, str) and isinstance(label, str | None) else None


def from_segments(value: Any) -> Record | None:
    """`[{"text": "to "}, {"text": "Oslo", "entity": "city"}]`, or `[["to ", null], ["Oslo", "city"]]`."""
    record, items = {}, value
    if isinstance(value, dict):
        if not (field := next((name for name in _SEGMENT_FIELDS if isinstance(value.get(name), list)), None)):
            return None
        record, items = {name: each for name, each in value.items() if name != field}, value[field]
    segments = [segment for segment in takewhile(bool, map(_segment, items)) if segment]
    text, labelled = "".join(piece for piece, _ in segments), [label is not None for _, label in segments]
    if len(segments) < len(items) or record.get("text", text) != text:
        return None
    # Whole texts, with a class each or without, have no white space where they meet.
    has_joints = len(segments) > 1 and any(piece != piece.strip() for piece, _ in segments)
    has_slots = any(isinstance(item, dict) and not item.keys().isdisjoint(_SLOT_KEYS) for item in items)
    is_mixed = any(labelled) and not all(labelled) and (has_joints or has_slots)
    is_plain = not any(labelled) and (len(segments) == 1 or (has_joints and bool(record)))
    if not (is_mixed or (items is not value and (has_slots or is_plain))):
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
        (role, each.get("content", each.get("value")))
        for each in turns
        if (role := _ROLES.get(str(each.get("role", each.get("from")))))
    ]
    others = {name: each for name, each in record.items() if each is not turns}
    return others | dict(said) if [role for role, _ in said] == ["prompt", "output"] else None


def strip_instruction(entries: list[Entry], field: str) -> str:
    """Remove and return the words that open every prompt, up to a colon or a line break."""
    prompts = [entry.record.get(field) for entry in entries] if field in ("prompt", "instruction") else []
    if len(prompts) < 2 or not all(isinstance(prompt, str) for prompt in prompts):
        return ""
    pairs = zip(min(map(str, prompts)), max(map(str, prompts)), strict=False)
    shared = "".join(first for first, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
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
    strings = [key for key in keys if is_entity_row([key, "label"])]
    quoting = [row for row in sample for key in strings if str(row.get(key)) in str(row.get(field))]
    if not names or not (
        is_span(dict.fromkeys(keys)) or (is_entity_row(keys) and 4 * len(quoting) > len(sample))
    ):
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
