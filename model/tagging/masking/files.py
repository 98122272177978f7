"""Masks a file of any size: its prose in two passes, or its records a batch at a time."""

import copy
import json
import re
from collections.abc import Collection, Iterable, Iterator
from tempfile import SpooledTemporaryFile

from chaintag.data_utils.limits import MAX_LINE_CHARACTERS
from chaintag.data_utils.records.cells import cells, rewritten
from chaintag.data_utils.records.chunks import Chunk, end_of_whole_lines
from chaintag.data_utils.records.header import LINE
from chaintag.data_utils.records.names import plain_name
from chaintag.data_utils.records.origin import Origin, Records
from chaintag.errors import FileError
from chaintag.model.core.windows import BATCH_TOKENS
from chaintag.model.tagging.masking.masker import Document, Masker
from chaintag.model.tagging.masking.spans import MODEL, Found
from chaintag.model.tagging.streaming import Splitter, TextWindow, text_windows

_BATCH_CHARACTERS = 5 * BATCH_TOKENS
_SPOOL_BYTES = 32 << 20  # up to here, no unmasked text is written to disk
BLOCK = 1 << 18  # characters that are searched at once
MARGIN = 1 << 13  # searched on either side of a block, and so the longest match that is sure to be found
_JSON_NUMBER = re.compile(r'"((?:[^"\\]++|\\.)*+)"|(?<![\d.eE+-])(\d{7,19})(?![\d.eE])')


def masked_prose(masker: Masker, chunks: Iterable[Chunk], name: str, split: Splitter) -> Iterator[str]:
    """Nothing comes out before the end of the text, since its last line may reveal a name in its first."""
    document = Document()
    with SpooledTemporaryFile(_SPOOL_BYTES, "w+", encoding="ascii") as spool:
        for batch in _window_batches(filter(None, text_windows(chunks, name, split, True))):
            for window, names in zip(batch, masker.names_in([each.sentences for each in batch]), strict=True):
                spool.write(f"{json.dumps([window.text, masker.learn(names, document)])}\n")
        spool.seek(0)
        yield from _second_pass(masker, map(json.loads, spool), document)


def _second_pass(
    masker: Masker, windows: Iterable[tuple[str, list[list]]], document: Document
) -> Iterator[str]:
    text, offset, done = "", 0, 0  # `text` starts at `offset` of the input, and is written up to `done`
    entities: list[Found] = []

    def spans() -> list[Found]:
        found = masker.spans(text, entities, document)
        return [span._replace(start=max(span.start, done)) for span in found if span.end > done]

    for more, found in windows:
        text += more
        entities += [
            Found(a - offset, b - offset, label, tuple(key), MODEL) for a, b, label, key, *_ in found
        ]
        if len(text) >= done + BLOCK + MARGIN:
            ready = [span for span in spans() if span.start < len(text) - MARGIN]
            end = max(len(text) - MARGIN, ready[-1].end if ready else 0)
            yield masker.replaced(text[:end], ready, document, done)
            cut = max(end - MARGIN, 0)
            text, offset, done = text[cut:], offset + cut, end - cut
            entities = [
                span._replace(start=max(span.start - cut, 0), end=span.end - cut)
                for span in entities
                if span.end > end
            ]
    yield masker.replaced(text, spans(), document, done)


def masked_lines(masker: Masker, chunks: Iterable[Chunk], name: str) -> Iterator[str]:
    """Each line is a document, and comes out as soon as it is whole."""
    text = ""
    for chunk in chunks:
        text += chunk.text
        end = end_of_whole_lines(text, chunk.final)
        yield "".join(masker.mask_texts(LINE.findall(text, 0, end)))
        if len(text := text[end:]) > MAX_LINE_CHARACTERS:
            raise FileError(name, None, f"a line is over the limit of {MAX_LINE_CHARACTERS:,} characters.")


def _window_batches(windows: Iterable[TextWindow]) -> Iterator[list[TextWindow]]:
    batch, size = [], 0
    for window in windows:
        batch.append(window)
        size += len(window.text)
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


def masked_records(
    masker: Masker, records: Records, kept_fields: Collection[str] = ()
) -> Iterator[list[tuple[Origin, str]]]:
    """Batches of origins, each as it is masked. A record is a document, and knows the title's names."""
    kept, title = set(map(plain_name, kept_fields)), Document()
    has_begun = False
    for batch in _record_batches(records):
        found = [cells(origin) for origin in batch]
        texts = [
            cell.text if cell.has_words and not _is_kept(cell.name, kept) else ""
            for each in found
            for cell in each
        ]
        names, masked = iter(masker.names_in_texts(texts)), []
        for origin, its_cells in zip(batch, found, strict=True):
            has_begun |= origin.fields is not None
            document = title if not has_begun else copy.deepcopy(title) if title.names else Document()
            entities = [masker.learn(next(names), document) for _ in its_cells]
            new = [
                cell.text if _is_kept(cell.name, kept) else masker.mask(cell.text, spans, document, cell.name)
                for cell, spans in zip(its_cells, entities, strict=True)
            ]
            is_same = all(text == cell.text for text, cell in zip(new, its_cells, strict=True))
            written = origin.written if is_same else rewritten(origin, new)
            masked.append(
                (origin, written if origin.sheet else _masked_numbers(masker, written, document, kept))
            )
        yield masked


def _is_kept(name: str, kept: set[str]) -> bool:
    return bool(kept and name) and plain_name(name) in kept


def _masked_numbers(masker: Masker, written: str, document: Document, kept: set[str]) -> str:
    """JSON may hold a card or phone number as a number, which then becomes a string."""
    key = ""

    def masked(match: re.Match[str]) -> str:
        nonlocal key
        if not match[2]:
            key = match[1]
            return match[0]
        new = match[2] if _is_kept(key, kept) else masker.mask(match[2], [], document, key)
        return new if new == match[2] else json.dumps(new)

    return _JSON_NUMBER.sub(masked, written) if re.search(r"[:,\[]\s*\d{7}", written) else written


def _record_batches(records: Records) -> Iterator[list[Origin]]:
    """A batch goes out when it is full, or when the input pauses."""
    batch, size = [], 0
    for origin in records:
        if origin:
            batch.append(origin)
            size += len(origin.written) + 10
        if batch and (not origin or size >= _BATCH_CHARACTERS):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
