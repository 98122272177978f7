"""Write a model folder with only what tagging needs, optionally in int8.

The copy names no path, and lacks the training history and, if it has model.onnx, the SavedModel.
It has a model card for the Hugging Face hub, and the tokenizer's rules for the Node.js example.
--int8 is faster in bulk, but its tags depend a little on what else is in the batch.

  chaintag export --model saved/ --output shipped/
  chaintag export --model saved/ --output shipped-int8/ --int8
"""

from __future__ import annotations

import argparse
import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from chaintag.atomic import new_folder
from chaintag.errors import ChaintagError

if TYPE_CHECKING:
    from chaintag.model.onnx.onnx_model import OnnxModel

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", default="saved", metavar="FOLDER", help="the model (default: saved)")
    add("--output", required=True, metavar="FOLDER", help="a new or empty folder for the copy")
    add(
        "--int8",
        action="store_true",
        help="round the products to 8 bits, and print the dev score before and after",
    )
    add("--dev", metavar="FILE", help="gold data for that score (default: the dev data of the training run)")


def run(args: argparse.Namespace) -> None:
    from chaintag.api import load
    from chaintag.integrations.model_card import CARD_FILE, model_card
    from chaintag.integrations.tokenizer_rules import RULES_FILE, tokenizer_rules
    from chaintag.model.onnx.onnx_model import OnnxModel
    from chaintag.model.saving import storage
    from chaintag.model.saving.exporting import write_export

    folder, output = Path(args.model).expanduser().resolve(), Path(args.output).expanduser().resolve()
    if args.dev and not args.int8:
        raise ChaintagError("--dev scores the loss from --int8. Give that too, or leave --dev out.")
    if output.is_relative_to(folder):
        raise ChaintagError(f"{args.output} lies in the model's own folder. Write the copy elsewhere.")
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise ChaintagError(
            f"{args.output} exists and is not an empty folder. Remove it, or choose another name."
        )
    model = load(args.model).model
    if args.int8:
        if not isinstance(model, OnnxModel):
            raise ChaintagError(
                f"--int8 needs a model.onnx, and {args.model} has none. Only a neural tagger without a "
                "transformer has one, and none that was trained by, or on from, a model of format 1."
            )
        model = _in_int8(model, args.dev)
    with new_folder(output) as copy:
        write_export(model, copy)
        shipped = model.info.for_shipping()
        (copy / CARD_FILE).write_text(model_card(shipped), "utf-8")
        if isinstance(model, OnnxModel):
            storage.write_json(copy / RULES_FILE, tokenizer_rules(shipped.text_tokenizer()), indent=None)
    log.info(f"Wrote {args.output}.")


def _in_int8(model: OnnxModel, dev_file: str | None) -> OnnxModel:
    from chaintag.model.onnx.onnx_model import OnnxModel
    from chaintag.model.onnx.quantizing import quantized
    from chaintag.model.training.splits import recorded_split
    from chaintag.tagger import Tagger

    info = model.info
    if info.provenance.get("int8"):
        raise ChaintagError("This model is in int8 already.")
    try:
        dev = dev_file or recorded_split(info, "dev")[0]
    except ChaintagError as error:
        raise ChaintagError(str(error).replace("--test", "--dev")) from None
    before = Tagger(model).evaluate(dev)
    assert isinstance(model.source, Path)
    # The stored scores were those of float32.
    int8_model = OnnxModel(
        quantized(model.source), replace(info, scores={}, provenance=info.provenance | {"int8": True})
    )
    after = Tagger(int8_model).evaluate(dev)
    name = "f1" if info.has_entities else "accuracy"
    first, second = (100 * getattr(each, name) for each in (before, after))
    print(f"dev {name.replace('f1', 'F1')}: {first:.2f} in float32, {second:.2f} in int8")
    return int8_model
