"""A linear-chain CRF in TensorFlow operations, with the signatures of `tfa.text`.

A path scores the sum of its tags' `inputs [batch, time, tags]` and of `transition_params`
`[previous, next]` between them. Its probability is exp(score) / Z, where Z sums over all paths.
What stands past a sequence's length is never read.

Each function has a `flat_` twin on scores `[tokens, tags]` laid end to end, whose memory follows the
number of tokens however unequal the lengths are.
"""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from chaintag.model.neural.kernels.packing import Packing, Sequences, Tensors, matrix

FORBIDDEN = -1e9  # the score of what must not happen; unlike -inf, it can be multiplied by 0
_MODERATE = 50.0  # sums of a few such scores can be exponentiated in float64


def crf_log_likelihood(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> tuple[tf.Tensor, tf.Tensor]:
    """The log probability `[batch]` of the given tags, and the transitions."""
    score = crf_sequence_score(inputs, tag_indices, sequence_lengths, transition_params)
    return score - crf_log_norm(inputs, sequence_lengths, transition_params), transition_params


def crf_sequence_score(
    inputs: Any, tag_indices: Any, sequence_lengths: Any, transition_params: Any
) -> tf.Tensor:
    """The score `[batch]` of the given tags."""
    scores, transitions, sequences = _flat(inputs, transition_params, sequence_lengths)
    return flat_sequence_score(
        scores, sequences.flatten(tf.cast(tag_indices, tf.int32)), transitions, sequences
    )


def crf_log_norm(inputs: Any, sequence_lengths: Any, transition_params: Any) -> tf.Tensor:
    """log Z `[batch]`. Its gradient is the expected count of each tag and each transition."""
    return flat_log_norm(*_flat(inputs, transition_params, sequence_lengths))


def crf_marginals(inputs: Any, sequence_lengths: Any, transition_params: Any) -> tf.Tensor:
    """The probability of each tag at each token, `[batch, time, tags]`, and 0 on padding."""
    scores, transitions, sequences = _flat(inputs, transition_params, sequence_lengths)
    return sequences.pad(flat_marginals(scores, transitions, sequences), tf.shape(inputs)[1])


def crf_decode(potentials: Any, transition_params: Any, sequence_length: Any) -> tuple[tf.Tensor, tf.Tensor]:
    """The best tags `[batch, time]`, 0 on padding, and their score `[batch]`, by Viterbi's algorithm."""
    scores, transitions, sequences = _flat(potentials, transition_params, sequence_length)
    tags, best = flat_decode(scores, transitions, sequences)
    return sequences.pad(tags, tf.shape(potentials)[1]), best


def with_edges(scores: tf.Tensor, begin: tf.Tensor, end: tf.Tensor, sequences: Sequences) -> tf.Tensor:
    """Flat scores with `begin [tags]` added at each sequence's first token, and `end` at its last."""
    is_edge = tf.cast(tf.stack([sequences.time, sequences.remaining], 1) == 0, tf.float32)
    return scores + is_edge[:, :1] * begin + is_edge[:, 1:] * end


def flat_sequence_score(
    scores: tf.Tensor, tags: tf.Tensor, transitions: tf.Tensor, sequences: Sequences
) -> tf.Tensor:
    own = tf.gather_nd(scores, tf.stack([sequences.items, tags], 1))
    arriving = tf.gather_nd(transitions, tf.stack([tf.roll(tags, 1, 0), tags], 1))
    return sequences.sum(own + tf.where(sequences.time > 0, arriving, 0.0))


def flat_log_norm(scores: tf.Tensor, transitions: tf.Tensor, sequences: Sequences) -> tf.Tensor:
    @tf.custom_gradient
    def log_norm(scores: tf.Tensor, transitions: tf.Tensor) -> tuple[tf.Tensor, Any]:
        chain = _ForwardBackward(scores, transitions, sequences)
        through = chain.log_alpha + chain.log_beta  # [tokens, tags]: all paths through this tag here
        log_z = tf.reduce_logsumexp(through, 1, keepdims=True)  # the same at each token of a sequence

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            weight = tf.gather(tf.cast(upstream, tf.float64), sequences.segment_ids)[:, None]
            score_gradients = weight * tf.exp(through - log_z)
            return tf.cast(score_gradients, tf.float32), tf.cast(
                chain.expected_transitions(log_z, weight), tf.float32
            )

        once = tf.where(sequences.time > 0, tf.constant(0, tf.float64), log_z[:, 0])
        return tf.cast(sequences.sum(once), tf.float32), gradient

    return log_norm(scores, transitions)


def flat_marginals(scores: tf.Tensor, transitions: tf.Tensor, sequences: Sequences) -> tf.Tensor:
    chain = _ForwardBackward(scores, transitions, sequences)
    return tf.cast(tf.nn.softmax(chain.log_alpha + chain.log_beta), tf.float32)


def flat_decode(
    scores: tf.Tensor, transitions: tf.Tensor, sequences: Sequences
) -> tuple[tf.Tensor, tf.Tensor]:
    packing, size = Packing(sequences), scores.shape[1]
    outgoing, incoming = tf.expand_dims(transitions, 0), tf.transpose(transitions)

    # An argmax over all pairs is slow, so only maxima are kept, and backtracking recomputes the backpointers.
    def forward(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        best = state[0] + inputs[0]
        return [tf.reduce_max(tf.expand_dims(best, 2) + outgoing, 1)], [best]

    def backward(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
        tags = tf.expand_dims(tf.argmax(inputs[0] + state[0], 1, output_type=tf.int32), 1)
        return [tf.gather_nd(incoming, tags)], [tags]

    (best,) = packing.scan(forward, [packing.pack(scores, packing.forward)], [matrix(size)], [matrix(size)])
    (tags,) = packing.scan(backward, [best], [matrix(size)], [matrix(1, tf.int32)], reverse=True)
    at_end = tf.where(
        sequences.remaining > 0, 0.0, tf.gather(tf.reduce_max(best.concat(), 1), packing.forward)
    )
    tags = tf.gather(tf.reshape(tags.concat(), [-1]), packing.forward)
    return tags, sequences.sum(at_end)


def _flat(inputs: Any, transitions: Any, lengths: Any) -> tuple[tf.Tensor, tf.Tensor, Sequences]:
    sequences = Sequences(tf.cast(lengths, tf.int32))
    return sequences.flatten(tf.cast(inputs, tf.float32)), tf.cast(transitions, tf.float32), sequences


class _ForwardBackward:
    """The forward-backward algorithm, in float64 logarithms.

    With moderate scores, a step is a matrix product with exp(transitions). Larger ones would
    underflow there, and take the slower sum over all pairs.
    """

    def __init__(self, scores: tf.Tensor, transitions: tf.Tensor, sequences: Sequences) -> None:
        scores, transitions = tf.stop_gradient(scores), tf.stop_gradient(transitions)
        self._moderate = tf.logical_and(_is_moderate(scores), _is_moderate(transitions))
        self._scores, self._transitions = tf.cast(scores, tf.float64), tf.cast(transitions, tf.float64)
        self._sequences = sequences
        packing = Packing(sequences)
        slots = packing.forward, packing.backward
        packed = [packing.pack(self._scores, each) for each in slots]

        def sweeps(product: Callable[[tf.Tensor], Callable[[tf.Tensor], tf.Tensor]]) -> Tensors:
            onwards, back = product(self._transitions), product(tf.transpose(self._transitions))

            def step(state: Tensors, inputs: Tensors) -> tuple[Tensors, Tensors]:
                return [onwards(state[0] + inputs[0]), back(state[1] + inputs[1])], state

            specs = [matrix(scores.shape[1], tf.float64)] * 2
            return [messages.concat() for messages in packing.scan(step, packed, specs, specs)]

        swept = tf.cond(self._moderate, lambda: sweeps(_by_matmul), lambda: sweeps(_by_pairs))
        before, self.log_beta = map(tf.gather, swept, slots)
        self.log_alpha = before + self._scores  # [tokens, tags]; `log_beta` leaves out the token's own score

    def expected_transitions(self, log_z: tf.Tensor, weight: tf.Tensor) -> tf.Tensor:
        """The weighted sum, over tokens, of the probability of each `[previous, next]` that ends there."""
        previous = tf.roll(self.log_alpha, 1, 0)
        shift = tf.reduce_max(previous, 1, keepdims=True)
        previous -= shift
        onward = self._scores + self.log_beta + shift - log_z
        onward = tf.where(self._sequences.time[:, None] > 0, onward, tf.constant(FORBIDDEN, tf.float64))

        def by_matmul() -> tf.Tensor:
            capped = tf.exp(tf.minimum(onward, 600.0))  # only tags that nothing leads to get there
            return tf.matmul(tf.exp(previous), weight * capped, transpose_a=True) * tf.exp(self._transitions)

        def by_pairs() -> tf.Tensor:
            pairs = tf.exp(previous[:, :, None] + self._transitions + onward[:, None, :])
            return tf.reduce_sum(weight[:, :, None] * pairs, 0)

        return tf.cond(self._moderate, by_matmul, by_pairs)


def _is_moderate(scores: tf.Tensor) -> tf.Tensor:
    return tf.reduce_all(tf.logical_or(tf.abs(scores) < _MODERATE, scores < FORBIDDEN / 10))


def _by_matmul(transitions: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
    factors = tf.exp(transitions)

    def product(logs: tf.Tensor) -> tf.Tensor:
        shift = tf.reduce_max(logs, 1, keepdims=True)
        return tf.math.log(tf.matmul(tf.exp(logs - shift), factors)) + shift

    return product


def _by_pairs(transitions: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
    return lambda logs: tf.reduce_logsumexp(tf.expand_dims(logs, 2) + transitions, 1)
