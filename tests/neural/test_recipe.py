"""The arithmetic of training and of the document context, against NumPy and Keras's own."""

import random

import keras
import numpy as np
import pytest
import tensorflow as tf

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.errors import ChaintagError
from chaintag.glove import Vectors
from chaintag.model.core.job import TrainingJob
from chaintag.model.neural import family as neural
from chaintag.model.neural.features.vocabulary import TokenBatch
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences
from chaintag.model.neural.layers.document import DocumentContext
from chaintag.model.neural.layers.weights import Weight
from chaintag.model.neural.settings import Recipe
from chaintag.model.neural.training.epochs import EpochCallback
from chaintag.model.neural.training.loop import train_network
from chaintag.model.neural.training.optimizer import Adam
from chaintag.model.neural.training.planning import plan_network
from tests.neural_setup import sample, small_job


def test_the_document_context_equals_plain_loops():
    draw = np.random.default_rng(0)
    layer, lengths, documents = DocumentContext(5, 4, 3), [3, 1, 4, 2], [0, 1, 0, 1]
    layer.set_weights([draw.normal(size=each.shape) for each in layer.get_weights()])
    outputs, words = draw.normal(size=(10, 5)).astype("float32"), draw.integers(3, size=10)
    sentence, document = np.repeat(range(4), lengths), np.repeat(documents, lengths)

    def dense(part, values):
        return values @ part.kernel.numpy() + part.bias.numpy()

    summary, salience = np.split(np.tanh(dense(layer.summary, outputs)), [4], 1)
    weight, expected = np.exp(3 * salience), np.zeros((10, 3))
    for token in range(10):
        near = document == document[token]
        same = near & (words == words[token]) & (np.arange(10) != token)
        elsewhere = np.append((weight * summary)[same].sum(0), weight[same].sum()) / (
            weight[same].sum() + 0.5
        )
        topic = np.average(summary[near], 0, weight[near, 0])
        mixed = np.maximum(dense(layer.mixer, np.concatenate([summary[token], elsewhere, topic])), 0)
        for other, scores in zip(
            (token + 1, token, token - 1), dense(layer.scores, mixed).reshape(3, 3).T, strict=True
        ):
            if 0 <= other < 10 and sentence[other] == sentence[token]:
                expected[other] += scores
    sentences = Sequences(tf.constant(lengths))
    found = layer(
        tf.constant(outputs), tf.constant(words), tf.constant(documents), sentences=sentences, mode=Mode()
    )
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_the_schedules_equal_keras_schedules():
    schedules, steps = keras.optimizers.schedules, np.arange(0, 1000, 7)
    cosine, stairs = (
        Adam({}, Recipe(epochs=10, learning_rate=0.01, schedule=each), 100).learning_rate(tf.constant(steps))
        for each in ("cosine", "exponential")
    )
    decay = schedules.ExponentialDecay(0.01, 100, 0.9, staircase=True)
    np.testing.assert_allclose(stairs, [decay(step) for step in steps], rtol=1e-5)
    falling, rising = schedules.CosineDecay(0.01, 1000), schedules.PolynomialDecay(0.0, 20, 0.01)
    expected = [min(float(falling(step + 0.5)), float(rising(step + 0.5))) for step in steps]
    np.testing.assert_allclose(cosine, expected, atol=1e-7)


def test_clipping_equals_keras_global_clipping():
    draw = np.random.default_rng(0)
    mine, theirs = ([tf.Variable(tf.zeros(shape)) for shape in ([3, 2], [4])] for _ in range(2))
    recipe = Recipe(epochs=1, learning_rate=0.01, schedule="exponential", clip_norm=2.0)
    adam = Adam(dict(zip("ab", map(Weight, mine), strict=True)), recipe, 100)
    stock = keras.optimizers.Adam(0.01, epsilon=1e-8, global_clipnorm=2.0)
    for step, scale in enumerate([0.1, 30, 0.3, 5]):  # Adam alone would not notice one scale for all
        gradients = [tf.constant(draw.normal(0, scale, each.shape), tf.float32) for each in mine]
        adam.apply(dict(zip("ab", gradients, strict=True)), tf.constant(step))
        stock.apply_gradients(zip(gradients, theirs, strict=True))
    for own, other in zip(mine, theirs, strict=True):
        np.testing.assert_allclose(own.numpy(), other.numpy(), atol=1e-6)


def test_tied_tags_with_decay_move_as_keras_adamw_moves_a_sum_of_shared_weights():
    tags, draw = ["O", "B-x", "I-x", "B-y", "I-y"], np.random.default_rng(0)
    members = np.float32([[0, 1, 0, 1, 0], [0, 0, 1, 0, 1], [0, 1, 1, 0, 0], [0, 0, 0, 1, 1]])
    start = draw.normal(size=(3, 5)).astype("float32")
    mine, own, shared = tf.Variable(start), tf.Variable(start), tf.Variable(tf.zeros([3, 4]))
    recipe = Recipe(epochs=1, learning_rate=0.1, schedule="exponential", weight_decay=0.5, tie_tags=True)
    adam = Adam({"tied": Weight(mine, is_tied=True)}, recipe, 100, tags)
    stock = keras.optimizers.AdamW(0.1, weight_decay=0.5, epsilon=1e-8)
    for step in range(5):
        gradient = tf.constant(draw.normal(0, 0.3, start.shape), tf.float32)
        adam.apply({"tied": gradient}, tf.constant(step))
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(gradient * (own + shared @ members))
        stock.apply_gradients(zip(tape.gradient(loss, [own, shared]), [own, shared], strict=True))
    np.testing.assert_allclose(mine.numpy(), own + shared @ members, atol=1e-5)


def test_a_tiny_dev_chooses_nothing_so_the_last_steps_weights_are_kept(monkeypatch):
    live, follow = [], EpochCallback.on_train_batch_end

    def record(self, batch, logs=None):
        live.append(self._live["scores/bias"].numpy())
        follow(self, batch, logs)

    scores = iter([0.9, 0.1, 0.1])
    monkeypatch.setattr(EpochCallback, "on_train_batch_end", record)
    monkeypatch.setattr(
        "chaintag.model.neural.training.loop.score_corpus",
        lambda *_: type("Scores", (), {"main": next(scores)}),
    )
    corpus = Corpus([[each] for each in sample("train").sentences[:20]], "iob2")
    job = small_job(corpus, chars="none", batch_size=1, epochs=3, patience=1, raise_recall=True)
    job.dev = Corpus(corpus.documents[:2], "iob2")
    state = random.getstate()
    model = train_network(job)
    assert len(live) == 60 and random.getstate() == state
    assert (live[-1] != live[-2]).any()
    np.testing.assert_array_equal(model.graph.arrays["scores/bias"].numpy(), live[-1])


def test_the_blog_preset_trains_the_posts_model_as_stock_layers_state_it():
    corpus = Corpus(sample("train").documents[:12], "iob2")
    words = sorted({token.lower() for each in corpus.sentences for token in each.tokens})
    vectors = Vectors(
        "random", words, np.random.default_rng(0).normal(size=(len(words), 8)).astype("float32")
    )
    settings = neural.resolve_settings("bilstm", {"preset": "blog", "epochs": 3, "precision": "float32"})
    job = TrainingJob("bilstm", corpus, corpus, settings, vectors=[vectors])
    model, spec = train_network(job), plan_network(job).spec
    losses = [row["loss"] for row in model.info.history]
    assert losses[-1] < 0.8 * losses[0]
    arrays = {name: each.numpy() for name, each in model.graph.arrays.items()}

    def bilstm(name, units, inputs, **options):
        layer = keras.layers.Bidirectional(keras.layers.LSTM(units, **options))
        layer.build(inputs.shape)
        parts = ("kernel", "recurrent_kernel", "bias")
        layer.set_weights(
            [arrays[f"{name}/{way}/{part}"] for way in ("forward", "backward") for part in parts]
        )
        return layer(inputs)[0].numpy()

    tokens = ["Maria", "left", "Oslo"]
    batch = TokenBatch(tf.constant(tokens), None, spec.vocabulary)
    characters = np.split(arrays["characters/table"][batch.character_ids().numpy()], [5, 9])
    spellings = [bilstm("characters", 100, each[None]) for each in characters]
    glove = spec.frozen[0](batch.vector_ids("vectors0"), mode=Mode()).values
    context = bilstm("encoder", 300, np.hstack([glove, spellings])[None], return_sequences=True)
    expected = context @ arrays["scores/kernel"] + arrays["scores/bias"]
    np.testing.assert_allclose(model._decode([[tokens]])[1], expected, atol=1e-4)


def test_many_types_get_the_smaller_scheme_and_too_many_are_refused():
    def typed(count):
        return small_job(Corpus([[Sentence(["a"], [f"B-T{each}"])] for each in range(count)], "iob2"))

    assert plan_network(typed(499)).spec.scheme == "iob2"
    with pytest.raises(ChaintagError, match=r"499 entity types.*--tagger crf"):
        plan_network(typed(500))


def test_kept_tags_stand_still_while_new_ones_move_faster_than_the_rest():
    shapes, tag_axes = {"a": [2, 3], "b": [3, 3], "c": [3]}, {"a": (1,), "b": (0, 1), "c": ()}
    weights = {name: Weight(tf.Variable(tf.zeros(shapes[name])), tag_axes=tag_axes[name]) for name in shapes}
    adam = Adam(weights, Recipe(epochs=1, schedule="exponential"), 9, kept_tags=2)
    adam.apply({name: tf.ones(shape) for name, shape in shapes.items()}, tf.constant(0))
    kernel, transitions, bias = (-each.variable.numpy() for each in weights.values())
    assert not kernel[:, :2].any() and np.count_nonzero(transitions) == 5 and not transitions[:2, :2].any()
    assert kernel[0, 2] > 20 * bias[0] > 0
