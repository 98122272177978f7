"""The neural tagger in ONNX Runtime."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chaintag.errors import ChaintagError
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.parallel import parallel_map
from chaintag.model.core.windows import BATCH_TOKENS, window_batches
from chaintag.model.onnx.runtime import ONNX_FILE, open_session
from chaintag.model.tagging.confidence import ConfidentModel

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import Document
    from chaintag.model.decoding import ChainScores, Transitions

_ENDS = 128  # characters: the graph reads only a word's ends, but needs memory for all that it is given
_SCORES_AT_ONCE = 2**21  # tokens times states, which bounds the memory of a model with many tags


class OnnxModel(ConfidentModel):
    """`source` is the file, or its contents."""

    def __init__(self, source: Path | bytes, info: ModelInfo) -> None:
        self.source, self.info = source, info
        self.uses_context = info.settings["context_units"] > 0
        self._stamp = _stamp(source)
        self._session = open_session(source)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._state_tags, self.own_temperature = (
            json.loads(metadata[name]) for name in ("state_tags", "temperature")
        )

    @property
    def state_tags(self) -> list[str]:
        return self._state_tags

    def best_states(self, documents: Sequence[Document]) -> np.ndarray:
        return self._run(documents, "states")[0]

    def states_and_confidence(self, documents: Sequence[Document]) -> Sequence[np.ndarray]:
        return self._run(documents, "states", "confidence", "entity_confidence")

    def states_and_marginals(self, documents: Sequence[Document]) -> Sequence[np.ndarray]:
        return self._run(documents, "states", "marginals")

    def chain_scores(self, documents: Sequence[Document]) -> ChainScores:
        return self.states_and_scores(documents)[1]

    def states_and_scores(self, documents: Sequence[Document]) -> tuple[np.ndarray, ChainScores]:
        from chaintag.model.decoding import ChainScores

        states, scores = self._run(documents, "states", "scores")
        lengths = [len(sentence) for document in documents for sentence in document]
        return states, ChainScores.dense(scores, lengths, self._transitions)

    def write_parameters(self, folder: Path) -> None:
        (folder / ONNX_FILE).write_bytes(self._contents())

    def __getstate__(self) -> dict[str, Any]:
        """With the file's contents, so that the copy works on any machine."""
        return super().__getstate__() | {"source": self._contents(), "_session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.source, self._session = _unpickled(state["source"])

    @cached_property
    def _transitions(self) -> Transitions:
        from chaintag.model.decoding import Transitions

        return Transitions(self._run([[["."]]], "transitions")[0])

    def _run(self, documents: Sequence[Document], *outputs: str) -> Sequence[np.ndarray]:
        return parallel_map(partial(self._run_shard, outputs), documents, self.threads)

    def _run_shard(self, outputs: Sequence[str], documents: Sequence[Document]) -> list[np.ndarray]:
        with_confidence = "confidence" in outputs or "marginals" in outputs
        batches: Iterable[Sequence[Document]] = [documents]
        if len(self._state_tags) * BATCH_TOKENS > _SCORES_AT_ONCE:
            batches = window_batches(documents, _SCORES_AT_ONCE // len(self._state_tags))
        first, *rest = (self._session.run(outputs, onnx_inputs(batch, with_confidence)) for batch in batches)
        return list(map(np.concatenate, zip(first, *rest, strict=True))) if rest else first

    def _contents(self) -> bytes:
        if isinstance(self.source, bytes):
            return self.source
        if not self.source.exists() or _stamp(self.source) != self._stamp:
            raise ChaintagError(
                f"This tagger cannot be copied, since {self.source} was replaced or removed after it was "
                "loaded. Load it again."
            )
        return self.source.read_bytes()


def onnx_inputs(documents: Sequence[Document], with_confidence: bool = False) -> dict[str, np.ndarray]:
    sentences = list(chain.from_iterable(documents))
    tokens = list(chain.from_iterable(sentences))
    lengths = np.fromiter(map(len, tokens), np.int32, len(tokens))
    if lengths.max() > 2 * _ENDS:
        tokens = [each if len(each) <= 2 * _ENDS else each[:_ENDS] + each[-_ENDS:] for each in tokens]
        lengths = lengths.clip(max=2 * _ENDS)
    return {
        "code_points": np.frombuffer("".join(tokens).encode("utf-32-le", "surrogatepass"), "<i4"),
        "token_lengths": lengths,
        "sentence_lengths": np.fromiter(map(len, sentences), np.int32, len(sentences)),
        "document_lengths": np.fromiter(map(len, documents), np.int32, len(documents)),
        "with_confidence": np.array([with_confidence], np.int32),
    }


def _stamp(source: Path | bytes) -> tuple[int, int] | None:
    return None if isinstance(source, bytes) else (source.stat().st_size, source.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _unpickled(contents: bytes) -> tuple[bytes, Any]:
    """A pool sends its function anew with every task."""
    return contents, open_session(contents)
