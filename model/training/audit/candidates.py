"""The relabellings that a held-out model finds plausible, also where they are not on its best path."""

from collections.abc import Iterator

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE, Span
from chaintag.data_utils.schemes import to_tags
from chaintag.data_utils.scored_spans import gold_spans
from chaintag.model.training.audit.votes import Relabelling, touches_unlabelled

_PLAUSIBLE = 0.02  # the least probability that a token beside an entity is in one
_RIVAL = 0.15  # the least probability of another type, given that the tokens are an entity
_NEW_ENTITY = (0.05, 0.3)  # a run of tokens that are this likely in some entity may be one
_MAX_GROWTH = 3  # tokens


def plausible_changes(
    number: int, tags: list[str], types: list[str], marginals: np.ndarray
) -> Iterator[Relabelling]:
    """`marginals` is [token, type]: the probability of each of `types`. The first of them is no entity."""
    inside = (1 - marginals[:, 0]).tolist()
    for first, last, spans in (
        *_of_entities(tags, types, marginals, inside),
        *_new(tags, types, marginals, inside),
    ):
        if not touches_unlabelled(tags, first, last):
            moved = (Span(start - first, end - first, label) for start, end, label in spans)
            yield Relabelling(number, first, last, tuple(to_tags(moved, last - first, "iob2")))


Change = tuple[int, int, list[Span]]  # some tokens, and the entities that they would hold


def _of_entities(
    tags: list[str], types: list[str], marginals: np.ndarray, inside: list[float]
) -> Iterator[Change]:
    """Each entity with another type, removed, a token shorter, or longer."""
    for start, end, label in gold_spans(tags):
        mean = marginals[start:end].mean(axis=0)
        other = next((at for at in np.argsort(-mean[1:])[:2] + 1 if types[at] != label), None)
        if other is not None and mean[other] >= _RIVAL * (1 - mean[0]):
            yield start, end, [Span(start, end, types[other])]
        if mean[0] >= 0.5:
            yield start, end, []
        for edge, shorter in ((start, (start + 1, end)), (end - 1, (start, end - 1))):
            if end - start > 1 and 1 - inside[edge] >= _NEW_ENTITY[1]:
                yield start, end, [Span(*shorter, label)]
        for reach in (range(end, min(end + _MAX_GROWTH, len(tags))), range(start)[: -_MAX_GROWTH - 1 : -1]):
            for at in reach:
                if tags[at] != OUTSIDE or inside[at] < _PLAUSIBLE:
                    break
                longer = min(start, at), max(end, at + 1)
                yield *longer, [Span(*longer, label)]


def _new(tags: list[str], types: list[str], marginals: np.ndarray, inside: list[float]) -> Iterator[Change]:
    for least in _NEW_ENTITY:
        start = None
        for at, (tag, probability) in enumerate(zip([*tags, ""], [*inside, 0.0], strict=True)):
            if tag == OUTSIDE and probability >= least:
                start = at if start is None else start
            elif start is not None:
                yield (
                    start,
                    at,
                    [Span(start, at, types[1 + int(marginals[start:at, 1:].sum(axis=0).argmax())])],
                )
                start = None
