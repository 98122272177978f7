"""How a layer declares its weights: a name for each, and its role in training.

The names are those of a model folder. They are the same in both Keras versions, whose own names differ.
"""

from dataclasses import dataclass
from typing import Any

import tensorflow as tf


@dataclass(eq=False)
class Weight:
    """A variable, with all that the optimizer and `--init-from` need to know about it."""

    variable: Any
    lexicon: str | None = None  # of an embedding table: the part of the vocabulary whose ids are its rows
    is_sparse: bool = False  # whether a step updates only the rows that its batch reads
    tag_axes: tuple[int, ...] = ()  # the axes that are indexed by tag
    entries_per_tag: int = 1  # side by side along such an axis
    new_tag_value: float = 0.0  # what the entries of a tag start at when it is added to a trained model
    is_tied: bool = False  # of a matrix `[inputs, tags]`: whether `--tie-tags` applies to it

    def __post_init__(self) -> None:
        self.variable = backing_variable(self.variable)


def weights_of(**layers: Any) -> dict[str, Weight]:
    """The `declared_weights` of those layers that are not None, as `layer/weight`."""
    return {
        f"{prefix}/{name}": weight
        for prefix, layer in layers.items()
        if layer is not None
        for name, weight in layer.declared_weights().items()
    }


def backing_variable(weight: Any) -> tf.Variable:
    """Keras 3 wraps TensorFlow's variables; Keras 2 has them bare."""
    return weight if isinstance(weight, tf.Variable) else weight.value
