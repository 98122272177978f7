import random
import subprocess
import sys

import numpy as np
import pytest
from seqeval import metrics
from seqeval.scheme import IOB2

from chaintag.data_utils.corpus import Corpus, Sentence, Span
from chaintag.data_utils.reading import read_corpus
from chaintag.errors import ChaintagError
from chaintag.model.core.seen import Seen
from chaintag.model.evaluation import evaluate_predictions, score
from chaintag.model.evaluation.report import NO_ENTITY, OTHER_LABELS, confusion_matrix
from chaintag.model.evaluation.report.error_list import short_names

TAGS = ["O", "O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-creative-work", "I-creative-work"]


def corpus(tag_lists, scheme="iob2", words=None):
    words = words or [[f"w{at}" for at in range(len(tags))] for tags in tag_lists]
    return Corpus([[Sentence(*pair)] for pair in zip(words, tag_lists, strict=True)], scheme)


def noisy_pair(seed, tags=TAGS, sentences=40):
    draw = random.Random(seed)
    gold = [draw.choices(tags, k=draw.randint(1, 9)) for _ in range(sentences)]
    return gold, [[draw.choice(tags) if draw.random() < 0.2 else tag for tag in row] for row in gold]


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_entity_scores_are_those_of_seqeval(seed, strict):
    gold, predicted = noisy_pair(seed, sentences=2 + 3 * seed)
    mode = {"mode": "strict", "scheme": IOB2} if strict else {}
    report = metrics.classification_report(gold, predicted, output_dict=True, zero_division=0, **mode)
    expected = {label: list(row.values()) for label, row in report.items()}
    scores = score(corpus(gold), predicted, strict)
    assert [scores.precision, scores.recall, scores.f1] == pytest.approx(expected["micro avg"][:3])
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(gold, predicted))
    assert list(scores.per_label) == [label for label in expected if not label.endswith(" avg")]
    for label, row in scores.per_label.items():
        assert [row.precision, row.recall, row.f1, row.support] == pytest.approx(expected[label])


def test_plain_tags_are_scored_per_token():
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    gold, predicted = noisy_pair(0, ["VERB", "NOUN", "IN", "BEZ", "O"])
    flat = np.concatenate(gold), np.concatenate(predicted)
    record = score(corpus(gold, "plain"), predicted).to_json()
    assert record["f1"] is record["precision"] is record["recall"] is None
    assert record["accuracy"] == pytest.approx(accuracy_score(*flat))
    assert list(record["per_label"]) == ["BEZ", "IN", "NOUN", "O", "VERB"]
    rows = [list(row.values()) for row in record["per_label"].values()]
    np.testing.assert_allclose(np.transpose(rows), precision_recall_fscore_support(*flat))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    ("gold", "predicted", "accuracy"),
    [
        ("B-PER ? O", "B-PER I-PER O", 1),
        ("B-PER ? O", "B-PER O O", 1),
        ("B-PER ? O", "O O O", 3 / 4),
        ("O ? O", "O B-PER O", 1),
        ("? ?-PER I-PER", "B-PER I-PER I-PER", 1),
        ("? ?-PER I-PER", "O B-PER I-PER", 1),
        ("? ?-PER I-PER", "O B-ORG I-ORG", 2 / 4),
    ],
)
def test_spans_that_touch_an_unlabelled_token_are_left_out(gold, predicted, accuracy, strict):
    scores = score(corpus([[*gold.split(), "O", "B-LOC"]]), [[*predicted.split(), "O", "B-LOC"]], strict)
    assert (list(scores.per_label), scores.f1, scores.accuracy) == (["LOC"], 1, accuracy)


def test_unlabelled_plain_tokens_are_left_out():
    result = evaluate_predictions(corpus([["?", "NOUN", "VERB"]], "plain"), [["DET", "NOUN", "NOUN"]])
    assert (result.accuracy, result.unlabelled_tokens, len(result.mistakes)) == (0.5, 1, 1)
    assert list(result.per_label) == ["NOUN", "VERB"]


def test_predictions_of_another_shape_are_refused():
    with pytest.raises(ChaintagError, match="one tag per token"):
        score(corpus([["O", "O"], ["O"]]), [["O"], ["O", "O"]])


def test_errors_are_sorted_by_kind():
    gold = "B-PER O O O B-LOC O B-ORG I-ORG O B-LOC B-LOC B-PER".split()  # noqa: SIM905
    predicted = "O O B-PER O B-ORG O B-ORG O O B-LOC I-LOC B-PER".split()  # noqa: SIM905
    result = evaluate_predictions(corpus([gold]), [predicted])
    assert [(mistake.kind, mistake.gold, mistake.predicted) for mistake in result.mistakes] == [
        ("missed", [Span(0, 1, "PER")], []),
        ("spurious", [], [Span(2, 3, "PER")]),
        ("wrong type", [Span(4, 5, "LOC")], [Span(4, 5, "ORG")]),
        ("wrong boundary", [Span(6, 8, "ORG")], [Span(6, 7, "ORG")]),
        ("wrong boundary", [Span(9, 10, "LOC"), Span(10, 11, "LOC")], [Span(9, 11, "LOC")]),
    ]


def test_known_and_unknown_words_entities_and_labels():
    train = corpus([["B-PER", "I-PER", "O"]], words=[["Ada", "King", "met"]])
    seen = Seen.from_corpus(train)
    words = [["Ada", "King", "met", "Bo", "King", "in", "Oslo"]]
    gold = corpus([["B-PER", "I-PER", "O", "B-PER", "I-PER", "O", "B-LOC"]], words=words)
    predicted = [["B-PER", "I-PER", "O", "O", "B-PER", "O", "O"]]
    result = evaluate_predictions(gold, predicted, seen, model_tags=["O", "B-PER", "I-PER"])
    record = result.to_json()
    assert record["known"] == {"accuracy": 3 / 4, "tokens": 4}
    assert record["unknown"] == {"accuracy": 1 / 3, "tokens": 3}
    assert record["seen_entities"] == {"precision": 1, "recall": 1, "f1": 1, "support": 1}
    assert record["unseen_entities"] == {"precision": 0, "recall": 0, "f1": 0, "support": 2}
    assert record["unseen_labels"] == {"LOC": 1} and record["recall"] == 1 / 3
    assert {"gold": "I-PER", "predicted": "B-PER", "tokens": 1} in record["confusions"]
    assert "counted as errors: LOC (1)" in str(result)


def test_the_confusion_matrix_adds_up_to_the_scores():
    gold, predicted = noisy_pair(3)
    result = evaluate_predictions(corpus(gold), predicted)
    labels, matrix = confusion_matrix(result)
    assert labels == [*result.per_label, NO_ENTITY]
    for label, row in result.per_label.items():
        assert sum(matrix[label, other] for other in labels) == row.support
        assert matrix[label, label] / sum(matrix[other, label] for other in labels) == row.precision

    gold, predicted = noisy_pair(3, [f"T{number}" for number in range(50)])
    labels, matrix = confusion_matrix(evaluate_predictions(corpus(gold, "plain"), predicted))
    assert (len(labels), labels[-1], matrix.total()) == (21, OTHER_LABELS, sum(map(len, gold)))


@pytest.mark.parametrize("tags", ["O B-PER I-PER", "DET NOUN NOUN"])
def test_a_mistake_names_its_file_and_line(tmp_path, tags):
    path, (first, second, third) = tmp_path / "gold.conll", tags.split()
    path.write_text(f"so {first}\n\nthe {first}\nAda {second}\nKing {third}\n")
    mistake = evaluate_predictions(read_corpus(path), [[first], [first] * 3]).mistakes[0]
    assert (mistake.file, mistake.line) == (str(path), 4)


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("/home/ada/test.conll", "test.conll"),
        ("/home/ada/a/x.conll /home/ada/b/y.conll /home/ada/a/x.conll", "x.conll y.conll"),
        ("/home/ada/a/x.conll /home/ada/b/x.conll /home/ada/y.conll", "a/x.conll b/x.conll y.conll"),
        ("x.conll old/x.conll", "x.conll old/x.conll"),
    ],
)
def test_the_report_names_only_folders_that_tell_files_apart(files, names):
    assert list(short_names(files.split()).values()) == names.split()


def test_scoring_and_the_report_need_no_heavy_library():
    code = "import sys; from chaintag.model.evaluation import report, summary; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"tensorflow", "numba", "scipy", "sklearn", "seqeval"}.intersection(loaded.split())


def test_a_score_on_training_sentences_says_so():
    words = [["Ada", "ran", "home", "at", "noon"], ["Bo", "sat", "down", "at", "once"]]
    gold = corpus([["B-PER", "O", "O", "O", "O"]] * 2, words=words)
    seen = Seen.from_corpus(Corpus(gold.documents[:1], "iob2"))
    result = evaluate_predictions(gold, [gold.sentences[0].tags, ["O"] * 5], seen)
    assert result.to_json()["in_train"]["rest"]["f1"] == 0 < result.f1
    assert str(result).endswith(
        "in the training data too. F1 on the other 1: 0.00 (95% interval 0.0 to 97.3)."
    )
