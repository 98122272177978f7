"""`chaintag label`: the pseudo-label stage alone, with any teacher or an LLM."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from chaintag.data_utils.corpus import UNLABELLED, Corpus, Sentence
from chaintag.data_utils.entity_strings import Entity
from chaintag.data_utils.schemes import to_spans
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import ChaintagError
from chaintag.model.core.windows import split_like
from chaintag.model.distillation.answer_store import AnswerStore, open_private
from chaintag.model.distillation.llm.prompt import Strings
from chaintag.model.distillation.llm.teacher import LlmTeacher
from chaintag.model.distillation.passages import passages_of
from chaintag.model.distillation.pseudo_labelling import as_plain_text, pseudo_label
from chaintag.model.distillation.teacher_labels import fit_labels, renamed
from chaintag.model.distillation.teachers import ModelTeacher, TextWindow, entity_tags, is_url, open_teacher
from chaintag.model.training.label_sets import listed

log = logging.getLogger(__name__)

MAX_EXAMPLES = 10  # passages; each is paid for in every request


class Labels(NamedTuple):
    """Those of one passage."""

    tags: list[list[str]]
    entities: list[Entity]  # an LLM's may begin or end inside a token


@dataclass(frozen=True)
class TeacherOptions:
    teacher: str
    model: str | None
    types: dict[str, str]  # none: all that the teacher has
    renames: Sequence[str]
    examples: Corpus | None
    parallel: int


class Labeller:
    """A teacher, with its labels under the names that were asked for."""

    def __init__(self, options: TeacherOptions, store: AnswerStore) -> None:
        self._options, self._folder = options, store.path.parent
        self.examples = _example_passages(options.examples) if options.examples else None
        self.tokenizer = TokenizerConfig("default", {})
        self.is_llm = is_url(options.teacher)
        _check_options(options)
        if self.is_llm:
            examples = _as_strings(self.examples, options.types) if self.examples else []
            self._llm = LlmTeacher(
                options.teacher, options.model or "", options.types, examples, store, options.parallel
            )
            self.name, self.has_entities = self._llm.name, True
            self.labels = {name: name for name in options.types}
            return
        self._teacher = teacher = open_teacher(options.teacher)
        self.name, self.has_entities = teacher.name, teacher.has_entities
        if isinstance(teacher, ModelTeacher):
            self.tokenizer = teacher.tokenizer
        if options.types and not teacher.has_entities:
            raise ChaintagError(f"--types is for entities, and {self.name} gives plain tags. Leave it out.")
        self.labels = self._names(teacher.labels) if teacher.labels else {}
        if teacher.labels and (lacking := set(options.types) - set(self.labels.values())):
            raise ChaintagError(
                f"{self.name} lacks {listed(lacking)} of --types; it has "
                f"{listed({tag[2:] for tag in teacher.labels} - {''})}. "
                "If only the names differ, give --teacher-labels OLD=NEW."
            )

    def label(self, text: Sequence[TextWindow], what: str) -> Sequence[Labels | None]:
        """None for a passage that an LLM gave no usable answer for."""
        if self.is_llm:
            found = self._llm.entities([window.text for window in text], what)
            if all(entities is None for entities in found):
                raise ChaintagError(f"No answer for {what} could be used. Give another --teacher-model.")
            return [
                None if entities is None else Labels(entity_tags(window, entities), entities)
                for window, entities in zip(text, found, strict=True)
            ]
        tags = [sentence.tags for sentence in self._pseudo_label(text, what).sentences]
        if not self._teacher.labels:
            to_rename = (f"B-{pair.partition('=')[0].strip()}" for pair in self._options.renames)
            self.labels = self._names({*chain.from_iterable(tags), *to_rename})
        own = split_like(
            (renamed(each, self.labels, self.has_entities) for each in tags),
            (each.sentences for each in text),
        )
        return [
            Labels(each, tagged_entities(window, each) if self.has_entities else [])
            for window, each in zip(text, own, strict=True)
        ]

    def _pseudo_label(self, text: Sequence[TextWindow], what: str) -> Corpus:
        """The tags so far stay in a file for as long as a run is unfinished."""
        if not self._teacher.checksum:
            return pseudo_label(self._teacher, text, None, what)
        path = self._folder / f".chaintag-{self._teacher.checksum[:12]}-{re.sub(r'[^a-z]+', '-', what)}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        os.close(open_private(path, os.O_WRONLY | os.O_CREAT))
        corpus = pseudo_label(self._teacher, text, path, what)
        path.unlink(missing_ok=True)
        return corpus

    def _names(self, tags: Iterable[str]) -> dict[str, str]:
        names = fit_labels(tags, self.has_entities, self._options.renames, {}, None)
        if not (wanted := {name.casefold(): name for name in self._options.types}):
            return names
        return {old: wanted[new.casefold()] for old, new in names.items() if new.casefold() in wanted}


def tagged_entities(window: TextWindow, tags: Iterable[list[str]]) -> list[Entity]:
    starts, ends = window.offsets.T.tolist()
    spans = to_spans(list(chain.from_iterable(tags)))
    return [(starts[start], ends[end - 1], label) for start, end, label in spans]


def in_passages(corpus: Corpus) -> list[list[Sentence]]:
    passages = []
    for document in corpus.documents:
        passages += split_like(document, passages_of(sentence.tokens for sentence in document))
    return passages


def _check_options(options: TeacherOptions) -> None:
    if not is_url(options.teacher):
        for flag, value in {"--teacher-model": options.model, "--examples": options.examples}.items():
            if value:
                raise ChaintagError(f"{flag} is for an LLM. Give --teacher a URL: http://localhost:8080/v1.")
    elif not options.model:
        raise ChaintagError("Give --teacher-model NAME: the model that the server is to run.")
    elif not options.types:
        raise ChaintagError("An LLM needs --types FILE, with lines such as PER: the name of a person.")
    elif options.renames:
        raise ChaintagError("An LLM gives the names in --types. Leave out --teacher-labels.")


def _example_passages(corpus: Corpus) -> Corpus:
    if not corpus.has_entities:
        raise ChaintagError("--examples has plain tags. Give sentences with entities.")
    whole = [
        passage
        for passage in in_passages(corpus)
        if not any(UNLABELLED in sentence.tags for sentence in passage)
    ]
    if not whole:
        raise ChaintagError("Each passage of --examples has tokens tagged ?. Give fully labelled sentences.")
    if len(whole) > MAX_EXAMPLES:
        log.info(
            f"Only the first {MAX_EXAMPLES} of the {len(whole):,} passages of --examples go into the prompt."
        )
    return Corpus(whole[:MAX_EXAMPLES], corpus.scheme)


def _as_strings(examples: Corpus, types: Iterable[str]) -> list[tuple[str, Strings]]:
    wanted, shown, others = {name.casefold(): name for name in types}, [], set()
    for window, passage in zip(as_plain_text(examples), examples.documents, strict=True):
        entities = tagged_entities(window, (sentence.tags for sentence in passage))
        others |= {label for _, _, label in entities if label.casefold() not in wanted}
        strings = [(window.text[start:end], wanted.get(label.casefold())) for start, end, label in entities]
        shown.append((window.text, [(string, label) for string, label in strings if label]))
    if others and not any(strings for _, strings in shown):
        raise ChaintagError(
            f"--examples has {listed(others)}, and none of --types. Give both the same names."
        )
    if others:
        log.info(f"Leaving out {listed(others)} of --examples, which --types lacks.")
    return shown
