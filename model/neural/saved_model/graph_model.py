"""The neural tagger in TensorFlow: in training, and for a model that has no `model.onnx`."""

from __future__ import annotations

import logging
import os
import re
import shutil
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import chain
from multiprocessing.reduction import ForkingPickler
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
import tensorflow as tf

from chaintag.environment import variables
from chaintag.errors import ChaintagError, is_out_of_memory
from chaintag.model.core.chain_model import ChainModel, Document
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.parallel import parallel_map
from chaintag.model.neural.saved_model.plain_paths import plain_path
from chaintag.model.saving import storage
from chaintag.model.saving.exporting import write_export

if TYPE_CHECKING:
    from chaintag.model.decoding import ChainScores

log = logging.getLogger(__name__)

_GRAPH_FILE = re.compile(r"(saved_model\.pb|fingerprint\.pb|model\.onnx|variables/[\w.-]+)$")
_STARTED_IN = os.getpid()
_LARGEST_ONNX = 1_900_000_000  # bytes of weights: a protocol buffer ends at 2 GiB


class GraphModel(ChainModel):
    folder: Path | None = None  # where it was loaded from

    def __init__(self, graph: Any, info: ModelInfo) -> None:
        self.graph, self.info = graph, info
        self.uses_context = info.settings["context_units"] > 0

    @classmethod
    def load(cls, folder: Path, info: ModelInfo) -> GraphModel:
        _refuse_after_fork()
        with plain_path(folder) as path, tf.device("CPU:0"):
            try:
                model = cls(tf.saved_model.load(path), info)
            except Exception as error:  # a damaged file surfaces as any of half a dozen types
                if is_out_of_memory(error):
                    raise MemoryError(str(error)) from error
                reason = str(error).strip().partition("\n")[0]
                raise ChaintagError(
                    f"The SavedModel in {folder} is damaged ({reason}). Copy the folder again, or train anew."
                ) from error
            if not model.has_portable_keys:
                # Format 1 lower-cases by the locale that TensorFlow's ICU finds when it is first used.
                with variables(LC_ALL="C"):
                    tf.strings.lower("I", encoding="utf-8")
        return model

    def __getstate__(self) -> dict[str, Any]:
        """TensorFlow's objects do not pickle, so a copy holds the files of an export."""
        with TemporaryDirectory() as scratch:
            write_export(self, folder := Path(scratch))
            files = {
                each.relative_to(folder).as_posix(): each.read_bytes() for each in storage.files_under(folder)
            }
        state = super().__getstate__()
        return {"files": files, "threads": self.threads} | {
            name: state[name] for name in ("info", "uses_context")
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if files := state.pop("files", None):
            self._unpacked = TemporaryDirectory()  # it goes when the model does
            self.folder = Path(self._unpacked.name)
            for name, content in files.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).write_bytes(content)
        vars(self).update(state)

    def __init_subclass__(cls) -> None:
        ForkingPickler.register(cls, _for_worker)

    def __getattr__(self, name: str) -> Any:
        """On first use: an error while unpickling would leave a pool waiting for ever."""
        if name not in ("graph", "encoder") or self.folder is None:
            raise AttributeError(name)
        _refuse_after_fork()
        return getattr(_loaded(self.folder, repr(self.info.history)), name)

    @cached_property
    def state_tags(self) -> list[str]:
        return _strings(self.graph.state_tags)

    @property
    def states(self) -> list[str]:
        """The tags that the network scores, in its inner scheme."""
        return _strings(self.graph.states)

    @property
    def has_portable_keys(self) -> bool:
        """Whether it knows words by `glove.lookup.word_key`, as no model of format 1 does."""
        return bool(getattr(self.graph, "has_portable_keys", False))

    def best_states(self, documents: Sequence[Document]) -> Any:
        return self._decode(documents)[0]

    def chain_scores(self, documents: Sequence[Document]) -> ChainScores:
        return self.states_and_scores(documents)[1]

    def states_and_scores(self, documents: Sequence[Document]) -> tuple[Any, ChainScores]:
        from chaintag.model.decoding import ChainScores

        states, scores, lengths = self._decode(documents)
        begin, transitions, end = self._chain
        return states, ChainScores.first_order(scores, lengths, transitions, begin, end)

    def write_parameters(self, folder: Path) -> None:
        from chaintag.model.neural.saved_model.export import signatures_of

        if self.folder is not None:  # a loaded graph may be of an earlier format, which is not traced again
            _check_not_replaced(self.folder, storage.read_info(self.folder), repr(self.info.history))
            for name in filter(_GRAPH_FILE.match, storage.own_files(self.folder)):
                (folder / name).parent.mkdir(exist_ok=True)
                shutil.copyfile(self.folder / name, folder / name)
            return
        self.graph.temperature.assign(self.info.temperature)
        signatures = signatures_of(self.graph, self.info)
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        try:
            with plain_path(folder, writing=True) as path:
                tf.saved_model.save(self.graph, path, signatures, options)
        except tf.errors.OpError as error:  # how TensorFlow reports a full disk
            raise OSError(f"Could not write {folder}: {error.message}") from error
        if signatures and self.has_portable_keys:
            self.write_onnx(folder)

    def write_onnx(self, folder: Path) -> None:
        from chaintag.model.decoding import Transitions
        from chaintag.model.neural.features.word_lists import FACTORS, FLAG_SCALE, PRIMES
        from chaintag.model.onnx.network import write_onnx
        from chaintag.model.onnx.runtime import ONNX_FILE
        from chaintag.model.onnx.trained_network import PhraseRule, TrainedNetwork

        arrays = {name: each.numpy() for name, each in self.graph.arrays.items()}
        if sum(each.nbytes for each in arrays.values()) > _LARGEST_ONNX:
            log.warning("The model is too large for an ONNX file, so it will run through its SavedModel.")
            return
        begin, transitions, end = self._chain
        trained = TrainedNetwork(
            arrays,
            self.info.settings,
            self.state_tags,
            self.info.has_entities,
            Transitions.first_order(transitions, begin, end).table,
            self.info.temperature,
            PhraseRule(PRIMES, FACTORS, FLAG_SCALE),
        )
        write_onnx(trained, folder / ONNX_FILE)

    @cached_property
    def _chain(self) -> list[np.ndarray]:
        """Only asked for once training has ended."""
        return [each.numpy() for each in self.graph.chain()]

    @cached_property
    def _run(self) -> Any:
        return self.graph.decode.get_concrete_function()

    def _decode(self, documents: Sequence[Document]) -> Sequence[np.ndarray]:
        """States, scores and sentence lengths."""
        return parallel_map(self._decode_shard, documents, self.threads)

    def _decode_shard(self, documents: Sequence[Document]) -> tuple[np.ndarray, ...]:
        _refuse_after_fork()
        sentences = list(chain.from_iterable(documents))
        lengths = np.fromiter(map(len, sentences), np.int32, len(sentences))
        windows = np.arange(len(documents), dtype=np.int32).repeat(list(map(len, documents)))
        with tf.device("CPU:0"):
            tokens = tf.constant(list(chain.from_iterable(sentences)), tf.string)
            states, scores = self._run(
                tokens, *map(tf.constant, (lengths, windows, *self._precomputed(documents)))
            )
        return states.numpy(), scores.numpy(), lengths

    def _precomputed(self, documents: Sequence[Document]) -> list[np.ndarray]:
        """The features that the graph takes beside the tokens."""
        return []


def _for_worker(model: GraphModel) -> Any:
    """A pool's worker is on this machine and gets the model with every task, so it gets only the path."""
    if model.folder is None:
        raise ChaintagError("Only a model that was saved can be sent to another process.")
    state = {name: getattr(model, name) for name in ("folder", "info", "threads", "uses_context")}
    return object.__new__, (type(model),), state


ForkingPickler.register(GraphModel, _for_worker)


@lru_cache(maxsize=2)
def _loaded(folder: Path, history: str) -> ChainModel:
    """Kept, since a pool sends its function anew with every task."""
    model = storage.load(folder)
    _check_not_replaced(folder, model.info, history)
    return model


def _check_not_replaced(folder: Path, found: ModelInfo, history: str) -> None:
    if repr(found.history) != history:
        raise ChaintagError(
            f"The model in {folder} was replaced after this tagger was loaded. Load it again."
        )


def _refuse_after_fork() -> None:
    if os.getpid() != _STARTED_IN:
        raise ChaintagError(
            "This model runs in TensorFlow, which hangs in a forked process. Start the workers with "
            'multiprocessing.get_context("spawn"), or train the model anew, so that it has a model.onnx.'
        )


def _strings(variable: tf.Variable) -> list[str]:
    return [each.decode() for each in variable.numpy()]
