"""Finds the list of tokens in a record, and the list of tags beside it, by their names or their form."""

import re
from functools import lru_cache
from typing import Any

from chaintag.data_utils.records.names import plain_name, usual_text_field
from chaintag.data_utils.tag_spellings import looks_like_entity_tag

Record = dict[str, Any]

_TOKEN_FIELDS = ("tokens", "words")
_TAG_FIELDS = ("ner_tags", "tags", "ner", "labels", "label", "upos", "pos_tags", "pos", "chunk_tags")
_WORDS_NAME = re.compile(r"(token|word|char|character|form|sentence|text|orth)s?(list)?|tokenized(text)?")
_TAGS_NAME = re.compile(r".*(tag|label)s?(ids?)?|ner|[ux]?pos")
_BETWEEN_TAGS = re.compile(r"[\s,]+")
_PLAIN_VALUES = frozenset((str, int, float))


def holds_values(value: Any) -> bool:
    """Whether this is a list of strings or numbers."""
    return isinstance(value, list) and bool(value) and _PLAIN_VALUES.issuperset(map(type, value))


def are_entity_tags(values: list[Any]) -> bool:
    return all(isinstance(each, str) and looks_like_entity_tag(each) for each in set(values))


def usual_lists(record: Record, word_field: str | None, tag_field: str | None) -> tuple[str, str] | None:
    """The fields of the tokens and the tags, if they have the given names or the usual ones."""
    words = _first_list(record, (word_field,) if word_field else _TOKEN_FIELDS)
    tags = words and _first_list(record, (tag_field,) if tag_field else _TAG_FIELDS)
    return (words, tags) if words and tags else None


def _first_list(record: Record, names: tuple[str, ...]) -> str | None:
    for name in names:
        if name in record and holds_values(record[name]):
            return name
    return None


def words_field(record: Record, given: str | None) -> str | None:
    """The field that lists the tokens, perhaps sentence by sentence."""
    lists = [
        name
        for name, value in record.items()
        if isinstance(value, list) and value and (name == given if given else _names_words(name))
        if holds_values(value) or all(map(holds_values, value))
    ]
    return min(lists, key=lambda name: name not in _TOKEN_FIELDS) if lists else None


@lru_cache(maxsize=1024)
def _names_words(name: str) -> bool:
    return bool(_WORDS_NAME.fullmatch(plain_name(name)))


def as_tags(value: Any) -> list[Any]:
    """A list of values as it is, and a string as the tags that stand in it."""
    if isinstance(value, str):
        return _BETWEEN_TAGS.split(value.strip())
    return value if holds_values(value) else []


def _quotes(values: list[Any], text: Any) -> bool:
    return all(str(value) in text for value in values) and any(str(value).isalnum() for value in values)


def lists_by_form(
    record: Record, word_field: str | None, tag_field: str | None
) -> tuple[str, list[Any], list[str]]:
    """The field of the words, the words, and the field of their tags: several, if there are layers."""
    listed = words_field(record, word_field)
    field = listed or word_field or usual_text_field(name for name in record if isinstance(record[name], str))
    field = field or next(filter(_names_words, record), "")
    given = record.get(field)
    if not (holds_values(given) or (isinstance(given, str) and not given.startswith(("['", '["')))):
        return field, [], []
    names = [name for name in record if name != field and name == (tag_field or name)]
    others = {name: tags for name in names if (tags := as_tags(record[name]))}
    entities = [name for name, tags in others.items() if are_entity_tags(tags)]
    words: Any = given
    if isinstance(given, str):
        lengths = {len(others[name]) for name in entities}
        words = list(given) if len(given) in lengths and len(given.split()) not in lengths else given.split()
    fitting = [name for name in others if len(others[name]) == len(words)]
    # Beside a text, one label may be that of the whole text, and two numbers a span.
    named = [
        name
        for name in fitting
        if isinstance(record[name], list) or len(words) > 1
        if tag_field or (_TAGS_NAME.fullmatch(plain_name(name)) and (listed or "tags" in name.lower()))
        if listed or not isinstance(others[name][0], str) or (tag_field and not _quotes(others[name], given))
    ]
    layers = [name for name in entities if name in fitting or (len(others[name]) > 1 and not named)]
    layers = [name for name in layers if "chunk" not in name.lower()] or layers
    if (
        len(layers) > 1
        and len(usual := [name for name in layers if plain_name(name) in ("nertags", "ner")]) == 1
    ):
        layers = usual
    return field, words, layers or sorted(named, key=lambda name: "ner" not in name.lower())[:1]
