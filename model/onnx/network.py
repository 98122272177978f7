"""The graph of `model.onnx`: from code points to tags, in the blog's three stages."""

import json
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir

from chaintag.model.core.windows import WINDOW_TOKENS
from chaintag.model.onnx.builder import Tensor, build, constant, nodes, op
from chaintag.model.onnx.crf import decode
from chaintag.model.onnx.layers import document_context, sentence_scores
from chaintag.model.onnx.layout import Sequences
from chaintag.model.onnx.representation import word_representation
from chaintag.model.onnx.spelling import Spellings
from chaintag.model.onnx.trained_network import TrainedNetwork

_INPUTS: dict[str, str | int] = {
    "code_points": "characters",
    "token_lengths": "tokens",
    "sentence_lengths": "sentences",
    "document_lengths": "documents",
    "with_confidence": 1,
}
_RULE = "Give one token or more, none empty. Each list of lengths adds up to the size of the one before"


def write_onnx(trained: TrainedNetwork, path: Path) -> None:
    checksum = 0
    for array in trained.arrays.values():
        checksum = zlib.crc32(np.ascontiguousarray(array).data, checksum)
    metadata = {
        "state_tags": trained.state_tags,
        "temperature": trained.temperature,
        "weights_crc32": checksum,
    }
    model = build(
        partial(network, trained), _INPUTS, {name: json.dumps(each) for name, each in metadata.items()}
    )
    path.write_bytes(serialized(model))


def serialized(model: ir.Model) -> bytes:
    return ir.serde.serialize_model(model).SerializeToString()


def network(trained: TrainedNetwork, *inputs: Tensor) -> dict[str, tuple[Tensor, list[Any]]]:
    points, token_lengths, sentence_lengths, document_lengths = _checked(
        [each.cast(np.int64) for each in inputs[:4]]
    )
    sentences = Sequences(sentence_lengths)

    # 1. Word representation.
    spellings = Spellings(points, token_lengths)
    table, rows = word_representation(trained, spellings, sentences)

    # 2. Context: the sentence, and then the rest of the document.
    scores, *summaries = sentence_scores(trained, table, rows, sentences)
    if summaries:
        same_word = nodes("Unique", spellings.lower, dtypes=[np.int64] * 3)[2].at(spellings.of_token)
        windows = partial(_windows, sentences, document_lengths)
        scores += document_context(trained, summaries[0], summaries[1], same_word, windows, sentences)

    # 3. Decoding.
    decoded, size = decode(trained, scores, sentences, inputs[4].cast(np.bool_)), len(trained.state_tags)
    return {
        "tags": (constant(trained.state_tags)[decoded.states], ["tokens"]),
        "confidence": (decoded.confidence, ["tokens or 0"]),
        "entity_confidence": (decoded.entity_confidence, ["tokens or 0"]),
        "states": (decoded.states.cast(np.int32), ["tokens"]),
        "marginals": (decoded.marginals, ["tokens or 0", size]),
        "scores": (scores, ["tokens", size]),
        "transitions": (constant(trained.transitions), [size + 1, size + 1]),
    }


def _checked(inputs: list[Tensor]) -> list[Tensor]:
    """ONNX cannot assert. Wrong lengths make a lookup fail, and the error holds its node's name."""
    points, tokens, *rest = inputs
    totals = op.Concat(*(op.ReduceSum(each) for each in inputs[1:]), axis=0)
    sizes = op.Concat(*(each.rows() for each in inputs[:-1]), axis=0)
    least = op.ReduceMin(op.Concat(tokens - 1, *rest, tokens.rows() - 1, axis=0))
    zero = op.Gather([0], op.ReduceMax(op.Abs(totals - sizes)) - least.at_most(0), name=_RULE)
    return [points, *(each + zero for each in inputs[1:])]


def _windows(sentences: Sequences, document_lengths: Tensor) -> Tensor:
    """A rising number for each sentence's window, by the rule of `model.core.windows`."""
    documents = Sequences(document_lengths)
    first = sentences.starts[documents.items - documents.time]
    return documents.segment_ids + first // WINDOW_TOKENS + (sentences.starts - first) // WINDOW_TOKENS
