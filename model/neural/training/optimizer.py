"""Adam, as one fused operation for each weight.

Keras's own makes a dozen passes over the weights, which on a CPU costs as much as a small batch does,
and it moves every row of a word table on every step.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import tensorflow as tf

from chaintag.data_utils.schemes import split_tag
from chaintag.model.neural.layers.weights import Weight
from chaintag.model.neural.settings import Recipe

_BETA1, _BETA2, _EPSILON = 0.9, 0.999, 1e-8
_WARMUP = 0.02  # the share of steps over which a cosine schedule rises
_SHARED_MULTIPLIER, _NEW_TAG_MULTIPLIER = 0.13, 10.0  # of the learning rate, when tags are kept

Gradient: TypeAlias = tf.Tensor | tf.IndexedSlices


class _Update(NamedTuple):
    """The scalars of one weight's update."""

    learning_rate: tf.Tensor
    beta1_power: tf.Tensor
    beta2_power: tf.Tensor
    clip_scale: tf.Tensor | None

    def clipped(self, gradient: tf.Tensor) -> tf.Tensor:
        return gradient if self.clip_scale is None else gradient * self.clip_scale


class Adam:
    """Under a distribution strategy, each replica applies the same summed gradients to its own copy.

    With `kept_tags`, the first so many tags are an earlier model's, which the new data does not label.
    Against catastrophic forgetting, their output weights are frozen and the shared layers get a low
    learning rate, while the new tags' weights get a high one.

    With the recipe's `tie_tags`, the tags' weights move as if each were the sum of its own, one for its
    prefix and one for its type. So `E-song` learns from `B-song` and from `E-album`, and the network
    needs no further weights.
    """

    def __init__(
        self,
        weights: Mapping[str, Weight],
        recipe: Recipe,
        steps_per_epoch: int,
        entity_tags: Sequence[str] = (),
        kept_tags: int = 0,
    ) -> None:
        self._kept_tags = kept_tags
        self._weights, self._recipe, self._steps_per_epoch = weights, recipe, steps_per_epoch
        self._decay = 0.0 if kept_tags else recipe.weight_decay
        self._groups = _tag_groups(entity_tags) if recipe.tie_tags and not kept_tags else None
        shapes = {name: weight.variable.shape for name, weight in weights.items()}
        # For each tied matrix, one step's change to the weights that its prefixes and types share.
        self._shared = {
            name: tf.Variable(tf.zeros([shapes[name][0], len(self._groups)]), trainable=False)
            for name, weight in weights.items()
            if weight.is_tied and self._groups is not None
        }
        shapes |= {f"ties/{name}": shared.shape for name, shared in self._shared.items()}
        self.state = {
            f"{moment}/{name}": tf.Variable(tf.zeros(shape), trainable=False)
            for name, shape in shapes.items()
            for moment in ("mean", "square")
        }

    def learning_rate(self, step: tf.Tensor) -> tf.Tensor:
        recipe = self._recipe
        assert recipe.epochs is not None
        if recipe.schedule == "exponential":
            return recipe.learning_rate * 0.9 ** tf.cast(step // self._steps_per_epoch, tf.float32)
        progress = (tf.cast(step, tf.float32) + 0.5) / (recipe.epochs * self._steps_per_epoch)
        return recipe.learning_rate * tf.minimum(progress / _WARMUP, 0.5 + 0.5 * tf.cos(math.pi * progress))

    def apply(self, gradients: Mapping[str, Gradient], step: tf.Tensor) -> None:
        """One update; `step` counts from 0. Of a sparse gradient, only its rows move."""
        gradients = {name: self._masked(name, _deduplicated(each)) for name, each in gradients.items()}
        count = tf.cast(step + 1, tf.float32)
        base = _Update(self.learning_rate(step), _BETA1**count, _BETA2**count, self._clip_scale(gradients))
        for name, gradient in gradients.items():
            update = base._replace(learning_rate=base.learning_rate * self._multiplier(name))
            apply = self._apply_sparse if isinstance(gradient, tf.IndexedSlices) else self._apply_dense
            apply(name, self._weights[name].variable, gradient, update)
        for name in self._shared:
            self._apply_tied(name, gradients[name], base)

    def _masked(self, name: str, gradient: Gradient) -> Gradient:
        """With zeros for the entries that concern only kept tags."""
        weight = self._weights[name]
        if not (self._kept_tags and weight.tag_axes):
            return gradient
        tags = np.indices(tuple(weight.variable.shape))[list(weight.tag_axes)] // weight.entries_per_tag
        return gradient * (tags >= self._kept_tags).any(0).astype(np.float32)

    def _multiplier(self, name: str) -> float:
        if not self._kept_tags:
            return 1.0
        return _NEW_TAG_MULTIPLIER if self._weights[name].tag_axes else _SHARED_MULTIPLIER

    def _clip_scale(self, gradients: Mapping[str, Gradient]) -> tf.Tensor | None:
        if not (limit := self._recipe.clip_norm):
            return None
        return limit / tf.maximum(tf.linalg.global_norm(list(gradients.values())), limit)

    def _moments(self, name: str) -> tuple[tf.Tensor, tf.Tensor]:
        return self.state[f"mean/{name}"].handle, self.state[f"square/{name}"].handle

    def _apply_dense(self, name: str, variable: tf.Variable, gradient: tf.Tensor, update: _Update) -> None:
        weight, (mean, square), rate = variable.handle, self._moments(name), update.learning_rate
        if self._decay:
            tf.raw_ops.AssignSubVariableOp(resource=weight, value=rate * self._decay * _value(weight))
        tf.raw_ops.ResourceApplyAdam(
            var=weight, m=mean, v=square, beta1_power=update.beta1_power, beta2_power=update.beta2_power,
            lr=rate, beta1=_BETA1, beta2=_BETA2, epsilon=_EPSILON, grad=update.clipped(gradient),
        )  # fmt: skip

    def _apply_sparse(
        self, name: str, variable: tf.Variable, gradient: tf.IndexedSlices, update: _Update
    ) -> None:
        """Lazy Adam: the other rows keep their moments, and no row decays."""
        rows, values = tf.expand_dims(gradient.indices, 1), update.clipped(gradient.values)
        mean, square = self._moments(name)
        new_mean = _moving_average(mean, rows, values, _BETA1)
        new_square = _moving_average(square, rows, tf.square(values), _BETA2)
        step_size = -update.learning_rate * tf.sqrt(1 - update.beta2_power) / (1 - update.beta1_power)
        change = step_size * new_mean / (tf.sqrt(new_square) + _EPSILON)
        tf.raw_ops.ResourceScatterNdAdd(ref=variable.handle, indices=rows, updates=change)

    def _apply_tied(self, name: str, gradient: tf.Tensor, update: _Update) -> None:
        """Updates the shared weights from zero, and adds each one's change to the tags that share it."""
        shared = self._shared[name]
        tf.raw_ops.AssignVariableOp(resource=shared.handle, value=tf.zeros(shared.shape))
        self._apply_dense(f"ties/{name}", shared, tf.matmul(gradient, self._groups, transpose_b=True), update)
        change = tf.matmul(_value(shared.handle), self._groups)
        tf.raw_ops.AssignAddVariableOp(resource=self._weights[name].variable.handle, value=change)


def _tag_groups(tags: Sequence[str]) -> np.ndarray | None:
    """`[prefixes and types, tags]`: which tags have each."""
    parts = [split_tag(tag) for tag in tags]
    groups = sorted({(side, each[side]) for each in parts if each[1] for side in (0, 1)})
    rows = [[each[side] == name for each in parts] for side, name in groups]
    return np.array(rows, np.float32) if rows else None


def _value(handle: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32)


def _deduplicated(gradient: Gradient) -> Gradient:
    if not isinstance(gradient, tf.IndexedSlices):
        return gradient
    rows, places = tf.unique(gradient.indices)
    return tf.IndexedSlices(tf.math.unsorted_segment_sum(gradient.values, places, tf.size(rows)), rows)


def _moving_average(moment: tf.Tensor, rows: tf.Tensor, values: tf.Tensor, decay: float) -> tf.Tensor:
    blended = decay * tf.raw_ops.ResourceGatherNd(resource=moment, indices=rows, dtype=tf.float32)
    blended += (1 - decay) * values
    tf.raw_ops.ResourceScatterNdUpdate(ref=moment, indices=rows, updates=blended)
    return blended
