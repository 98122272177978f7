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
from chaintag.model.transformer.loading import check_model, load_pretrained
from chaintag.model.transformer.passages import PassageReader

_NAMELESS = re.compile(r"LABEL_\d+")


class Classifier:
    """Its labels are known from its `config.json`. PyTorch and the weights are loaded by the first `tag`."""

    def __init__(self, name: str) -> None:
        check_model(name, "--teacher")
        self._name = name
        written = _labels(name)
        spellings = entity_spellings(dict.fromkeys(written, 1), insist=OUTSIDE in written)
        self.has_entities = spellings is not None
        self._tags = [(spellings or {}).get(label, OUTSIDE if spellings else label) for label in written]
        types = sorted({split_tag(tag)[1] for tag in self._tags} - {""})
        in_iob2 = [OUTSIDE, *(f"{prefix}-{label}" for prefix in "BI" for label in types)]
        self.labels = in_iob2 if self.has_entities else written

    def tag(self, documents: Sequence[Document]) -> list[list[str]]:
        """The tags of all sentences. Each is read alone, which is how such models are trained."""
        import torch

        reader, model = self._loaded
        sentences = list(chain.from_iterable(documents))
        passages = [passage for sentence in sentences for passage in reader.passages([readable(sentence)])]
        best: list[list[int]] = [[] for _ in passages]
        for batch, inputs in reader.batches(passages):
            with torch.inference_mode():
                rows = model(**inputs).logits.argmax(-1).cpu()
            for row, index in zip(rows, batch, strict=True):
                starts = list(accumulate(passages[index].counts[:-1], initial=0))
                best[index] = reader.subword_outputs(row, passages[index])[starts].tolist()
        tags = split_like((self._tags[number] for number in chain.from_iterable(best)), sentences)
        return [convert(each, "iob2") for each in tags] if self.has_entities else tags

    @cached_property
    def _loaded(self) -> tuple[PassageReader, Any]:
        tokenizer, model = load_pretrained(self._name, "AutoModelForTokenClassification")
        reader = PassageReader(tokenizer, model)
        reader.speed_up(model, "auto")
        return reader, model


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
