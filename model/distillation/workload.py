"""How much work each stage of distillation is, for the estimate of the time left."""

from collections.abc import Mapping

from chaintag.data_utils.corpus import Corpus
from chaintag.model.core.families import DEFAULT_TAGGER
from chaintag.model.distillation.config import PipelineConfig
from chaintag.model.neural.settings import Architecture, Recipe, part
from chaintag.model.training.config import TrainingConfig
from chaintag.progress import Stage

# Tokens a second on one core, until they are measured.
SPEEDS = {"encoding": 1000.0, "training": 15_000.0, "training on features": 5000.0}
_SAVING = 300_000  # building, scoring and exporting a network take as long as training on these many tokens


def stages(config: PipelineConfig, splits: Mapping[str, Corpus], plain_tokens: int) -> list[Stage]:
    tokens = {name: corpus.token_count for name, corpus in splits.items()}
    gold = tokens.pop("train", 0)
    found = []
    if config.teacher is not None:
        # Train has recased copies, and dev is also scored as raw text.
        encoding = 1.25 * gold + tokens["dev"] + sum(tokens.values())
        work = {"encoding": encoding, "training on features": _training(config.teacher.config, gold)}
        found.append(Stage("training the teacher", work))
    scored = 0 if config.teacher else sum(tokens.values())  # else the encoder's cache has them
    return [
        *found,
        Stage("pseudo-labelling the plain text", {"encoding": plain_tokens + scored}),
        Stage("training the student", {"training": _training(config.model.config, gold + plain_tokens)}),
    ]


def _training(config: TrainingConfig, tokens: int) -> float:
    if config.options.tagger != DEFAULT_TAGGER:
        return (
            tokens  # a classical tagger's whole training takes about as long as one of the network's epochs
        )
    recipe = part(Recipe, config.settings).fitted_to(1, tokens, part(Architecture, config.settings))
    return (recipe.epochs or 0) * tokens + _SAVING
