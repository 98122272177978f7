"""What holds for all five classical taggers."""

import random
import subprocess
import sys

import numpy as np
import pytest

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.schemes import convert
from chaintag.errors import ChaintagError
from chaintag.model.evaluation.scores import score_corpus
from chaintag.model.saving import storage
from tests.classical.toys import TAGGERS, saved_and_loaded, tagged, train

pytestmark = pytest.mark.filterwarnings("error")
every_tagger = pytest.mark.parametrize("name", TAGGERS)


@pytest.fixture(scope="module", params=TAGGERS)
def tagger(request, sample):
    return train(request.param, sample[0])


def word_salad(pairs, count=150):
    rng = random.Random(0)
    words = [word for tokens, tags in pairs for word, tag in zip(tokens, tags, strict=True) if tag != "O"]
    words += ["the", "Zq", "😀", "İ", "ß", "\0", "a b", "\ud800", "x" * 3000] * 20
    return [rng.choices(words, k=rng.randint(1, 7)) for _ in range(count)]


def test_it_learns(tagger, sample):
    least = {"baseline": 0.1, "hmm": 0.4, "hmm3": 0.4, "memm": 0.45, "crf": 0.5}
    assert score_corpus(tagger.model, sample[1]).f1 > least[tagger.info.tagger]


@pytest.mark.parametrize("decoder", ["viterbi", "beam", "greedy"])
def test_entities_are_legal_iob2(tagger, sample, decoder, monkeypatch):
    monkeypatch.setitem(tagger.info.settings, "decoder", decoder)
    monkeypatch.setitem(tagger.info.settings, "beam_width", 3)
    sentences = word_salad(sample[0])
    predicted = tagger.tag(sentences)
    assert [convert(tags, "iob2") for tags in predicted] == predicted
    assert [sentence.tags for sentence in tagger.annotate([sentences])[0]] == predicted


def test_sentences_do_not_affect_one_another(tagger, sample):
    sentences = word_salad(sample[0], 20)
    together = tagger.annotate([sentences])[0]
    for sentence, expected in zip(sentences, together, strict=True):
        alone = tagger.annotate([[sentence]])[0][0]
        assert (alone.tags, alone.confidence) == (expected.tags, expected.confidence)


def test_saving_and_loading_changes_nothing(tagger, sample, tmp_path):
    documents = [word_salad(sample[0], 30)]
    loaded = saved_and_loaded(tagger, tmp_path)
    assert loaded.info == tagger.info
    assert loaded.annotate(documents, nbest=3) == tagger.annotate(documents, nbest=3)


def test_an_index_out_of_range_is_a_damaged_model(tagger, tmp_path):
    storage.write(tagger.model, tmp_path)
    with np.load(tmp_path / "parameters.npz") as archive:
        arrays = {
            name: array + 10**6 if name.endswith(".indices") else array for name, array in archive.items()
        }
    np.savez(tmp_path / "parameters.npz", **arrays)
    with pytest.raises(ChaintagError, match="damaged"):
        storage.load(tmp_path)


@every_tagger
@pytest.mark.parametrize("line", ["a/X", "a/O", "a/B-X", "a/B-X b/I-X", "a/X b/?", "a/? b/I-X", "a/B-X b/?"])
def test_the_smallest_corpora(name, line):
    pairs = tagged(line)
    predicted = train(name, pairs).tag([pairs[0][0], ["new", "a", "b"]])
    assert all(gold in ("?", tag) or "?" in line for gold, tag in zip(pairs[0][1], predicted[0], strict=True))
    assert not any("?" in tag for tags in predicted for tag in tags)


@every_tagger
def test_half_of_the_tags_unlabelled(name, sample):
    rng = random.Random(1)
    pairs = [
        (tokens, [tag if rng.random() < 0.5 else "?" for tag in tags]) for tokens, tags in sample[0][:80] * 4
    ]
    as_outside = [(tokens, [tag.replace("?", "O") for tag in tags]) for tokens, tags in pairs]
    gold = Corpus([[Sentence(*pair)] for pair in sample[0][:80]], "iob2")
    found, misled = (score_corpus(train(name, data).model, gold).recall for data in (pairs, as_outside))
    assert found > max(0.75, misled + 0.05)


@every_tagger
def test_init_from_adds_labels_and_keeps_the_old(name, tmp_path):
    first = tagged("Ada/B-PER Lee/I-PER sings/O", "we/O saw/O Bob/B-PER") * 10
    second = tagged("rain/O in/O Oslo/B-LOC", "New/B-LOC York/I-LOC floods/O") * 10
    old = saved_and_loaded(train(name, first), tmp_path)
    before = old.annotate([[["Ada", "Oslo"]]])
    new = train(name, second, init_from=old)
    assert new.tag([tokens for tokens, _ in first + second]) == [tags for _, tags in first + second]
    assert old.annotate([[["Ada", "Oslo"]]]) == before


@every_tagger
@pytest.mark.parametrize("entities", [False, True])
def test_hundreds_of_tags(name, entities):
    rng = random.Random(2)

    def pair(kind):
        tags = ["O", f"B-{kind}x", f"I-{kind}x"] if entities else ["T", f"T{kind}", f"U{kind}"]
        return ["the", f"w{kind}", f"v{kind}"], tags

    pairs = [pair(kind) for kind in range(70)] * 3
    tagger = train(name, pairs)
    assert tagger.tag([tokens for tokens, _ in pairs]) == [tags for _, tags in pairs]
    words = [word for tokens, _ in pairs for word in tokens] + ["unseen"] * 99
    predicted = tagger.tag([rng.choices(words, k=4) for _ in range(20)])
    assert not entities or [convert(tags, "iob2") for tags in predicted] == predicted
    assert train(name, [pair(99)] * 9, init_from=tagger).tag([pair(5)[0], pair(99)[0]]) == [
        pair(5)[1],
        pair(99)[1],
    ]


@every_tagger
def test_a_new_label_set_drops_the_old_one(name):
    old = train(name, tagged("Ada/B-PER sings/O") * 10)
    new = train(name, tagged("in/O Oslo/B-LOC") * 10, old, job={"keeps_labels": False})
    assert new.info.labels == ["O", "B-LOC", "I-LOC"]
    assert new.tag([["in", "Oslo"]]) == [["O", "B-LOC"]]


@every_tagger
def test_nul_is_a_character_like_any_other(name, tmp_path):
    pairs = tagged("\0/A", "\0a/B", "a\0/C", "a/D", "\0\0/E") * 9
    tagger = saved_and_loaded(train(name, pairs), tmp_path)
    assert tagger.tag([tokens for tokens, _ in pairs]) == [tags for _, tags in pairs]


def test_trigrams_among_many_types_have_few_candidates_and_find_the_rare_type():
    pairs = tagged(*(f"w{kind}/B-{kind}x of/I-{kind}x the/I-{kind}x" for kind in range(200)))
    tagger = train("hmm3", pairs * 2)
    assert np.diff(tagger.model.chain_scores([[pairs[-1][0]]]).starts).max() <= 64
    assert tagger.tag([pairs[-1][0]]) == [pairs[-1][1]]


def test_a_crf_among_many_types_has_weights_for_few_pairs_of_them():
    pairs = tagged(*(f"the/O w{kind}/B-{kind}x v{kind}/I-{kind}x" for kind in range(500)))
    tagger = train("crf", pairs, epochs=3, recase=0.0)
    assert tagger.model.parameters["transitions"].nnz < 5 * len(tagger.info.labels)
    assert tagger.tag([pairs[-1][0]]) == [pairs[-1][1]]


@pytest.mark.parametrize("name", ["hmm3", "memm"])
def test_unseen_words_get_few_candidates_however_many_tags_are_likely(name):
    tagger = train(name, [([f"w{number}"], [f"T{number}"]) for number in range(90)])
    assert np.diff(tagger.model.chain_scores([[["unseen"] * 3]]).starts).max() <= 32


def test_no_tensorflow_from_training_to_tagging(tmp_path):
    script = f"""
import sys, chaintag
for name in {TAGGERS}:
    data = [(["Ada", "sings"], ["B-PER", "O"])] * 5
    chaintag.train(train=data, dev=data, tagger=name, output={str(tmp_path)!r} + "/" + name)
    assert chaintag.load({str(tmp_path)!r} + "/" + name).tag_text("Ada sings")[0].entities[0].text == "Ada"
assert "tensorflow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
