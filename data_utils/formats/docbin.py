"""spaCy's `.spacy` files, read and written by spaCy itself. Reading turns each doc into JSON records."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from chaintag.data_utils.compression import uncompressed_name
from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, Sentence
from chaintag.data_utils.formats.annotated_text import Offsets
from chaintag.data_utils.formats.data_file import DataFile
from chaintag.data_utils.schemes import to_spans
from chaintag.data_utils.sources import ByteBudget
from chaintag.errors import FileError
from chaintag.installs import importing_for

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

SUFFIX = ".spacy"
_TAG_LAYERS = ("pos", "tag")


class Document(NamedTuple):
    """What a doc is written from."""

    sentences: list[Sentence]
    text: str
    offsets: Offsets  # of all its tokens
    fields: dict[str, Any]


def is_docbin(name: str) -> bool:
    return uncompressed_name(Path(name)).suffix.lower() == SUFFIX


def docbin_as_json(name: str, content: bytes, allowance: ByteBudget, column: object) -> DataFile:
    """A line for each doc. `column` names a layer; by default entities, or else POS tags, or else spans."""
    docs = _docs(name, content, allowance)
    layers = {
        "ents": any(doc.ents for doc in docs),
        **{layer: any(doc.has_annotation(layer.upper()) for doc in docs) for layer in _TAG_LAYERS},
        **{key: True for doc in docs for key in doc.spans},
    }
    found = [layer for layer, is_there in layers.items() if is_there]
    if not found:
        raise FileError(name, None, "no doc has entities, tags or spans. Give labelled data.")
    layer = found[0] if column is None else str(column)
    if layer not in found:
        raise FileError(
            name, None, f"--column {layer} is no layer of this file. Give one of {', '.join(found)}."
        )
    is_plain = layer in _TAG_LAYERS
    field = layer if column is not None else "tags" if is_plain else "spans"  # where the reader looks
    lines = [
        json.dumps(_fields(doc) | record, ensure_ascii=False)
        for number, doc in enumerate(docs)
        for record in (_tagged(doc, layer, field, number) if is_plain else [_with_spans(doc, layer, field)])
    ]
    return DataFile(name, "\n".join(lines))


def _docs(name: str, content: bytes, allowance: ByteBudget) -> list[Doc]:
    with importing_for(f"Reading {name}"):
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab

    try:
        size = len(zlib.decompressobj().decompress(content, allowance.left + 1))  # spaCy sets no limit
        if size <= allowance.left:
            docs = [doc for doc in DocBin().from_bytes(content).get_docs(Vocab()) if len(doc)]
    except Exception as error:  # zlib, msgpack, NumPy and spaCy each have their own
        message = f"this is no DocBin, or a damaged one ({error!s:.100}). Write it with DocBin.to_disk."
        raise FileError(name, None, message) from None
    allowance.take(size)
    return docs


def _fields(doc: Doc) -> dict[str, Any]:
    """Its id and the like."""
    return {key: value for key, value in doc.user_data.items() if isinstance(key, str) and _is_plain(value)}


def _sentences(doc: Doc) -> list[Span]:
    return list(doc.sents) if doc.has_annotation("SENT_START") else []


def _with_spans(doc: Doc, layer: str, field: str) -> dict[str, Any]:
    if layer == "ents":
        spans = list(doc.ents)
        runs = (list(run) for is_missing, run in groupby(doc, _is_missing) if is_missing)
        unknown = [doc[run[0].i : run[-1].i + 1] for run in runs]
    else:
        spans, unknown = (list(doc.spans[layer]), []) if layer in doc.spans else ([], [doc[:]])
    labelled = [(span, span.label_) for span in spans] + [(span, UNLABELLED) for span in unknown]
    record = {"text": doc.text, field: [_offsets(span) | {"label": label} for span, label in labelled]}
    if sentences := _sentences(doc):
        tokens = [{"start": token.idx, "end": token.idx + len(token)} for token in doc]
        record |= {"tokens": tokens, "sents": list(map(_offsets, sentences))}
    return record  # a doc that has no sentences is tokenized as any text is


def _is_missing(token: Token) -> bool:
    return not token.ent_iob


def _offsets(span: Span) -> dict[str, Any]:
    return {"start": span.start_char, "end": span.end_char}


def _tagged(doc: Doc, layer: str, field: str, number: int) -> Iterator[dict[str, Any]]:
    for sentence in _sentences(doc) or [doc[:]]:
        rows = [(token.text, getattr(token, f"{layer}_")) for token in sentence]
        if rows := [row for row in rows if not _is_gap(*row)]:
            yield {
                "document": number,
                "text": sentence.text,
                "tokens": [word for word, _ in rows],
                field: [tag or UNLABELLED for _, tag in rows],
            }


def _is_gap(word: str, tag: str) -> bool:
    """spaCy makes a token of any white space but one space."""
    return not word.strip(" \t\r\n") or (word.isspace() and tag in ("", "SPACE", "_SP"))


def spacy_tokens(text: str, offsets: Offsets) -> Iterator[tuple[int, int, bool]]:
    """Each token's start and end, and whether it owns a space after it. Any other gap is a token too."""
    position, starts = 0, {start for start, _ in offsets}
    for start, end in [*offsets, (len(text), len(text))]:
        for stop in (start, end):
            if position < stop:
                has_space = stop == end and text.startswith(" ", stop) and stop not in starts
                yield position, stop, has_space
                position = stop + has_space


def docbin_bytes(documents: Iterable[Document], has_entities: bool) -> bytes:
    """Entities go in `doc.ents`. Plain tags go in `tag`, and in `pos` too if all are universal."""
    with importing_for("Writing a .spacy file"):
        from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
        from spacy.tokens import Doc, DocBin, Span
        from spacy.vocab import Vocab

    documents = list(documents)
    tag_set = {tag for document in documents for sentence in document.sentences for tag in sentence.tags}
    is_universal = tag_set - {UNLABELLED} <= UNIVERSAL_TAGS.keys()
    docbin, vocab = DocBin(store_user_data=True), Vocab()
    for sentences, text, offsets, fields in documents:
        tokens = list(spacy_tokens(text, offsets))
        index_at = {start: index for index, (start, _, _) in enumerate(tokens)}
        places = iter([index_at[start] for start, _ in offsets])
        tags, begins, entities, unknown = [""] * len(tokens), [False] * len(tokens), [], []
        for number, sentence in enumerate(sentences):
            own = [next(places) for _ in sentence.tokens]
            begins[own[0] if number else 0] = True
            for index, tag in zip(own, sentence.tags, strict=True):
                if tag == UNLABELLED or (has_entities and tag.startswith(UNLABELLED)):
                    unknown.append(index)
                elif not has_entities:
                    tags[index] = tag
            if has_entities:
                known = [OUTSIDE if tag.startswith(UNLABELLED) else tag for tag in sentence.tags]
                entities += [(own[start], own[end - 1] + 1, label) for start, end, label in to_spans(known)]
        doc = Doc(
            vocab,
            words=[text[start:end] for start, end, _ in tokens],
            spaces=[has_space for _, _, has_space in tokens],
            sent_starts=[*begins],
            tags=tags,
            pos=tags if is_universal else None,
            user_data={name: value for name, value in fields.items() if _is_plain(value)},
        )
        if has_entities:
            doc.set_ents(
                [Span(doc, *entity) for entity in entities], missing=[doc[at : at + 1] for at in unknown]
            )
        docbin.add(doc)
    return docbin.to_bytes()


def _is_plain(value: object) -> bool:
    """Whether both JSON and msgpack hold it."""
    return isinstance(value, str | float) or (isinstance(value, int) and abs(value) < 2**63)
