"""A spaCy pipeline that finds entities."""

import hashlib
import os
from collections.abc import Iterable, Iterator

from chaintag.data_utils.entity_strings import Entity
from chaintag.errors import ChaintagError
from chaintag.installs import importing_for

PREFIX = "spacy:"
_BATCH_TEXTS = 32  # spaCy's own default takes gigabytes for long texts


class SpacyPipeline:
    def __init__(self, name: str) -> None:
        """`name` is an installed package, or a folder."""
        with importing_for(f"--teacher {PREFIX}NAME"):
            import spacy
        fix = "Give a folder, or install the pipeline: python -m spacy download NAME"
        if not name:
            raise ChaintagError(f"--teacher {PREFIX} names no pipeline. {fix}")
        try:
            self._nlp = nlp = spacy.load(os.path.expanduser(name))
        except (OSError, ValueError, AttributeError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0][:160]
            raise ChaintagError(f"spaCy cannot load {name!r:.80}: {cause}\n{fix}") from None
        self.types: list[str] | None = None
        self.checksum: str | None = None
        # Other components may give any label, by code that no checksum covers.
        if all(type(component).__module__.startswith("spacy.") for _, component in nlp.pipeline):
            finders = [each for each in nlp.pipe_names if "doc.ents" in nlp.get_pipe_meta(each).assigns]
            labels = (getattr(nlp.get_pipe(each), "labels", ()) for each in finders)
            self.types = sorted(set().union(*labels)) or None
            self.checksum = hashlib.sha256(nlp.to_bytes(exclude=["vocab"])).hexdigest()

    def entities(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        encodable = (text.encode(errors="replace").decode() for text in texts)  # half a character becomes ?
        for doc in self._nlp.pipe(encodable, batch_size=_BATCH_TEXTS):
            yield [(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]
