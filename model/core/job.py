"""What a family of taggers is given to train on.

A family is a package whose `family.py` has its `ABILITIES` and four functions:

- `setting_types(tagger)`: the dataclasses whose fields are its settings;
- `resolve_settings(tagger, given, base=None)`: all settings as JSON values, checked, without TensorFlow;
  `base` holds those of the model that `--init-from` names;
- `train(job)`: a `ChainModel`;
- `load(folder, info)`: the `ChainModel` whose `write_parameters` filled that folder.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chaintag.data_utils.corpus import Corpus
    from chaintag.glove import Vectors
    from chaintag.model.core.chain_model import ChainModel


@dataclass
class TrainingJob:
    tagger: str
    train: Corpus
    dev: Corpus
    settings: dict[str, Any]  # from `resolve_settings`
    seed: int = 1
    vectors: list[Vectors] = field(default_factory=list)
    checkpoints: Path | None = None  # for the state after each epoch; a state found there is resumed
    init_from: ChainModel | None = None
    keeps_labels: bool = True  # whether the labels of `init_from` stay beside those of `train`
    kept_types: frozenset[str] = frozenset()  # of `init_from`, which `train` never labels: they must not fade
    tensorboard: Path | None = None
    pseudo_labelled: Corpus | None = None  # plain text with a teacher's tags, to learn from beside `train`
    is_chief: bool = True  # the other workers of a cluster read `checkpoints` and write nothing


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C during training, carrying the best model so far."""

    def __init__(self, tagger: ChainModel) -> None:
        super().__init__()
        self.tagger = tagger
