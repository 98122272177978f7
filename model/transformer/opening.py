"""Makes a transformer ready to run, and tries it: `AutoModel` loads more kinds than can be used."""

from __future__ import annotations

import logging
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from chaintag.errors import ChaintagError
from chaintag.model.transformer.loading import load_pretrained, refusing
from chaintag.model.transformer.passages import PassageReader

if TYPE_CHECKING:
    from torch import Tensor

log = logging.getLogger(__name__)

_MIN_COSINE = 0.9  # of a faster precision's outputs to float32's


class Transformer(NamedTuple):
    model: Any
    reader: PassageReader
    precision: str


def open_transformer(
    name: str | Path,
    precision: str,
    run: Callable[[Any, dict[str, Tensor]], Tensor],
    auto_class: str = "AutoModel",
    before_converting: Callable[[Any], object] = lambda model: None,
) -> Transformer:
    """`run` takes the model and its inputs to `[batch, width, ...]`. `auto` may fall back to float32."""
    import torch

    tokenizer, pretrained = load_pretrained(name, auto_class)

    def trial() -> Tensor:
        """The shortest passage by itself, and two of which one is padded."""
        words = [reader.passages([["a"] * count])[0] for count in (1, 9, 10)]
        outputs = []
        for passages in (words[:1], words[1:]):
            for _, inputs in reader.batches(passages):
                with torch.inference_mode():
                    output = run(model, inputs).float()
                if output.shape[:2] != inputs["input_ids"].shape or not output.isfinite().all():
                    raise ValueError("it gives no vector for each subword")
                outputs.append(output[0].flatten())
        return torch.cat(outputs)

    with refusing(f"The transformer {name} cannot encode words", "Give an encoder such as BERT or RoBERTa."):
        is_pair = pretrained.config.is_encoder_decoder and auto_class == "AutoModel"
        model = pretrained.get_encoder() if is_pair else pretrained
        reader = PassageReader(tokenizer, pretrained)
        exact = trial()
    before_converting(model)
    try:
        with refusing(f"The transformer {name} does not run in {precision}", "Give --precision float32."):
            chosen = reader.speed_up(model, precision)
            cosine = 1.0 if chosen == "float32" else torch.cosine_similarity(exact, trial(), 0)
            if precision == "auto" and cosine < _MIN_COSINE:
                raise ValueError("its outputs change too much")
    except ChaintagError as error:
        if precision != "auto":
            raise
        log.debug(error)
        return open_transformer(name, "float32", run, auto_class)
    return Transformer(model, reader, chosen)
