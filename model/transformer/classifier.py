"""A Hugging Face token classifier as a teacher: each word gets the label of its first subword."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.data_utils.schemes import convert, split_tag
from chaintag.data_utils.tag_spellings import entity_spellings
from chaintag.errors import ChaintagError
from chaintag.model.core.chain_model import Document
from chaintag.model.core.windows import split_like
from chaintag.model.tagging.inputs import readable
from chaintag.model.transformer.loading import check_model
from chaintag.model.transformer.opening import Transformer, open_transformer

_MARKER = re.compile(r"\[[A-Z]+\]|</?[A-Za-z]+>|[-_]*(?i:pad)[-_]*|-100")
_NAMELESS = re.compile(r"LABEL_\d+")


class Classifier:
    """Its labels are known from its `config.json`. PyTorch and the weights are loaded by the first `tag`."""

    def __init__(self, name: str) -> None:
        check_model(name, "--teacher")
        self._name = name
        written = _labels(name)
        self._markers = [number for number, label in enumerate(written) if _is_marker(label, written)]
        real = [label for label in written if not _is_marker(label, written)]
        spellings = _spellings(real)
        self.has_entities = spellings is not None
        self._tags = written if spellings is None else [spellings.get(label, OUTSIDE) for label in written]
        types = sorted({split_tag(tag)[1] for tag in self._tags} - {""})
        in_iob2 = [OUTSIDE, *(f"{prefix}-{label}" for prefix in "BI" for label in types)]
        self.labels = in_iob2 if self.has_entities else real

    def tag(self, documents: Sequence[Document]) -> list[list[str]]:
        """The tags of all sentences. Each is read alone, which is how such models are trained."""
        import torch

        model, reader, _ = self._loaded
        sentences = list(chain.from_iterable(documents))
        passages = [passage for sentence in sentences for passage in reader.passages([readable(sentence)])]
        best: list[list[int]] = [[] for _ in passages]
        for batch, inputs in reader.batches(passages):
            with torch.inference_mode():
                logits = _logits(model, inputs)
                logits[..., self._markers] = -torch.inf
                rows = logits.argmax(-1).cpu()
            for row, index in zip(rows, batch, strict=True):
                starts = list(accumulate(passages[index].counts[:-1], initial=0))
                best[index] = reader.subword_outputs(row, passages[index])[starts].tolist()
        tags = split_like((self._tags[number] for number in chain.from_iterable(best)), sentences)
        return [convert(each, "iob2") for each in tags] if self.has_entities else tags

    @cached_property
    def _loaded(self) -> Transformer:
        return open_transformer(self._name, "auto", _logits, "AutoModelForTokenClassification")


def _logits(model: Any, inputs: dict[str, Any]) -> Any:
    return model(**inputs).logits


def _is_marker(label: str, labels: list[str]) -> bool:
    """A label for padding or special tokens. Among entity tags, `X` is one for a word's later subwords."""
    return bool(_MARKER.fullmatch(label)) or (label == "X" and any(each[:2] == "B-" for each in labels))


def _spellings(labels: list[str]) -> dict[str, str] | None:
    """As `entity_spellings`. A model's labels hold no typing errors, so one that fits no scheme is a type."""
    spellings = entity_spellings(dict.fromkeys(labels, 1), insist=bool({OUTSIDE, "o"} & set(labels)))
    if spellings is None:
        return None
    opened = {tag[2:] for tag in spellings.values() if tag[0] in "BI"}
    for label in labels:
        tag = spellings.get(label)
        # `E-MAIL` ends no entity of a type MAIL, if nothing can begin one.
        if (tag is None and label != "0") or (tag and tag[0] in "ELM" and tag[2:] not in opened):
            spellings[label] = f"I-{label}"
    return spellings


def config_file(name: str) -> Path:
    """Of a model that `check_model` has found: in its folder, or in the hub's cache under its commit."""
    if (folder := Path(name).expanduser()).exists():
        return folder / "config.json"
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, "config.json", local_files_only=True))


def _labels(name: str) -> list[str]:
    """In the order of the model's outputs."""
    try:
        config = json.loads(config_file(name).read_bytes())
        by_number = config.get("id2label") or {}
        labels = [str(by_number[str(number)]) for number in range(len(by_number))]
        kinds = config.get("architectures") or ()
        is_classifier = not kinds or any(kind.endswith("ForTokenClassification") for kind in kinds)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise ChaintagError(f"The config.json of --teacher {name} is damaged. Copy it again.") from None
    if not is_classifier:
        raise ChaintagError(
            f"--teacher {name} is no token classifier, so it cannot pseudo-label text. To train a teacher "
            f"on it, give --transformer {name} and --train FILE."
        )
    if all(map(_NAMELESS.fullmatch, labels)):
        raise ChaintagError(
            f"--teacher {name} does not name its labels. Save a copy whose config.json has them "
            'in id2label, such as {"0": "O", "1": "B-PER"}, and give its folder.'
        )
    return labels
