"""The spaCy component `chaintag`. Needs the extra `spacy`.

spaCy imports this module through an entry point, for every pipeline: so chaintag itself is imported late.
"""

from __future__ import annotations

import atexit
import io
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.parts_of_speech import IDS as UNIVERSAL_TAGS
from spacy.pipeline import Pipe
from spacy.scorer import Scorer, get_ner_prf
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from spacy.util import minibatch

from chaintag.errors import ChaintagError
from chaintag.integrations import hub
from chaintag.integrations.spacy_tokens import set_entities, set_tags

if TYPE_CHECKING:
    from chaintag.tagger import Tagger


@Language.factory(
    "chaintag",
    default_config={"model": "saved", "overwrite": False, "threshold": None, "threads": None},
    assigns=["doc.ents", "token.ent_iob", "token.ent_type", "token.tag", "token.pos"],
    retokenizes=True,
)
def make_component(
    nlp: Language, name: str, model: str, overwrite: bool, threshold: float | None, threads: int | None
) -> ChaintagComponent:
    return ChaintagComponent(name, model, overwrite, threshold, threads)


class ChaintagComponent(Pipe):
    """Tags `doc.text` with the model's own tokenizer, and sets `doc.ents` or each token's tag.

    The model is loaded on first use, since `spacy.load` builds a component before it names the saved copy.
    """

    def __init__(
        self, name: str, model: str, overwrite: bool, threshold: float | None, threads: int | None
    ) -> None:
        self.name, self.overwrite, self.threshold, self.threads = name, overwrite, threshold, threads
        self._source = model if hub.is_uri(model) else os.path.abspath(os.path.expanduser(model))
        self._tagger: Tagger | None = None
        for kind in (Span, Token):
            if not kind.has_extension("confidence"):
                kind.set_extension("confidence", default=None)

    @property
    def tagger(self) -> Tagger:
        if self._tagger is None:
            from chaintag.api import load

            self._tagger = load(self._source, self.threads)
        return self._tagger

    @property
    def labels(self) -> tuple[str, ...]:
        """spaCy also asks for these while it loads a pipeline, when the model's first folder may be gone."""
        from chaintag.model.saving import storage

        try:
            info = self._tagger.info if self._tagger else storage.read_info(Path(self._source))
        except ChaintagError:
            return ()
        return tuple(info.types)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        _ = self.tagger  # a missing model is no fault of a batch, for the error handler to skip
        for docs in minibatch(stream, batch_size):
            try:
                self._annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def _annotate(self, docs: list[Doc]) -> None:
        info = self.tagger.info
        tagged = self.tagger.tag_texts([doc.text for doc in docs], threshold=self.threshold)
        is_universal = UNIVERSAL_TAGS.keys() >= set(info.labels)
        for doc, sentences in zip(docs, tagged, strict=True):
            if info.has_entities:
                entities = list(chain.from_iterable(sentence.entities for sentence in sentences))
                set_entities(doc, entities, self.overwrite)
            else:
                set_tags(doc, sentences, self.overwrite, is_universal)

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        if self.tagger.info.has_entities:
            return get_ner_prf(examples)
        return Scorer.score_token_attr(examples, "tag")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Writes a model folder, with what `chaintag export` would leave out left out."""
        from chaintag.model.saving.exporting import write_export

        folder = Path(os.path.abspath(path))
        if str(folder) == self._source:
            return
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (copy := Path(scratch, "model")).mkdir()
            write_export(self.tagger.model, copy)
            if os.path.isdir(self._source):
                shutil.copymode(self._source, copy)  # a private model stays private
            if folder.exists():
                folder.rename(Path(scratch, "earlier"))
            copy.rename(folder)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._source, self._tagger = os.path.abspath(path), None
        _ = self.tagger
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            self.to_disk(folder := Path(scratch, "model"))
            return Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()

    def from_bytes(self, contents: bytes, *, exclude: Iterable[str] = ()) -> Self:
        from zipfile import ZipFile

        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)  # copying a tagger reads its files again
        ZipFile(io.BytesIO(contents)).extractall(folder)
        return self.from_disk(folder)
