import random
from collections import Counter

import numpy as np
import pytest

from chaintag.data_utils.batch_plan import CASING, GROUP, LENGTH, START, BatchPlan
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.encoded import MAX_ROW_TOKENS, EncodedCorpus
from chaintag.data_utils.recasing import with_recased_copies

TAGS = ["O", "B-X", "I-X"]


def sentences(count, seed=0):
    draw = random.Random(seed)
    tokens = (["Word"] * draw.randint(1, 9) + ["."] * draw.randint(0, 1) for _ in range(count))
    return [Sentence(each, ["O"] * len(each)) for each in tokens]


def encoded(gold, size=1, pseudo_labelled=()):
    groups = (
        [each[start : start + size] for start in range(0, len(each), size)]
        for each in (gold, pseudo_labelled)
    )
    return EncodedCorpus(*groups, TAGS, "iob2")


def times_seen(plan, epoch):
    seen = np.zeros(len(plan.corpus.tokens), int)
    for rows in plan.epoch(epoch):
        assert len(rows)
        for start, length in rows[:, [START, LENGTH]]:
            seen[start : start + length] += 1
    return seen


@pytest.mark.parametrize("size", [1, 2, 15, 16, 17, 140, 1000])
def test_the_steps_do_not_depend_on_documents_and_see_each_token_once(size):
    plan = BatchPlan(encoded(sentences(1000), size), 16, seed=size, epochs=2, run_on=0.5, context_dropout=0.1)
    assert plan.steps_per_epoch == len(list(plan.epoch(1))) == 63
    assert (times_seen(plan, 1) == 1).all()


def test_sentences_run_on_only_inside_a_document():
    corpus = encoded(sentences(400), 4)
    rows = np.concatenate(list(BatchPlan(corpus, 16, seed=1, run_on=1.0).epoch(0)))
    assert 200 < len(rows) < 320
    assert set(corpus.starts[::4]) <= set(rows[:, START]) <= set(corpus.starts)


def test_a_document_is_recased_as_a_whole_and_at_the_asked_rate():
    plan = BatchPlan(encoded(sentences(4000), 4), 16, seed=1, recase=0.5)
    pairs = [
        {(group, casing) for group, casing in rows[:, [GROUP, CASING]].tolist()} for rows in plan.epoch(0)
    ]
    counts = Counter(casing for batch in pairs for _, casing in batch)
    assert counts.total() == 1000
    np.testing.assert_allclose([counts[each] for each in range(4)], [500, 300, 100, 100], atol=40)
    words, expected = plan.corpus.word_counts(0.5)
    assert words == ["Word", ".", "word", "WORD"] and expected.sum() == pytest.approx(len(plan.corpus.tokens))
    assert plan.corpus.word_counts(0.0)[0] == ["Word", "."]


def test_a_student_repeats_the_gold_data_and_ends_on_it():
    corpus = encoded(sentences(40), pseudo_labelled=sentences(400, seed=1))
    plan = BatchPlan(corpus, 10, seed=1, epochs=3, gold_repeats=2, gold_last=3)
    seen, gold = sum(times_seen(plan, epoch) for epoch in range(3)), corpus.starts[40]
    assert (seen[:gold] == 9).all() and (seen[gold:] == 3).all()
    assert np.concatenate(list(plan.epoch(2))[-12:])[:, START].max() < gold


def test_a_very_long_sentence_is_learned_whole_in_rows_that_cut_no_entity():
    tags = (["B-X"] + ["I-X"] * 6) * 400
    corpus = encoded([Sentence(["a"] * len(tags), tags)])
    assert corpus.lengths.sum() == len(tags) and corpus.lengths.max() < MAX_ROW_TOKENS + 7
    assert not (corpus.starts % 7).any()


def test_recased_copies_keep_their_tags_and_are_made_only_where_case_exists():
    corpus = Corpus([[Sentence(["Ada", f"met{each}"], ["B-X", "O"])] for each in range(100)], "iob2")
    copies = with_recased_copies(corpus, 0.5).sentences[100:]
    assert Counter(each.tokens[0] + each.tokens[1][:2] for each in copies) == {
        "adame": 30,
        "ADAME": 10,
        "AdaMe": 10,
    }
    assert all(each.tags == ["B-X", "O"] for each in copies)
    chinese = Corpus([[Sentence(["北"], ["B-X"])]] * 10, "iob2")
    assert len(with_recased_copies(chinese, 1.0).sentences) == 10
