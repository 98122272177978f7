"""What a neural student does with pseudo-labelled data."""

from collections import Counter

import pytest

from chaintag.data_utils.batches import dataset
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.model.neural import family as neural
from chaintag.model.neural.training.planning import plan_network
from tests.neural_setup import NO_NOISE, small_job


def corpus_of(sentences):
    return Corpus([[Sentence(*each)] for each in sentences], "iob2")


def test_the_student_learns_what_only_the_pseudo_labels_hold():
    """The gold data has neither these words nor their types, and their context does not tell them apart."""
    types = {"kiwi": "B-FRUIT", "mango": "B-FRUIT", "oboe": "B-TOOL", "drill": "B-TOOL", "it": "O"}
    job = small_job(
        corpus_of([(["Ada", "left", "x" * n], ["B-PER", "O", "O"]) for n in range(1, 31)]),
        **NO_NOISE,
        word_vectors="learned",
        chars="none",
        context_units=0,
        epochs=8,
        raise_recall=False,
    )
    job.pseudo_labelled = corpus_of(
        # A word needs different sentences, or it is too rare to get a vector.
        [
            (["we", "saw", word, "x" * n], ["O", "O", tag, "O"])
            for word, tag in types.items()
            for n in range(1, 9)
        ]
        * 5
    )
    student = neural.train(job)
    tags = student.tags_of(student.best_states([[["we", "saw", word, "x"]] for word in types]))
    assert tags[2::4] == list(types.values())
    assert student.tags_of(student.best_states([[["Ada", "left", "x"]]])) == ["B-PER", "O", "O"]


@pytest.mark.parametrize(("epochs", "gold_repeats"), [(None, 7), (12, 1)])
def test_gold_data_is_repeated_among_the_pseudo_labels_and_ends_training_alone(epochs, gold_repeats):
    """Alone, this gold data would get 40 epochs, and with the pseudo-labels it gets 5. Seven repeats in
    each, and the 4 last passes, come nearest to 40 from below. A number of epochs holds for both."""
    sizes = {"gold": 50, "pseudo": 20_000 if epochs is None else 250}
    gold, pseudo_labelled = (
        corpus_of(([f"{kind}{number}", *["a"] * 59], ["B-X", *["O"] * 59]) for number in range(size))
        for kind, size in sizes.items()
    )
    job = small_job(gold, **NO_NOISE, chars="none", context_units=0, batch_size=50, epochs=epochs)
    job.pseudo_labelled = pseudo_labelled
    plan, passes = plan_network(job), epochs or 5
    batches = dataset(plan.batches, range(plan.recipe.epochs)).as_numpy_iterator()
    seen = [token.decode() for batch in batches for token in batch.tokens[:, 0]]

    # Steps are shared evenly among the epochs, so the first pass may lose a few batches.
    mixed_pass, gold_only = sizes["pseudo"] + gold_repeats * sizes["gold"], 4 * sizes["gold"]
    assert 0 <= passes * mixed_pass + gold_only - len(seen) < 50 * passes
    each_gold, each_pseudo = ([f"{kind}{number}" for number in range(size)] for kind, size in sizes.items())
    assert Counter(seen[-gold_only:]) == Counter(each_gold * 4)
    assert Counter(seen[-gold_only - mixed_pass : -gold_only]) == Counter(
        each_gold * gold_repeats + each_pseudo
    )
