"""What a model folder says about its model, as JSON."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from chaintag.data_utils.tokens import TokenizerConfig

SPELLS_RARE_WORDS = "spells_rare_words"  # in the provenance of a model of format 1 or 2


@dataclass
class ModelInfo:
    tagger: str  # a value of --tagger
    labels: list[str]  # the tags that come out: IOB2, or plain
    has_entities: bool
    settings: dict[str, Any]
    temperature: float = 1.0  # divides the scores behind every probability
    tokenizer: str = "default"
    history: list[dict[str, float]] = field(default_factory=list)  # epoch, loss, dev_score, seconds
    scores: dict[str, Any] = field(default_factory=dict)  # by split
    data: dict[str, Any] = field(default_factory=dict)  # by split: where it was and how it was read
    seed: int = 1
    vectors: list[str] = field(default_factory=list)  # the names or paths of the word vectors
    conventions: dict[str, Any] | None = None  # how the training data is tokenized; None: as `tokenizer` does
    provenance: dict[str, Any] = field(default_factory=dict)  # what else it takes to repeat the run

    @property
    def types(self) -> list[str]:
        """The entity types, or the plain tags."""
        return sorted({tag[2:] for tag in self.labels} - {""} if self.has_entities else self.labels)

    def for_shipping(self) -> ModelInfo:
        """What tagging needs, the scores, and how a file of gold data is read. It names no file."""
        settings = dict(self.settings)
        if settings.get("word_lists"):
            settings["word_lists"] = None  # they are inside the model
        if settings.get("transformer"):
            settings["transformer"] = "transformer"  # as its folder inside the model is called
        record: dict[str, Any] = next(iter(self.data.values()), {})
        options = dict(record.get("options", {}))
        if isinstance(labels := options.get("labels"), str) and "," not in labels:  # a file
            options["labels"] = None
        conventions = self.conventions
        if conventions and self.provenance.get(SPELLS_RARE_WORDS):
            conventions = conventions | {"continuations": []}  # names, which were learned however rare
        return replace(
            self,
            settings=settings,
            history=[],
            data={"train": {"options": options}},
            vectors=[],
            conventions=conventions,
            provenance={"int8": True} if self.provenance.get("int8") else {},
        )

    def text_tokenizer(self, name: str | None = None) -> TokenizerConfig:
        """The model's own tokenizer, unless another is named."""
        return (
            TokenizerConfig(self.tokenizer, self.conventions)
            if name is None or name == self.tokenizer
            else TokenizerConfig(name)
        )
