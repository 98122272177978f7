"""Splits text of any size into whole windows, so that tags match those of the text read at once."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from chaintag.data_utils.limits import MAX_LINE_CHARACTERS
from chaintag.data_utils.records.chunks import Chunk, end_of_whole_lines
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import FileError
from chaintag.model.core.windows import windows
from chaintag.model.tagging.inputs import MAX_TOKENS
from chaintag.model.tagging.tokenized import IncrementalTokenizer, TokenizedSentence

_LONG_SENTENCE = 32_768  # characters
_LINE = re.compile(r"\ufeff?([^\r\n]*)(?:\r{0,2}\n|\r|\Z)")
_SPACED_TOKEN = re.compile(r"[^ \t]+")


class SplitResult(NamedTuple):
    """The finished sentences at the start of some text."""

    documents: list[list[TokenizedSentence]]  # the first continues the one before; the last may go on
    characters: int  # how much of the text they use up


class TextWindow(NamedTuple):
    """A window with the text around its tokens. Joined, the windows of an input are that input."""

    sentences: list[TokenizedSentence]  # none in the white space that ends an input
    text: str
    start: int  # of `text` in the input
    opens_document: bool
    last: bool


# Takes text, where it starts in the input, and whether the input ends with it.
Splitter = Callable[[str, int, bool], SplitResult]


def splitter(tokenized: bool, tokenizer: TokenizerConfig) -> Splitter:
    return _split_lines if tokenized else partial(_split_raw, IncrementalTokenizer(tokenizer))


def _split_raw(parts: IncrementalTokenizer, text: str, offset: int, final: bool) -> SplitResult:
    sentences, used = parts.feed(text, offset, final)
    return SplitResult([sentences], used)


def _split_lines(text: str, offset: int, final: bool) -> SplitResult:
    """A sentence a line. Only spaces and tabs part tokens, so one may hold a no-break space."""
    end = end_of_whole_lines(text, final)
    documents: list[list[TokenizedSentence]] = [[]]
    for line in _LINE.finditer(text, 0, end):
        if line[1].strip():
            spans = [token.span() for token in _SPACED_TOKEN.finditer(text, *line.span(1))]
            tokens = [text[start:stop] for start, stop in spans]
            offsets = [(start + offset, stop + offset) for start, stop in spans]
            documents[-1].append(TokenizedSentence(tokens, offsets, text[spans[0][0] : spans[-1][1]]))
        elif line[0]:
            documents.append([])
    return SplitResult(documents, end)


def line_by_line(split: Splitter) -> Splitter:
    """Each line is a document, so that one typed at a terminal is answered at once."""

    def split_each(text: str, offset: int, final: bool) -> SplitResult:
        end = end_of_whole_lines(text, final)
        lines = (split(line[0], offset + line.start(), True) for line in _LINE.finditer(text, 0, end))
        return SplitResult([*(line.documents[0] for line in lines), []], end)

    return split_each


def text_windows(
    chunks: Iterable[Chunk], name: str, split: Splitter, needs_windows: bool
) -> Iterator[TextWindow | None]:
    """The windows of an input as they are settled, and None wherever it pauses."""
    unfinished: list[TokenizedSentence] = []
    document_tokens = 0
    held, start = "", 0  # the text that no window has taken yet
    for parts, used, chunk in _split_chunks(chunks, name, split):
        held, held_from = held + used, start
        for number, sentences in enumerate(parts, 1):
            ends_document = chunk.final or number < len(parts)
            whole = list(windows(unfinished + sentences, document_tokens))
            unfinished = whole.pop() if whole and needs_windows and not ends_document else []
            for window in whole:
                end = window[-1].offsets[-1][1]
                yield TextWindow(
                    window, held[start - held_from : end - held_from], start, not document_tokens, False
                )
                start = end
                document_tokens += sum(map(len, window))
            if ends_document:
                document_tokens = 0
        held = held[start - held_from :]
        if chunk.final or (held and not unfinished):
            yield TextWindow([], held, start, False, chunk.final)
            held, start = "", start + len(held)
        if chunk.paused:
            yield None


def check_lengths(
    sentences: Iterable[TokenizedSentence], name: str, line_at: Callable[[int], int | None]
) -> None:
    for sentence in sentences:
        if len(sentence.tokens) > MAX_TOKENS:
            message = (
                f"over the limit of {MAX_TOKENS:,} tokens a sentence. Is this raw text? Drop --tokenized."
            )
            raise FileError(name, line_at(sentence.offsets[0][0]), message)


def _split_chunks(
    chunks: Iterable[Chunk], name: str, split: Splitter
) -> Iterator[tuple[list[list[TokenizedSentence]], str, Chunk]]:
    """Runs of sentences with a document's end between each two, the text that they use up, and its chunk."""
    text, offset, line, retry_at = "", 0, 1, 0

    def line_at(position: int) -> int:
        return line + text.count("\n", 0, position - offset)

    for chunk in chunks:
        text += chunk.text
        if len(text) < retry_at and not chunk.final:
            continue
        documents, used = split(text, offset, chunk.final)
        check_lengths((sentence for part in documents for sentence in part), name, line_at)
        line = line_at(offset + used)
        taken, text, offset = text[:used], text[used:], offset + used
        if len(text) > MAX_LINE_CHARACTERS:
            message = f"no sentence ends within {MAX_LINE_CHARACTERS:,} characters. Are line breaks missing?"
            raise FileError(name, line, message)
        # A long unfinished sentence is split again only once it has doubled, which keeps the time linear.
        retry_at = min(2 * len(text), MAX_LINE_CHARACTERS + 1) if len(text) > _LONG_SENTENCE else 0
        yield documents, taken, chunk
