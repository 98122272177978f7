"""The Keras model that `fit` trains: the network, its loss and one step."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from chaintag.data_utils.batches import Batch
from chaintag.model.neural.crf import local_log_likelihood
from chaintag.model.neural.features.representation import Words
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences
from chaintag.model.neural.layers.weights import Weight
from chaintag.model.neural.network import ForwardPass, Network
from chaintag.model.neural.private_apis import BuiltModel
from chaintag.model.neural.settings import Recipe
from chaintag.model.neural.training.optimizer import Adam, Gradient
from chaintag.model.transformer.feature_file import FeatureFile

_FIRST_PASS_WEIGHT = 0.5


class Example(NamedTuple):
    """A batch with its strings encoded, which `tf.data` does on the CPU while the last step runs."""

    words: Words
    lengths: tf.Tensor  # [batch]
    targets: tf.Tensor  # [batch, time]: rows of the table of possible tags
    documents: tf.Tensor  # [batch]
    weights: tf.Tensor  # [batch]
    step: tf.Tensor
    seed: tf.Tensor

    @classmethod
    def of(cls, batch: Batch, network: Network, features: FeatureFile | None = None) -> "Example":
        sentences = Sequences(batch.lengths)
        precomputed = []
        if features is not None:
            layers = tf.numpy_function(features.read, [batch.starts, batch.lengths], tf.float16)
            precomputed.append(tf.ensure_shape(layers, [None, *features.shape]))
        return cls(network.encode(sentences.flatten(batch.tokens), sentences, *precomputed), *batch[2:])


@dataclass(eq=False)
class Objective:
    """The loss of a batch and its gradients."""

    network: Network
    possible: np.ndarray  # [targets, tags]
    recipe: Recipe
    dtype: tf.DType
    keras_rnn: bool

    @property
    def weights(self) -> dict[str, Weight]:
        return {
            name: each for name, each in self.network.declared_weights().items() if each.variable.trainable
        }

    def forward(self, example: Example) -> ForwardPass:
        mode = Mode(example.seed, self.recipe, self.dtype, self.keras_rnn)
        return self.network(
            example.words, sentences=Sequences(example.lengths), documents=example.documents, mode=mode
        )

    def loss(self, example: Example) -> tf.Tensor:
        """The negative log likelihood over the nominal batch size, so that all sentences weigh the same."""
        sentences = Sequences(example.lengths)
        scores, first = self.forward(example)
        possible = tf.gather(self.possible, sentences.flatten(example.targets))
        is_exact = len(self.possible) == scores.shape[1]  # every token is labelled
        log_likelihood = self.network.decoder.flat_log_likelihood(scores, possible, sentences, is_exact)
        if first is not None:
            log_likelihood += _FIRST_PASS_WEIGHT * sentences.sum(local_log_likelihood(first, possible))
        return -tf.reduce_sum(log_likelihood * example.weights) / self.recipe.batch_size

    def gradients(self, example: Example) -> tuple[tf.Tensor, dict[str, Gradient]]:
        """Summed over all replicas."""
        with tf.GradientTape() as tape:
            loss = self.loss(example)
        weights = self.weights
        gradients = tape.gradient(loss, {name: each.variable for name, each in weights.items()})
        gradients = {
            name: each if weights[name].is_sparse else tf.convert_to_tensor(each)
            for name, each in gradients.items()
        }
        if tf.distribute.has_strategy():
            return tf.distribute.get_replica_context().all_reduce("SUM", (loss, gradients))
        return loss, gradients


class Trainer(BuiltModel):
    def __init__(self, objective: Objective, adam: Adam) -> None:
        super().__init__()
        self.objective, self.adam = objective, adam
        self.loss_sum = tf.Variable(0.0, trainable=False)
        self.built = True
        self.compile(optimizer="sgd", jit_compile=False)  # `fit` wants one; `adam` makes the updates

    def train_step(self, example: Example) -> None:
        loss, gradients = self.objective.gradients(example)
        self.adam.apply(gradients, example.step)
        tf.raw_ops.AssignAddVariableOp(resource=self.loss_sum.handle, value=loss)

    def make_train_function(self, force: bool = False) -> Any:
        """One trace for all batches. Keras 3 would trace anew for each of the first few shapes, and it
        fails to reduce a step's logs over several workers."""

        @tf.function(autograph=False)
        def step(batches: Any) -> dict[str, Any]:
            self.distribute_strategy.run(
                tf.autograph.experimental.do_not_convert(self.train_step), (next(batches),)
            )
            return {}

        self.train_function = step
        return step
