"""`chaintag label` with teachers that run here, its sample, and what others say of its output."""

import json
import random
import tracemalloc
from pathlib import Path

import pytest

from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import FileError
from chaintag.model.distillation.entity_types import read_types
from chaintag.model.distillation.passages import read_passages, sample
from chaintag.model.distillation.teachers import ModelTeacher
from chaintag.model.tagging.documents import read_windows
from tests.runs.fakes import sentences, write_corpus


def write_texts(texts):
    Path("texts.jsonl").write_text(
        "".join(json.dumps({"id": n, "text": t}) + "\n" for n, t in enumerate(texts))
    )


def drawn(size, seed=1):
    passages = read_passages(read_windows("texts.jsonl", TokenizerConfig("default", {})))
    return [passage.window.text for passage in sample(passages, size, seed)]


def random_texts(count):
    rng = random.Random(0)
    return [" ".join(rng.choices(["ab", "cd", "ef", "gh", "ij", "kl"], k=12)) for _ in range(count)]


def pairs(path):
    return [(sentence.tokens, sentence.tags) for sentence in read_corpus(path).sentences]


@pytest.fixture
def labelled(cli):
    write_texts(" ".join(tokens) for tokens, _ in sentences(40))
    cli("train --train train.txt --tagger baseline --output teacher")
    cli("label texts.jsonl --teacher teacher --output out.jsonl")


def test_a_sample_is_seeded_nested_and_from_all_the_input():
    texts = random_texts(1000)
    write_texts(texts * 2)
    small, large = drawn(100), drawn(300)
    assert len(set(small)) == 100 and len(set(large)) == 300 and set(small) < set(large)
    assert small == drawn(100) == sorted(small, key=texts.index) and len({*small} & {*drawn(100, 2)}) < 30
    assert all(45 < len({*large} & {*texts[at : at + 250]}) < 105 for at in range(0, 1000, 250))


def test_near_copies_are_drawn_only_when_nothing_else_is_left():
    others = random_texts(20)
    write_texts([f"Order {n} has shipped." for n in range(300)] + others)
    assert set(others) < set(drawn(21)) < set(drawn(50)) and len(set(drawn(50))) == 50
    assert len(drawn(1000)) == 320


def test_sampling_does_not_hold_the_input():
    peaks = []
    for count in (10, 3000, 12_000):
        write_texts(random_texts(count))
        tracemalloc.start()
        drawn(5)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 2e6  # the further passages would take 8 MB


def test_types_are_read_as_people_write_them():
    Path("types.txt").write_bytes(
        "\ufeff# mine\r\nPER : a person: real or not\r\n\r\nJob title:\r\nस्थान\r\n".encode()
    )
    assert read_types("types.txt", "utf-8") == {"PER": "a person: real or not", "Job title": "", "स्थान": ""}


@pytest.mark.parametrize(
    "text",
    ["", "PER - a person", "PER - a person: any", "PER,LOC", "PER\nper: again", "O: other", '{"PER": "a"}'],
)
def test_unclear_types_are_refused(text):
    Path("types.txt").write_text(text)
    with pytest.raises(FileError):
        read_types("types.txt", "utf-8")


def test_a_model_folder_labels_and_types_are_renamed_and_chosen(cli, refused, labelled):
    assert pairs("out.jsonl") == pairs("train.txt")
    Path("types.txt").write_text("City\n")
    command = "label texts.jsonl --teacher teacher --output out.jsonl --types types.txt"
    assert "lacks City" in refused(command)
    cli(f"{command} --teacher-labels LOC=city")
    assert {tag for _, tags in pairs("out.jsonl") for tag in tags} == {"O", "B-City"}


def test_an_interrupted_model_goes_on_where_it_stopped(cli, labelled, monkeypatch, workspace):
    monkeypatch.setattr("chaintag.model.distillation.pseudo_labelling.STEP_TOKENS", 40)
    tag, steps = ModelTeacher.tag, []

    def stopping(self, windows):
        steps.append(len(windows))
        if len(steps) == 3:
            raise KeyboardInterrupt
        return tag(self, windows)

    monkeypatch.setattr(ModelTeacher, "tag", stopping)
    command = "label texts.jsonl --teacher teacher --output new/out.jsonl"
    cli(command, status=130)
    assert all(path.stat().st_mode & 0o077 == 0 for path in Path("new").iterdir())
    cli(command)
    assert sum(steps[3:]) == 20 and pairs("new/out.jsonl") == pairs("train.txt")
    assert len(list(Path("new").iterdir())) == 2


def test_plain_tags_are_written_with_their_tokens(cli):
    tagged = [(["Dogs", "bark", "."], ["N", "V", "P"]), (["Cats", "purr", "."], ["N", "V", "P"])]
    write_corpus(Path("pos.txt"), tagged * 10)
    write_texts(["Dogs bark. Cats purr."])
    cli("train --train pos.txt --tagger baseline --output teacher")
    assert (
        "Accuracy 100.00" in cli("label texts.jsonl --teacher teacher --output out.jsonl --test pos.txt").out
    )
    assert pairs("out.jsonl") == tagged and len(read_corpus("out.jsonl").documents) == 1


def test_a_spacy_pipeline_teaches_both_commands(cli, refused):
    import spacy

    nlp = spacy.blank("en")
    names = {token: tag[2:] for pair in sentences(40) for token, tag in zip(*pair, strict=True) if tag != "O"}
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": label, "pattern": name} for name, label in names.items()]
    )
    nlp.to_disk("rules")
    write_texts(" ".join(tokens) for tokens, _ in sentences(40))
    assert (
        "F1 100.00" in cli("label texts.jsonl --teacher spacy:rules --output out.jsonl --test test.txt").out
    )
    assert pairs("out.jsonl") == pairs("train.txt")
    assert (
        "teacher test  F1 100.00"
        in cli("train --teacher spacy:rules --unlabelled texts.jsonl --test test.txt --tagger baseline").out
    )
    assert "spacy download" in refused(
        "train --teacher spacy:no_such_one --unlabelled texts.jsonl --output other"
    )


def test_train_sends_an_llm_to_label(refused):
    assert "chaintag label" in refused("train --teacher http://127.0.0.1/v1 --unlabelled train.txt")


def test_a_review_ends_the_claim_for_that_record(labelled):
    records = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    reviewed = [record | {"answer": "accept"} for record in records[:10]] + records[10:]
    Path("out.jsonl").write_text("".join(json.dumps(record) + "\n" for record in reviewed))
    assert "75% model-labelled by 'teacher'" in read_corpus("out.jsonl").notes


def test_every_score_on_the_file_says_who_labelled_it(cli, labelled):
    for command in (
        "check out.jsonl",
        "train --train out.jsonl --tagger baseline",
        "evaluate --model teacher --test out.jsonl",
        "compare --train out.jsonl --taggers baseline",
        "audit out.jsonl --tagger baseline",
        "label --teacher teacher --test out.jsonl",
    ):
        assert "model-labelled by 'teacher'" in cli(command).out, command


def test_convert_keeps_the_source_or_says_that_it_cannot(cli, labelled):
    for name in ("jsonl", "spans"):
        cli(f"convert out.jsonl {name}.jsonl --output-format {name}")
        assert "model-labelled by 'teacher'" in read_corpus(f"{name}.jsonl").notes
    assert "cannot say that the data is model-labelled" in cli("convert out.jsonl out.conll").err
