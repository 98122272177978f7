"""Every use of a name that TensorFlow or Keras does not promise to keep.

They are why `setup.py` caps both at the newest versions tested.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import keras
import keras.src.backend
import tensorflow as tf


class BuiltModel(keras.Model):
    """A model that has its weights from the start."""

    def _maybe_symbolic_build(self, *args: Any, **kwargs: Any) -> None:
        """Under a strategy, Keras 3 would average a batch over the replicas to build the built model."""


def layers_within(layer: keras.layers.Layer) -> list[keras.layers.Layer]:
    """The layer and all that it holds, at any depth."""
    return list(layer._flatten_layers())


def keras_seed_source() -> dict[str, Any]:
    """Where Keras 2 keeps the `generator` of `set_random_seed`, which it then prefers to Python's."""
    return vars(keras.src.backend._SEED_GENERATOR) if hasattr(keras.src.backend, "_SEED_GENERATOR") else {}


def never_inlined(work: Callable[[], Any]) -> Any:
    """A function that stays one operation in its caller's graph."""
    return tf.function(work, autograph=False, experimental_attributes={"_noinline": True})


@contextmanager
def op_determinism() -> Iterator[None]:
    """For a while: TensorFlow has a public switch only for turning it on."""
    from tensorflow.python.framework import config

    was_on = config.is_op_determinism_enabled()
    config.enable_op_determinism()
    try:
        yield
    finally:
        if not was_on:
            config.disable_op_determinism()


def registered_kernels(operation: str) -> Any:
    from tensorflow.python.framework import kernels

    return kernels.get_registered_kernels_for_op(operation).kernel


def saved_graph(serialized: bytes) -> Any:
    """The `GraphDef` in the contents of a `saved_model.pb`."""
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    return SavedModel.FromString(serialized).meta_graphs[0].graph_def
