import json
import random

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval.scheme import IOB2, Tokens

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.errors import ChaintagError
from chaintag.model.core.windows import BATCH_TOKENS, WINDOW_TOKENS, windows
from chaintag.model.evaluation.reliability import reliability
from chaintag.model.tagging.inputs import MAX_TOKENS
from chaintag.model.tagging.selection import uncertainty
from chaintag.model.training.calibration import fit_temperature
from tests.toy_tagger import ToyTagger

TAGGER = ToyTagger()


def random_sentences(count, longest, seed=0):
    draw = random.Random(seed)
    return [[f"w{draw.randrange(999)}" for _ in range(draw.randint(1, longest))] for _ in range(count)]


def entities_in(tags):
    return [(found.start, found.end, found.tag) for found in Tokens(tags, IOB2).entities]


@pytest.mark.parametrize("longest", [30, 900, 5000])
def test_windows_follow_their_definition_and_stay_whole_alone(longest):
    document = [[None] * length for length in np.random.default_rng(longest).integers(1, longest, 300)]
    numbers = np.cumsum([0, *map(len, document[:-1])]) // WINDOW_TOKENS
    found = list(windows(document))
    assert [len(window) for window in found] == np.unique(numbers, return_counts=True)[1].tolist()
    assert all(list(windows(window)) == [window] for window in found)


def test_context_comes_from_the_own_document_alone():
    first, second = random_sentences(5, 9), random_sentences(4, 9, seed=1)
    assert TAGGER.tag(first) == [TAGGER.tag([sentence])[0] for sentence in first]
    together = TAGGER.tag_documents([first, second])
    assert together == [TAGGER.tag_documents([document])[0] for document in (first, second)]
    assert together[0] != TAGGER.tag(first)


def test_a_book_goes_to_the_model_in_large_bounded_batches():
    tagger, book = ToyTagger(), random_sentences(4000, 39)
    tags = tagger.tag_documents([book])[0]
    assert list(map(len, tags)) == list(map(len, book))
    assert len(tagger.model.calls) == 3 and all(
        0 <= size - BATCH_TOKENS < 2100 for size in tagger.model.calls[:2]
    )
    assert tags == [sentence.tags for sentence in tagger.annotate([book])[0]]


def test_empty_input_keeps_its_shape():
    tags = TAGGER.tag([["a"]])[0]
    assert TAGGER.tag([]) == [] and TAGGER.tag([[], ["a"], []]) == [[], tags, []]
    assert TAGGER.tag_documents([[], [[]], [[], ["a"]]]) == [[], [[]], [[], tags]]
    assert [[s.tags for s in d] for d in TAGGER.annotate([[], [[], ["a"]]], nbest=2)] == [[], [[], tags]]
    assert TAGGER.tag_texts(["", " \r\n"]) == [[], []]


def test_any_ordered_collection_will_do():
    expected = TAGGER.tag([["a", "b"]])
    assert TAGGER.tag(iter([("a", "b")])) == TAGGER.tag(np.array([["a", "b"]])) == expected


def test_pandas_columns_and_numpy_integers():
    texts = pd.Series(["", "Ada came. Bo left.", " ", "So did Cy."], index=[9, 8, 7, 6])
    assert TAGGER.tag_texts(texts, nbest=np.int64(2)) == TAGGER.tag_texts(list(texts), nbest=2)
    picked = TAGGER.uncertain(texts, np.int32(5))
    assert {s.tokens[0]: s.document for s in picked} == {"Ada": 1, "Bo": 1, "So": 3}
    with pytest.raises(ChaintagError, match="whole DataFrame"):
        TAGGER.uncertain(texts.to_frame(), 1)


def test_half_a_surrogate_pair_is_tagged_and_kept():
    (sentence,) = TAGGER.annotate([[["a\ud83d", "b"]]])[0]
    assert sentence.tokens == ["a\ud83d", "b"]
    assert [sentence.tags] == TAGGER.tag([["a\ud83d", "b"]]) == TAGGER.tag([["a\ufffd", "b"]])


@pytest.mark.parametrize(
    ("method", "argument", "message"),
    [
        ("tag", "Ada lives here", "tag_text"),
        ("tag", ["Ada", "lives"], "list of tokens"),
        ("tag", None, "list of sentences"),
        ("tag", [{"Ada", "lives"}], "set"),
        ("tag", [["Ada", "", "lives"]], "Token 2 .* is empty"),
        ("tag", [["Ada", 3]], "int 3"),
        ("tag", [[b"Ada"]], "bytes"),
        ("tag", [[["Ada"]]], "strings, but got the list"),
        ("tag", [["a"] * (MAX_TOKENS + 1)], "over the limit"),
        ("tag_documents", [["Ada", "lives"]], "list of tokens"),
        ("annotate", ["Ada lives"], "tag_texts"),
        ("tag_text", b"Ada", "Decode"),
        ("tag_text", ["Ada"], "Token lists go to"),
        ("tag_texts", "Ada lives", "tag_text for one"),
        ("tag_texts", pd.DataFrame({"text": ["Ada"]}), "whole DataFrame"),
        ("mask_texts", pd.DataFrame({"text": ["Ada"]}), "whole DataFrame"),
        ("tag_texts", pd.Series(["Ada", np.nan]), "fillna"),
    ],
)
def test_wrong_input_is_named(method, argument, message):
    with pytest.raises(ChaintagError, match=message):
        getattr(TAGGER, method)(argument)


@pytest.mark.parametrize("nbest", [-1, 101, 1.5, "2"])
def test_nbest_has_limits(nbest):
    with pytest.raises(ChaintagError, match="0 to 100"):
        TAGGER.tag_text("Ada", nbest=nbest)


@pytest.mark.parametrize("temperature", [1.0, 1.7])
@pytest.mark.parametrize("scheme", ["iob2", "iobes", "plain"])
def test_probabilities_agree_with_enumeration(scheme, temperature):
    tagger, sentences = ToyTagger(scheme), random_sentences(25, 4)
    tagger.info.temperature = temperature
    results = [document[0] for document in tagger.annotate([[words] for words in sentences], nbest=4)]
    assert any(result.entities for result in results) == (scheme != "plain")
    for words, result in zip(sentences, results, strict=True):
        paths = tagger.model.all_paths(words, temperature)
        assert result.tags == paths[0][0]
        marginals = [sum(p for tags, p in paths if tags[at] == tag) for at, tag in enumerate(result.tags)]
        assert result.confidence == pytest.approx(marginals, abs=1e-5)
        assert [tags for tags, _ in result.nbest] == [tags for tags, _ in paths[:4]]
        assert [p for _, p in result.nbest] == pytest.approx([p for _, p in paths[:4]], abs=1e-5)
        spans = [] if scheme == "plain" else entities_in(result.tags)
        for entity, span in zip(result.entities, spans, strict=True):
            assert (entity.text, entity.label) == (" ".join(words[span[0] : span[1]]), span[2])
            exact = sum(p for tags, p in paths if span in entities_in(tags))
            assert entity.confidence == pytest.approx(exact, abs=1e-5)


AWKWARD = [
    "\r\n",
    "\r",
    "\ufeff",
    "e\u0301",
    "👩‍👩‍👧",
    "🇳🇴",
    "\ud83d",
    "東京。",
    "İ",
    "ß",
    " ",
    ". ",
    "Ada",
    "don't",
]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4)).map("".join),
    st.sampled_from(["default", "whitespace", "characters"]),
)
def test_offsets_give_the_text_of_each_entity(text, tokenizer):
    for sentence in TAGGER.tag_text(text, tokenizer=tokenizer):
        readable = text.replace("\ud83d", "\ufffd")
        assert [readable[start:end] for start, end in sentence.offsets] == sentence.tokens
        for entity, (first, after, _) in zip(sentence.entities, entities_in(sentence.tags), strict=True):
            assert text[entity.start : entity.end] == entity.text
            assert (entity.start, entity.end) == (sentence.offsets[first][0], sentence.offsets[after - 1][1])
        assert json.loads(json.dumps(sentence.to_json())) == sentence.to_json()


def test_the_model_remembers_its_tokenizer():
    tagger = ToyTagger()
    assert tagger.tag_text("To Paris.")[0].tokens == ["To", "Paris", "."]
    tagger.info.tokenizer = "whitespace"
    assert tagger.tag_text("To Paris.")[0].tokens == ["To", "Paris."]


def test_uncertain_sentences_are_the_top_of_a_full_sort_without_repeats():
    tagger, sentences = ToyTagger(uses_context=False), random_sentences(60, 12)
    ranked = sorted(tagger.annotate([sentences])[0], key=uncertainty, reverse=True)
    assert tagger.uncertain([sentences, [[]], sentences], 7) == ranked[:7]
    assert len(tagger.uncertain(["Ada came. Ada came. Bo left."], 7)) == 2
    with pytest.raises(ChaintagError, match="one or more"):
        tagger.uncertain([sentences], 0)


@pytest.mark.parametrize("scheme", ["iob2", "plain"])
def test_the_temperature_undoes_overconfidence_and_changes_no_tag(scheme):
    truth, draw, documents = ToyTagger(scheme), random.Random(0), []
    for words in random_sentences(300, 3):
        paths, probabilities = zip(*truth.model.all_paths(words), strict=True)
        documents += [[Sentence(words, tags)] for tags in draw.choices(paths, probabilities, k=10)]
    dev, tagger = Corpus(documents, scheme), ToyTagger(scheme, sharpness=2.5)

    def tagged():
        return [document[0] for document in tagger.annotate(dev.token_documents())]

    before = tagged()
    tagger.info.temperature = fit_temperature(tagger.model, dev)
    after = tagged()
    assert tagger.info.temperature == pytest.approx(2.5, rel=0.1)
    assert [s.tags for s in before] == [s.tags for s in after]
    assert reliability(dev, after).calibration_error < 0.03 < 0.1 < reliability(dev, before).calibration_error


def test_a_dev_set_that_says_little_leaves_the_temperature_at_one():
    words = random_sentences(1, 9, seed=5)[0]
    assert fit_temperature(TAGGER.model, Corpus([[Sentence(words, ["?"] * len(words))]], "iob2")) == 1
    assert fit_temperature(TAGGER.model, Corpus([[Sentence(words, TAGGER.tag([words])[0])]], "iob2")) == 1
