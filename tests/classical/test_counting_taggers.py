"""The baseline and the HMMs, against figures worked out by other means."""

import itertools
import math
import random
from collections import Counter

import pytest

from chaintag.errors import ChaintagError
from chaintag.model.classical import base
from tests.classical.toys import tagged, train

SAWS = tagged(
    "they/PRP saw/VBD a/DT saw/NN ./.", "they/PRP like/VBP to/TO saw/VB ./.", "they/PRP saw/VBD a/DT log/NN"
)


def test_baseline_takes_the_most_frequent_tag():
    rng = random.Random(0)
    pairs = [([f"w{rng.randrange(40)}"], rng.choices("ABCD", [2, 5, 2, 1])) for _ in range(300)]
    counts, tagger = Counter((tokens[0], tags[0]) for tokens, tags in pairs), train("baseline", pairs)
    words = sorted({word for word, _ in counts})
    for word, tag in zip(words, tagger.tag([words])[0], strict=True):
        assert counts[word, tag] == max(counts[word, other] for other in "ABCD")
    assert tagger.tag([["unseen", "W1"]]) == [["B", "B"]]


@pytest.mark.parametrize("name", ["hmm", "hmm3"])
def test_context_tells_the_saws_apart(name):
    assert train(name, SAWS * 5).tag([tokens for tokens, _ in SAWS]) == [tags for _, tags in SAWS]


def test_only_trigrams_see_two_tags_back(monkeypatch):
    pairs = tagged("a/A m/M x/P", "b/B m/M x/Q") * 20
    sentences, gold = map(list, zip(*pairs, strict=True))
    assert train("hmm3", pairs).tag(sentences) == gold
    assert train("hmm", pairs).tag(sentences) != gold
    monkeypatch.setattr(base, "_MAX_TRANSITIONS", 0)  # with no room for pairs it is the bigram model
    assert train("hmm3", pairs).log_probability(*pairs[0]) == train("hmm", pairs).log_probability(*pairs[0])


def test_probability_nears_the_relative_frequencies():
    # P(PRP | start) = 1, P(VBD | PRP) = 2/3, P(DT | VBD) = P(NN | DT) = 1, P(log | NN) = P(end | NN) = 1/2
    tagger = train("hmm", SAWS * 2000, unknown_words="most-frequent")
    assert math.exp(tagger.log_probability(*SAWS[2])) == pytest.approx(2 / 3 / 2 / 2, rel=0.02)


@pytest.mark.parametrize("name", ["hmm", "hmm3"])
@pytest.mark.parametrize("unknown_words", ["most-frequent", "frequencies"])
def test_probabilities_of_all_tagged_sentences_sum_to_one(name, unknown_words):
    tagger = train(
        name, tagged("a/O", "a/B-X", "b/B-X", "b/O") * 50 + tagged("c/B-X a/I-X"), unknown_words=unknown_words
    )
    items = list(itertools.product(["a", "b", "c", "unseen"], tagger.info.labels))
    totals = [
        sum(
            math.exp(tagger.log_probability(*zip(*path, strict=True)))
            for path in itertools.product(items, repeat=n)
        )
        for n in (1, 2)
    ]
    assert 0.995 < sum(totals) <= 1


def test_unseen_words():
    words = {"NOUN": "cat dog tree house fish book", "ADV": "sadly badly madly", "NAME": "Ada Bob Cy"}
    pairs = tagged("12/NUM", "1990/NUM", *(f"{word}/{tag}" for tag in words for word in words[tag].split()))
    unseen = [["gladly"], ["Zed"], ["77"], ["SADLY"]]
    assert train("hmm", pairs).tag(unseen) == [["ADV"], ["NAME"], ["NUM"], ["ADV"]]
    assert train("hmm", pairs, unknown_words="most-frequent").tag(unseen) == [["NOUN"]] * 4
    by_frequency = train("hmm", pairs, unknown_words="frequencies")
    assert by_frequency.tag(unseen) == [["NOUN"]] * 4
    assert by_frequency.log_probability(["gladly"], ["ADV"]) > -math.inf


@pytest.mark.parametrize("name", ["hmm", "hmm3"])
def test_init_from_equals_training_on_both(name):
    both, in_turn = train(name, SAWS), train(name, SAWS[1:], init_from=train(name, SAWS[:1]))
    for tokens, tags in [*SAWS, *tagged("they/PRP paw/VBD")]:
        assert in_turn.log_probability(tokens, tags) == pytest.approx(both.log_probability(tokens, tags))


def test_log_probability_refuses_bad_input():
    tagger = train("hmm", SAWS)
    with pytest.raises(ChaintagError, match="2 tokens and 1 tags"):
        tagger.log_probability(["a", "saw"], ["DT"])
    with pytest.raises(ChaintagError, match="no tag 'XX'"):
        tagger.log_probability(["a", "saw"], ["DT", "XX"])
