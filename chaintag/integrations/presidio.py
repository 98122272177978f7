"""A recognizer for Presidio's analyzer. Needs the extra `presidio`."""

import os
from collections.abc import Mapping, Sequence

from chaintag.api import load
from chaintag.errors import ChaintagError
from chaintag.installs import importing_for
from chaintag.model.tagging.annotation import DIGITS, Entity
from chaintag.tagger import Tagger

with importing_for("chaintag's recognizer"):
    from presidio_analyzer import AnalysisExplanation, LocalRecognizer, RecognizerResult
    from presidio_analyzer.nlp_engine import NerModelConfiguration, NlpArtifacts

_LOWEST_SCORE = 10**-DIGITS  # Presidio drops a result whose score is 0


class ChaintagRecognizer(LocalRecognizer):
    """Finds a model's entities, with its confidence as the score.

    Args:
        model: a model folder, `hf://OWNER/NAME`, or a loaded `Tagger`.
        mapping: Presidio's name for a type, or None to ignore it. Other types are named by Presidio's
            own table for NER models, in which `PER` is `PERSON`, or else keep their names.
        supported_language: the `language` for which the analyzer uses this recognizer.
        threshold: as in `Tagger`: the lower it is, the fewer entities are missed.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Tagger,
        mapping: Mapping[str, str | None] | None = None,
        supported_language: str = "en",
        threshold: float | None = None,
    ) -> None:
        self.tagger = model if isinstance(model, Tagger) else load(model)
        self.threshold = threshold
        if not self.tagger.info.has_entities:
            raise ChaintagError("A recognizer finds entities, and this model gives plain tags.")
        types, usual = self.tagger.info.types, NerModelConfiguration().model_to_presidio_entity_mapping or {}
        if unknown := [name for name in mapping or () if name not in types]:
            raise ChaintagError(f"The mapping has {unknown[0]!r}. The model's types are {', '.join(types)}.")
        names = {name: usual.get(name.upper(), name) for name in types} | dict(mapping or {})
        self.mapping = {name: theirs for name, theirs in names.items() if theirs}
        super().__init__(sorted(set(self.mapping.values())), supported_language=supported_language)

    def load(self) -> None:
        """The model is loaded already, since its types come first."""

    def analyze(
        self, text: str, entities: Sequence[str] | None, nlp_artifacts: NlpArtifacts | None = None
    ) -> list[RecognizerResult]:
        wanted = set(entities or self.supported_entities)
        return [
            self._result(entity)
            for sentence in self.tagger.tag_text(text, threshold=self.threshold)
            for entity in sentence.entities
            if self.mapping.get(entity.label) in wanted
        ]

    def _result(self, entity: Entity) -> RecognizerResult:
        score = max(entity.confidence, _LOWEST_SCORE)
        explanation = AnalysisExplanation(
            type(self).__name__, score, textual_explanation=f"Tagged as {entity.label}"
        )
        return RecognizerResult(self.mapping[entity.label], entity.start, entity.end, score, explanation)
