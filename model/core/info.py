"""What a model folder says about its model, as JSON."""

from dataclasses import dataclass, field
from typing import Any

from chaintag.data_utils.tokens import TokenizerConfig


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

    def text_tokenizer(self, name: str | None = None) -> TokenizerConfig:
        """The model's own tokenizer, unless another is named."""
        return (
            TokenizerConfig(self.tokenizer, self.conventions)
            if name is None or name == self.tokenizer
            else TokenizerConfig(name)
        )
