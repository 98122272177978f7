"""Holds `model.onnx` equal to the SavedModel's graph, and its CRF to the compiled decoders."""

import random
from dataclasses import asdict, fields, replace
from types import SimpleNamespace

import numpy as np
import pytest

from chaintag.data_utils.corpus import PLAIN, Corpus, Sentence
from chaintag.glove import Vectors
from chaintag.glove.lookup import word_key
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.windows import WINDOW_TOKENS, windows
from chaintag.model.decoding import ChainScores, Transitions, marginals, path_scores, viterbi
from chaintag.model.neural.network import Network
from chaintag.model.neural.saved_model.export import build_graph
from chaintag.model.neural.saved_model.graph_model import GraphModel
from chaintag.model.neural.settings import Architecture
from chaintag.model.neural.training.planning import plan_network
from chaintag.model.onnx.builder import build, constant
from chaintag.model.onnx.crf import decode
from chaintag.model.onnx.layout import Sequences
from chaintag.model.onnx.lookups import ids_of
from chaintag.model.onnx.network import serialized
from chaintag.model.onnx.onnx_model import OnnxModel, onnx_inputs
from chaintag.model.onnx.runtime import open_session
from chaintag.model.onnx.trained_network import TrainedNetwork
from chaintag.model.tagging.confidence import Prediction, batch_confidence
from tests.neural_setup import sample, small_job

ARCHITECTURES = [
    {"word_vectors": "frozen", "chars": "bilstm", "encoder": "bilstm", "projection": 6, "word_lists": True},
    {"word_vectors": "trained", "chars": "cnn", "encoder": "lstm", "projection": 0, "inner_scheme": "iob2"},
    {
        "word_vectors": "both",
        "chars": "none",
        "encoder": "rnn",
        "projection": 0,
        "word_lists": True,
        "casing": False,
    },
    {"word_vectors": "learned", "chars": "cnn", "decoder": "softmax", "context_units": 0, "max_words": 2},
]
SIZES = {"units", "char_units", "char_size", "learned_size"}  # `small_job` sets them
ODD = [
    "\x00", "\x00India", "a\x00", " ", "\n", "\ufeff", "\uffff", "😀", "住在", "한글", "İ", "ß", "Σ",
    "ΟΔΟΣ", "οδος", "PARIS", "Paris", "pAris", "CAFÉ", "café", "cafe\u0301", "\u0301", "e\u0301\u0323",
    "e\u0323\u0301", "1999", "O\u2019Neil", "\u2014", "x" * 32, "x" * 33, "ab" * 40, "ba" * 40, "é" * 17,
    "y" * 200, "z" * 20_000, "NEW", "york",
]  # fmt: skip


def random_model(settings, folder, corpus=None):
    """A network with large random weights, in both engines."""
    (folder / "places.txt").write_text("new york\nparis\nthe of the of the of the of\n", "utf-8")
    lists = {"word_lists": [str(folder / "places.txt")]} if settings.get("word_lists") else {}
    generator, words = np.random.default_rng(0), ["Paris", "café", "οδος", "0000", "o'neil", "the"]
    job = small_job(corpus, **(settings | lists))
    job.vectors.append(Vectors("second", words, generator.normal(size=(len(words), 3)).astype("float32")))
    spec = plan_network(job).spec
    network = Network(spec)
    for weight in network.named_variables().values():
        weight.assign(generator.normal(0, 0.4, weight.shape).astype("float32"))
    settings = job.settings | asdict(spec.architecture)
    info = ModelInfo("bilstm", [], job.train.has_entities, settings, temperature=0.7)
    saved = GraphModel(build_graph(network, spec), info)
    saved.write_onnx(folder)
    return saved, OnnxModel(folder / "model.onnx", info)


def random_documents(count):
    choose = random.Random(count)
    words = [*ODD, *["the", "of"] * 20, *sample("train").sentences[0].tokens]
    lengths = [1, 1, 2, 3, 5, 8, 13, 40]
    return [
        [choose.choices(words, k=choose.choice(lengths)) for _ in range(choose.randint(1, 5))]
        for _ in range(count)
    ]


def assert_same_answers(saved, onnx, documents):
    states, scores = onnx.states_and_scores(documents)
    expected_scores = saved.chain_scores(documents)
    np.testing.assert_allclose(scores.emissions, expected_scores.emissions, atol=2e-4)
    np.testing.assert_array_equal(scores.transitions.table, expected_scores.transitions.table)
    # Random weights and repeated words make exact ties, so the paths are compared by their scores.
    best = saved.best_states(documents)
    assert np.mean(states == best) > 0.99
    np.testing.assert_allclose(path_scores(scores, states), path_scores(scores, best), atol=1e-4)
    found = batch_confidence(onnx, documents)
    states = onnx.states_and_marginals(documents)[0]
    np.testing.assert_allclose(path_scores(scores, states), path_scores(scores, best), atol=1e-4)
    decided = SimpleNamespace(states_and_scores=lambda _: (states, expected_scores))
    vars(decided).update(info=saved.info, state_tags=saved.state_tags, tags_of=saved.tags_of)
    expected = Prediction(decided, documents).with_confidence(saved.info.temperature)
    assert found.tags == expected.tags
    for pair in zip(found[1:], expected[1:], strict=True):
        np.testing.assert_allclose(*pair, atol=2e-4)


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    return random_model(ARCHITECTURES[0], tmp_path_factory.mktemp("onnx"))


def test_every_setting_and_every_choice_is_compared():
    for setting in fields(Architecture):
        tried = {each.get(setting.name, setting.default) for each in ARCHITECTURES}
        if setting.name not in SIZES | {"transformer"}:  # a model with a transformer has no model.onnx
            assert len(tried) > 1 and tried >= set(setting.metadata.get("choices") or ()), setting.name


@pytest.mark.parametrize("settings", ARCHITECTURES)
def test_both_engines_give_the_same_answers(settings, engines, tmp_path):
    corpus = None
    if settings is ARCHITECTURES[-1]:
        plain = [
            Sentence(each.tokens, [f"L{len(word)}" for word in each.tokens])
            for each in sample("dev").sentences
        ]
        corpus = Corpus([plain], PLAIN)
    both = engines if settings is ARCHITECTURES[0] else random_model(settings, tmp_path, corpus)
    large = [*random_documents(150), *sample("train").token_documents()[:25]]
    for documents in (large, random_documents(1), [[["a"]]], [[["\u0301"]]], [[ODD]], [[ODD * 5]]):
        assert_same_answers(*both, documents)


def test_tags_do_not_depend_on_the_batch(engines):
    onnx, documents = engines[1], random_documents(60)
    alone = np.concatenate([onnx.best_states([each]) for each in documents])
    assert onnx.best_states(documents).tolist() == alone.tolist()


def test_a_model_with_many_tags_takes_a_batch_in_parts(engines, monkeypatch):
    onnx, documents = engines[1], random_documents(60)
    whole = onnx.best_states(documents)
    monkeypatch.setattr("chaintag.model.onnx.onnx_model._SCORES_AT_ONCE", 2000)
    assert onnx.best_states(documents).tolist() == whole.tolist()


def test_the_file_cuts_windows_and_skips_empty_sentences(engines):
    saved, onnx = engines
    long = [sentence for document in random_documents(200) for sentence in document]
    documents = [[["The", "end"]], long, long[5:]]
    cut = [window for document in documents for window in windows(document)]
    assert sum(map(len, long)) > 2 * WINDOW_TOKENS
    inputs = onnx_inputs([[], [[], *documents[0], []], *documents[1:], [[]], []])
    scores, tags = open_session(onnx.source).run(["scores", "tags"], inputs)
    np.testing.assert_allclose(scores.ravel(), saved.chain_scores(cut).emissions, atol=2e-4)
    assert tags.tolist() == onnx.tags_of(onnx.best_states(cut))


@pytest.mark.parametrize(
    "wrong",
    [
        {"token_lengths": [2, 2]},
        {"token_lengths": [3, 0]},
        {"sentence_lengths": [1]},
        {"sentence_lengths": [3, -1], "document_lengths": [2]},
        {"document_lengths": [2]},
        {"code_points": [], "token_lengths": [], "sentence_lengths": [0]},
    ],
)
def test_lengths_that_do_not_fit_are_refused_with_the_rule(engines, wrong):
    inputs = onnx_inputs([[["ab", "c"]]]) | {name: np.array(each, "int32") for name, each in wrong.items()}
    with pytest.raises(Exception, match="Each list of lengths adds up"):
        open_session(engines[1].source).run(["tags"], inputs)


def test_the_file_is_valid_and_has_standard_operators_alone(engines):
    import onnx

    model = onnx.load(engines[1].source)
    onnx.checker.check_model(model)
    assert {each.domain for each in model.opset_import} <= {"", "ai.onnx.ml"}


def test_the_perfect_hash_finds_every_key_and_no_other():
    listed = np.unique([word_key(f"w{number}") for number in range(0, 60_000, 2)])
    wanted = np.array([word_key(f"w{number}") for number in range(60_000)])
    graph = build(lambda rows: {"ids": (ids_of(listed, constant(wanted)[rows]), ["n"])}, {"rows": "n"}, {})
    (ids,) = open_session(serialized(graph)).run(None, {"rows": np.arange(60_000, dtype="int32")})
    assert (listed[ids[::2] - 1] == wanted[::2]).all() and not ids[1::2].any()


def test_a_changed_temperature_is_followed(engines):
    saved, onnx = (replace_info(each, temperature=2.0) for each in engines)
    documents = random_documents(2)
    np.testing.assert_allclose(
        batch_confidence(onnx, documents).confidence, batch_confidence(saved, documents).confidence, atol=1e-4
    )


def replace_info(model, **changes):
    changed = object.__new__(type(model))
    vars(changed).update(vars(model), info=replace(model.info, **changes))
    return changed


@pytest.mark.parametrize(("states", "spread"), [(1, 1), (3, 0.1), (40, 8), (60, 4), (200, 30)])
@pytest.mark.parametrize("forbidden", [0, 0.5])
def test_the_search_finds_the_best_path_among_few_states_and_many(states, spread, forbidden):
    generator = np.random.default_rng(states)
    lengths = np.array([1, 2, 3, 5, 8, 20, 300] * 3, "int32")
    emissions = generator.normal(0, spread, (lengths.sum(), states)).astype("float32")
    table = generator.normal(0, 3, (states + 1, states + 1)).astype("float32")
    table[1:, 1:][generator.random((states, states)) < forbidden] = -1e9
    trained = TrainedNetwork({}, {}, list(map(str, range(states))), False, table, 1.5, None)

    def graph(lengths):
        decoded = decode(trained, constant(emissions), Sequences(lengths.cast(np.int64)), constant([True]))
        return {"states": (decoded.states, ["n"]), "marginals": (decoded.marginals, ["n", states])}

    path, probabilities = open_session(serialized(build(graph, {"lengths": "rows"}, {}))).run(
        None, {"lengths": lengths}
    )
    scores = ChainScores.dense(emissions, lengths, Transitions(table))
    np.testing.assert_allclose(path_scores(scores, path), path_scores(scores, viterbi(scores)), rtol=1e-6)
    np.testing.assert_allclose(probabilities, marginals(scores, 1.5), atol=1e-5)
