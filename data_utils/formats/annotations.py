"""The one path from texts with spans to tokens with tags, whatever format they came in."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from sys import intern

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, SourceRecord, Span
from chaintag.data_utils.formats.annotated_text import AnnotatedText, Mark, Offsets
from chaintag.data_utils.formats.offsets import (
    Convention,
    Fit,
    choose_convention,
    fits,
    is_same,
    quoted_span,
    words_of,
)
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.numbered_tags import label_names
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.schemes import to_tags
from chaintag.data_utils.tokens import TokenizedText, TokenizerConfig
from chaintag.errors import FileError
from chaintag.wording import counted, excerpt


def tag_texts(raw: RawCorpus, options: ReadOptions, tokenizer: TokenizerConfig) -> None:
    """Turn `raw.texts` into its tokens and tags. A text with a faulty span is left out, and noted."""
    if raw.texts:
        _Tagging(raw, options, tokenizer).run()


def require_few_faults(parts: list[RawCorpus]) -> None:
    """A few faulty records are slips. More are a sign that the whole corpus is misread."""
    faults = [fault for part in parts for fault in part.faults]
    sound = sum(part.sound_texts for part in parts)
    if faults and (not sound or len(faults) > min(1 + sound / 3, 3 + sound / 10)):
        more = f" {len(faults):,} records have such faults, too many to leave out." if faults[1:] else ""
        raise FileError(faults[0].file, faults[0].line, faults[0].message + more)


class _Tagging:
    def __init__(self, raw: RawCorpus, options: ReadOptions, tokenizer: TokenizerConfig) -> None:
        self.raw, self.options, self.tokenizer = raw, options, tokenizer
        self.names = {} if options.labels is None else label_names(options.labels, options.encoding)
        self.tokenized: dict[
            int, TokenizedText
        ] = {}  # of the texts whose tokens were needed early, by their `id`

    def run(self) -> None:
        items, self.raw.texts = self.raw.texts, []
        self.raw.known_kind = "entities"
        found = self._convention([item for item in items if item.marks and not item.counts])
        for item in items:
            convention = Convention.named(item.counts) if item.counts else found
            try:
                spans = list(self._spans(item, convention))
            except FileError as fault:
                self.raw.faults.append(fault)
                reason = fault.message.removeprefix(f"{item.place}: ").rpartition(". ")[0]
                self.raw.tally("record", "left out for a faulty span", item.place, example=reason)
            else:
                self.raw.sound_texts += bool(spans)
                self._add(item, spans, item.keeps_words or convention.unit == "tokens")

    def _convention(self, items: list[AnnotatedText]) -> Convention:
        if self.options.offsets:
            return Convention.named(self.options.offsets)
        if not items:
            return Convention()
        edges: dict[int, set[int]] = {}

        def token_edges(item: AnnotatedText) -> set[int]:
            if id(item) not in edges:
                tokenized = self.tokenized[id(item)] = self._tokenize(item)
                edges[id(item)] = {*tokenized.starts, *tokenized.ends}
            return edges[id(item)]

        convention = choose_convention(items, token_edges)
        if convention is None:
            return Convention()
        if convention != Convention():
            self.raw.notes.append(f"the offsets {convention.describe()}: only so do the spans fit the text")
        cutting = [
            (item, start, end)
            for item in items
            for mark, fit, (start, end) in zip(
                item.marks, fits(convention, item, token_edges), convention.spans(item), strict=True
            )
            if fit == Fit.NONE
            and mark.quote is None
            and end <= len(item.text)
            and item.text[start:end].strip()
        ]
        total = sum(len(item.marks) for item in items)
        if len(cutting) > 1 + total / 4 and self.tokenizer.name != "characters":
            item, start, end = cutting[0]
            text = item.text
            shown = f"{text[max(0, start - 15) : start]}[{text[start:end][:40]}]{text[end : end + 15]}"
            message = (
                f"{len(cutting):,} of {total:,} spans cut a word, as in {shown!r}, whether offsets count "
                "characters, UTF-16 units or tokens. Was the text changed after it was labelled? "
                "If the spans are meant so, give --offsets characters."
            )
            raise item.place.error(self.raw.file, message)
        return convention

    def _spans(self, item: AnnotatedText, convention: Convention) -> Iterator[Span]:
        text = item.text
        labelled = {mark[:2] for mark in item.marks if mark.label is not None}
        for mark, (start, end) in zip(item.marks, convention.spans(item), strict=True):
            if mark.start is None or mark.end is None:
                what = excerpt(mark.quote or mark.label or "")
                raise self._fault(item, mark, f"the span {what} has no offsets. Give it a start and an end.")
            name = f"the span {mark.start} to {mark.end}"
            if mark.label is None and mark[:2] in labelled:
                continue  # a remark on another span
            if mark.label is None:
                raise self._fault(item, mark, f"{name} has no label. Give it one, or remove it.")
            label = self.names.get(str(mark.label)) if isinstance(mark.label, int) else mark.label
            if label is None:
                message = f"{name} has the number {mark.label} for a label. Name the numbers with --labels."
                raise self._fault(item, mark, message)
            if mark.quote is not None and not is_same(text[start:end], mark.quote):
                if not (quoted := quoted_span(item, mark)):
                    message = f"the span for {excerpt(mark.quote)} points at {excerpt(text[start:end])}."
                    raise self._fault(item, mark, f"{message} Correct its offsets.")
                start, end = quoted
            if not 0 <= start <= end <= len(text):
                is_tokens = convention.unit == "tokens"
                size = counted(len(words_of(item)), "token") if is_tokens else counted(len(text), "character")
                raise self._fault(item, mark, f"{name} does not fit a text of {size}. Correct it.")
            yield Span(start, end, label)

    def _fault(self, item: AnnotatedText, mark: Mark, message: str) -> FileError:
        return FileError(*mark.origin, message) if mark.origin else item.place.error(self.raw.file, message)

    def _tokenize(self, item: AnnotatedText) -> TokenizedText:
        from chaintag.data_utils.tokenizing import tokenize_text  # column files never load a tokenizer

        return self.tokenized.pop(id(item), None) or tokenize_text(item.text, self.tokenizer)

    def _add(self, item: AnnotatedText, spans: list[Span], keeps_words: bool) -> None:
        raw, text = self.raw, item.text
        sentence_starts = set(item.sentence_starts)
        if keeps_words:
            whole = [(start, end) for start, end in words_of(item) if text[start:end].strip(" \t\r\n")]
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
            tokenized_by = None if keeps_words else self.tokenizer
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
