"""Aligns a file's spans with their texts: by their offsets, or else by the strings that they quote."""

import re
from bisect import bisect_left
from collections import Counter

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, Span
from chaintag.data_utils.entity_strings import place_strings
from chaintag.data_utils.formats.annotated_text import AnnotatedText, RawSpan
from chaintag.data_utils.formats.offsets import (
    Convention,
    Fit,
    TokenEdges,
    choose_convention,
    fits,
    is_same,
    is_shifted,
    quoted_span,
    tokens_of,
)
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.numbered_tags import label_names
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.schemes import CLOSING, CONTINUING, split_tag
from chaintag.data_utils.tag_spellings import entity_spellings, looks_like_entity_tag
from chaintag.errors import FileError
from chaintag.wording import counted, excerpt

_LONG_WORD = re.compile(r"\w{4,}")


class Aligner:
    def __init__(self, raw: RawCorpus, options: ReadOptions, token_edges: TokenEdges | None) -> None:
        """Without `token_edges`, every character is a token, and no span can cut one."""
        self.raw, self.token_edges = raw, token_edges or (lambda item: set(range(len(item.text))))
        self.names = {} if options.labels is None else label_names(options.labels, options.encoding)
        self.tags = self._prefixed_labels()
        items = [
            item
            for item in raw.texts
            if not item.convention and any(span.start is not None for span in item.spans)
        ]
        self.convention = Convention.named(options.offsets or "")
        if items and not options.offsets and (found := choose_convention(items, self.token_edges)):
            self.convention = found
            if found != Convention():
                raw.notes.append(f"the offsets {found.describe()}: only so do the spans fit the text")
            self._take_hints_as_quotes(items)
            if token_edges:
                self._check_word_edges(items)

    def _prefixed_labels(self) -> dict[str, str]:
        """The standard spelling of each label, if the spans are tokens with tags such as `B-PER`."""
        labels = Counter(span.label for item in self.raw.texts for span in item.spans)
        named = {self.names.get(str(label), str(label)): count for label, count in labels.items() if label}
        prefixed = [label for label in named if len(label) > 2 and looks_like_entity_tag(label)]
        types = sum(count for label, count in named.items() if label not in (OUTSIDE, "o", UNLABELLED))
        if 5 * sum(map(named.__getitem__, prefixed)) <= 4 * types or {tag[0] for tag in prefixed} <= set(
            "ELM"
        ):
            return {}
        self.raw.notes.append("the spans have prefixes such as B- and I-, and were joined into entities")
        return entity_spellings(named, insist=True) or {}

    def _take_hints_as_quotes(self, items: list[AnnotatedText]) -> None:
        """A string of each span, under any key, that is in the text and about as long as the span."""
        votes = Counter(
            at
            for item in items
            for span, (start, end) in zip(item.spans, self.convention.slices(item), strict=True)
            for at, hint in enumerate(span.hints)
            if abs(len(hint) - (end - start)) <= 2 and hint in item.text
        )
        at, count = max(votes.items(), key=lambda vote: vote[1], default=(0, 0))
        if 2 * count <= sum(len(item.spans) for item in items):
            return
        for item in items:
            found = zip(
                self.convention.slices(item), fits(self.convention, item, self.token_edges), strict=True
            )
            for index, ((start, end), fit) in enumerate(list(found)):
                hint = "".join(item.spans[index].hints[at : at + 1])
                # Rasa's `value` may be a normal form: `two` for `two people`.
                is_within = fit >= Fit.EDGES and hint.lower() in item.text[start:end].lower()
                if fit < Fit.QUOTED and hint and not is_within and hint in item.text:
                    item.spans[index] = item.spans[index]._replace(quote=hint)

    def _check_word_edges(self, items: list[AnnotatedText]) -> None:
        """Many spans that cut words stop the run. Among a few, those that have slipped spoil their record."""
        cutting = []
        for item in items:
            found = fits(self.convention, item, self.token_edges), self.convention.slices(item)
            for span, fit, (start, end) in zip(item.spans, *found, strict=True):
                text = item.text
                if fit == Fit.NONE and span.quote is None and end <= len(text) and text[start:end].strip():
                    shown = (
                        f"{text[max(0, start - 15) : start]}[{text[start:end][:40]}]{text[end : end + 15]}"
                    )
                    cutting.append((item, shown))
                    if not item.error and is_shifted(text, start, end):
                        item.error = f"the span in {shown!r} is shifted. Correct its offsets."
        total = sum(len(item.spans) for item in items)
        if len(cutting) > 1 + total / 4:
            message = (
                f"{len(cutting):,} of {total:,} spans cut a word, as in {cutting[0][1]!r}, whether offsets "
                "count characters, UTF-16 units or tokens. Was the text changed after it was labelled? "
                "If the spans are meant so, give --offsets characters."
            )
            raise cutting[0][0].place.error(self.raw.file, message)

    def convention_of(self, item: AnnotatedText) -> Convention:
        return Convention.named(item.convention) if item.convention else self.convention

    def spans(self, item: AnnotatedText) -> list[Span]:
        """The item's entities as slices of its text. Raises `FileError` for a faulty one."""
        if item.error:
            raise item.place.error(self.raw.file, item.error)
        text, convention = item.text, self.convention_of(item)
        labelled = {span[:2] for span in item.spans if span.label is not None and span.start is not None}
        spans, strings, misplaced = [], [], []
        for span, (start, end) in zip(item.spans, convention.slices(item), strict=True):
            if span.label is None and span[:2] in labelled:
                continue  # a remark on another span
            label = self._label(item, span)
            if span.start is None or span.end is None:
                strings.append((span.quote or "", label))
            elif span.quote is None or (start >= 0 and is_same(text[start:end], span.quote)):
                if not 0 <= start <= end <= len(text):
                    size = counted(len(text), "character")
                    size = counted(len(tokens_of(item)), "token") if convention.unit == "tokens" else size
                    raise self._error(item, span, f"{_name(span)} does not fit a text of {size}. Correct it.")
                spans.append(Span(start, end, label))
            elif quoted := quoted_span(item, span):
                spans.append(Span(*quoted, label))
            else:
                misplaced.append((span, Span(start, end, label)))
        if misplaced:
            spans += self._moved(item, misplaced, {span[:2] for span in spans})
        if strings:
            spans += self._placed(item, strings)
        return (
            _joined(text, spans)
            if self.tags
            else [span for span in spans if span.label not in (OUTSIDE, "o")]
        )

    def _label(self, item: AnnotatedText, span: RawSpan) -> str:
        if (span.start is None or span.end is None) and not span.quote:
            message = "has no offsets. Give it a start and an end, or its text."
        elif span.label is None:
            message = "has no label. Give it one, or remove it."
        elif label := self.names.get(str(span.label)) if isinstance(span.label, int) else span.label:
            return self.tags.get(label, label)
        else:
            message = f"has the number {span.label} for a label. Name the numbers with --labels."
        raise self._error(item, span, f"{_name(span)} {message}")

    def _moved(
        self, item: AnnotatedText, misplaced: list[tuple[RawSpan, Span]], taken: set[tuple[int, int]]
    ) -> list[Span]:
        """LLMs quote well and count badly: each span goes to the nearest free mention of its quote."""
        mentions: dict[str, list[tuple[int, int]]] = {}
        placed = place_strings(item.text, {(span.quote or "",) * 2: None for span, _ in misplaced})  # type: ignore[arg-type]
        for start, end, quote in placed.entities:
            mentions.setdefault(quote, []).extend({(start, end)} - taken)
        moved, missing = [], {quote for quote, _ in placed.missing}
        for span, (start, end, label) in misplaced:
            if span.quote in missing:
                message = f"the span for {excerpt(span.quote)} points at {excerpt(item.text[start:end])}"
                raise self._error(item, span, f"{message}, and the text has no such words. Correct it.")
            if free := mentions.get(span.quote or ""):
                after = bisect_left(free, (start, 0))
                nearest = min(
                    {max(after - 1, 0), min(after, len(free) - 1)}, key=lambda at: abs(free[at][0] - start)
                )
                moved.append(Span(*free.pop(nearest), label))
                self.raw.tally("span", "moved to the quoted text", item.place, example=excerpt(span.quote))
            else:
                self._drop(item, span.quote or "", label, "left out for overlapping a longer one")
        return moved

    def _placed(self, item: AnnotatedText, strings: list[tuple[str, str]]) -> list[Span]:
        """Entities without offsets, at all their mentions."""
        placed = place_strings(item.text, [(string, str(at)) for at, (string, _) in enumerate(strings)])
        spans = [Span(start, end, strings[int(at)][1]) for start, end, at in placed.entities]
        found, missing = {strings[int(at)] for _, _, at in placed.entities}, dict(placed.missing)
        if len(missing) > 1 and not spans and len(strings) == len(item.spans):
            message = f"the text has none of its entities, such as {excerpt(strings[0][0])}. Correct them."
            raise item.place.error(self.raw.file, message)
        for string, label in (pair for pair in dict.fromkeys(strings) if pair not in found):
            if string not in missing:
                self._drop(item, string, label, "left out for overlapping a longer one")
                continue
            self._drop(item, string, label, "left out, not being in the text")
            # It may be there inflected or shortened, and must not be taught as no entity.
            for word in _LONG_WORD.findall(string):
                stems = re.finditer(rf"(?i)\b{word[: max(4, len(word) - 2)]}\w*", item.text)
                spans += [Span(*stem.span(), UNLABELLED) for stem in stems]
        return spans

    def _drop(self, item: AnnotatedText, string: str, label: str, reason: str) -> None:
        item.dropped = [*item.dropped, max(item.text.find(string), 0)]
        self.raw.tally("span", reason, item.place, example=f"{label} {excerpt(string)}")

    def _error(self, item: AnnotatedText, span: RawSpan, message: str) -> FileError:
        return FileError(*span.origin, message) if span.origin else item.place.error(self.raw.file, message)


def _name(span: RawSpan) -> str:
    if span.start is None or span.end is None:
        return f"the span {excerpt(span.quote or span.label or '')}"
    return f"the span {span.start} to {span.end}"


def _joined(text: str, pieces: list[Span]) -> list[Span]:
    """Entities from spans with tags: `B-PER` and the `I-PER` after it are one PER."""
    spans: list[Span] = []
    is_open = False
    for start, end, tag in sorted(set(pieces)):
        prefix, label = split_tag(tag)
        continues = is_open and prefix in CONTINUING and spans[-1].label == label
        if continues and text[spans[-1].end : start].strip() in ("", "-"):
            spans[-1] = Span(spans[-1].start, max(end, spans[-1].end), label)
        elif tag != OUTSIDE:
            spans.append(Span(start, end, label or tag))
        is_open = bool(label) and prefix not in CLOSING
    return spans
