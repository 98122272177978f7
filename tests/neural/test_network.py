import keras
import numpy as np
import pytest
import tensorflow as tf

from chaintag.data_utils.batches import dataset
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.model.neural.features.word_characters import Characters
from chaintag.model.neural.gpu_check import gradients_by_route, operations_without_gpu_kernel
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences
from chaintag.model.neural.layers.characters import CharacterLayer
from chaintag.model.neural.layers.recurrent import Recurrent
from chaintag.model.neural.layers.weights import Weight
from chaintag.model.neural.network import Network
from chaintag.model.neural.settings import Recipe, part
from chaintag.model.neural.training.optimizer import Adam
from chaintag.model.neural.training.planning import plan_network
from chaintag.model.neural.training.trainer import Example, Objective
from tests.neural_setup import NO_NOISE, sample, small_job


def first_step(job, dtype=tf.float32):
    spec, _, batches, *_ = plan_network(job)
    keras.utils.set_random_seed(1)
    network, recipe = Network(spec), part(Recipe, job.settings)
    example = Example.of(next(iter(dataset(batches))), network)
    return Objective(network, batches.corpus.possible, recipe, dtype, False), example


def flat(gradients):
    return np.concatenate([np.ravel(tf.convert_to_tensor(each)) for each in gradients.values()])


WORDS = [[1], [2, 3, 4, 1, 1, 2, 5], [4, 2], [5, 5, 3], [2, 4]]
CHARACTERS, LENGTHS = tf.constant(np.concatenate(WORDS), tf.int32), tf.constant(list(map(len, WORDS)))


@pytest.mark.parametrize("seed", [None, 1])
def test_the_character_layer_equals_a_stock_bilstm_on_each_word(seed):
    layer = CharacterLayer("bilstm", 6, 4, 3)
    assert isinstance(layer, keras.layers.TimeDistributed)
    stock = keras.layers.Bidirectional(keras.layers.LSTM(3))
    stock.build((None, None, 4))
    stock.set_weights(layer.layer.keras_rnn.get_weights())
    expected = [stock(layer.table.numpy()[word][None])[0] for word in WORDS]
    mode = Mode(None if seed is None else tf.constant(seed, tf.int64))
    np.testing.assert_allclose(layer(CHARACTERS, LENGTHS, mode=mode), expected, atol=1e-6)


@pytest.mark.parametrize("lengths", [[1], [9], [3, 1, 4], [70, 2, 1, 33, 5, 6]])
@pytest.mark.parametrize(
    ("kind", "width", "every_state"), [("bilstm", 5, False), ("bilstm", 120, True), ("lstm", 5, True)]
)
def test_small_and_large_batches_are_tagged_as_by_stock_layers(lengths, kind, width, every_state):
    random = np.random.default_rng(0)
    layer = Recurrent(kind, width, 4, every_state)
    layer.set_weights([random.normal(0, 0.4, each.shape) for each in layer.get_weights()])
    table = tf.constant(random.normal(size=(7, width)), tf.float32)
    rows = tf.constant(random.integers(7, size=sum(lengths)), tf.int32)
    own, stock = (
        layer(table, rows, sequences=Sequences(tf.constant(lengths)), mode=Mode(keras_rnn=each))
        for each in (False, True)
    )
    np.testing.assert_allclose(own, stock, atol=1e-5)


def test_the_character_cnn_equals_a_stock_convolution_on_each_word():
    layer = CharacterLayer("cnn", 6, 4, 3)
    kernel = layer.layer.filters.kernel.numpy().reshape(4, 3, 6).transpose(1, 0, 2)
    responses = [tf.nn.conv1d(layer.table.numpy()[word][None], kernel, 1, "SAME")[0] for word in WORDS]
    expected = [np.tanh(np.max(each, 0)) for each in responses]
    np.testing.assert_allclose(layer(CHARACTERS, LENGTHS, mode=Mode()), expected, atol=1e-6)


@pytest.mark.parametrize("settings", [{}, {"encoder": "lstm", "word_vectors": "trained"}])
def test_the_cpu_route_and_the_gpu_route_give_the_same_scores_and_gradients(settings):
    objective, example = first_step(small_job(**settings))
    fast, stock = gradients_by_route(objective, example)
    assert fast.keys() == stock.keys() > {"scores", "encoder/forward/kernel", "characters/table"}
    for name in fast:
        assert np.abs(stock[name]).max() > 0, name
        np.testing.assert_allclose(fast[name], stock[name], atol=2e-5, rtol=1e-4, err_msg=name)


def test_the_gpu_route_has_gpu_kernels_and_lstms_that_cudnn_takes():
    objective, example = first_step(small_job(word_vectors="both"))
    assert operations_without_gpu_kernel(objective, example) == set()
    features = objective.network.words.features
    characters = [type(each) for each in features].index(Characters)
    for recurrent in (objective.network.encoder, features[characters].reader.layer):
        for lstm in (recurrent.keras_rnn.forward_layer, recurrent.keras_rnn.backward_layer):
            config = lstm.get_config()
            assert (config["activation"], config["recurrent_activation"]) == ("tanh", "sigmoid")
            assert config["use_bias"] and not config["unroll"] and not config["recurrent_dropout"]
    # cuDNN takes no empty row.
    assert min(example.lengths) > 0 and min(example.words.features[characters][1]) > 0


def test_bfloat16_gradients_point_the_same_way():
    exact, rough = (
        flat(tf.function(objective.gradients, autograph=False)(example)[1])
        for objective, example in (first_step(small_job(), dtype) for dtype in (tf.float32, tf.bfloat16))
    )
    assert 0 < np.linalg.norm(exact - rough) < 0.02 * np.linalg.norm(exact)


@pytest.mark.parametrize(
    "settings",
    [
        {"decoder": "softmax", "chars": "cnn", "word_vectors": "trained"},
        {
            "chars": "none",
            "encoder": "rnn",
            "word_vectors": "learned",
            "inner_scheme": "iob2",
            "casing": False,
        },
    ],
)
def test_each_choice_learns_a_batch(settings):
    objective, example = first_step(small_job(**settings, **NO_NOISE))
    adam = Adam(objective.weights, Recipe(epochs=1, learning_rate=0.05), 40)

    @tf.function(autograph=False)
    def step(number):
        loss, gradients = objective.gradients(example)
        adam.apply(gradients, number)
        return loss

    losses = [float(step(tf.constant(number))) for number in range(40)]
    assert losses[-1] < 0.25 * losses[0]


def test_an_unlabelled_sentence_has_no_loss():
    tokens = ["Ada", "met", "Bo", "Li"]
    blank = [[Sentence(tokens, ["?"] * 4)]]
    job = small_job(Corpus([[Sentence(tokens, ["B-PER", "?", "B-PER", "?"])], *blank], "iob2"))
    objective, example = first_step(job)
    is_blank = tf.cast(tf.reduce_all(example.targets == example.targets[:, 1:2], 1), tf.float32)
    assert float(objective.loss(example._replace(weights=is_blank))) == pytest.approx(0, abs=1e-6)
    assert float(objective.loss(example._replace(weights=1 - is_blank))) > 0.1


def test_adam_equals_keras_adam_on_dense_and_sparse_gradients():
    random = np.random.default_rng(0)
    start = random.normal(size=(3, 2)).astype("float32")
    dense, sparse, theirs = (tf.Variable(start) for _ in range(3))
    adam = Adam(
        {"dense": Weight(dense), "sparse": Weight(sparse, is_sparse=True)},
        Recipe(epochs=1, learning_rate=0.003, schedule="exponential", clip_norm=0.0),
        100,
    )
    stock = keras.optimizers.Adam(0.003, epsilon=1e-8)
    for step in range(5):
        rows = tf.IndexedSlices(
            tf.constant(random.normal(size=(4, 2)), tf.float32), tf.constant([2, 0, 1, 2]), [3, 2]
        )
        adam.apply({"dense": tf.convert_to_tensor(rows), "sparse": rows}, tf.constant(step))
        stock.apply_gradients([(tf.convert_to_tensor(rows), theirs)])
    for mine in (dense, sparse):
        np.testing.assert_allclose(mine.numpy() - start, theirs.numpy() - start, atol=1e-6)


@pytest.mark.parametrize("context_units", [0, 8])
@pytest.mark.parametrize("batch_size", [7, 5000])
def test_an_epoch_holds_each_sentence_once_and_documents_whole(context_units, batch_size):
    train = sample("train")
    job = small_job(train, context_units=context_units, batch_size=batch_size, epochs=2, **NO_NOISE)
    found = []
    for batch in dataset(plan_network(job).batches, range(1, 2)).as_numpy_iterator():
        assert batch.tokens.shape[1] == batch.lengths.max()
        rows = [[token.decode() for token in row if token] for row in batch.tokens]
        found += [
            [row for row, own in zip(rows, batch.documents == each, strict=True) if own]
            for each in set(batch.documents)
        ]
    documents = train.token_documents() if context_units else [[each.tokens] for each in train.sentences]
    assert sorted(found) == sorted(documents)
