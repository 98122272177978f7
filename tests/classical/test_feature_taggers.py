"""Templates, word lists, and the training of the MEMM and the CRF."""

import itertools
import random
import re
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array

from chaintag.data_utils.word_lists import read_word_lists
from chaintag.errors import ChaintagError
from chaintag.model.classical import family as classical
from chaintag.model.classical import feature_crf as crf
from chaintag.model.classical import memm
from chaintag.model.classical.features import Featurizer
from chaintag.model.classical.hashing import NO_KEYS, KeyIndex, hashes
from chaintag.model.classical.learned_transitions import LearnedTransitions
from chaintag.model.classical.list_matching import WordList, hashed_entries
from chaintag.model.classical.text import Text
from chaintag.model.classical.weights import Rows, accumulate_gradient, emission_scores
from chaintag.model.core.job import TrainingInterrupted
from chaintag.model.decoding import ChainScores, Transitions, path_scores
from chaintag.tagger import Tagger
from tests.classical.toys import saved_and_loaded, tagged, train

both = pytest.mark.parametrize("name", ["memm", "crf"])


def shape(word, most):
    classes = "".join("X" if c.isupper() else "x" if c.isalpha() else "d" if c.isdigit() else c for c in word)
    return re.sub(rf"(.)\1{{{most},}}", r"\1" * most, classes)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("word[0]", lambda at: at(0)),
        ("lower[-1]+word[+2]", lambda at: (at(-1).lower(), at(2))),
        ("prefix2[1]", lambda at: at(1).lower()[:2]),
        ("suffix3[0] + suffix1[-2]", lambda at: (at(0).lower()[-3:], at(-2).lower()[-1:])),
        ("shape[0]", lambda at: shape(at(0), 1)),
        ("longshape[0]", lambda at: shape(at(0), 4)),
    ],
)
def test_tokens_share_a_feature_exactly_when_they_share_its_value(template, value):
    rng = random.Random(0)
    sentences = [
        ["".join(rng.choices("aaaaAbİ1-😀", k=rng.randint(1, 7))) for _ in range(rng.randint(1, 5))]
        for _ in range(300)
    ]
    values = [
        value(lambda offset, s=s, i=i: s[i + offset] if 0 <= i + offset < len(s) else "")
        for s in sentences
        for i in range(len(s))
    ]
    keys = Featurizer([template], {}, NO_KEYS).keys(Text.of(sentences))[:, 1:]
    numbers = KeyIndex(np.unique(keys)).find(keys)[:, 0]
    assert len(set(values)) == len(set(numbers)) == len(set(zip(values, numbers, strict=True)))
    assert (KeyIndex(np.unique(keys)).find(keys + np.uint64(1)) == -1).all()


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        (["sufix3[0]"], "Did you mean 'suffixN'"),
        (["suffix[0]"], "number of letters"),
        (["word"], r"ATTRIBUTE\[OFFSET\]"),
        (["word[0]+"], "Cannot read"),
        (["word[100]"], "-99 to 99"),
        ([3], "not 3"),
        ([], "1 to 200"),
    ],
)
def test_bad_templates_are_refused(templates, message):
    with pytest.raises(ChaintagError, match=message):
        classical.resolve_settings("crf", {"templates": templates})


@both
def test_templates_decide_what_is_seen(name):
    pairs = tagged("x/A a/Z a/Z a/Z p/Z", "x/B a/Z a/Z a/Z q/Z") * 10
    sentences, gold = map(list, zip(*pairs, strict=True))
    assert train(name, pairs).tag(sentences) != gold
    assert train(name, pairs, templates=["default", "word[4]"]).tag(sentences) == gold


@both
def test_word_lists_carry_over_to_unseen_words_and_travel_with_the_model(name, tmp_path):
    towns, others = [f"w{n}" for n in range(0, 60, 2)], [f"w{n}" for n in range(1, 60, 2)]
    (tmp_path / "towns.txt").write_text("\n".join(towns).upper())
    pairs = tagged(*(f"{word}/B-LOC" for word in towns[:20]), *(f"{word}/O" for word in others[:20]))
    tagger = train(name, pairs, templates=["word[0]"], word_lists=[str(tmp_path / "towns.txt")])
    (tmp_path / "towns.txt").unlink()
    for model in (saved_and_loaded(tagger, tmp_path), train(name, pairs[::10], init_from=tagger)):
        assert model.tag([[towns[-1]], [others[-1]]]) == [["B-LOC"], ["O"]]


def test_phrases_match_longest_first_and_inside_one_sentence():
    places = WordList(hashed_entries(["new york", "new york city", "york", "city hall"]))
    text = Text.of([["New", "York", "City", "Hall"], ["new"], ["york", "NEW", "York"]])
    assert places.marks(text).tolist() == [1, 2, 3, 0, 0, 4, 1, 3]


def test_reading_word_lists(tmp_path):
    file = tmp_path / "list.txt"
    file.write_bytes("\ufeffOslo\r\n\r\n  New\u00a0York \t\r\nParis, Texas\r\noslo".encode())
    assert read_word_lists([file]) == {"list.txt": ["new york", "oslo", "paris , texas", "paris, texas"]}
    with pytest.raises(ChaintagError, match="Two word lists"):
        read_word_lists([file, file])
    for content, message in [
        (b"\n", "empty"),
        (b"a\n" + b"b " * 51, "line 2"),
        (b"a\n\xe9", "line 2.*UTF-8"),
    ]:
        file.write_bytes(content)
        with pytest.raises(ChaintagError, match=message):
            read_word_lists([file])


def test_weight_loops_are_matrix_products():
    rng = np.random.default_rng(0)
    stored, chosen = (rng.random((rows, 4)) < 0.7 for rows in (12, 30))
    weights = csr_array((stored * rng.normal(size=stored.shape)).astype(np.float32))
    features = rng.integers(-1, 12, size=(30, 5)).astype(np.int32)
    transition_counts = (features[:, :, None] == np.arange(12)).sum(axis=1)
    layout, candidates = Rows.of(weights), Rows.of(csr_array(chosen))
    assert emission_scores(features, layout, weights.data, candidates) == pytest.approx(
        (transition_counts @ weights)[chosen], abs=1e-5
    )
    errors, gradient = (
        (chosen * rng.normal(size=chosen.shape)).astype(np.float32),
        np.zeros_like(weights.data),
    )
    accumulate_gradient(features, layout, errors[chosen], candidates, 0.0, gradient)
    assert gradient == pytest.approx((transition_counts.T @ errors)[stored], abs=1e-5)


def test_crf_loss_and_gradient_with_partial_labels():
    rng = np.random.default_rng(1)
    allowed = np.array([[1, 0, 0], [1, 1, 1], [0, 1, 1]], bool)
    point = rng.normal(size=9 + 16).astype(np.float32).astype(float)

    def enumerated(point):
        emissions, table = point[:9].reshape(3, 3), point[9:].reshape(4, 4)
        paths = list(itertools.product(range(3), repeat=3))
        weights = np.exp(
            [emissions[range(3), path].sum() + table[(3, *path), (*path, 3)].sum() for path in paths]
        )
        return -np.log(weights[[allowed[range(3), path].all() for path in paths]].sum() / weights.sum())

    scores = ChainScores.sparse(
        [0, 3, 6, 9], [0, 1, 2] * 3, point[:9], [3], Transitions(point[9:].reshape(4, 4))
    )
    data = SimpleNamespace(text=Text.of([["a"]]), labels=SimpleNamespace(states=np.zeros(1, int)))
    pairs = LearnedTransitions(data, np.ones((4, 4), bool), np.zeros((4, 4), np.float32))
    loss, by_emission, by_transition = crf.loss_and_gradients(scores, allowed.ravel(), pairs)
    slopes = [(enumerated(point + step) - enumerated(point - step)) / 2e-5 for step in np.eye(25) * 1e-5]
    assert loss == pytest.approx(enumerated(point))
    assert np.append(by_emission, by_transition) == pytest.approx(slopes, abs=1e-6)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_memm_is_logistic_regression_on_words_and_earlier_tags(order, monkeypatch):
    monkeypatch.setattr(memm, "_TOLERANCE", 1e-9)
    rng, pairs = random.Random(order), []
    for _ in range(150):
        tags = rng.choices("ABC", k=2)
        tags.append(tags[0] if rng.random() < 0.7 else rng.choice("ABC"))
        pairs.append(([tag if rng.random() < 0.5 else rng.choice("ABC") for tag in tags], tags))
    rows = [
        ["bias", f"word {word}", *(str(["^", "^", *tags][i + 2 - n : i + 2]) for n in range(1, order + 1))]
        for tokens, tags in pairs
        for i, word in enumerate(tokens)
    ]
    names = sorted({name for row in rows for name in row})
    design = np.array([[name in row for name in names] for row in rows], float)
    gold = ["ABC".index(tag) for _, tags in pairs for tag in tags]

    seen = design.T @ np.eye(3)[gold] > 0
    has_weight = seen | (seen.sum(axis=1, keepdims=True) > 1)

    def log_probabilities(weights):
        logits = design @ (weights.reshape(-1, 3) * has_weight)
        return logits[range(len(gold)), gold] - np.logaddexp.reduce(logits, axis=1)

    best = minimize(lambda w: w @ w / 2 - log_probabilities(w).sum(), np.zeros(3 * len(names))).x
    tagger = train(
        "memm", pairs, templates=["word[0]"], previous_tags=order, l2=1.0, iterations=200, recase=0.0
    )
    found = path_scores(tagger.model.chain_scores([[tokens for tokens, _ in pairs]]), gold)
    assert found == pytest.approx(log_probabilities(best).reshape(-1, 3).sum(axis=1), abs=0.02)


def test_the_seed_decides_the_crf(sample):
    first, again, other = (train("crf", sample[0][:40], seed=seed, epochs=2) for seed in (1, 1, 2))
    assert np.array_equal(first.model.parameters["weights"].data, again.model.parameters["weights"].data)
    assert not np.array_equal(first.model.parameters["weights"].data, other.model.parameters["weights"].data)


@pytest.mark.parametrize(
    ("name", "owner", "method"), [("crf", crf._Trainer, "run_epoch"), ("memm", memm._Objective, "__call__")]
)
def test_ctrl_c_hands_back_the_model_so_far(name, owner, method, sample, monkeypatch):
    calls, original = itertools.count(), getattr(owner, method)

    def interrupted(*arguments):
        if next(calls) == 6:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(owner, method, interrupted)
    with pytest.raises(TrainingInterrupted) as caught:
        train(name, sample[0][:40])
    assert 1 <= len(caught.value.tagger.info.history) <= 6
    assert Tagger(caught.value.tagger).tag([["the"]]) == [["O"]]


@both
def test_names_are_found_in_any_letter_case(name):
    names, verbs = ["Ada", "Bob", "Cy", "Di", "Eve", "Flo"], ["left", "won", "sang", "paid", "ran"]
    pairs = tagged(*(f"so/O {one}/B-PER {verb}/O it/O" for one in names for verb in verbs))
    pairs += tagged(*(f"so/O {one}/O {verb}/O it/O" for one in ("we", "they", "you") for verb in verbs)) * 3
    sentences = [
        list(map(recase, ["so", one, "won", "it"]))
        for one in ("Eve", "they")
        for recase in (str.lower, str.upper, str.capitalize)
    ]
    expected = [["O", "B-PER", "O", "O"]] * 3 + [["O"] * 4] * 3
    tagger = train(name, pairs)
    assert tagger.tag(sentences) == expected
    assert train(name, pairs, recase=0.0).tag(sentences) != expected
    assert hashes(["eve"])[0] not in tagger.model.parameters["word_keys"]


def test_the_casing_of_a_sentence():
    sentences = ["a b 1", "A BC !", "Ab C 2", "Ab c", "1 北", "McCoy Ltd"]
    text = Text.of([sentence.split() for sentence in sentences])
    assert text.casings()[text.bounds[:-1]].tolist() == [1, 2, 3, 0, 0, 0]


@pytest.mark.parametrize(("entities", "kept"), [(49, 3), (50, 1)])
def test_only_a_large_enough_dev_set_chooses_the_epoch(entities, kept, monkeypatch):
    epochs = []

    def falling_score(model, dev):
        epochs.append(model)
        return SimpleNamespace(main=1 / len(epochs))

    monkeypatch.setattr(crf, "score_corpus", falling_score)
    assert train("crf", tagged("Ada/B-PER sings/O") * entities, epochs=3).model is epochs[kept - 1]


@pytest.mark.parametrize(("name", "settings"), [("memm", {}), ("crf", {"epochs": 3, "recase": 0.0})])
def test_kept_types_are_held_back(name, settings):
    old = train(name, tagged("Ada/B-PER sings/O", "we/O sing/O") * 20)
    against = tagged("Ada/O sings/O", *["in/O Oslo/B-LOC"] * 3)
    free, regularized = (
        train(name, against, old, job={"kept_types": kept}, **settings) for kept in (set(), {"PER"})
    )
    assert free.tag([["Ada", "sings"]]) == [["O", "O"]]
    assert regularized.tag([["Ada", "sings"], ["in", "Oslo"]]) == [["B-PER", "O"], ["O", "B-LOC"]]


def test_an_unlabelled_start_leaves_a_legal_path_under_the_tag_dictionary():
    pairs = tagged(*(f"the/O w{kind}/B-{kind}x v/I-{kind}x" for kind in range(70))) * 9
    tagger = train("crf", [*pairs, (["the", "v"], ["?", "I-69x"])], epochs=1, recase=0.0)
    assert np.isfinite(tagger.info.history[0]["loss"])
