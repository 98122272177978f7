"""Sentence breaks for column files that have none, or that only flag them."""

from chaintag.data_utils.corpus import PLAIN
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.limits import MAX_SENTENCE_TOKENS
from chaintag.data_utils.schemes import to_spans

_STOPS = frozenset([*".!?。\uff01\uff1f\uff0e\u0964\u0965\u061f\u06d4\u1362\u104b", "?!", "!!", "!!!"])
_CLOSERS = frozenset([*")]”\u2019」』\uff09", "''"])
_FEWEST_TOKENS = 100


def suggest_sentence_ends(raw: RawCorpus) -> None:
    """At sentence punctuation, if empty lines part only documents, or a sentence is over the limit."""
    blocks, is_too_long = len(raw.sentence_ends), raw.longest_sentence() > MAX_SENTENCE_TOKENS
    is_unbroken = all(end in raw.document_starts for end in raw.sentence_ends[:-1])
    if is_too_long or len(raw.tokens) >= _FEWEST_TOKENS * (1 if is_unbroken else blocks):
        ends = _after_stops(raw.tokens) - set(raw.sentence_ends)
        if ends and (is_too_long or len(ends) >= 3 * blocks):
            raw.suggested_ends |= ends
            raw.notes.append("sentence breaks are missing, so the text was cut at sentence punctuation")
            if blocks > 2 and not raw.document_starts and not is_too_long:
                raw.document_starts.update(start for start, _ in raw.sentence_bounds())


def _after_stops(tokens: list[str]) -> set[int]:
    are_attached = _STOPS.isdisjoint(tokens)  # the text was split at spaces only
    ends: set[int] = set()
    in_quotes = False
    for at, (token, following) in enumerate(zip(tokens, [*tokens[1:], ""], strict=True)):
        closes = token in _CLOSERS or (token == '"' and in_quotes)
        in_quotes ^= token == '"'
        is_decimal = token == "." and following.isdigit() and tokens[at - 1].isdigit()
        is_attached = are_attached and len(token) > 4 and token[-1] in _STOPS and not following.islower()
        if (token in _STOPS and not is_decimal) or is_attached or (closes and at in ends):
            ends.discard(at)
            ends.add(at + 1)
    return ends


def settle_sentence_ends(raw: RawCorpus, scheme: str) -> None:
    """Take the suggested ends that lie in no entity, once the tags have their standard spelling."""
    if raw.suggested_ends:
        inside = (
            set() if scheme == PLAIN else {at for a, b, _ in to_spans(raw.tags) for at in range(a + 1, b)}
        )
        raw.sentence_ends = sorted({*raw.sentence_ends, *raw.suggested_ends - inside})
    if raw.longest_sentence() > MAX_SENTENCE_TOKENS:
        message = (
            f"the sentence that starts here is over the limit of {MAX_SENTENCE_TOKENS:,} tokens. "
            "Are sentence breaks missing? Put an empty line after each sentence."
        )
        raise raw.error_at(next(a for a, b in raw.sentence_bounds() if b - a > MAX_SENTENCE_TOKENS), message)
