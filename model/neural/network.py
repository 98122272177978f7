"""The network of the blog post in its three stages: word representation, context, decoding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf

from chaintag.data_utils.schemes import legal_transitions
from chaintag.model.neural.crf import CRF, LocalSoftmax
from chaintag.model.neural.layers.characters import CharacterLayer
from chaintag.model.neural.layers.document import DocumentContext
from chaintag.model.neural.layers.linear import Linear
from chaintag.model.neural.layers.recurrent import Recurrent
from chaintag.model.neural.layers.vectors import FrozenVectors, LearnedVectors
from chaintag.model.neural.mode import Mode
from chaintag.model.neural.packing import Sequences
from chaintag.model.neural.settings import Architecture
from chaintag.model.neural.vocabulary import Vocabulary, Words


class Blueprint(NamedTuple):
    """All that a network is built from. Networks of one blueprint share its frozen vectors."""

    architecture: Architecture
    vocabulary: Vocabulary
    frozen: Sequence[FrozenVectors]
    word_counts: np.ndarray
    tags: list[str]
    scheme: str
    crf_ops: str


class Network(keras.layers.Layer):
    """From the words of a batch to tag scores `[tokens, tags]`, which `decoder` turns into tags."""

    def call(self, words: Words, sentences: Sequences, documents: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        """The scores of each pass; the last count. `documents` numbers each sentence's own, from 0."""
        # 1. Word representation, once for each distinct word.
        parts = [self._vectors(words, mode)]
        if self.characters is not None:
            parts.append(self.characters(words.characters, words.lengths, mode=mode))
        table, rows = tf.concat(parts, 1), words.of_token
        x = self.x
        features = None
        if self.casing:
            features = tf.concat(
                [words.casing, *(tf.cast(ids == 0, tf.float32)[:, None] for ids in self._ids)], 1
            )
        if (
            mode.training and x.get("scope", 0) != 1
        ):  # dropout makes each token differ from the others of its word
            table = mode.drop(
                tf.gather(table, rows), x.get("din"), sentences.owner if x.get("scope") == 2 else None
            )
            features = None if features is None else tf.gather(features, rows)
            rows = sentences.items
        else:
            table = mode.drop(table, x.get("din"))
        if features is not None:
            table = tf.concat([table, features], 1)

        # 2. Context: of the sentence, then of the document.
        states = self.encoder(table, rows, sequences=sentences, mode=mode, frozen_columns=self.frozen_columns)
        states = mode.drop(states, None, sentences.owner if x.get("vout") else None)

        # 3. Scores for the decoder.
        passes = [self.scores(states)]
        if self.document is not None:
            same_word = tf.gather(words.lowercased, words.of_token)
            passes.append(
                passes[0] + self.document(states, same_word, documents, sequences=sentences, mode=mode)
            )
        return passes

    def __init__(self, blueprint: Blueprint, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        sizes, tags = blueprint.architecture, len(blueprint.tags)
        self.x = {k: float(v) for k, v in (p.split("=") for p in sizes.x.split(",") if p)}
        self.frozen = list(blueprint.frozen)
        size = sum(layer.size for layer in self.frozen)
        self.tunes_vectors = sizes.word_vectors == "trained"
        self.frozen_columns = 0 if self.tunes_vectors else size
        self.learned = self.characters = self.document = None
        if self.tunes_vectors:  # only the rows of training words would ever change, so only those are held
            self.learned = LearnedVectors(blueprint.word_counts, size, from_zero=True)
        elif sizes.word_vectors != "frozen":
            self.learned = LearnedVectors(blueprint.word_counts, sizes.learned_size, from_zero=False)
            size += self.learned.size
        if sizes.chars != "none":
            alphabet = blueprint.vocabulary.size("characters")
            self.characters = CharacterLayer(sizes.chars, alphabet, sizes.char_size, sizes.char_units)
            size += self.characters.size
        self.casing = sizes.casing
        size += 3 + len(self.frozen) if self.casing else 0
        self.encoder = Recurrent(sizes.encoder, size, sizes.units, every_state=True)
        self.scores = Linear(self.encoder.size, tags)
        if sizes.context_units:
            self.document = DocumentContext(self.encoder.size, sizes.context_units, tags, self.x)
        decoder = CRF if sizes.decoder == "crf" else LocalSoftmax
        self.decoder = decoder(legal_transitions(blueprint.tags, blueprint.scheme), blueprint.crf_ops)
        self.decoder.build((None, None, tags))
        self.built = True

    def named_weights(self) -> dict[str, Any]:
        """All but the frozen vectors, under the names that a model folder has for them."""
        found = {f"decoder/{name}": getattr(self.decoder, name) for name in ("begin", "transitions", "end")}
        for part in ("learned", "characters", "encoder", "scores", "document"):
            if (layer := getattr(self, part)) is not None:
                found |= {f"{part}/{name}": weight for name, weight in layer.named_weights().items()}
        # Keras 3 wraps TensorFlow's variables; Keras 2 has them bare.
        return {name: backing_variable(weight) for name, weight in found.items()}

    def _vectors(self, words: Words, mode: Mode) -> tf.Tensor:
        ids = list(words.vector_ids)
        if mode.training and mode.word_dropout and ids:
            kept = mode.random_bytes(tf.size(words.lengths), len(ids)) >= round(256 * mode.word_dropout)
            ids = [tf.where(kept[:, index], each, 0) for index, each in enumerate(ids)]
        object.__setattr__(self, "_ids", ids)
        vectors = [layer(each) for layer, each in zip(self.frozen, ids, strict=True)]
        if self.learned is None:
            return tf.concat(vectors, 1)
        learned = self.learned(words.learned_ids, mode=mode)
        return tf.concat(vectors, 1) + learned if self.tunes_vectors else tf.concat([*vectors, learned], 1)


def backing_variable(weight: Any) -> tf.Variable:
    return weight if isinstance(weight, tf.Variable) else weight.value
