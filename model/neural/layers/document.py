"""A second look at each token, knowing the rest of its document."""

from typing import Any

import keras
import tensorflow as tf

from chaintag.model.neural.layers.linear import Linear
from chaintag.model.neural.layers.recurrent import Recurrent
from chaintag.model.neural.mode import Mode
from chaintag.model.neural.packing import Sequences


class DocumentContext(keras.layers.Layer):
    def __init__(self, input_size: int, units: int, tags: int, x: dict, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.x = units, x
        self.summary = Linear(input_size, units + 1)
        self.parts = 2 + int(x.get("doc", 1)) + 2 * int(x.get("nb", 0))
        if x.get("lstm2"):
            self.mixer = Recurrent("bilstm", self.parts * units + 1, int(x["lstm2"]), every_state=True)
            width = self.mixer.size
        else:
            width = int(x.get("mlp", 128))
            self.mixer = Linear(self.parts * units + 1, width)
        self.scores = Linear(width, tags * (1 if x.get("lstm2") else 3))
        self.built = True

    def call(self, states, words, documents, sequences: Sequences, mode: Mode) -> tf.Tensor:
        x = self.x
        summary, salience = tf.split(tf.tanh(self.summary(states)), [self.units, 1], 1)
        weight = tf.exp(3 * salience)
        of_token = tf.gather(documents, sequences.owner)
        pairs, same = tf.unique(tf.cast(of_token, tf.int64) * 2**32 + tf.cast(words, tf.int64))
        weighted = tf.concat([weight * summary, weight], 1)
        others = tf.gather(tf.math.unsorted_segment_sum(weighted, same, tf.size(pairs)), same) - weighted
        parts = [summary, others / (others[:, -1:] + 0.5)]
        sums = sequences.sum(weighted)
        if x.get("doc", 1):
            rest = tf.gather(tf.math.unsorted_segment_sum(sums, documents, sequences.count), documents)
            parts.append(tf.gather(mode.drop(rest[:, :-1] / rest[:, -1:], x.get("dd", 0.3)), sequences.owner))
        if x.get("nb", 0):
            means = sums[:, :-1] / sums[:, -1:]
            for shift in (1, -1):
                ok = tf.cast(tf.roll(documents, shift, 0) == documents, tf.float32)[:, None]
                parts.append(tf.gather(mode.drop(tf.roll(means, shift, 0) * ok, 0.3), sequences.owner))
        joined = tf.concat(parts, 1)
        if x.get("lstm2"):
            mixed = self.mixer(joined, sequences.items, sequences=sequences, mode=mode)
            return self.scores(mode.drop(mixed, x.get("d2", 0.25)))
        mixed = mode.drop(tf.nn.relu(self.mixer(joined)), x.get("d2", 0.25))
        before, own, after = tf.split(self.scores(mixed), 3, 1)
        before = tf.pad(before[:-1], [[1, 0], [0, 0]]) * tf.cast(sequences.time > 0, tf.float32)[:, None]
        after = tf.pad(after[1:], [[0, 1], [0, 0]]) * tf.cast(sequences.remaining > 0, tf.float32)[:, None]
        return before + own + after

    def named_weights(self) -> dict[str, Any]:
        layers = {"summary": self.summary, "mixer": self.mixer, "scores": self.scores}
        return {f"{p}/{n}": w for p, layer in layers.items() for n, w in layer.named_weights().items()}
