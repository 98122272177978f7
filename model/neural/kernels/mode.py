"""How one pass through the network is computed: its dropout, its kernels and their precision."""

from dataclasses import dataclass, field

import tensorflow as tf

from chaintag.model.neural.kernels.packing import round_up
from chaintag.model.neural.settings import Recipe


@dataclass
class Mode:
    """The defaults are those of tagging: no dropout, float32, and the CPU's kernels."""

    seed: tf.Tensor | None = None  # int64, in training; all random masks are a function of it
    recipe: Recipe = field(default_factory=Recipe)  # the dropout rates
    dtype: tf.DType = tf.float32  # of the operands of matrix products
    keras_rnn: bool = False  # run Keras's own recurrent layers, which use cuDNN on a GPU
    _draws: int = 0

    @property
    def training(self) -> bool:
        return self.seed is not None

    def bernoulli_mask(self, count: tf.Tensor, probability: float | tf.Tensor) -> tf.Tensor:
        """`count` booleans, each true with that probability."""
        return tf.random.stateless_uniform([count], self._next_seed(), alg="philox") < probability

    def dropout(self, values: tf.Tensor, rate: float) -> tf.Tensor:
        """Dropout on a matrix. Drawing is slow, so each value gets one byte, and the rate is in 256ths."""
        threshold = round(256 * rate)
        if not self.training or not threshold:
            return values
        rows, columns = tf.shape(values)[0], values.shape[1]
        draws = -(-columns // 4)
        bits = tf.random.stateless_uniform(
            [rows, draws], self._next_seed(), None, None, tf.int32, alg="philox"
        )
        kept = tf.reshape(tf.bitcast(bits, tf.uint8), [rows, 4 * draws])[:, :columns] >= threshold
        return values * (tf.cast(kept, tf.float32) * (256 / (256 - threshold)))

    def _next_seed(self) -> tf.Tensor:
        self._draws += 1
        return tf.stack([self.seed, tf.constant(self._draws, tf.int64)])


def with_bucketed_rows(values: tf.Tensor) -> tf.Tensor:
    rows = tf.shape(values)[:1]
    spare = tf.zeros(tf.concat([round_up(rows) - rows, values.shape[1:]], 0), values.dtype)
    return tf.concat([values, spare], 0)  # several times as fast as `tf.pad`
