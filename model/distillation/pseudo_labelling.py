"""The pseudo-label stage: from a teacher and plain text to an ordinary labelled file.

The file is JSON Lines, a sentence a line. It grows as the teacher works, so no tag is computed twice.
"""

from __future__ import annotations

import json
import logging
import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from chaintag.data_utils.corpus import PLAIN, Corpus, Sentence
from chaintag.data_utils.writing import document_text
from chaintag.errors import ChaintagError
from chaintag.model.core.windows import split_like, window_batches, windows
from chaintag.model.distillation.teachers import Teacher, TextWindow
from chaintag.progress import TIME_LEFT, progress_bar

log = logging.getLogger(__name__)

STEP_TOKENS = 4096  # what Ctrl-C can lose: seconds of a transformer's work on a CPU


def pseudo_label(teacher: Teacher, text: Sequence[TextWindow], path: Path | None, what: str) -> Corpus:
    """The text with the teacher's tags. What `path` already holds is taken to be this teacher's."""
    documents, whole_bytes = _stored(path, text) if path and teacher.checksum else ([], 0)
    for step in _steps(teacher, text, len(documents), what):
        new = _labelled(teacher, step)
        lines = "".join(_lines(new, len(documents))).encode()
        if path is not None:
            with path.open("ab") as file:
                file.truncate(whole_bytes)
                whole_bytes += file.write(lines)
        documents += new
    return Corpus(documents, "iob2" if teacher.has_entities else PLAIN)


def as_plain_text(corpus: Corpus) -> list[TextWindow]:
    """Labelled data without its labels, to score a teacher on."""
    text = []
    for document in corpus.documents:
        whole, offsets = document_text(document)
        places = iter(offsets)
        for window in windows(sentence.tokens for sentence in document):
            own = np.array(list(islice(places, sum(map(len, window)))), np.int32)
            text.append(TextWindow(window, whole[own[0, 0] : own[-1, 1]], own - own[0, 0]))
    return text


def _labelled(teacher: Teacher, step: Sequence[TextWindow]) -> list[list[Sentence]]:
    sentences, tags = [sentence for window in step for sentence in window.sentences], teacher.tag(step)
    if list(map(len, tags)) != list(map(len, sentences)):
        raise ChaintagError(f"The teacher {teacher.name} must give one tag for each token of each sentence.")
    labelled = (
        Sentence(tokens, list(map(sys.intern, own))) for tokens, own in zip(sentences, tags, strict=True)
    )
    return split_like(labelled, (window.sentences for window in step))


def _lines(documents: list[list[Sentence]], before: int) -> Iterator[str]:
    for number, document in enumerate(documents, before + 1):
        for sentence in document:
            yield json.dumps({"tokens": sentence.tokens, "tags": sentence.tags, "document": number}) + "\n"


def _stored(path: Path, text: Sequence[TextWindow]) -> tuple[list[list[Sentence]], int]:
    """The first windows and the bytes that they fill. One that a kill cut short is left out."""
    documents: list[list[Sentence]] = []
    whole_bytes = 0
    if not path.exists():
        return documents, whole_bytes
    with path.open("rb") as file:
        for window in text:
            lines = [file.readline() for _ in window.sentences]
            try:
                records = list(map(json.loads, lines))
                is_whole = (
                    lines[-1].endswith(b"\n") and [each["tokens"] for each in records] == window.sentences
                )
                tags = [list(map(sys.intern, each["tags"])) for each in records]
            except (ValueError, KeyError, TypeError):
                break
            if not is_whole:
                break
            documents.append(list(map(Sentence, window.sentences, tags)))
            whole_bytes = file.tell()
    return documents, whole_bytes


def _steps(
    teacher: Teacher, text: Sequence[TextWindow], start: int, what: str
) -> Iterator[Sequence[TextWindow]]:
    """The windows from `start` on, a few at a time, with progress."""
    done, total = (sum(len(window.offsets) for window in part) for part in (text[:start], text))
    if done == total:
        log.info(f"The pseudo-labels for {what} are all there.")
        return
    log.info(f"The teacher, {teacher.name}, tags {total - done:,}{' more' * bool(done)} tokens of {what}.")
    with progress_bar("Tagging", "encoding", total=total, initial=done, bar_format=TIME_LEFT) as bar:
        for batch in window_batches((window.sentences for window in text[start:]), STEP_TOKENS):
            yield (step := text[start : (start := start + len(batch))])
            bar.update(sum(len(window.offsets) for window in step))
