"""The one path from texts with spans to tokens with tags, whatever format they came in."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from sys import intern

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, SourceRecord, Span
from chaintag.data_utils.formats.alignment import Aligner
from chaintag.data_utils.formats.annotated_text import AnnotatedText, Offsets
from chaintag.data_utils.formats.offsets import tokens_of
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.schemes import to_tags
from chaintag.data_utils.tokens import TokenizedText, TokenizerConfig
from chaintag.errors import FileError
from chaintag.wording import excerpt


def tag_texts(raw: RawCorpus, options: ReadOptions, tokenizer: TokenizerConfig) -> None:
    """Turn `raw.texts` into its tokens and tags. A text with a faulty span is left out, and noted."""
    if raw.texts:
        _Tagging(raw, tokenizer).run(options)


def require_few_faults(parts: list[RawCorpus]) -> None:
    """A few faulty records are slips. More are a sign that the whole corpus is misread."""
    faults = [fault for part in parts for fault in part.faults]
    valid = sum(part.valid_texts for part in parts)
    if faults and (not valid or len(faults) > min(1 + valid / 3, 3 + valid / 10)):
        more = f" {len(faults):,} records have such faults, too many to leave out." if faults[1:] else ""
        raise FileError(faults[0].file, faults[0].line, faults[0].message + more)


class _Tagging:
    def __init__(self, raw: RawCorpus, tokenizer: TokenizerConfig) -> None:
        self.raw, self.tokenizer = raw, tokenizer
        self.early: dict[
            int, tuple[TokenizedText, set[int]]
        ] = {}  # tokens and their edges, by the text's `id`

    def run(self, options: ReadOptions) -> None:
        raw = self.raw
        aligner = Aligner(raw, options, None if self.tokenizer.name == "characters" else self._token_edges)
        items, raw.texts, raw.known_kind = raw.texts, [], "entities"
        for item in items:
            try:
                spans = aligner.spans(item)
            except FileError as fault:
                raw.faults.append(fault)
                reason = fault.message.removeprefix(f"{item.place}: ").rpartition(". ")[0]
                raw.tally("record", "left out for a faulty span", item.place, example=reason)
            else:
                raw.valid_texts += bool(spans)
                self._add(item, spans, item.keeps_tokens or aligner.convention_of(item).unit == "tokens")

    def _token_edges(self, item: AnnotatedText) -> set[int]:
        if id(item) not in self.early:
            tokenized = self._tokenize(item)
            self.early[id(item)] = tokenized, {*tokenized.starts, *tokenized.ends}
        return self.early[id(item)][1]

    def _tokenize(self, item: AnnotatedText) -> TokenizedText:
        from chaintag.data_utils.tokenizing import tokenize_text  # column files never load a tokenizer

        return (
            self.early.pop(id(item))[0]
            if id(item) in self.early
            else tokenize_text(item.text, self.tokenizer)
        )

    def _add(self, item: AnnotatedText, spans: list[Span], keeps_tokens: bool) -> None:
        raw, text = self.raw, item.text
        sentence_starts = set(item.sentence_starts)
        if keeps_tokens:
            whole = [(start, end) for start, end in tokens_of(item) if text[start:end].strip(" \t\r\n")]
        else:
            tokenized = self._tokenize(item)
            whole = list(zip(tokenized.starts, tokenized.ends, strict=True))
            sentence_starts.update(tokenized.starts[first] for first in tokenized.sentence_starts)
        unknown = [span for span in spans if span.label == UNLABELLED]
        spans, overlapping = _without_overlaps(
            [span for span in spans if span.label != UNLABELLED], len(text)
        )
        tokens = _split_at_edges(whole, spans)
        starts = [start for start, _ in tokens]
        tags, blank = _tag_tokens(starts, spans)
        for start, end, _ in [Span(0, len(text), UNLABELLED)] if item.is_partial else unknown:
            part = slice(bisect_right(tokens, start, key=lambda token: token[1]), bisect_left(starts, end))
            tags[part] = [UNLABELLED if tag == OUTSIDE else tag for tag in tags[part]]
        raw.start_document()
        lost = sorted([*item.dropped, *(span.start for span in overlapping)])
        for first, after in _sentence_bounds(starts, tags, sentence_starts):
            its_starts = array("I", starts[first:after])
            tokenized_by = None if keeps_tokens else self.tokenizer
            raw.records[len(raw.lines)] = SourceRecord(item.fields, text, its_starts, tokenized_by)
            if item.place.record:
                raw.record_numbers[len(raw.lines)] = item.place.record
            if count := bisect_left(lost, starts[after]) if after < len(starts) else len(lost):
                raw.dropped[len(raw.lines)] = count
                del lost[:count]
            raw.end_sentence(_lines(item, its_starts))
        raw.tokens += [intern(text[start:end]) for start, end in tokens]
        raw.tags += map(intern, tags)
        raw.tally("span edge", "split a token", item.place, len(tokens) - len(whole))
        for dropped, what in (
            (overlapping, "left out for overlapping a longer one"),
            (blank, "left out as blank"),
        ):
            for start, end, label in dropped:
                raw.tally("span", what, item.place, example=f"{label} {excerpt(text[start:end])}")


def _lines(item: AnnotatedText, starts: array) -> list[int]:
    if not item.lines:
        return [item.place.line] * len(starts)
    first, last = (bisect_left(item.lines, (start + 1, 0)) - 1 for start in (starts[0], starts[-1]))
    if first == last:
        return [item.lines[first][1]] * len(starts)
    return [item.lines[bisect_left(item.lines, (start + 1, 0)) - 1][1] for start in starts]


def _split_at_edges(tokens: Offsets, spans: list[Span]) -> Offsets:
    """Split every token that has the edge of a span inside it."""
    cuts: dict[int, list[int]] = {}
    for edge in sorted({edge for span in spans for edge in span[:2]}):
        index = bisect_left(tokens, (edge, 0)) - 1
        if index >= 0 and edge < tokens[index][1]:
            cuts.setdefault(index, []).append(edge)
    if not cuts:
        return tokens
    return [
        piece
        for index, (start, end) in enumerate(tokens)
        for piece in pairwise([start, *cuts.get(index, ()), end])
    ]


def _without_overlaps(spans: list[Span], length: int) -> tuple[list[Span], list[Span]]:
    """The spans to keep, longest first, and those that overlap one of them."""
    taken = bytearray(length)
    kept, dropped = [], []
    for span in sorted(dict.fromkeys(spans), key=lambda span: (span.start - span.end, span.start)):
        if taken.find(1, span.start, span.end) >= 0:
            dropped.append(span)
        else:
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            kept.append(span)
    return kept, dropped


def _tag_tokens(starts: list[int], spans: list[Span]) -> tuple[list[str], list[Span]]:
    """IOB2 tags for tokens that no span cuts, and the spans that hold no token."""
    aligned = [
        Span(bisect_left(starts, start), bisect_left(starts, end), label) for start, end, label in spans
    ]
    blank = [span for span, found in zip(spans, aligned, strict=True) if found.start == found.end]
    return to_tags((span for span in aligned if span.start < span.end), len(starts), "iob2"), blank


def _sentence_bounds(starts: list[int], tags: list[str], wanted: set[int]) -> Iterator[tuple[int, int]]:
    """The tokens of each sentence. None ends inside an entity."""
    breaks = {bisect_left(starts, offset) for offset in wanted}
    legal = {index for index in breaks if index == len(tags) or tags[index][0] != "I"}
    return pairwise(sorted({0, *legal, len(tags)}))


def joined_offsets(pieces: list[str], gap: int) -> Offsets:
    """Where each piece stands once they are joined by `gap` characters."""
    starts = accumulate((len(piece) + gap for piece in pieces), initial=0)
    return [(start, start + len(piece)) for start, piece in zip(starts, pieces, strict=False)]
