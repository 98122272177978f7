"""The `Teacher` protocol, and the teachers that come with chaintag."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED
from chaintag.data_utils.entity_strings import Entity
from chaintag.data_utils.schemes import convert
from chaintag.errors import ChaintagError
from chaintag.model.core.windows import split_like
from chaintag.model.distillation import spacy_pipeline
from chaintag.model.saving import storage
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.training import provenance
from chaintag.model.transformer.classifier import Classifier

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel


class TextWindow(NamedTuple):
    """A document, or about 2,000 tokens of a long one."""

    sentences: list[list[str]]
    text: str
    offsets: np.ndarray  # [tokens, 2]: where each token starts and ends in `text`


@runtime_checkable
class Teacher(Protocol):
    name: str
    checksum: str | None  # the same only for the same answers; with None, no pseudo-label is used again
    labels: Sequence[str] | None  # its tags, IOB2 or plain; None if they are not known beforehand
    has_entities: bool

    def tag(self, windows: Sequence[TextWindow]) -> list[list[str]]:
        """The tags of each sentence of all the windows, in one list."""


class ModelTeacher:
    """A chaintag model. The first `tag` loads a folder's weights, which a resumed run may not need."""

    def __init__(self, model: ChainModel | None = None, folder: Path | None = None) -> None:
        self.loaded, self._folder = model, folder
        info = model.info if model else storage.read_info(Path(folder or ""))
        source = provenance.of_model(str(folder)) if folder else {}
        self.name, self.checksum = source.get("name", f"a {info.tagger} tagger"), source.get("sha256")
        self.labels: Sequence[str] | None = info.labels
        self.has_entities, self.tokenizer = info.has_entities, info.text_tokenizer()

    def tag(self, windows: Sequence[TextWindow]) -> list[list[str]]:
        return best_tags(self._model, [window.sentences for window in windows])

    @cached_property
    def _model(self) -> ChainModel:
        model = self.loaded or storage.load(self._folder or "")
        if self._folder:
            model.allow_caching()  # so that another student of the same text costs no second pass
        return model


class ClassifierTeacher:
    """A Hugging Face token classifier."""

    def __init__(self, name: str) -> None:
        self._classifier, source = Classifier(name), provenance.of_transformer(name)
        self.name, self.revision = source["name"], source.get("revision")
        self.checksum: str | None = source["sha256"]
        self.labels: Sequence[str] | None = self._classifier.labels
        self.has_entities = self._classifier.has_entities

    def tag(self, windows: Sequence[TextWindow]) -> list[list[str]]:
        return self._classifier.tag([window.sentences for window in windows])


class SpacyTeacher:
    """The entities of a spaCy pipeline, which tokenizes the text in its own way."""

    has_entities = True

    def __init__(self, name: str) -> None:
        self._pipeline = pipeline = spacy_pipeline.SpacyPipeline(name)
        self.name, self.checksum = spacy_pipeline.PREFIX + provenance.short_name(name), pipeline.checksum
        self.labels: Sequence[str] | None = pipeline.types and [
            OUTSIDE,
            *(f"{prefix}-{label}" for label in pipeline.types for prefix in "BI"),
        ]

    def tag(self, windows: Sequence[TextWindow]) -> list[list[str]]:
        found = self._pipeline.entities(window.text for window in windows)
        return [tags for window, own in zip(windows, found, strict=True) for tags in entity_tags(window, own)]


class FunctionTeacher:
    """A function from a text to its entities."""

    checksum: str | None = None
    labels: Sequence[str] | None = None
    has_entities = True

    def __init__(self, function: Callable[[str], Iterable[Entity]]) -> None:
        self._function, self.name = function, getattr(function, "__name__", type(function).__name__)

    def tag(self, windows: Sequence[TextWindow]) -> list[list[str]]:
        return [tags for window in windows for tags in entity_tags(window, self._entities(window.text))]

    def _entities(self, text: str) -> list[Entity]:
        found: Any = self._function(text)
        entities: list[Entity] = []
        for entity in found if isinstance(found, Iterable) and not isinstance(found, str) else [found]:
            match entity:
                case (Integral(), Integral(), str(label)) if 0 <= entity[0] < entity[1] <= len(
                    text
                ) and label.strip() not in ("", UNLABELLED):
                    entities.append((int(entity[0]), int(entity[1]), label))
                case _:
                    raise ChaintagError(
                        f"The teacher {self.name} gave {entity!r:.60} for {len(text):,} characters. "
                        "It must return a list of (start, end, label), with offsets into that text."
                    )
        return entities


def entity_tags(window: TextWindow, entities: Iterable[Entity]) -> list[list[str]]:
    """IOB2 tags by sentence. An entity takes each token that it touches. Of two, the longer wins."""
    starts, ends = window.offsets.T
    tags = [OUTSIDE] * len(starts)
    for start, end, label in sorted(entities, key=lambda entity: (entity[0] - entity[1], entity[0])):
        first, last = int(ends.searchsorted(start, "right")), int(starts.searchsorted(end))
        if first < last and label != OUTSIDE and all(tag == OUTSIDE for tag in tags[first:last]):
            tags[first:last] = [f"B-{label}", *[f"I-{label}"] * (last - first - 1)]
    return [convert(own, "iob2") for own in split_like(tags, window.sentences)]


def is_url(teacher: str) -> bool:
    return teacher.lower().startswith(("http://", "https://"))


def open_teacher(given: Any) -> Teacher:
    """From a folder, a name on the hub, `spacy:NAME`, a function or a `Teacher`."""
    if isinstance(given, Teacher):
        return given
    if callable(given):
        return FunctionTeacher(given)
    if not isinstance(given, str):
        raise ChaintagError(f"teacher is a folder, a name, a function or a Teacher, not {given!r:.60}.")
    if is_url(given):
        raise ChaintagError(
            "An LLM labels a sample, with `chaintag label TEXT --teacher URL`. Give its output as --train."
        )
    if re.match(r"[\w.-]+:\d+(/|$)", given):
        raise ChaintagError("The URL of --teacher starts with http:// or https://. Add it.")
    if given.startswith(spacy_pipeline.PREFIX):
        return SpacyTeacher(given.removeprefix(spacy_pipeline.PREFIX))
    folder = Path(given).expanduser()
    is_path = folder.exists() or folder.is_absolute() or given.startswith(".") or given.endswith("/")
    is_path = is_path or Path(f"{folder}.partial").is_dir()
    if (folder / storage.INFO_FILE).exists() or (is_path and not (folder / "config.json").exists()):
        return ModelTeacher(folder=folder)
    return ClassifierTeacher(given)


def teacher_provenance(teacher: Teacher) -> dict[str, Any]:
    revision = getattr(teacher, "revision", None)
    return (
        {"name": teacher.name} | ({"revision": revision} if revision else {}) | {"sha256": teacher.checksum}
    )
