"""The neural tagger's settings and presets. Nothing here needs TensorFlow."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from importlib.util import find_spec
from typing import Any, TypeVar

from chaintag.errors import ChaintagError
from chaintag.model.core.setting_checks import checked_together, flag, setting
from chaintag.model.transformer.loading import check_model

T = TypeVar("T")


@dataclass(frozen=True)
class Architecture:
    """What the network is. A saved model keeps these for good."""

    word_vectors: str = setting(
        "frozen",
        "keep the vectors frozen, train them, learn a set from scratch, or use a frozen and a learned set",
        choices=("frozen", "trained", "learned", "both"),
    )
    learned_size: int = setting(50, "the size of word vectors learned from scratch", min=1, max=2048)
    max_words: int = setting(320_000, "vectors kept of each file, beside the common training words", min=0)
    chars: str = setting("bilstm", "how a word's characters are read", choices=("bilstm", "cnn", "none"))
    char_size: int = setting(32, "the size of a character's vector", min=1, max=1024)
    char_units: int = setting(
        32, "character LSTM units a direction; the CNN has twice as many", min=1, max=1024
    )
    casing: bool = setting(True, "add features for capitals, digits and words without a vector")
    word_lists: tuple[str, ...] | None = setting(
        None, "files with one word or phrase a line, as gazetteer features", files=True, metavar="FILE"
    )
    transformer: str | None = setting(
        None, "add a frozen transformer's layers to each word: a Hugging Face model", metavar="NAME|PATH"
    )
    projection: int = setting(
        0, "project each word to this size before the word LSTM; 0 for none", min=0, max=4096
    )
    encoder: str = setting("bilstm", "the network over the sentence", choices=("bilstm", "lstm", "rnn"))
    units: int = setting(128, "word LSTM units a direction", min=1, max=4096)
    context_units: int = setting(64, "the size of the document context; 0 for none", min=0, max=4096)
    decoder: str = setting("crf", "score whole tag sequences, or each tag alone", choices=("crf", "softmax"))
    inner_scheme: str = setting("iobes", "the tags used inside the network", choices=("iobes", "iob2"))


@dataclass(frozen=True)
class Recipe:
    """How the network is trained."""

    preset: str = setting(
        "default", "the sizes and recipe to start from", choices=("default", "blog", "fast")
    )
    epochs: int | None = setting(None, "passes over the data (default: by its size)", min=1)
    batch_size: int | None = setting(None, "sentences a batch (default: by the data's size)", min=1)
    learning_rate: float = setting(0.003, "Adam's highest learning rate", min=0.0, max=1.0)
    schedule: str = setting(
        "cosine", "cosine decay to 0, or times 0.9 each epoch", choices=("cosine", "exponential")
    )
    patience: int | None = setting(
        None, "stop after this many epochs with no gain on dev (default: never)", min=1
    )
    input_dropout: float = setting(0.25, "dropout before the word LSTM", min=0.0, max=0.95)
    dropout: float = setting(0.4, "dropout after the word LSTM", min=0.0, max=0.95)
    word_dropout: float = setting(0.05, "the share of words whose vector is dropped", min=0.0, max=0.95)
    name_dropout: float = setting(0.25, "the share of capitalised words that are hidden", min=0.0, max=0.95)
    context_dropout: float = setting(0.1, "the share of sentences that lose their context", min=0.0, max=1.0)
    recase: float | None = setting(
        None, "the share of text seen in another letter case (default: by the data's size)", min=0.0, max=1.0
    )
    run_on: float = setting(0.2, "the share of documents whose sentence breaks are missed", min=0.0, max=1.0)
    clip_norm: float = setting(5.0, "the largest gradient norm; 0 for any", min=0.0)
    weight_decay: float = setting(
        0.0, "AdamW's weight decay, as a multiple of the learning rate", min=0.0, max=1.0
    )
    tie_tags: bool = setting(False, "let tags of one type, or with one prefix, learn from each other")
    raise_recall: bool = setting(True, "at the end, favour entities if that raises dev F1")

    def fitted_to(self, sentences: int, tokens: int, architecture: Architecture) -> "Recipe":
        """Small corpora get smaller batches and more epochs, so that they still get enough steps.
        They get less recased text, which would cost them accuracy on ordinary text."""
        speedup = 0.65 if self.preset == "fast" else 1.0  # how much sooner than `default` it has learned
        usual, max_epochs, min_batch = 16 * (200_000 / tokens) ** 0.6 / speedup, 40, 16
        if architecture.transformer:
            usual, max_epochs, min_batch = 8 * (200_000 / tokens) ** 0.5, 80, 8
        epochs = self.epochs or min(max(round(usual), 5), max_epochs)
        batch_size = self.batch_size or min(max(sentences // 100, min_batch), 32)
        recase = (0.15 if tokens < 50_000 else 0.3) if self.recase is None else self.recase
        return replace(self, epochs=epochs, batch_size=batch_size, recase=recase)


@dataclass(frozen=True)
class Platform:
    """Where and with which kernels the network is trained."""

    device: str = setting(
        "auto", "where to train (default: a GPU if there is one)", choices=("auto", "cpu", "gpu")
    )
    precision: str = setting(
        "auto",
        "the type of the CPU's matrix products in training, and in a transformer (default: the fastest)",
        choices=("auto", "float32", "bfloat16"),
    )
    crf_ops: str = setting(
        "own", "chaintag's CRF functions, or tensorflow-addons'", choices=("own", "addons")
    )
    distribute: bool = setting(False, "train on all GPUs, or on the cluster that TF_CONFIG names")


SETTING_TYPES = (Recipe, Architecture, Platform)

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "blog": {
        "max_words": 400_000,
        "char_size": 100,
        "char_units": 100,
        "casing": False,
        "units": 300,
        "context_units": 0,
        "inner_scheme": "iob2",
        "epochs": 15,
        "batch_size": 20,
        "learning_rate": 0.001,
        "schedule": "exponential",
        "patience": 3,
        "input_dropout": 0.5,
        "dropout": 0.5,
        "word_dropout": 0.0,
        "name_dropout": 0.0,
        "recase": 0.0,
        "run_on": 0.0,
        "clip_norm": 0.0,
        "raise_recall": False,
    },
    "fast": {
        "chars": "cnn",
        "units": 48,
        "context_units": 32,
        "learning_rate": 0.006,
        "input_dropout": 0.2,
        "dropout": 0.15,
        "name_dropout": 0.1,
    },
}
# What a transformer changes in any preset.
WITH_TRANSFORMER: dict[str, Any] = {
    "recase": 0.25,
    "name_dropout": 0.0,
    "learning_rate": 0.002,
    "weight_decay": 0.5,
    "tie_tags": True,
    "decoder": "softmax",  # from few labels, a loss for each token teaches more than one for each sentence
}


def resolve(given: Mapping[str, Any], base: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """The preset with the given settings on top. With a `base` model, its architecture stays."""
    inherited = {"preset": base["preset"]} if base else {}
    preset = checked_together(SETTING_TYPES, {**inherited, **given})["preset"]
    has_transformer = (base or given).get("transformer") is not None
    changed = PRESETS[preset] | (WITH_TRANSFORMER if has_transformer else {})
    settings = checked_together(SETTING_TYPES, {**changed, **inherited, **given})
    settings["word_lists"] = list(settings["word_lists"] or ()) or None
    for name in (each.name for each in fields(Architecture) if base):
        assert base is not None
        if name in given and settings[name] != base[name]:
            raise ChaintagError(
                f"The model of --init-from has {flag(name)} {base[name]}, which cannot change. "
                f"Leave {flag(name)} out, or train from scratch."
            )
        settings[name] = base[name]
    if base:
        settings["word_lists"] = None  # they are inside the model
    elif has_transformer:
        check_model(settings["transformer"], "--transformer")
    if settings["crf_ops"] == "addons" and find_spec("tensorflow_addons") is None:
        raise ChaintagError(
            "--crf-ops addons needs tensorflow-addons: pip install ./addons on Python 3.11, "
            "or leave the option out."
        )
    return settings


def part(kind: type[T], settings: Mapping[str, Any]) -> T:
    """One of the three dataclasses, out of all settings."""
    return kind(**{each.name: settings[each.name] for each in fields(kind)})  # type: ignore[arg-type]
