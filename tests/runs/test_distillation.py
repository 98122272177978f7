import io
import json
import random
import re
import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import chaintag
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.reading import read_corpus
from chaintag.model.core.families import TAGGERS
from chaintag.model.distillation import pseudo_labelling, teachers
from chaintag.model.distillation.plain_text import LabelledSentences
from chaintag.model.neural import family as neural
from tests.runs.fakes import NAMES, PLACES, contents, pairs_of, sentences, write_corpus, write_plain_text

DISTIL = "train --teacher wise --unlabelled plain.jsonl"
BESIDE_GOLD = f"{DISTIL} --train train.txt --dev dev.txt --test test.txt --vectors none"


@pytest.fixture(autouse=True)
def plain(workspace, cli):
    cli("train --train train.txt --dev dev.txt --tagger baseline --output wise")
    return write_plain_text(workspace / "plain.jsonl")


@pytest.fixture
def mixing(monkeypatch):
    """The fake family gets the pseudo-labelled data apart from the gold data."""
    monkeypatch.setattr(neural, "ABILITIES", replace(neural.ABILITIES, mixes_pseudo_labels=True))


class Spy:
    """Notes each sentence that the teacher tags, and presses Ctrl-C when there are enough."""

    def __init__(self, monkeypatch):
        self.tagged, self.stop_at, best_tags = [], None, teachers.best_tags

        def tag(model, documents):
            if self.stop_at is not None and len(self.tagged) >= self.stop_at:
                raise KeyboardInterrupt
            self.tagged += [sentence for document in documents for sentence in document]
            return best_tags(model, documents)

        monkeypatch.setattr(teachers, "best_tags", tag)
        monkeypatch.setattr(pseudo_labelling, "STEP_TOKENS", 20)


@pytest.fixture
def spy(monkeypatch):
    return Spy(monkeypatch)


def test_the_student_gets_the_teachers_tags_and_both_scores_are_printed(cli, fake, mixing, plain):
    out = cli(BESIDE_GOLD).out
    job = fake.jobs[0]
    assert pairs_of(job.pseudo_labelled) == plain and pairs_of(job.train) == sentences(40)
    heads = [line.partition("  F1")[0].strip() for line in out.splitlines() if "  F1" in line]
    assert heads[:3] == ["teacher dev", "teacher test", "dev"] and "test" in heads
    record = chaintag.load("saved").info.provenance["teacher"]
    assert record["scores"]["dev"]["f1"] == chaintag.load("wise").info.scores["dev"]["f1"]


@pytest.mark.parametrize("tagger", [name for name in TAGGERS if name != "bilstm"])
def test_any_tagger_learns_what_only_the_teacher_knew(cli, workspace, tagger):
    write_corpus(workspace / "few.txt", [(["Ada", "saw", "Oslo", "today"], ["B-PER", "O", "B-LOC", "O"])] * 2)
    cli(f"{DISTIL} --train few.txt --dev dev.txt --tagger {tagger}")
    assert chaintag.load("saved").tag([["Emeka", "saw", "Hanoi"]]) == [["B-PER", "O", "B-LOC"]]


def test_gold_data_is_not_drowned(cli, workspace):
    write_plain_text(workspace / "plain.jsonl", 40)
    with (workspace / "plain.jsonl").open("a") as file:
        file.writelines(json.dumps({"text": f"it rained on day{n} too"}) + "\n" for n in range(300))
    gold = [(["Lima", "saw", "Oslo", f"g{n}"], ["B-PER", "O", "B-LOC", "O"]) for n in range(2)]
    write_corpus(workspace / "few.txt", gold)  # the teacher calls Lima a place ten times
    cli(f"{DISTIL} --train few.txt --dev dev.txt --tagger baseline")
    assert chaintag.load("saved").tag([["Lima"]]) == [["B-PER"]]


def test_without_labels_the_score_is_called_agreement(cli, fake, plain):
    out = cli(f"{DISTIL} --vectors none").out
    job, info = fake.jobs[0], chaintag.load("saved").info
    assert job.pseudo_labelled is None and sorted(pairs_of(job.train) + pairs_of(job.dev)) == sorted(plain)
    assert out.startswith("agreement with the teacher  F1 100.00") and list(info.scores) == ["agreement"]


def test_without_train_dev_and_test_may_still_be_gold(cli, fake):
    cli(f"{DISTIL} --vectors none --dev dev.txt --test test.txt")
    assert pairs_of(fake.jobs[0].dev) == sentences(8)
    assert list(chaintag.load("saved").info.scores) == ["dev", "test", "agreement"]
    assert json.loads(cli("evaluate --model saved --json").out)["sentences"] == 6


def test_plain_tags_are_distilled_too(cli, workspace):
    write_corpus(workspace / "pos.txt", [(w, ["NOUN", "VERB", "NOUN", "X"]) for w, _ in sentences(40)])
    cli("train --train pos.txt --tagger hmm --output wise")
    assert "agreement with the teacher  accuracy" in cli(f"{DISTIL} --tagger baseline").out
    assert chaintag.load("saved").tag([["Ada", "saw"]]) == [["NOUN", "VERB"]]


def test_text_comes_from_files_folders_records_and_stdin(cli, fake, mixing, workspace, monkeypatch):
    (workspace / "texts").mkdir()
    (workspace / "texts/a.txt").write_text("Ada left. Boris stayed.")
    (workspace / "mail.csv").write_text("subject,note\nno,Chen wrote\n")
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b'{"note": "Dara read"}\n')))
    )
    cli(
        "train --teacher wise --unlabelled texts mail.csv - --text-field note"
        " --train train.txt --vectors none"
    )
    assert fake.jobs[0].pseudo_labelled.token_documents() == [
        [["Ada", "left", "."], ["Boris", "stayed", "."]],
        [["Chen", "wrote"]],
        [["Dara", "read"]],
    ]


def test_plain_text_is_cut_as_the_gold_data_or_else_as_the_teachers_was(cli, fake, mixing, workspace):
    gold = [
        (["Ada", "-", "M" + "a" * n, "saw", f"w{n}"], ["B-PER", "I-PER", "I-PER", "O", "O"])
        for n in range(20)
    ]
    write_corpus(workspace / "parts.txt", gold)
    (workspace / "text.txt").write_text("Ada met Jean-Luc. Ada met Jean-Luc too.")
    cli("train --teacher wise --unlabelled text.txt --train parts.txt --vectors none")
    cli("train --teacher wise --unlabelled text.txt --dev parts.txt --vectors none --output own")
    cli("train --teacher saved --unlabelled text.txt --vectors none --output next")
    corpora = [fake.jobs[0].pseudo_labelled, fake.jobs[1].train, fake.jobs[2].train]
    assert [corpus.sentences[0].tokens[2] for corpus in corpora] == ["Jean", "Jean-Luc", "Jean"]


def test_labelled_sentences_and_repeats_stay_out_of_the_plain_text(cli, fake, mixing, plain, workspace):
    write_corpus(workspace / "test.txt", [(["Zoe", "did", "n't", "go", "."], ["B-PER", *"OOOO"])])
    lines = ["ZOE didn\u2019t go!", "Boris saw Lima w1", "Ada saw Oslo p0"]
    with (workspace / "plain.jsonl").open("a") as file:
        file.writelines(json.dumps({"text": line}) + "\n" for line in lines)
    err = cli(BESIDE_GOLD).err
    assert pairs_of(fake.jobs[0].pseudo_labelled) == plain
    assert "2 sentences of the labelled data" in err and "1 sentence of repeated" in err


@pytest.mark.parametrize("seed", range(20))
def test_a_long_labelled_sentence_is_found_wherever_the_text_was_cut(seed):
    generator = random.Random(seed)
    words = [f"word{n}" for n in range(40)]
    start = generator.randrange(30)
    held = words[start : start + generator.randint(5, 10)]
    cuts = [0, *sorted(generator.sample(range(1, 40), 8)), 40]
    window = [[*words[first:last], "."] for first, last in pairwise(cuts)]
    known = LabelledSentences([Corpus([[Sentence(held, ["O"] * len(held))]], "iob2")])
    assert known.found_in(window) == {n for n, each in enumerate(window) if set(each) & set(held)}


def test_reading_stops_at_the_limit(cli, fake, mixing, plain):
    assert "--max-unlabelled" in cli(f"{BESIDE_GOLD} --max-unlabelled 40").err
    assert pairs_of(fake.jobs[0].pseudo_labelled) == plain[:10]


def test_labels_are_matched_renamed_and_dropped(cli, fake, mixing, workspace):
    def pseudo_labels(gold_tags, options=""):
        write_corpus(workspace / "own.txt", [(words, gold_tags) for words, _ in sentences(20)])
        cli(f"{DISTIL} --train own.txt --vectors none {options}")
        return fake.jobs[-1].pseudo_labelled.sentences[0].tags

    assert pseudo_labels(["B-Per", "O", "O", "O"]) == ["B-Per", "O", "O", "O"]
    both = ["B-WHO", "O", "B-WHERE", "O"]
    assert pseudo_labels(both, "--teacher-labels PER=WHO LOC=WHERE") == both
    cli(f"{DISTIL} --vectors none --teacher-labels LOC=O")
    assert chaintag.load("saved").info.labels == ["O", "B-PER", "I-PER"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--teacher wise", "Give --unlabelled"),
        ("--train train.txt --text-field body", "Give --unlabelled"),
        ("--train train.txt --unlabelled plain.jsonl", "needs a teacher"),
        ("--teacher wise --unlabelled missing.txt", "no such file"),
        ("--teacher wise --unlabelled blank.txt", "holds no text"),
        ("--teacher wise --unlabelled one.txt", "has one sentence"),
        ("--teacher wise --unlabelled one.txt --train train.txt", "only sentences of the labelled data"),
        ("--teacher wise --unlabelled dull.txt", "finds no entity"),
        ("--teacher wise --unlabelled .", "would be read as text"),
        ("--teacher wise --unlabelled - --train -", "stdin"),
        ("--teacher ./gone --unlabelled plain.jsonl", "no model folder"),
        ("--teacher dev.txt --unlabelled plain.jsonl", "is a file"),
        ("--teacher wise --unlabelled plain.jsonl --train cities.txt", "lacks CITY"),
        ("--teacher wise --unlabelled plain.jsonl --train pos.txt", "has plain tags"),
        ("--teacher wise --unlabelled plain.jsonl --test genes.txt", "--teacher-labels"),
        ("--teacher wise --unlabelled plain.jsonl --teacher-labels PRE=X", "no label 'PRE'"),
        ("--teacher wise --unlabelled plain.jsonl --teacher-labels PER", "takes pairs"),
        ("--teacher wise --unlabelled plain.jsonl --teacher-labels PER=O LOC=O", "every type"),
    ],
)
def test_mistakes_get_a_message_and_leave_nothing_behind(refused, fake, workspace, options, message):
    (workspace / "blank.txt").write_text(" \n\n")
    (workspace / "one.txt").write_text("Ada saw Oslo w0")
    (workspace / "dull.txt").write_text("It rained. It poured.")
    write_corpus(workspace / "cities.txt", sentences(20, place_label="CITY"))
    write_corpus(workspace / "genes.txt", [(["p53"], ["B-GENE"])])
    write_corpus(workspace / "pos.txt", [([f"runs{n}"], ["VERB"]) for n in range(10)])
    assert message in refused(f"train --vectors none {options}")
    assert fake.jobs == [] and not list(workspace.glob("*saved*"))


def test_no_tag_is_computed_twice_however_often_the_run_stops(cli, fake, mixing, spy, plain, workspace):
    for spy.stop_at, command in [(0, BESIDE_GOLD), (20, "train --resume"), (50, "train --resume")]:
        assert "chaintag train --resume" in cli(command, status=130).err
    spy.stop_at, fake.stop_after = None, 1
    cli("train --resume", status=130)
    fake.stop_after = None
    cli("train --resume")
    assert spy.tagged == [words for words, _ in sentences(8) + sentences(6) + plain]
    assert pairs_of(fake.jobs[-1].pseudo_labelled) == plain and fake.epochs_run == [1, 2, 3]
    cli(f"{BESIDE_GOLD} --output unbroken")
    assert contents(workspace / "saved") == contents(workspace / "unbroken")


@pytest.mark.parametrize("kept_bytes", [0, 30, 67, 200, -1])
def test_tags_that_a_kill_cut_short_are_computed_again(cli, fake, mixing, spy, plain, workspace, kept_bytes):
    spy.stop_at = 40
    cli(BESIDE_GOLD, status=130)
    store = workspace / "saved.partial/checkpoints/plain text.jsonl"
    store.write_bytes(store.read_bytes()[:kept_bytes])
    spy.stop_at, fake.stop_after = None, 1
    cli("train --resume", status=130)
    spy.stop_at = 0  # the mended file is whole
    cli("train --resume")
    assert [pairs_of(job.pseudo_labelled) for job in fake.jobs] == [plain, plain]


def test_resume_refuses_other_text_and_another_teacher(cli, refused, fake, spy, workspace):
    spy.stop_at = 20
    cli(BESIDE_GOLD, status=130)
    spy.stop_at = None
    assert "the plain text changed" in refused("train --resume --max-unlabelled 100")
    assert "--teacher-labels" in refused("train --resume --teacher-labels PER=PER")
    shutil.move("wise", "moved")
    cli("train --train test.txt --dev dev.txt --tagger baseline --output wise")
    assert "the teacher changed" in refused("train --resume")
    cli("train --resume --teacher moved")


def test_a_config_names_the_teacher_and_the_text_from_its_own_folder(cli, workspace):
    (workspace / "project").mkdir()
    (workspace / "project/run.toml").write_text("teacher = '../wise'\nunlabelled = '../plain.jsonl'")
    assert "agreement" in cli("train --config project/run.toml --tagger baseline").out


def by_rules(text):
    for label, words in (("PER", NAMES), ("LOC", PLACES)):
        yield from ((*match.span(), label) for match in re.finditer("|".join(words), text))


def test_the_pseudo_labels_are_an_ordinary_labelled_file(cli, fake, plain):
    fake.stop_after = 1
    cli(BESIDE_GOLD, status=130)
    assert pairs_of(read_corpus("saved.partial/checkpoints/plain text.jsonl")) == plain


class Rules:
    name, checksum, labels, has_entities = "rules", "1", ("O", "B-PER", "B-LOC"), True

    def tag(self, windows):
        return [["B-PER", "O", "B-LOC", "O"] for window in windows for _ in window.sentences]


@pytest.mark.parametrize("teacher", [lambda: by_rules, Rules, lambda: chaintag.load("wise")])
def test_a_python_object_can_teach(fake, mixing, plain, teacher):
    student = chaintag.train(
        "train.txt", "dev.txt", teacher=teacher(), unlabelled="plain.jsonl", vectors="none"
    )
    assert pairs_of(fake.jobs[0].pseudo_labelled) == plain
    assert student.info.provenance["teacher"]["scores"]["dev"]["f1"] == 1


def test_a_functions_offsets_count_in_the_text_that_it_is_given(fake, mixing, workspace):
    (workspace / "long.txt").write_text("\U0001f600 Then  Ada saw Oslo's port.\n\n" * 900)
    chaintag.train("train.txt", teacher=by_rules, unlabelled="long.txt", vectors="none")
    corpus = fake.jobs[0].pseudo_labelled
    tagged = {pair for each in corpus.sentences for pair in zip(each.tokens, each.tags, strict=True)}
    assert len(corpus.documents) > 1
    assert {(word[:4], tag) for word, tag in tagged if tag != "O"} == {("Ada", "B-PER"), ("Oslo", "B-LOC")}


def test_entities_that_overlap_or_cross_sentences_give_legal_tags():
    window = teachers.TextWindow(
        [["a", "b"], ["c", "d"]], "a b c d", np.array([[n, n + 1] for n in (0, 2, 4, 6)])
    )
    entities = [(2, 3, "SHORT"), (0, 5, "LONG"), (5, 6, "SPACE")]
    assert teachers.entity_tags(window, entities) == [["B-LONG", "I-LONG"], ["B-LONG", "O"]]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        *((each, "start, end, label") for each in (None, "PER", [(0, 999, "X")], [(2, 1, "X")], [(0, 3)])),
        ([], "finds no entity"),
        ([(0, 3, "PER")], "lacks LOC"),
    ],
)
def test_a_function_that_cannot_teach_is_refused(fake, workspace, answer, message):
    with pytest.raises(chaintag.ChaintagError, match=message):
        chaintag.train("train.txt", teacher=lambda text: answer, unlabelled="plain.jsonl", vectors="none")
    assert fake.jobs == [] and not list(workspace.glob("*saved*"))


def test_a_resumed_run_asks_a_function_again_and_needs_the_same_answers(fake):
    fake.stop_after = 1
    with pytest.raises(KeyboardInterrupt):
        chaintag.train(teacher=by_rules, unlabelled="plain.jsonl", vectors="none")
    fake.stop_after = None
    with pytest.raises(chaintag.ChaintagError, match="Pass it again"):
        chaintag.train(resume=True)
    with pytest.raises(chaintag.ChaintagError, match="the pseudo-labels changed"):
        chaintag.train(teacher=lambda text: list(by_rules(text))[:1], resume=True)
    chaintag.train(teacher=by_rules, resume=True)
    assert fake.epochs_run == [1, 2, 3]
