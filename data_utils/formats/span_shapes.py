"""Finds the spans in a JSON value by their form, whatever a tool calls them and however deep they lie."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from chaintag.data_utils.formats.annotated_text import RawSpan
from chaintag.data_utils.records.names import plain_name, usual_text_field

SPAN_FIELDS = ("spans", "entities", "ents", "label", "labels", "annotations", "completions")
_MAX_DEPTH = 8
_TRIPLE = [int, int, str]
# These have offsets too, or are a model's guesses, or earlier states.
_NOT_SPANS = re.compile(
    r"tokens|words|sents|sentences|relation.*|meta(data)?|versions|history|drafts?|.*(predict|suggest).*|.*metadata"
)
_HOLDS_SPANS = re.compile(
    r"(span|entit(y|ie)|ent|label|annotation|value|point|offset|result|mention|response)s?"
)
_START = re.compile(
    r"(char|character|tok|token|word|span|entity|offset|pos|idx|index)?(start|begin|from)"
    r"(offset|pos|position|idx|index|ind|char|character|tok|token|word){0,2}"
)
LABEL_NAME = re.compile(r"(?!.*ids?$).*(label|type|tag|categor|class|kind).*")
_LABEL_NAMES = ("label", "labels", "type", "entitytype", "entitygroup", "tag")
_LAST_LABEL_NAMES = ("entity", "ner", "slot", "slotname", "displayname", "name", "labelid", "classid")
_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,12})(\.0)?")


class _Keys(NamedTuple):
    """The role of each key of one kind of object."""

    start: str | None
    end: str | None
    is_length: bool  # `end` gives the length instead
    label: str | None
    inner: tuple[str, ...]  # where spans may lie, those that count characters first


def _counts_tokens(name: str) -> int:
    return -1 if "char" in name else int("tok" in name or "word" in name)


@lru_cache(maxsize=1024)
def _roles(keys: tuple[str, ...]) -> _Keys:
    names = {plain_name(str(key)): key for key in keys}
    ordered = sorted(names, key=lambda name: (_counts_tokens(name), name != "start"))
    pairs = [
        (names[name], names[end], False)
        for name in ordered
        if (match := _START.fullmatch(name))
        for word in ("end", "stop", "to")
        if (end := name.replace(match[2], word, 1)) in names
    ]
    pairs += [
        (names[name], names["length"], True) for name in ("offset", "start") if {name, "length"} <= set(names)
    ]
    labels = [*_LABEL_NAMES, *filter(LABEL_NAME.fullmatch, names), *_LAST_LABEL_NAMES]
    label = next((names[name] for name in labels if name in names), None)
    inner = tuple(sorted(filter(may_hold_spans, keys), key=lambda key: _counts_tokens(plain_name(key))))
    return _Keys(*pairs[0], label, inner) if pairs else _Keys(None, None, False, label, inner)


@lru_cache(maxsize=1024)
def may_hold_spans(name: str) -> bool:
    return not _NOT_SPANS.fullmatch(plain_name(name))


def is_text_with_spans(record: dict[str, Any]) -> bool:
    """Whether this is the usual kind of record, which needs no closer look."""
    for name in SPAN_FIELDS:
        if isinstance(spans := record.get(name), list) and spans and isinstance(spans[0], list | dict):
            is_sure = isinstance(spans[0], dict) and is_span(spans[0]) and "tokens" not in record
            field = _text_key(tuple(record)) if is_sure and "text" not in record else "text"
            return isinstance(record.get(field or ""), str)
    return False


_text_key = lru_cache(maxsize=1024)(usual_text_field)


def is_span(value: dict[str, Any]) -> bool:
    return _roles(tuple(value)).start is not None


def find_spans(value: Any, keys_are_labels: bool = False) -> list[RawSpan]:
    """Every span in the value of one field. With `keys_are_labels`, also those of `{"PER": [[0, 3]]}`."""
    if isinstance(value, list) and not any(isinstance(item, list | dict) for item in value):
        return []  # two numbers alone may be anything
    if isinstance(value, list) and all(
        type(item) is list and list(map(type, item)) == _TRIPLE for item in value
    ):
        return [RawSpan(start, end, label.strip() or None) for start, end, label in value]
    return _spans(value, _Context(keys=() if keys_are_labels else None))


class _Context(NamedTuple):
    """What the objects around a span say of it."""

    labels: tuple[str | int, ...] = ()
    hints: tuple[str, ...] = ()
    keys: tuple[str, ...] | None = None
    depth: int = 0


def _spans(value: Any, context: _Context) -> list[RawSpan]:
    if context.depth > _MAX_DEPTH:
        return []
    inside = _Context(context.labels, context.hints, context.keys, context.depth + 1)
    if isinstance(value, dict):
        return _object_spans(value, inside)
    if not isinstance(value, list):
        return []
    if found := _tuple_spans(value, inside):
        return found
    if any(isinstance(item, dict) for item in value) and not inside.keys:
        inside = inside._replace(keys=None)  # the keys of an object in a list are its fields, and no labels
    by_item = [_spans(item, inside) for item in value]
    spans = [span for found in by_item for span in found]
    if spans:  # an entity without offsets must not pass for no entity
        lost = (
            item for item, found in zip(value, by_item, strict=True) if not found and isinstance(item, dict)
        )
        quoting = (item for item in lost if isinstance(item.get("text"), str))
        spans += [RawSpan(None, None, label, item["text"]) for item in quoting for label in _own_labels(item)]
    return spans


def _own_labels(value: dict[str, Any]) -> tuple[str | int, ...]:
    given: Any = value.get(_roles(tuple(value)).label or "")
    if isinstance(given, dict):
        given = given.get("name") or given.get("text") or given.get("value")
    labels: Iterator[Any] = (
        each.strip() if isinstance(each, str) else each
        for each in (given if isinstance(given, list) else [given])
    )
    return tuple(label for label in labels if type(label) in (str, int) and label != "")


def _object_spans(value: dict[str, Any], context: _Context) -> list[RawSpan]:
    keys, labels = _roles(tuple(value)), _own_labels(value)
    hints = tuple(each for key, each in value.items() if isinstance(each, str) and each and key != keys.label)
    if keys.start is not None and keys.end is not None:
        if isinstance(starts := value[keys.start], list):  # Hugging Face keeps a list for each key
            lists = {
                key: each
                for key, each in value.items()
                if isinstance(each, list) and len(each) == len(starts)
            }
            return _spans(
                [{key: each[at] for key, each in lists.items()} for at in range(len(starts))], context
            )
        start, end = _whole_number(value[keys.start]), _whole_number(value[keys.end])
        if keys.is_length:
            end = None if start is None or end is None else start + end
        quote = value.get("text")
        if keys.label is None and (isinstance(quote, list) or {"choices", "rating"} & set(value)):
            return []  # a remark on a region, in Label Studio
        quote = quote if isinstance(quote, str) and quote else None
        return _labelled(start, end, labels, context, quote, hints if quote is None else ())
    spans: list[RawSpan] = []
    for key in value if context.keys else keys.inner:  # below a label, a key is the text of a span
        if isinstance(value[key], list | dict):
            if labels:  # its offsets may stand there twice, in characters and in tokens
                spans = spans or _spans(value[key], context._replace(labels=labels, hints=hints))
            elif context.keys is None or _HOLDS_SPANS.fullmatch(plain_name(str(key))):
                spans += _spans(value[key], context)
            else:
                spans += _spans(value[key], context._replace(keys=(*context.keys, key)))
    return spans


def _tuple_spans(value: list[Any], context: _Context) -> list[RawSpan]:
    """Two whole numbers side by side, with the label after or before them: `[0, 3, "PER"]`."""
    if not 2 <= len(value) <= 6:
        return []
    if isinstance(value[0], list) and isinstance(value[1], str):
        value = [*value[0], *value[1:]]
    if any(isinstance(item, dict) or (isinstance(item, list) and at < 2) for at, item in enumerate(value)):
        return []
    numbers = list(map(_whole_number, value))
    first = next((at for at in range(len(value) - 1) if None not in numbers[at : at + 2]), None)
    if first is None:
        return []
    after, before = value[first + 2 :], value[:first]
    strings = [item for item in (*after, *before) if isinstance(item, str) and item.strip()]
    if after and isinstance(after[0], list):
        labels = _own_labels({"label": after[0]})
    elif strings:
        labels = (strings.pop(0).strip(),)
    elif len(value) == 3 and not context.labels:
        labels = _own_labels({"label": value[2]})
    else:
        labels = ()
    is_pair = len(value) == 2 or labels or None in value
    start, end = numbers[first : first + 2] if is_pair else (None, None)
    return _labelled(start, end, labels, context, None, tuple(strings))


def _labelled(
    start: int | None,
    end: int | None,
    labels: tuple[str | int, ...],
    context: _Context,
    quote: str | None,
    hints: tuple[str, ...],
) -> list[RawSpan]:
    """One for each label. In `{"PER": {"Ada": [[0, 2]]}}`, the keys are the label and the text."""
    keys = context.keys or ()
    hints = hints if labels else (*hints, *context.hints, *keys[1:])
    return [
        RawSpan(start, end, label, quote, hints) for label in labels or context.labels or keys[:1] or (None,)
    ]


def _whole_number(value: Any) -> int | None:
    """A trip through pandas or a spreadsheet turns 18 into 18.0 or "18"."""
    if type(value) is int:
        return value
    match = _WHOLE_NUMBER.fullmatch(str(value)) if isinstance(value, str | float) else None
    return int(match[1]) if match else None


def says_no_spans(value: Any, depth: int = 0) -> bool:
    """Whether a field without spans is empty, and not full of something that is not understood."""
    if not value or depth > _MAX_DEPTH:
        return not value
    if isinstance(value, list):
        return all(says_no_spans(item, depth + 1) for item in value)
    if not isinstance(value, dict):
        return False
    inner = {
        key: each for key, each in value.items() if isinstance(each, list | dict) and may_hold_spans(str(key))
    }
    empty = [key for key, each in inner.items() if says_no_spans(each, depth + 1)]
    return len(empty) == len(inner) > 0 or any(_HOLDS_SPANS.fullmatch(plain_name(str(key))) for key in empty)
