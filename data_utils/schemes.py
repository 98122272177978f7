"""Tag schemes: how spans are written as one tag a token, and which tag may follow which."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from chaintag.data_utils.corpus import OUTSIDE, PLAIN, UNLABELLED, Corpus, Span

if TYPE_CHECKING:
    from numpy import bool_
    from numpy.typing import NDArray


class Prefixes(NamedTuple):
    """The prefix of a token, by its place in an entity."""

    first: str
    middle: str
    last: str
    only: str


PREFIXES = {
    "io": Prefixes(*"IIII"),
    "iob1": Prefixes(*"IIII"),  # and B straight after an entity of the same type
    "iob2": Prefixes(*"BIIB"),
    "iobes": Prefixes(*"BIES"),
    "bilou": Prefixes(*"BILU"),
    "bmes": Prefixes(*"BMES"),
}
OPENING = frozenset("BSU")
CONTINUING = frozenset("IMEL")
CLOSING = frozenset("ELSU")
_ANY_PREFIX = OPENING | CONTINUING | {UNLABELLED}


def split_tag(tag: str) -> tuple[str, str]:
    """`("B", "PER")` for `B-PER`. A tag that is no part of an entity gives `(tag, "")`."""
    return (tag[0], tag[2:]) if tag[1:2] == "-" and tag[0] in _ANY_PREFIX else (tag, "")


def to_spans(tags: Sequence[str]) -> list[Span]:
    """The entities in tags of any scheme. As in conlleval, a tag with nothing to continue opens one."""
    spans = []
    start, open_label = 0, ""
    for position, tag in enumerate(tags):
        if tag == OUTSIDE and not open_label:
            continue
        prefix, label = split_tag(tag)
        if label != open_label or prefix in OPENING:
            if open_label:
                spans.append(Span(start, position, open_label))
            start, open_label = position, label
        if label and prefix in CLOSING:
            spans.append(Span(start, position + 1, label))
            open_label = ""
    if open_label:
        spans.append(Span(start, len(tags), open_label))
    return spans


def to_tags(spans: Iterable[Span], length: int, scheme: str) -> list[str]:
    """The tags of `length` tokens with these spans, which must not overlap."""
    prefixes = PREFIXES[scheme]
    tags = [OUTSIDE] * length
    for start, end, label in sorted(spans):
        first = prefixes.only if end - start == 1 else prefixes.first
        if scheme == "iob1" and start and tags[start - 1][2:] == label:
            first = "B"
        tags[start:end] = [f"{prefixes.middle}-{label}"] * (end - start)
        tags[end - 1] = f"{prefixes.last}-{label}"
        tags[start] = f"{first}-{label}"
    return tags


def convert(tags: Sequence[str], scheme: str) -> list[str]:
    """The same entities in another scheme. `?` stays, and may hide the start of the entity after it."""
    if scheme == PLAIN:
        return list(tags)
    spans = to_spans(tags)
    converted = to_tags(spans, len(tags), scheme)
    if UNLABELLED not in "".join(tags):
        return converted
    prefixes = PREFIXES[scheme]
    for start, end, label in spans:
        if start and tags[start - 1] == UNLABELLED:
            if tags[start][0] in CONTINUING:
                converted[start] = f"{prefixes.last if end - start == 1 else prefixes.middle}-{label}"
            elif scheme == "iob1":
                converted[start] = f"B-{label}"
    return [old if old[0] == UNLABELLED else new for old, new in zip(tags, converted, strict=True)]


def to_iob2_tag(tag: str) -> str:
    """The IOB2 tag for one tag of a legal IOB2, IOBES, BILOU or BMES sequence."""
    prefix, label = split_tag(tag)
    if not label or prefix == UNLABELLED:
        return tag
    return f"{'B' if prefix in OPENING else 'I'}-{label}"


def tag_inventory(corpus: Corpus, scheme: str = "iob2") -> list[str]:
    """`O`, then every prefix of `scheme` with every entity type; or the tags of a plain corpus."""
    seen = {tag for sentence in corpus.sentences for tag in sentence.tags} - {UNLABELLED}
    if not corpus.has_entities:
        return sorted(seen)
    labels = {split_tag(tag)[1] for tag in seen} - {""}
    prefixes = {*PREFIXES[scheme], *("B" if scheme == "iob1" else "")}
    return [OUTSIDE, *sorted(f"{prefix}-{label}" for prefix in prefixes for label in labels)]


def may_follow(previous: str, tag: str, scheme: str) -> bool:
    """Whether `tag` is legal after `previous`. The edges of a sentence count as `O`."""
    if scheme in (PLAIN, "io") or UNLABELLED in (previous[0], tag[0]):
        return True
    previous_prefix, previous_label = split_tag(previous)
    prefix, label = split_tag(tag)
    if scheme == "iob1":
        return prefix != "B" or label == previous_label
    is_open = bool(previous_label) and previous_prefix not in CLOSING
    if label and prefix in CONTINUING:
        return is_open and label == previous_label
    return scheme == "iob2" or not is_open


def legal_transitions(
    tags: Sequence[str], scheme: str
) -> tuple[NDArray[bool_], NDArray[bool_], NDArray[bool_]]:
    """Which tags may begin a sentence `[K]`, follow one another `[previous, next]`, and end it `[K]`."""
    import numpy as np  # reading and checking files start faster without it

    # Legality depends only on the two prefixes, and on whether the two types are the same.
    parts = [(OUTSIDE, "") if scheme == PLAIN else split_tag(tag) for tag in (OUTSIDE, *tags)]
    kinds, kind_ids = _numbers([f"{prefix}-" if label else prefix for prefix, label in parts])
    labels = np.array(_numbers([label for _, label in parts])[1], np.int32)

    def by_kind(label: str, next_label: str) -> NDArray[bool_]:
        previous_tags, next_tags = (
            [kind + own * (kind[1:] == "-") for kind in kinds] for own in (label, next_label)
        )
        table = np.array(
            [[may_follow(before, after, scheme) for after in next_tags] for before in previous_tags]
        )
        return table[:, kind_ids][kind_ids]

    legal = np.where(labels[:, None] == labels, by_kind("X", "X"), by_kind("X", "Y"))
    return legal[0, 1:].copy(), legal[1:, 1:].copy(), legal[1:, 0].copy()


def _numbers(items: Sequence[str]) -> tuple[list[str], list[int]]:
    """The distinct items, and each item's place among them."""
    places: dict[str, int] = {}
    numbers = [places.setdefault(item, len(places)) for item in items]
    return list(places), numbers


def possible_tags(iob2_tags: Sequence[str], scheme: str) -> list[tuple[str, ...] | None]:
    """What each token may be in `scheme`, given the `?` around it. `None` is any tag."""
    if scheme == PLAIN:
        return [None if tag == UNLABELLED else (tag,) for tag in iob2_tags]
    first, middle, last, only = PREFIXES[scheme]
    possible: list[tuple[str, ...] | None] = []
    for tag, following in zip(iob2_tags, [*iob2_tags[1:], OUTSIDE], strict=False):
        prefix, label = split_tag(tag)
        if not label:
            possible.append(None if tag == UNLABELLED else (tag,))
            continue
        may_open, may_continue = prefix != "I", prefix != "B"
        may_close = following != f"I-{label}"
        may_go_on = following in (f"I-{label}", UNLABELLED, f"{UNLABELLED}-{label}")
        places = [
            (first, may_open and may_go_on),
            (middle, may_continue and may_go_on),
            (last, may_continue and may_close),
            (only, may_open and may_close),
        ]
        possible.append(tuple(dict.fromkeys(f"{place}-{label}" for place, allowed in places if allowed)))
    return possible
