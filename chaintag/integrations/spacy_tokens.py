"""Puts entities and tags, which come with character offsets, on spaCy's tokens."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from spacy.tokens import Doc, Span

if TYPE_CHECKING:
    from chaintag.model.tagging.annotation import Entity, TaggedSentence


def set_entities(doc: Doc, entities: Sequence[Entity], overwrite: bool) -> None:
    """Where an entity overlaps one that `doc` has, the earlier one stays, unless `overwrite`."""
    earlier = list(map(_by_characters, doc.ents))
    if earlier and overwrite:
        bounds = [(entity.start, entity.end) for entity in entities]
        earlier = [each for each in earlier if not _overlaps(bounds, each["start_idx"], each["end_idx"])]
    elif earlier:
        bounds = [(each["start_idx"], each["end_idx"]) for each in earlier]
        entities = [entity for entity in entities if not _overlaps(bounds, entity.start, entity.end)]
    spans = _spans(doc, entities)
    if any(span is None for span in spans):
        _split_tokens(doc, {edge for entity in entities for edge in (entity.start, entity.end)})
        spans = _spans(doc, entities)
    kept: list[Any] = [doc.char_span(**each) for each in earlier]
    doc.set_ents(kept + spans)
    for span, entity in zip(spans, entities, strict=True):
        span._.confidence = entity.confidence


def set_tags(doc: Doc, sentences: Sequence[TaggedSentence], overwrite: bool, is_universal: bool) -> None:
    """Each of spaCy's tokens gets the tag of the model's token that shares the most characters with it."""
    tagged = [row for each in sentences for row in zip(each.offsets, each.tags, each.confidence, strict=True)]
    starts, ends = ([offsets[side] for offsets, _, _ in tagged] for side in (0, 1))
    for token in doc:
        start, end = token.idx, token.idx + len(token)
        if candidates := range(bisect_right(ends, start), bisect_left(starts, end)):
            shared = [min(end, ends[at]) - max(start, starts[at]) for at in candidates]
            _, tag, confidence = tagged[candidates[shared.index(max(shared))]]
            pos = tag if is_universal else ""
        elif token.is_space:  # as in spaCy's own pipelines
            tag, pos, confidence = "_SP", "SPACE" if is_universal else "", None
        else:  # markup, which the model skips
            continue
        if overwrite or not token.tag:
            token.tag_, token._.confidence = tag, confidence
        if pos and (overwrite or not token.pos):
            token.pos_ = pos


def _spans(doc: Doc, entities: Iterable[Entity]) -> list[Any]:
    """None for an entity that starts or ends inside a token."""
    return [doc.char_span(entity.start, entity.end, entity.label) for entity in entities]


def _by_characters(span: Span) -> dict[str, Any]:
    """The arguments of `char_span` that give the span again, once tokens have been split."""
    return {
        "start_idx": span.start_char,
        "end_idx": span.end_char,
        "label": span.label,
        "kb_id": span.kb_id,
        "span_id": span.id,
    }


def _overlaps(bounds: Sequence[tuple[int, int]], start: int, end: int) -> bool:
    """`bounds` are in order, and do not overlap one another."""
    before = bisect_left(bounds, (end, 0))
    return before > 0 and bounds[before - 1][1] > start


def _split_tokens(doc: Doc, edges: Iterable[int]) -> None:
    """Split each token that has an edge inside it. Its parts keep its annotations, and hang on the first."""
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).T.tolist()
    cuts: dict[int, list[int]] = {}
    for edge in sorted(edges):
        index = bisect_right(starts, edge) - 1
        if 0 < edge - starts[index] < lengths[index]:
            cuts.setdefault(index, []).append(edge - starts[index])
    # The retokenizer leaves a group's spans at their old token numbers.
    groups = [(group, list(map(_by_characters, group))) for group in doc.spans.values()]
    is_parsed, has_sentences = doc.has_annotation("DEP"), doc.has_annotation("SENT_START")
    inner_starts: list[int] = []
    with doc.retokenize() as retokenizer:
        for index, inner in cuts.items():
            token, count = doc[index], len(inner)
            parts = [token.text[start:end] for start, end in pairwise([0, *inner, len(token)])]
            # Whatever is not named here, a new part takes from the token that stood in its place.
            attributes: dict[str | int, list[Any]] = {
                "TAG": [token.tag] * len(parts),
                "POS": [token.pos] * len(parts),
                "MORPH": [str(token.morph)] * len(parts),
                "LEMMA": parts if token.lemma else [0] * len(parts),
                "DEP": [token.dep, *["dep" if is_parsed else 0] * count],
                "ENT_KB_ID": [0] * len(parts),
                "ENT_ID": [0] * len(parts),
            }
            head = (token, 0) if token.head == token else token.head
            others = [(token, 0 if is_parsed else part) for part in range(1, len(parts))]
            retokenizer.split(token, parts, [head, *others], attributes)
            inner_starts += range(index + len(inner_starts) + 1, index + len(inner_starts) + len(parts))
    if not is_parsed:  # else the heads give the sentences
        for index in inner_starts:
            doc[index].is_sent_start = False if has_sentences else None
    for group, spans in groups:
        for index, span in enumerate(spans):
            group[index] = doc.char_span(**span) or group[index]
