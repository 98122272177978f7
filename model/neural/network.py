"""The network of the blog post in its three stages: word representation, context, decoding."""

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from chaintag.data_utils.schemes import legal_transitions
from chaintag.model.neural.crf import CRF, LocalSoftmax
from chaintag.model.neural.features.representation import WordRepresentation, Words
from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences
from chaintag.model.neural.layers.dense import TagScores
from chaintag.model.neural.layers.document import DocumentContext
from chaintag.model.neural.layers.recurrent import Recurrent
from chaintag.model.neural.layers.weights import Weight, weights_of
from chaintag.model.neural.spec import ModelSpec


class ForwardPass(NamedTuple):
    scores: tf.Tensor  # [tokens, tags]
    first_scores: tf.Tensor | None = None  # those before the document corrected them


class Network(keras.layers.Layer):
    """From the words of a batch to tag scores `[tokens, tags]`, which `decoder` turns into tags."""

    def __init__(self, spec: ModelSpec, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary = spec.vocabulary
        sizes, tags = spec.architecture, len(spec.tags)
        self.words = WordRepresentation(spec.features(), sizes.projection)
        self.precomputed_specs = [
            each.precomputed_spec for each in self.words.features if each.precomputed_spec is not None
        ]
        self.encoder = Recurrent(sizes.encoder, self.words.size, sizes.units, return_sequences=True)
        self.scores = TagScores(self.encoder.size, tags)
        self.document = (
            DocumentContext(self.encoder.size, sizes.context_units, tags) if sizes.context_units else None
        )
        decoder = CRF if sizes.decoder == "crf" else LocalSoftmax
        self.decoder = decoder(legal_transitions(spec.tags, spec.scheme), spec.crf_ops)
        self.decoder.build((None, None, tags))
        self.built = True

    def encode(self, tokens: tf.Tensor, sentences: Sequences, *precomputed: tf.Tensor) -> Words:
        """Flat strings as the numbers that `call` takes. It reads no weight, so `tf.data` can run it."""
        return self.words.encode(TokenBatch(tokens, sentences, self.vocabulary), precomputed)

    def call(self, words: Words, sentences: Sequences, documents: tf.Tensor, mode: Mode) -> ForwardPass:
        """`documents` numbers each sentence's own, from 0."""
        # 1. Word representation: pretrained vectors beside what the characters say.
        table, rows = self.words(words, mode=mode)

        # 2. Context: the BiLSTM over the sentence.
        frozen = self.words.frozen_columns
        outputs = self.encoder(table, rows, sequences=sentences, mode=mode, frozen_columns=frozen)
        outputs = mode.dropout(outputs, mode.recipe.dropout)

        # 3. Decoding starts from a score for each tag, which the rest of the document may correct.
        scores = self.scores(outputs)
        if self.document is None:
            return ForwardPass(scores)
        same_word = tf.gather(words.lowercased, words.of_token)
        corrections = self.document(outputs, same_word, documents, sentences=sentences, mode=mode)
        return ForwardPass(scores + corrections, scores)

    def declared_weights(self) -> dict[str, Weight]:
        """All but the frozen vectors, under the names that a model folder has for them."""
        return self.words.declared_weights() | weights_of(
            encoder=self.encoder, scores=self.scores, document=self.document, decoder=self.decoder
        )

    def named_variables(self) -> dict[str, tf.Variable]:
        return {name: weight.variable for name, weight in self.declared_weights().items()}
