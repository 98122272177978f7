import json
import os
import re
import select
import subprocess
import sys

import pytest
from seqeval.metrics.sequence_labeling import get_entities

import chaintag
from chaintag.cli.outputs.base import to_json
from chaintag.cli.tag_formats import aligned
from chaintag.data_utils.reading import read_corpus
from chaintag.model.tagging.annotation import TaggedSentence, TagSequence
from tests.toy_tagger import ToyTagger

TEXT = "\ufeffAda 😀 King went to Paris.\r\n\r\nShe met Zoe\u0308 there. It rained # all day.\r\n"


@pytest.fixture
def text_file(tmp_path):
    path = tmp_path / "input.txt"
    path.write_bytes(TEXT.encode())
    return path


def test_jsonl_has_offsets_into_the_input_as_given(command, toy, text_file):
    printed = command("tag", text_file, "--output-format", "jsonl", "--nbest", 2).out
    records = list(map(json.loads, printed.splitlines()))
    assert records == [sentence.to_json() for sentence in toy.tag_text(TEXT, nbest=2)]
    entities = [entity for record in records for entity in record["entities"]]
    assert list(entities[0]) == ["text", "label", "start", "end", "confidence"]
    assert all(TEXT[entity["start"] : entity["end"]] == entity["text"] for entity in entities)


def test_aligned_is_the_default_and_plain_in_a_pipe(command, toy, text_file):
    blocks = [block.split("\n") for block in command("tag", text_file).out.strip().split("\n\n")]
    assert [(words.split(), tags.split()) for words, tags in blocks] == [
        (sentence.tokens, sentence.tags) for sentence in toy.tag_text(TEXT)
    ]


def test_conll_reads_back_with_its_documents(command, toy, tmp_path):
    documents = [[["#", "Ada", "#1"], ["#tag"], ["1\xa0000", "=", "x"]], [["Bo", "left"]], [["a"], ["b"]]]
    (tmp_path / "in.txt").write_text("\n\n\n".join("\n".join(map(" ".join, d)) for d in documents), "utf-8")
    printed = command("tag", tmp_path / "in.txt", "--tokenized", "--output-format", "conll").out
    (tmp_path / "out.conll").write_text(printed, "utf-8")
    corpus = read_corpus(tmp_path / "out.conll")
    assert corpus.token_documents() == documents
    assert [[sentence.tags for sentence in document] for document in corpus.documents] == toy.tag_documents(
        documents
    )


def test_nbest_in_another_scheme(command, toy, text_file):
    printed = command("tag", text_file, "--output-format", "conll", "--nbest", 3, "--scheme", "iobes").out
    assert "\tS-" in printed
    for block, sentence in zip(printed.strip().split("\n\n"), toy.tag_text(TEXT, nbest=3), strict=True):
        comment, *lines = block.split("\n")
        _, *columns = zip(*(line.split("\t") for line in lines), strict=True)
        assert [get_entities(list(tags)) for tags in columns] == [
            get_entities(s.tags) for s in sentence.nbest
        ]
        probabilities = [sequence.probability for sequence in sentence.nbest]
        assert list(map(float, comment.split()[3:])) == pytest.approx(probabilities, rel=1e-3)


@pytest.mark.parametrize("options", [[], ["--output-format", "jsonl"]])
def test_uncertain_sentences_train_again(command, toy, text_file, tmp_path, monkeypatch, options):
    picked = tmp_path / ("picked.jsonl" if options else "picked.conll")
    picked.write_text(command("tag", text_file, "--uncertain", 2, *options).out, "utf-8")
    corpus = read_corpus(picked)
    assert not corpus.has_context
    assert [(s.tokens, s.tags) for s in corpus.sentences] == [
        (s.tokens, s.tags) for s in toy.uncertain([TEXT], 2)
    ]
    monkeypatch.undo()  # load what is trained, not the toy
    assert chaintag.train(picked, dev=picked, tagger="hmm", output=tmp_path / "again").evaluate().f1 == 1


def test_alignment_counts_terminal_cells():
    sentence = TaggedSentence(["東京", "e\u0301", "\x1b[2J", "x"], ["O", "B-LOC", "O", "O"])
    assert aligned(sentence) == "東京 e\u0301     \ufffd[2J x\nO    B-LOC O    O\n\n"
    sentence = TaggedSentence(
        ["a", "b"], ["O", "O"], nbest=[TagSequence(["O", "O"], 0.7), TagSequence(["B-X", "O"], 0.2)]
    )
    assert aligned(sentence) == "        a   b\n0.7000  O   O\n0.2000  B-X O\n\n"


def test_a_terminal_gets_wrapped_and_coloured_lines():
    sentence = TaggedSentence(["Ada", "King", "went", "home"], ["B-PER", "I-PER", "O", "O"])
    shown = aligned(sentence, columns=11, coloured=True)
    assert len(set(re.findall(r"\x1b\[(3\d)m", shown))) == 1
    assert re.sub(r"\x1b\[\d+m", "", shown) == "Ada   King\nB-PER I-PER\nwent home\nO    O\n\n"


def test_a_json_record_is_one_line_for_any_reader():
    (line,) = to_json({"tokens": ["a\u2028b\x85"]}).splitlines()
    assert json.loads(line)["tokens"] == ["a\u2028b\x85"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["missing.txt"], "no such file"),
        (["--nbest", "0"], "from 1"),
        (["--nbest", "101"], "100"),
        (["--uncertain", "x"], "from 1"),
        (["--nbest", "2", "--uncertain", "2"], "not allowed with"),
        (["--tokenized", "--tokenizer", "characters"], "not allowed with"),
        (["--scheme", "iobes"], "plain tags"),
        (["--output-format", "masked"], "plain tags"),
        (["--threshold", "0.1"], "plain tags"),
        (["--threshold", "5"], "above 0 and below 1"),
        (["--threshold", "0.1", "--nbest", "2"], "one of them"),
        (["--output-format", "csv", "--nbest", "2"], "no --nbest"),
        (["--output-format", "masked", "--uncertain", "2"], "no --uncertain"),
    ],
)
def test_mistakes_exit_2(command, toy, options, message):
    toy.model.info = ToyTagger("plain").info
    assert message in command("tag", *options, status=2).err


def start(hmm_folder, *options, **streams):
    arguments = [sys.executable, "-m", "chaintag", "tag", "--model", hmm_folder, *options]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **streams)


def answer(process):
    assert select.select([process.stdout], [], [], 120)[0], "no answer while the input is open"
    return process.stdout.readline().decode()


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_typed_line_is_answered_at_once(hmm_folder):
    keyboard, terminal = os.openpty()
    with start(hmm_folder, "--output-format", "jsonl", stdin=terminal) as process:
        try:
            os.write(keyboard, b"We like Paris.\n")
            assert json.loads(answer(process))["tokens"] == ["We", "like", "Paris", "."]
            os.write(keyboard, b"\nand\n")
            assert json.loads(answer(process))["offsets"] == [[16, 19]]
        finally:
            os.write(keyboard, b"\x04")
    os.close(keyboard), os.close(terminal)
    assert process.returncode == 0


@pytest.mark.skipif(os.name != "posix", reason="waits on a pipe with select")
def test_a_pipe_is_answered_when_it_pauses_and_head_ends_it_quietly(hmm_folder):
    with start(hmm_folder, "--tokenized", stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"We like Paris .\n")
        assert answer(process).split() == ["We", "like", "Paris", "."]
        process.stdout.close()
        process.stdin.write(b"And London .\n")
        assert (process.wait(120), process.stderr.read()) == (0, b"")


def test_plain_tagging_needs_no_heavy_library():
    program = """
import sys, numpy
from chaintag.model.core.chain_model import ChainModel
from chaintag.tagger import Tagger
from chaintag.cli import tag, tag_formats
from chaintag.model.tagging import streaming
from chaintag.model import evaluation
from chaintag.model.core import seen

class Constant(ChainModel):
    state_tags, chain_scores, write_parameters = ["O"], None, None
    def best_states(self, documents):
        return numpy.zeros(1, int)

assert Tagger(Constant()).tag([["a"]]) == [["O"]]
print(*{"numba", "seqeval", "sklearn", "scipy", "tensorflow", "jinja2"} & set(sys.modules), end="")
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout == b""
