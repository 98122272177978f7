"""The teacher's tags for the plain text. They are kept on disk as they come, so none is computed twice."""

from __future__ import annotations

import json
import logging
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from tqdm import tqdm

from chaintag.data_utils.corpus import PLAIN, Corpus, Sentence
from chaintag.errors import ChaintagError
from chaintag.model.core.windows import split_like, window_batches, windows
from chaintag.model.evaluation.scores import score
from chaintag.model.training.material import Material
from chaintag.model.training.output import OutputFolder
from chaintag.model.training.plain_text import Window
from chaintag.model.training.resuming import cannot_resume
from chaintag.model.training.teacher_labels import renamed
from chaintag.model.training.teachers import Teacher
from chaintag.progress import TIME_LEFT, progress_bar

log = logging.getLogger(__name__)

TAGS_FILE = "taught.jsonl"
STEP_TOKENS = 4096  # what Ctrl-C can lose: seconds of a transformer's work on a CPU
_NOTE_SECONDS = 60  # between two lines of progress in a log, which has no bar


class TagStore:
    """A file with the teacher's checksum, and then a line of tags for each window."""

    def __init__(self, folder: OutputFolder, is_writable: bool = False) -> None:
        self._folder, self._path, self._is_writable = folder, folder.checkpoints / TAGS_FILE, is_writable
        self._whole_bytes = 0

    def teacher_digest(self) -> str | None:
        """Whose tags these are, if there are any."""
        return next((line for line, _ in islice(self._lines(), 1)), None)

    def read(self, digest: str, text: Sequence[Window]) -> list[list[str]]:
        """The tags of the first windows. A line that a kill cut short, and all after it, is left out."""
        if self.teacher_digest() not in (None, digest):
            if not self._is_writable:
                return []
            raise cannot_resume(self._folder, "the teacher changed since it began")
        found: list[list[str]] = []
        lines = self._lines()
        _, self._whole_bytes = next(lines, (None, 0))
        for window, (tags, end) in zip(text, lines, strict=False):
            if not isinstance(tags, list) or len(tags) != sum(map(len, window)):
                break
            found.append(list(map(sys.intern, tags)))
            self._whole_bytes = end
        return found

    def append(self, digest: str, tags: list[list[str]]) -> None:
        if not self._is_writable:
            return
        with self._path.open("ab") as file:
            file.truncate(self._whole_bytes)
            lines = tags if self._whole_bytes else [digest, *tags]
            content = b"".join(json.dumps(line, separators=(",", ":")).encode() + b"\n" for line in lines)
            file.write(content)
        self._whole_bytes += len(content)

    def clear(self) -> None:
        if self._is_writable:
            self._path.unlink(missing_ok=True)

    def _lines(self) -> Iterator[tuple[Any, int]]:
        """Each whole line's value, and where the line ends."""
        if not self._path.exists():
            return
        with self._path.open("rb") as file:
            for line in iter(file.readline, b""):
                try:
                    value = json.loads(line)
                except ValueError:
                    return
                if line.endswith(b"\n"):
                    yield value, file.tell()


def teach(material: Material, store: TagStore) -> Corpus:
    """The plain text with the teacher's tags. The teacher's scores go into the material's `sources`."""
    teacher, text, names = material.teacher, material.text, material.label_names
    assert teacher is not None and text is not None
    documents = (document for corpus in material.scored.values() for document in corpus.token_documents())
    work = [*(window for document in documents for window in windows(document)), *text.windows]
    flat = chain.from_iterable(_tags_by_window(teacher, work, store))

    def tags_for(sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        own = split_like(flat, sentences)
        return [list(map(sys.intern, renamed(tags, names, teacher.has_entities))) for tags in own]

    scores = {
        name: score(corpus, tags_for([sentence.tokens for sentence in corpus.sentences])).to_json()
        for name, corpus in material.scored.items()
    }
    material.sources["teacher"] = teacher.source | {"labels": names, "scores": scores}
    material.teacher = None  # its weights may fill a gigabyte, which the student can use
    tagged = [list(map(Sentence, window, tags_for(window))) for window in text.windows]
    pseudo_labelled = Corpus(tagged, "iob2" if teacher.has_entities else PLAIN)
    _report(pseudo_labelled, store, is_all="train" not in material.labelled)
    return pseudo_labelled


def _report(pseudo_labelled: Corpus, store: TagStore, is_all: bool) -> None:
    if not pseudo_labelled.has_entities:
        return
    counts = Counter(
        tag[2:] for sentence in pseudo_labelled.sentences for tag in sentence.tags if tag[0] == "B"
    )
    if not counts and is_all:
        store.clear()  # there is nothing to resume
        raise ChaintagError(
            "The teacher finds no entity in the plain text. Give other text, or another teacher."
        )
    found = ", ".join(f"{label} {count:,}" for label, count in counts.most_common(12))
    log.info(f"The teacher's entities in the plain text: {found or 'none'}{', ...' * (len(counts) > 12)}")


def _tags_by_window(teacher: Teacher, text: list[Window], store: TagStore) -> list[list[str]]:
    digest = teacher.source["sha256"]
    tags = store.read(digest, text)
    done, total = sum(map(len, tags)), sum(len(sentence) for window in text for sentence in window)
    if done == total:
        log.info("The teacher's tags are all there.")
        return tags
    log.info(f"The teacher, {teacher.source['name']}, tags {total - done:,}{' more' * bool(done)} tokens.")
    with progress_bar("Tagging", total=total, initial=done, bar_format=TIME_LEFT, smoothing=0.05) as bar:
        for number, step in enumerate(window_batches(text[len(tags) :], STEP_TOKENS)):
            new = [list(chain.from_iterable(window)) for window in split_like(teacher.tag(step), step)]
            store.append(digest, new)
            tags += new
            done += sum(map(len, new))
            bar.update(sum(map(len, new)))
            if number == 0:  # it loaded the teacher, so its time says little about the others'
                before, started = done, time.monotonic()
                note_at = started + _NOTE_SECONDS / 4
            elif bar.disable and (now := time.monotonic()) >= note_at and done < total:
                left = tqdm.format_interval((total - done) * (now - started) / (done - before))
                log.info(f"Tagged {done / total:.0%}, {left} left")
                note_at = now + _NOTE_SECONDS
    return tags
