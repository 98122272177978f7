"""How one pass through the network is computed: its noise, its kernels and their precision."""

from dataclasses import dataclass

import tensorflow as tf

from chaintag.model.neural.packing import round_up


@dataclass
class Mode:
    """The defaults are those of tagging: no noise, float32, and the CPU's kernels."""

    seed: tf.Tensor | None = None  # int64, in training; all noise is a function of it
    dropout: float = 0.0
    word_dropout: float = 0.0
    dtype: tf.DType = tf.float32  # of the operands of matrix products
    stock: bool = False  # run Keras's own recurrent layers, which use cuDNN on a GPU
    _draws: int = 0

    @property
    def training(self) -> bool:
        return self.seed is not None

    def random_bytes(self, rows: tf.Tensor, columns: int) -> tf.Tensor:
        """Uniform values from 0 to 255. Four come from each draw, since drawing is slow."""
        self._draws += 1
        seed = tf.stack([self.seed, tf.constant(self._draws, tf.int64)])
        words = -(-columns // 4)
        bits = tf.random.stateless_uniform([rows, words], seed, None, None, tf.int32, alg="philox")
        values = tf.reshape(tf.bitcast(bits, tf.uint8), [rows, 4 * words])
        return values[:, :columns] if columns % 4 else values

    def drop(
        self, values: tf.Tensor, rate: float | None = None, groups: tf.Tensor | None = None
    ) -> tf.Tensor:
        """Dropout on a matrix, with the rate rounded to 256ths."""
        threshold = round(256 * (self.dropout if rate is None else rate))
        if not self.training or not threshold:
            return values
        rows = tf.shape(values)[0] if groups is None else tf.reduce_max(groups) + 1
        kept = self.random_bytes(rows, values.shape[1]) >= threshold
        scale = tf.cast(kept, tf.float32) * (256 / (256 - threshold))
        return values * (scale if groups is None else tf.gather(scale, groups))


def with_round_rows(values: tf.Tensor) -> tf.Tensor:
    rows = tf.shape(values)[:1]
    padded = tf.pad(values, tf.pad(tf.expand_dims(round_up(rows) - rows, 1), [[0, 1], [1, 0]]))
    padded.set_shape([None, values.shape[1]])
    return padded
