"""Gives the model one thread, and all requests that are waiting for it in one call.

Nothing waits for a batch to fill: a lone request starts at once, and those that arrive while the
model is busy form the next batch. Documents stay apart, so none is context for another.
"""

from collections import OrderedDict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock
from typing import Any

from chaintag.installs import importing_for
from chaintag.model.core.windows import split_like
from chaintag.model.tagging.annotation import TaggedSentence, annotate
from chaintag.model.tagging.threshold import with_threshold
from chaintag.model.tagging.tokenized import TokenizedSentence, tokenize_sentences
from chaintag.tagger import Tagger

BATCH_CHARACTERS = 100_000
MAX_WAITING_CHARACTERS = 10_000_000

Document = str | list[list[str]]  # raw text, or sentences of tokens
Tagged = list[list[TaggedSentence]]


class Overloaded(Exception):
    """More text is waiting than the server keeps in memory."""


def size_of(documents: Sequence[Document]) -> int:
    """Characters, with one more for each token and sentence given, since empty ones cost time too."""
    return sum(
        len(document) if isinstance(document, str) else sum(len(" ".join(tokens)) + 1 for tokens in document)
        for document in documents
    )


@dataclass(frozen=True)
class Tagging:
    """A task: requests with equal ones share a call."""

    nbest: int = 0
    threshold: float | None = None

    def __call__(self, tagger: Tagger, documents: Sequence[Document]) -> Tagged:
        tokenizer = tagger.info.text_tokenizer()
        tokenized = [
            tokenize_sentences(each, tokenizer)
            if isinstance(each, str)
            else list(map(TokenizedSentence.joined, each))
            for each in documents
        ]
        return annotate(with_threshold(tagger.model, self.threshold, self.nbest), tokenized, self.nbest)


@dataclass(frozen=True)
class Masking:
    threshold: float | None
    types: tuple[str, ...] | None
    pseudonyms: bool
    patterns: tuple[tuple[str, str], ...]

    def __call__(self, tagger: Tagger, texts: Sequence[Any]) -> list[str]:
        return tagger.mask_texts(
            texts,
            threshold=self.threshold,
            types=self.types,
            pseudonyms=self.pseudonyms,
            patterns=dict(self.patterns),
        )


Task = Tagging | Masking
PLAIN_TAGGING = Tagging()


@dataclass
class _Job:
    documents: Sequence[Document]
    task: Task
    size: int
    result: Future[Any] = field(default_factory=Future)


class Batcher:
    def __init__(self, tagger: Tagger) -> None:
        self._tagger = tagger
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="tagger")
        self._lock = Lock()
        self._waiting: OrderedDict[Future[Any], _Job] = OrderedDict()
        self._waiting_size = 0

    def submit(self, documents: Sequence[Document], task: Task = PLAIN_TAGGING) -> Future[Any]:
        """Cancelling the future gives up its place in the queue at once."""
        job = _Job(documents, task, size_of(documents) + len(documents))
        with self._lock:
            if self._waiting_size + job.size > MAX_WAITING_CHARACTERS:
                raise Overloaded
            self._waiting[job.result] = job
            self._waiting_size += job.size
        job.result.add_done_callback(self._withdraw)
        self._thread.submit(self._tag_waiting)  # one turn for each job, so none is left behind
        return job.result

    def drained(self) -> Future[None]:
        """Done once all that has been submitted so far is."""
        return self._thread.submit(lambda: None)

    def _withdraw(self, result: Future[Any]) -> None:
        with self._lock:
            if job := self._waiting.pop(result, None):
                self._waiting_size -= job.size

    def _tag_waiting(self) -> None:
        by_task: dict[Task, list[_Job]] = {}
        size = 0
        with self._lock:
            while self._waiting and size < BATCH_CHARACTERS:
                _, job = self._waiting.popitem(last=False)
                size += job.size
                if job.result.set_running_or_notify_cancel():
                    by_task.setdefault(job.task, []).append(job)
            self._waiting_size -= size
        for jobs in by_task.values():
            self._tag(jobs)

    def _tag(self, jobs: list[_Job]) -> None:
        try:
            with importing_for("This request"):
                tagged: list[Any] = jobs[0].task(
                    self._tagger, [each for job in jobs for each in job.documents]
                )
        except Exception as error:
            if len(jobs) == 1:
                jobs[0].result.set_exception(error)
            else:  # one request must not fail the others
                for job in jobs:
                    self._tag([job])
        else:
            for job, result in zip(jobs, split_like(tagged, [job.documents for job in jobs]), strict=True):
                job.result.set_result(result)
