"""The names that people give to fields and columns."""

import re
from collections.abc import Iterable

# The most usual first.
TEXT_FIELDS = (
    *("text", "content", "body", "sentence", "fulltext", "rawtext", "message", "tweet", "utterance"),
    *("review", "comment", "document", "paragraph", "abstract", "contents", "post", "article", "passage"),
    *("reviewtext", "commenttext", "tweettext"),
)
_COLUMN_WORD = re.compile(
    f"({'|'.join(TEXT_FIELDS)}|id|idx|index|key|name|date|time|timestamp|title|subject|description|summary"
    "|note|type|category|class|status|author|user|url|email|phone|address|lang|language|source|rating|score"
    "|question|answer|reply|response|feedback|word|token|form|char|character|tag|label|span|entity|entities|annotation|[ux]?pos|ner)s?"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")


def plain_name(name: str) -> str:
    """A field's name without case, spaces or punctuation: `Sentence #` is `sentence`."""
    return re.sub(r"[\W_]", "", name).lower()


def usual_text_field(names: Iterable[str]) -> str | None:
    """The one of these that has the most usual name for a text."""
    by_plain_name = {plain_name(name): name for name in sorted(names, key=len)[::-1]}
    return next((by_plain_name[usual] for usual in TEXT_FIELDS if usual in by_plain_name), None)


def is_usual_name(cell: str) -> bool:
    """Whether this reads like the name of a column: `id`, `Review Text` or `createdDate`."""
    words = _WORD.findall(cell) if len(cell) < 40 and not cell.endswith((".", "!")) else []
    return 0 < len(words) <= 3 and bool(_COLUMN_WORD.fullmatch(words[-1].lower()))


def distinct(names: Iterable[str]) -> list[str]:
    """A name that comes again gets its column's number, so that no column is lost."""
    kept: dict[str, None] = {}
    for column, name in enumerate(names, 1):
        while name in kept:
            name = f"{name}_{column}"
        kept[name] = None
    return list(kept)
