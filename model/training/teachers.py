"""What a run needs of a teacher, be it a chaintag model or a Hugging Face token classifier."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.model.saving import storage
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.training import provenance
from chaintag.model.transformer.classifier import Classifier

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel, Document

# Takes documents, and gives the tags of all their sentences.
Tagging = Callable[[Sequence["Document"]], list[list[str]]]


@dataclass
class Teacher:
    """The weights are loaded when `tag` is first called, so a run that has all its tags never reads them."""

    source: dict[str, Any]  # for `ModelInfo.provenance`: at least a name and a sha256
    labels: list[str]  # IOB2, or plain
    has_entities: bool
    tokenizer: TokenizerConfig | None  # how it cuts raw text, if it knows
    tag: Tagging


def open_teacher(name: str) -> Teacher:
    folder = Path(name).expanduser()
    is_path = folder.exists() or folder.is_absolute() or name.startswith(".") or name.endswith("/")
    is_path = is_path or Path(f"{folder}.partial").is_dir()
    if (folder / storage.INFO_FILE).exists() or (is_path and not (folder / "config.json").exists()):
        return saved_teacher(folder)
    model = Classifier(name)
    return Teacher(provenance.of_transformer(name), model.labels, model.has_entities, None, model.tag)


def saved_teacher(folder: Path, loaded: ChainModel | None = None) -> Teacher:
    """`loaded` is the folder's model, if the caller has it."""
    info = storage.read_info(folder)

    @cache
    def model() -> ChainModel:
        opened = loaded or storage.load(folder)
        opened.allow_caching()  # so that another student of the same text costs no second pass
        return opened

    def tag(documents: Sequence[Document]) -> list[list[str]]:
        return best_tags(model(), documents)

    return Teacher(
        provenance.of_model(str(folder)), info.labels, info.has_entities, info.text_tokenizer(), tag
    )
