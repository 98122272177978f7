"""Corpora as text, in formats that `read_corpus` reads back."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from chaintag.data_utils.assembling import QUESTION_MARK_TAG
from chaintag.data_utils.corpus import OUTSIDE, PLAIN, UNLABELLED, Corpus, Sentence, SourceRecord
from chaintag.data_utils.formats import docbin
from chaintag.data_utils.formats.annotated_text import Offsets, locate
from chaintag.data_utils.formats.annotations import joined_offsets
from chaintag.data_utils.formats.columns import DOCSTART
from chaintag.data_utils.formats.spreadsheets import as_text_cell
from chaintag.data_utils.model_labels import MODEL_FIELD, labelling_model
from chaintag.data_utils.records.passing import Number, to_json
from chaintag.data_utils.schemes import convert, to_spans
from chaintag.errors import ChaintagError
from chaintag.wording import excerpt

_FIX = "Choose jsonl, or give --force to alter it with _."
_ID_NAME = re.compile(r"(?i:(^|[_ -])(u?u?id|idx|index|hash|key))$|[a-z]I[dD]$")
_WHITESPACE = re.compile(r"\s")


def prediction_lines(gold: Corpus, predicted: Sequence[Sequence[str]]) -> Iterator[str]:
    """`token gold predicted` lines, without line ends, for conlleval. White space in a cell is `_`."""
    for sentence, tags in zip(gold.sentences, predicted, strict=True):
        for row in zip(sentence.tokens, sentence.tags, tags, strict=True):
            yield " ".join(_WHITESPACE.sub("_", cell) for cell in row)
        yield ""


def column_token(token: str) -> str:
    """A token that reads back as one token from a tab-separated column file."""
    return f"_{token}" if token == DOCSTART else re.sub("[\t\n\r\0]", "_", token)


def _numbered(corpus: Corpus) -> Iterator[tuple[int, bool, Sentence]]:
    """Each sentence, after its document's number and whether a document mark goes before it."""
    for number, document in enumerate(corpus.documents, 1):
        for position, sentence in enumerate(document):
            yield number, corpus.has_context and position == 0, sentence


def _conll(corpus: Corpus) -> Iterator[str]:
    for _, is_marked, sentence in _numbered(corpus):
        if is_marked:
            yield f"{DOCSTART}\t{OUTSIDE}\n\n"
        yield "".join(f"{token}\t{tag}\n" for token, tag in zip(sentence.tokens, sentence.tags, strict=True))
        yield "\n"


def _conllu(corpus: Corpus) -> Iterator[str]:
    """Tags of any kind go in the UPOS column, which is the one read by default."""
    for number, (_, is_marked, sentence) in enumerate(_numbered(corpus), 1):
        yield "# newdoc\n" * is_marked + f"# sent_id = {number}\n# text = {' '.join(sentence.tokens)}\n"
        for index, (token, tag) in enumerate(zip(sentence.tokens, sentence.tags, strict=True), 1):
            yield f"{index}\t{token}\t_\t{'_' if tag == UNLABELLED else tag}\t_\t_\t_\t_\t_\t_\n"
        yield "\n"


def _slash(corpus: Corpus) -> Iterator[str]:
    for sentence in corpus.sentences:
        yield " ".join(map("/".join, zip(sentence.tokens, sentence.tags, strict=True))) + "\n"


def _words(corpus: Corpus) -> Iterator[str]:
    return (" ".join(sentence.tokens) + "\n" for sentence in corpus.sentences)


def _tags(corpus: Corpus) -> Iterator[str]:
    return (" ".join(sentence.tags) + "\n" for sentence in corpus.sentences)


def _jsonl(corpus: Corpus) -> Iterator[str]:
    for document, _, sentence in _numbered(corpus):
        fields, text, starts, _ = sentence.record or SourceRecord({})
        record: dict[str, Any] = {name: value for name, value in fields.items() if _ID_NAME.search(name)}
        record |= {"tokens": sentence.tokens, "tags": sentence.tags}
        if model := labelling_model(sentence):
            record[MODEL_FIELD] = model
        if corpus.has_context:
            record["document"] = document
        if text is not None and starts:
            offsets = _own_offsets(sentence, text) or []
            record |= {"text": text[offsets[0][0] : offsets[-1][1]], "offsets": offsets}
        elif text is not None:
            record["text"] = text
        yield to_json(record) + "\n"


def _own_offsets(sentence: Sentence, text: str) -> Offsets | None:
    """Where the tokens stand in the text of their record."""
    if sentence.record is None or not sentence.record.starts:
        return locate(sentence.tokens, text)
    pairs = zip(sentence.record.starts, sentence.tokens, strict=True)
    return [(start, start + len(token)) for start, token in pairs]


def document_text(document: list[Sentence]) -> tuple[str, Offsets]:
    """A document's text, and its tokens in it. Where the source had no text, they are joined by spaces."""
    texts: list[str] = []
    offsets: Offsets = []
    shift = 0
    for index, sentence in enumerate(document):
        _, text, starts, _ = sentence.record or SourceRecord({})
        own = None if text is None else _own_offsets(sentence, text)
        if text is None or own is None:
            text, own = " ".join(sentence.tokens), joined_offsets(sentence.tokens, gap=1)
        if not (index and starts):  # else it goes on in the text of the sentence before
            shift += len(texts[-1]) + 1 if texts else 0
            texts.append(text)
        offsets += [(start + shift, end + shift) for start, end in own]
    return " ".join(texts), offsets


def _spans(corpus: Corpus) -> Iterator[str]:
    for document in corpus.documents:
        text, offsets = document_text(document)
        spans, sentences, first = [], [], 0
        for sentence in document:
            for start, end, label in to_spans(sentence.tags):
                spans.append(
                    {"start": offsets[first + start][0], "end": offsets[first + end - 1][1], "label": label}
                )
            sentences.append(
                {"start": offsets[first][0], "end": offsets[first + len(sentence.tokens) - 1][1]}
            )
            first += len(sentence.tokens)
        tokens = [
            {"text": text[start:end], "start": start, "end": end, "id": index}
            for index, (start, end) in enumerate(offsets)
        ]
        record = _shared_fields(document) | {
            "text": text,
            "spans": spans,
            "tokens": tokens,
            "sents": sentences,
        }
        yield to_json(record) + "\n"


def _shared_fields(document: list[Sentence]) -> dict[str, Any]:
    first, *others = (sentence.record.fields if sentence.record else {} for sentence in document)
    others = [fields for fields in others if fields is not first]
    return {name: value for name, value in first.items() if all(each.get(name) == value for each in others)}


def _spacy(corpus: Corpus) -> bytes:
    def fields(document: list[Sentence]) -> dict[str, Any]:
        """msgpack has no number longer than a float."""
        shared = _shared_fields(document).items()
        return {name: value.written if isinstance(value, Number) else value for name, value in shared}

    documents = (docbin.Document(each, *document_text(each), fields(each)) for each in corpus.documents)
    return docbin.docbin_bytes(documents, corpus.has_entities)


def _sheet_rows(corpus: Corpus) -> Iterator[list[str]]:
    skip = 0 if corpus.has_context else 1
    yield ["document_id", "sentence_id", "word", "tag"][skip:]
    for number, (document, _, sentence) in enumerate(_numbered(corpus), 1):
        for token, tag in zip(sentence.tokens, sentence.tags, strict=True):
            yield [str(document), str(number), as_text_cell(token), as_text_cell(tag)][skip:]


def _csv(corpus: Corpus) -> Iterator[str]:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_sheet_rows(corpus))
    yield text.getvalue()


def _tsv(corpus: Corpus) -> Iterator[str]:
    return ("\t".join(row) + "\n" for row in _sheet_rows(corpus))


@dataclass(frozen=True)
class Format:
    writers: tuple[Callable[[Corpus], Iterator[str] | bytes], ...]  # one for each file
    not_in_tokens: str = ""
    not_in_tags: str = ""
    keeps_documents: bool = True
    keeps_fields: bool = False


OUTPUT_FORMATS = {
    "conll": Format((_conll,), "\t\n\r\0", "\t\n\r\0"),
    "conllu": Format((_conllu,), "\t\n\r\0", "\t\n\r\0"),
    "slash": Format((_slash,), " \t\n\r\0", "/ \t\n\r\0", keeps_documents=False),
    "parallel": Format((_words, _tags), " \t\n\r\0", " \t\n\r\0", keeps_documents=False),
    "jsonl": Format((_jsonl,), keeps_fields=True),
    "spans": Format((_spans,), keeps_fields=True),
    "spacy": Format((_spacy,), keeps_fields=True),
    "csv": Format((_csv,), "\n\r\0", "\n\r\0"),
    "tsv": Format((_tsv,), "\t\n\r\0", "\t\n\r\0"),
}


def format_corpus(
    corpus: Corpus, output_format: str, scheme: str = "iob2", force: bool = False
) -> list[str | bytes]:
    """The content of each file of the format. Without `force`, a change to a token or a span is refused."""
    chosen = OUTPUT_FORMATS[output_format]
    if output_format == "spans":
        _require_spans(corpus)
    scheme = scheme if corpus.has_entities else PLAIN
    documents: list[list[Sentence]] = []
    for number, (document, _, sentence) in enumerate(_numbered(corpus), 1):
        tags = convert(sentence.tags, scheme)
        if output_format != "conllu":  # there, `?` would be written as no tag
            tags = [UNLABELLED if tag == QUESTION_MARK_TAG else tag for tag in tags]
        place = f"Sentence {number} ({excerpt(' '.join(sentence.tokens[:12]))})"
        if scheme == "io" and not force and len(to_spans(tags)) != len(to_spans(sentence.tags)):
            raise ChaintagError(
                f"{place} has adjacent entities of one type, which IO would merge. "
                "Choose another scheme, or give --force to merge them."
            )
        if document > len(documents):
            documents.append([])
        tokens = _writable(sentence.tokens, chosen.not_in_tokens, place, force)
        if DOCSTART in tokens and output_format == "conll":
            if not force:
                raise ChaintagError(f"{place} has the document mark {DOCSTART} as a token. {_FIX}")
            tokens = list(map(column_token, tokens))
        documents[-1].append(
            replace(sentence, tokens=tokens, tags=_writable(tags, chosen.not_in_tags, place, force))
        )
    written = Corpus(documents, scheme)
    contents = (writer(written) for writer in chosen.writers)
    return [content if isinstance(content, bytes) else "".join(content) for content in contents]


def _require_spans(corpus: Corpus) -> None:
    if not corpus.has_entities or any(UNLABELLED in sentence.tags for sentence in corpus.sentences):
        raise ChaintagError("Character spans hold neither plain tags nor ?. Choose jsonl or another format.")


def _writable(values: list[str], forbidden: str, place: str, force: bool) -> list[str]:
    joined = "".join(values)
    found = next((character for character in forbidden if character in joined), None)
    if found is None:
        return values
    if not force:
        value = next(value for value in values if found in value)
        raise ChaintagError(
            f"{place} has {found!r} in {excerpt(value)}, which this format cannot hold. {_FIX}"
        )
    table = str.maketrans(dict.fromkeys(forbidden, "_"))
    return [value.translate(table) for value in values]
