"""The CRF as a Keras layer."""

import warnings
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from chaintag.model.neural import crf_ops
from chaintag.model.neural.crf_ops import FORBIDDEN
from chaintag.model.neural.kernels.packing import Sequences
from chaintag.model.neural.layers.weights import Weight

_MAX_ERROR_MASS = 0.49  # a half, less room for rounding


@keras.saving.register_keras_serializable(package="chaintag")
class CRF(keras.layers.Layer):
    """A linear-chain CRF over scores `[batch, time, tags]`, with transition, begin and end scores.

    Calling the layer gives the best tags `[batch, time]`, with 0 on padding. Called on `[scores, gold]`,
    it also adds the negative log likelihood of the gold tags to the model's losses. Padding goes at the
    end of a row; calls learn of it from a Keras mask, and the other methods from `lengths [batch]`.

        crf = CRF()
        trainer = keras.Model([words, gold], crf([scores, gold], mask=mask))
        tagger = keras.Model(words, crf(scores, mask=mask))

    Args:
        legal: three boolean arrays: which tags may begin a sequence, which `[previous, next]` may
            follow one another, and which may end it. Other paths have no probability.
        ops: "own", or "addons" for the functions of `tfa.text`.
    """

    def __init__(self, legal: Sequence[Any] | None = None, ops: str = "own", **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})  # half precision cannot hold sums over paths
        if ops not in ("own", "addons"):
            raise ValueError(f"ops must be 'own' or 'addons', not {ops!r}.")
        self.ops = ops
        self._legal = None if legal is None else tuple(np.asarray(each, dtype=bool) for each in legal)
        self.supports_masking = True
        self.supports_jit = False  # the loops have a shape of their own at each step

    def build(self, input_shape: Any) -> None:
        input_shape = _scores_shape(input_shape)
        if len(input_shape) != 3 or input_shape[-1] is None:
            raise ValueError(f"CRF takes scores of shape [batch, time, tags], not {tuple(input_shape)}.")
        tags = input_shape[-1]
        shapes = [(tags,), (tags, tags), (tags,)]
        if self._legal is not None and (given := [each.shape for each in self._legal]) != shapes:
            raise ValueError(f"For {tags} tags, legal must have the shapes {shapes}, not {given}.")
        self.begin, self.transitions, self.end = (
            self.add_weight(name=name, shape=shape, initializer="zeros", trainable=self.trainable)
            for name, shape in zip(("begin", "transitions", "end"), shapes, strict=True)
        )
        self.built = True

    def call(self, inputs: Any, mask: Any = None) -> tf.Tensor:
        scores, mask = _first(inputs), _first(mask)
        lengths = None if mask is None else lengths_of(mask)
        if scores is not inputs:
            self.add_loss(-tf.reduce_mean(self.log_likelihood(scores, inputs[1], lengths)))
        return self.decode(scores, lengths)

    def decode(self, scores: Any, lengths: Any = None) -> tf.Tensor:
        """The best tags `[batch, time]`."""
        scores, transitions, lengths = self._folded(scores, lengths)
        tags, _ = self._functions().crf_decode(scores, transitions, lengths)
        return (
            tags if self.ops == "own" else tf.where(tf.sequence_mask(lengths, tf.shape(scores)[1]), tags, 0)
        )

    def log_likelihood(self, scores: Any, tags: Any, lengths: Any = None) -> tf.Tensor:
        """The log probability `[batch]` of `tags [batch, time]`."""
        scores, transitions, lengths = self._folded(scores, lengths)
        tags = tf.where(tf.sequence_mask(lengths, tf.shape(scores)[1]), tf.cast(tags, tf.int32), 0)
        return self._functions().crf_log_likelihood(scores, tags, lengths, transitions)[0]

    def partial_log_likelihood(self, scores: Any, possible: Any, lengths: Any = None) -> tf.Tensor:
        """The log probability `[batch]` of all paths through `possible [batch, time, tags]`, booleans."""
        scores, transitions, lengths = self._folded(scores, lengths)
        both = tf.concat([tf.where(possible, scores, FORBIDDEN), scores], 0)
        inside, total = tf.split(self._functions().crf_log_norm(both, tf.tile(lengths, [2]), transitions), 2)
        return inside - total

    def flat_log_likelihood(
        self, scores: tf.Tensor, possible: tf.Tensor, sentences: Sequences, is_exact: bool
    ) -> tf.Tensor:
        """`partial_log_likelihood` of unpadded `[tokens, tags]`; `is_exact` if each has one possible tag."""
        tags = tf.argmax(tf.cast(possible, tf.float32), 1, tf.int32)
        if self.ops == "addons":
            padded, lengths = sentences.pad(scores), sentences.lengths
            if is_exact:
                return self.log_likelihood(padded, sentences.pad(tags), lengths)
            return self.partial_log_likelihood(
                padded, sentences.pad(tf.cast(possible, tf.int32)) > 0, lengths
            )
        begin, transitions, end = self.chain()
        scores = crf_ops.with_edges(scores, begin, end, sentences)
        if is_exact:
            inside = crf_ops.flat_sequence_score(scores, tags, transitions, sentences)
        else:
            inside = crf_ops.flat_log_norm(tf.where(possible, scores, FORBIDDEN), transitions, sentences)
        return inside - crf_ops.flat_log_norm(scores, transitions, sentences)

    def marginals(self, scores: Any, lengths: Any = None, temperature: Any = 1.0) -> tf.Tensor:
        """The probability of each tag, `[batch, time, tags]`, with all scores divided by `temperature`."""
        scores, transitions, lengths = self._folded(scores, lengths, temperature)
        return crf_ops.crf_marginals(scores, lengths, transitions)

    def decode_with_marginals(
        self, scores: Any, lengths: Any = None, temperature: Any = 1.0
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """`decode` and `marginals`, in less time than the two take.

        If the error probabilities of the tokens' likeliest tags sum to less than a half, the path of those
        tags has more than half of the probability (the union bound). It is then the best: Viterbi is skipped.
        """
        marginals = self.marginals(scores, lengths, temperature)
        likeliest = tf.argmax(marginals, 2, tf.int32)
        is_sure = (
            tf.reduce_sum(tf.reduce_sum(marginals, 2) - tf.reduce_max(marginals, 2), 1) < _MAX_ERROR_MASS
        )

        def search() -> tf.Tensor:
            unsure = tf.where(is_sure, 0, _lengths(scores, lengths))
            return tf.where(is_sure[:, None], likeliest, self.decode(scores, unsure))

        return tf.cond(tf.reduce_all(is_sure), lambda: likeliest, search), marginals

    def chain(self, temperature: Any = 1.0) -> list[tf.Tensor]:
        """The begin, transition and end scores, with `FORBIDDEN` for what is not legal."""
        weights = [
            tf.convert_to_tensor(each) / temperature for each in (self.begin, self.transitions, self.end)
        ]
        if self._legal is None:
            return weights
        return [tf.where(legal, each, FORBIDDEN) for legal, each in zip(self._legal, weights, strict=True)]

    def declared_weights(self) -> dict[str, Weight]:
        return {
            "begin": Weight(self.begin, tag_axes=(0,)),
            "transitions": Weight(self.transitions, tag_axes=(0, 1)),
            "end": Weight(self.end, tag_axes=(0,)),
        }

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        return _first(mask)

    def compute_output_shape(self, input_shape: Any) -> tuple[int | None, ...]:
        return tuple(_scores_shape(input_shape)[:2])

    def compute_output_spec(self, inputs: Any, mask: Any = None) -> Any:
        return keras.KerasTensor(_first(inputs).shape[:2], dtype="int32")  # only Keras 3 asks

    def get_config(self) -> dict[str, Any]:
        legal = None if self._legal is None else [each.tolist() for each in self._legal]
        return {**super().get_config(), "legal": legal, "ops": self.ops}

    def _folded(self, scores: Any, lengths: Any, temperature: Any = 1.0) -> tuple[tf.Tensor, ...]:
        """The scores with begin and end scores added, as both sets of functions take them."""
        scores = tf.cast(scores, tf.float32) / temperature
        if not self.built:
            self.build(scores.shape)
        width, lengths = tf.shape(scores)[1], _lengths(scores, lengths)
        begin, transitions, end = self.chain(temperature)
        is_first = tf.one_hot(0, width)[:, None]
        is_last = tf.one_hot(lengths - 1, width)[:, :, None]
        return scores + is_first * begin + is_last * end, transitions, lengths

    def _functions(self) -> Any:
        if self.ops == "own":
            return crf_ops
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # its end-of-life notice
            import tensorflow_addons
        return tensorflow_addons.text


class LocalSoftmax(CRF):
    """Each tag is learned by itself. Decoding is the CRF's with no scores of its own, so it stays legal."""

    def __init__(self, legal: Sequence[Any] | None = None, ops: str = "own", **kwargs: Any) -> None:
        super().__init__(legal, ops, **{**kwargs, "trainable": False})

    def log_likelihood(self, scores: Any, tags: Any, lengths: Any = None) -> tf.Tensor:
        return self.partial_log_likelihood(scores, tf.one_hot(tags, scores.shape[-1]) > 0, lengths)

    def partial_log_likelihood(self, scores: Any, possible: Any, lengths: Any = None) -> tf.Tensor:
        each = local_log_likelihood(scores, possible)
        if lengths is not None:
            each = tf.where(tf.sequence_mask(lengths, tf.shape(scores)[1]), each, 0.0)
        return tf.reduce_sum(each, 1)

    def flat_log_likelihood(
        self, scores: tf.Tensor, possible: tf.Tensor, sentences: Sequences, is_exact: bool
    ) -> tf.Tensor:
        return sentences.sum(local_log_likelihood(scores, possible))


def local_log_likelihood(scores: tf.Tensor, possible: tf.Tensor) -> tf.Tensor:
    """The log of the softmax's mass on the possible tags, along the last axis."""
    return tf.reduce_logsumexp(tf.where(possible, tf.nn.log_softmax(scores), FORBIDDEN), -1)


def lengths_of(mask: tf.Tensor) -> tf.Tensor:
    """The lengths in a mask `[batch, time]`, which must be padded at the end."""
    mask = tf.cast(mask, tf.bool)
    lengths = tf.reduce_sum(tf.cast(mask, tf.int32), 1)
    tf.debugging.assert_equal(
        mask,
        tf.sequence_mask(lengths, tf.shape(mask)[1]),
        message="CRF needs its padding at the end of a row.",
    )
    return lengths


def _lengths(scores: Any, lengths: Any) -> tf.Tensor:
    shape = tf.shape(scores)
    return tf.fill(shape[:1], shape[1]) if lengths is None else tf.cast(lengths, tf.int32)


def _first(inputs: Any) -> Any:
    return inputs[0] if isinstance(inputs, list | tuple) else inputs


def _scores_shape(shapes: Any) -> Any:
    return shapes[0] if isinstance(shapes[0], list | tuple | tf.TensorShape) else shapes
