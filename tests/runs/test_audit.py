import itertools
import json
import os
import random

import numpy as np
import pytest

import chaintag
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.schemes import to_spans
from chaintag.model.decoding import nbest
from chaintag.model.training.audit.auditing import audit
from chaintag.model.training.audit.candidates import plausible_changes
from chaintag.model.training.audit.folds import Folds
from chaintag.model.training.audit.predictions import predict_held_out
from chaintag.model.training.audit.votes import PhraseVotes, Relabelling, disagreements
from tests.browser import faint_text, open_page, scrolls_sideways
from tests.runs.fakes import contents, sentences, stories, write_corpus

AUDIT = "audit labelled.txt --tagger hmm"
HOSTILE = "<script>alert(1)</script>\x1b[2J"


def tagged(text):
    """`Ada/B-PER saw` is Ada as a PER, and saw as O."""
    pairs = [word.partition("/")[::2] for word in text.split()]
    return [word for word, _ in pairs], [tag or "O" for _, tag in pairs]


def corpus_of(*texts):
    return Corpus([[Sentence(*tagged(text))] for text in texts], "iob2")


@pytest.fixture
def labelled(workspace):
    """Sentences of 5 tokens, so that sentence n starts in line 6n + 1. Three have a wrong label."""
    pairs = [
        ([*tokens[:2], *place, *[tokens[3]] * (3 - len(place))], ["B-PER", "O", "B-LOC", tag, "O"])
        for (tokens, _), (place, tag) in zip(
            sentences(120), itertools.cycle([(["Oslo"], "O"), (["New", HOSTILE], "I-LOC")]), strict=False
        )
    ]
    pairs[10][1][0], pairs[20][1][2], pairs[31][1][3] = "B-LOC", "O", "O"
    return write_corpus(workspace / "labelled.txt", pairs)


def test_the_wrong_labels_come_first_with_their_lines(cli, labelled, workspace):
    before = contents(workspace)
    found = json.loads(cli(f"{AUDIT} --json").out)
    suspects = found["suspects"]
    assert {
        tuple(each[key] for key in ("file", "line", "text", "gold", "predicted")) for each in suspects[:3]
    } == {
        ("labelled.txt", 61, "Ada", "LOC", "PER"),
        ("labelled.txt", 123, "Oslo", "O", "LOC"),
        ("labelled.txt", 189, f"New {HOSTILE}", "LOC", "LOC"),
    }
    confidences = [each["confidence"] for each in suspects]
    assert confidences == sorted(confidences, reverse=True) and confidences[2] > 0.9
    assert found["interval"][0] < found["f1"] < found["interval"][1] and found["sentences"] == 120
    assert [point["sentences"] for point in found["learning_curve"]] == [12, 24, 48, 96]
    before_last, last = found["learning_curve"][-2:]
    assert found["last_step"]["gain"] == last["score"] - before_last["score"] and last["score"] == found["f1"]
    out = cli(AUDIT).out
    assert "labelled.txt, line 123" in out and "\x1b" not in out and contents(workspace) == before


def test_no_sentence_is_tagged_by_a_model_that_learned_it():
    """Random tags of words that occur only in copies of one sentence: remembering is all that could score."""
    generator = random.Random(0)
    pairs = [([f"w{n}"], [generator.choice("ABCD")]) for n in range(200)]
    found = audit(pairs * 3, tagger="baseline")
    assert max(point.score for point in found.curve) < 0.4
    low, high = found.scores.interval  # as wide as for 200 sentences, not 600
    assert high - low > 0.85 * 2 * 1.96 * (found.scores.main * (1 - found.scores.main) / 200) ** 0.5


def test_more_labels_help_where_names_are_still_new_and_rare_types_are_named():
    generator = random.Random(0)
    pairs = [tagged(f"n{generator.randrange(100)}/B-PER at w{n}") for n in range(300)]
    pairs += [tagged(f"r{n}/B-RARE at") for n in range(4)]
    found = audit(pairs, tagger="baseline")
    assert found.advice.startswith("Yes") and found.step.interval[0] > 0
    assert (found.lacking[0].label, found.lacking[0].examples) == ("RARE", 4)
    assert audit(sentences(400), tagger="baseline").advice.startswith("Hardly")


@pytest.mark.parametrize("seed", range(6))
def test_folds_ask_about_each_sentence_once_and_keep_documents_whole(seed):
    generator = random.Random(seed)
    documents = [
        [Sentence(*tagged(f"d{d}/B-X s{s}")) for s in range(generator.randint(1, 5))]
        + [Sentence(["Bye"], ["O"])]
        for d in range(70)
    ]
    corpus = Corpus(documents + documents[:9], "iob2")
    folds = Folds(corpus, 4, seed)
    assert sorted(n for fold in folds.splits for n in fold.test) == list(range(len(corpus.sentences)))
    for split in [*folds.splits, *folds.samples(0.5)]:
        train, test = ({corpus.sentences[n].tokens[0] for n in side} for side in split)
        assert len(train) > 5 and len(test) > 5 and not train & test


@pytest.mark.parametrize("seed", range(3))
def test_without_marks_no_story_is_in_two_folds(seed):
    corpus = Corpus([[sentence] for story in stories(seed) for sentence in story], "iob2")
    assert audit(corpus, tagger="baseline").scores.recall == 0
    assert len(Folds(corpus, 5, seed).splits) == 5


def test_a_few_documents_are_a_fold_each_and_a_sorted_file_is_cut_finer():
    documents = [[Sentence(*tagged(f"d{d}/B-X s{s}")) for s in range(30)] for d in range(3)]
    assert [len(fold.test) for fold in Folds(Corpus(documents, "iob2"), 5, 1).splits] == [30] * 3
    by_type = [tagged(f"n{n // 40}/B-T{n // 40} w{n}") for n in range(200)]
    assert audit(by_type, tagger="baseline").scores.f1 == 1


def test_documents_of_the_same_few_sentences_leave_each_fold_something_to_train_on():
    generator, pool = random.Random(0), [Sentence(*pair) for pair in sentences(25)]
    folds = Folds(Corpus([generator.sample(pool, 8) for _ in range(100)], "iob2"), 5, 1)
    assert not folds.by_document and all(len(fold.train) > 400 for fold in folds.splits)


def test_a_fold_of_a_large_corpus_holds_out_its_own_dev(fake, workspace, monkeypatch):
    def train(job):
        return fake.train(type(job)(**vars(job) | {"checkpoints": workspace}))

    monkeypatch.setattr("chaintag.model.neural.family.train", train)
    audit(sentences(1400), vectors="none")
    train, dev = (
        {each.tokens[-1] for each in side.sentences} for side in (fake.jobs[-1].train, fake.jobs[-1].dev)
    )
    assert len(train | dev) == 1050 and len(dev) > 80 and not train & dev


def test_a_suspect_in_a_one_line_export_has_its_record_and_its_own_spelling(cli, workspace):
    records = [
        {
            "id": 700 + n,
            "text": f"Ada (Oslo's) wrote to People's Daily on d{n}.",
            "label": [[0, 3, "PER"], [22, 36, "ORG"]],
        }
        for n in range(60)
    ]
    records[11]["label"][1][2] = "PER"
    (workspace / "export.json").write_text(json.dumps(records))
    first = json.loads(cli("audit export.json --tagger hmm --json").out)["suspects"][0]
    assert [first[key] for key in ("rank", "record", "id", "text", "kind")] == [
        1,
        12,
        "711",
        "People's Daily",
        "wrong type",
    ]
    assert (
        "export.json, record 12, id 711  People's Daily"
        in cli("audit export.json --tagger hmm --html audit.html").out
    )
    with open_page((workspace / "audit.html").as_uri()) as page:
        listed = page.locator("#suspects li").first
        assert (
            listed.locator(".note")
            .inner_text()
            .startswith("1. wrong type · export.json, record 12, id 711 · ")
        )
        assert (
            "AdaPER (Oslo's) wrote to People's DailyORG on d11." in listed.locator(".predicted").inner_text()
        )


def test_disagreements_are_of_whole_entities_and_spare_what_is_unlabelled():
    corpus = corpus_of(
        "in York/B-LOC now",
        "to York/B-LOC",
        "to York/B-LOC",  # a copy, which has no vote
        "near York",
        "in New/B-LOC York/I-LOC",
        "at New/B-LOC York/I-LOC",
        "by New/B-LOC York",
        "or York/?",
        "or x/? York",
    )
    found = set(itertools.chain(*disagreements(corpus).values()))
    assert {change for change in found if change.sentence > 2 and change.tags[0] == "B-LOC"} >= {
        Relabelling(3, 1, 2, ("B-LOC",)),
        Relabelling(6, 1, 3, ("B-LOC", "I-LOC")),
    }
    assert not any(n > 6 or (n in (4, 5) and end - start < 2) for n, start, end, _ in found)
    assert PhraseVotes(corpus, [("York",)]).on(Relabelling(3, 1, 2, ("B-LOC",))) == (2, 2)


def test_a_belief_is_the_sum_over_the_paths_that_have_the_datas_entity():
    pairs = [tagged(text) for text in ("a/B-X b/I-X c", "a/B-X b c/B-X", "a b/B-X c/I-X", "b a/B-X")]
    model = chaintag.train(pairs, pairs, tagger="hmm").model
    change = Relabelling(0, 0, 2, ("O", "O"))
    corpus = corpus_of("a/B-X b/I-X c")
    (batch,) = predict_held_out(model, corpus, {0})
    gold_probability, of_change = batch.opinions(corpus, {0: [change]})[change]
    (paths,) = nbest(model.chain_scores([[["a", "b", "c"]]]), 100, 1.0)
    with_it = [path.probability for path in paths if (0, 2, "X") in to_spans(model.tags_of(path.states))]
    assert 0.01 < gold_probability < 0.99 and gold_probability == pytest.approx(np.sum(with_it), rel=1e-4)
    without = [path.probability for path in paths if list(model.tags_of(path.states))[:2] == ["O", "O"]]
    assert of_change == pytest.approx(np.sum(without), rel=1e-4)


def test_a_plausible_change_need_not_be_the_models_answer():
    tags = ["B-A", "I-A", "O", "O", "O", "?", "O"]
    of_no_entity, of_b = np.array([0.1, 0.4, 0.9, 1, 0.9, 0, 0.5]), np.array([0.3, 0.2, 0, 0, 0, 0, 0])
    marginals = np.stack([of_no_entity, 1 - of_no_entity - of_b, of_b], axis=1)
    assert {
        (start, " ".join(new)) for _, start, _, new in plausible_changes(0, tags, ["O", "A", "B"], marginals)
    } == {
        (0, "B-B I-B"),
        (0, "B-A O"),
        (0, "B-A I-A I-A"),
        (2, "B-A"),
    }


def test_each_model_is_trained_with_the_options_of_train(cli, labelled, workspace, monkeypatch, fake):
    def train(job):
        assert job.checkpoints is None
        return fake.train(type(job)(**vars(job) | {"checkpoints": workspace}))

    monkeypatch.setattr("chaintag.model.neural.family.train", train)
    (workspace / "run.toml").write_text("train = 'train.txt'\noutput = 'model'\nunits = 7\nseed = 4")
    cli("audit labelled.txt --config run.toml --vectors vectors.txt --epochs 2")
    assert {
        (job.settings["units"], job.settings["epochs"], job.seed, len(job.vectors)) for job in fake.jobs
    } == {(7, 2, 4, 1)}
    assert [len(job.train.sentences) for job in fake.jobs] == [22] * 4 + [90] * 4
    assert not list(workspace.glob("model*"))


def test_an_audit_from_an_older_model_scores_only_the_new_types_and_owns_up_to_old_data(workspace):
    chaintag.train("train.txt", "dev.txt", tagger="hmm", output="old")
    only_people = [(tokens, ["B-PER", "O", "O", "O"]) for tokens, _ in sentences(80)]
    found = audit(only_people, init_from="old")
    assert list(found.scores.per_label) == ["PER"] and found.scores.in_train.sentences == 40


@pytest.mark.parametrize("tagger", ["hmm", "crf"])
def test_one_entity_and_unlabelled_tokens_are_enough_for_an_answer(tagger):
    pairs = [tagged("Ada/B-PER ran"), *(tagged(f"w{n} Ada/? ran") for n in range(20))]
    found = audit(pairs, tagger=tagger, folds=2)
    assert found.scores.f1 == 0 and "too little" in found.advice and found.lacking[0].label == "PER"


def test_plain_tags_are_audited_by_token(cli, workspace):
    pairs = [(tokens, ["NOUN", "VERB", "NOUN", "X"]) for tokens, _ in sentences(60)]
    pairs[7][1][1] = "NOUN"
    write_corpus(workspace / "labelled.txt", pairs)
    out = cli(f"{AUDIT} --html audit.html").out
    assert "Accuracy 99.6" in out and ["1.", "labelled.txt,", "line", "37", "saw", "NOUN", "VERB"] in [
        line.split()[:7] for line in out.splitlines()
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("dev.txt", "needs 20 different sentences"),
        ("train.txt --folds 1", "--folds is from 2"),
        ("train.txt --html dev.txt", "no earlier report of an audit"),
        ("train.txt --html train.txt --force", "would be lost"),
        ("train.txt --output saved", "Unknown argument"),
        ("train.txt --config run.toml", "takes no --teacher"),
        ("missing.txt", "no such file"),
    ],
)
def test_what_cannot_be_audited_is_refused_before_training(refused, fake, workspace, options, message):
    (workspace / "run.toml").write_text("teacher = 'saved'")
    assert message in refused(f"audit {options}") and not fake.jobs


def test_the_page_answers_all_three_and_keeps_text_as_text(cli, labelled, workspace):
    for _ in range(2):  # an audit's page may replace another
        cli(f"audit {os.path.abspath(labelled)} --tagger hmm --html audit.html")
    assert str(workspace) not in (workspace / "audit.html").read_text("utf-8")
    with open_page((workspace / "audit.html").as_uri(), width=360) as page:
        assert page.locator("#scores tbody tr").count() == 2
        assert page.locator("#curve circle").count() == page.locator("#curve tbody tr").count() == 4
        page.check("input[value='wrong boundary']")
        page.fill("input[type=search]", "alert(1)")
        cut_short = page.locator("#suspects li")
        assert "labelled.txt, line 189" in cut_short.inner_text()
        assert cut_short.locator(".gold mark.error").inner_text() == "NewLOC"
        assert cut_short.locator(".predicted mark.error").inner_text() == f"New {HOSTILE}LOC"
        assert not page.get_by_text("Scroll sideways").count()
        assert not scrolls_sideways(page) and not faint_text(page)
