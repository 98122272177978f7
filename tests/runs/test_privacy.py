import json
import os
import pickle
import random
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest

import chaintag
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.rare_words import common_words
from tests import planted
from tests.classical.toys import TAGGERS

RELEASED = Path(__file__).parents[1] / "released"
TRAIN = "train --train train.conll --dev dev.conll"
on_posix = pytest.mark.skipif(os.name != "posix", reason="needs permission bits")


@pytest.fixture(autouse=True)
def inputs(workspace):
    planted.write_inputs(workspace)
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("tagger", TAGGERS)
def test_nothing_that_ships_spells_a_private_word(cli, workspace, tagger):
    lists = f"--word-lists {workspace}/names.txt" * (tagger in ("memm", "crf"))
    cli(f"{TRAIN} --tagger hmm --output teacher")
    cli(f"{TRAIN} --tagger {tagger} {lists} --teacher teacher --unlabelled plain.txt")
    model = chaintag.load("saved")
    files = planted.shipped(model, workspace / "saved")
    planted.assert_nothing_private(files, workspace)
    assert {"Vrabcak", "Yelbrathe"} <= model.model.seen.words
    sentences = [[["Drzewiak", "saw", "Thrumwick", "in", "Lima"]]]
    for copy in (chaintag.load("saved-export"), pickle.loads(files["pickle"])):
        assert copy.annotate(sentences) == model.annotate(sentences)
        assert copy.tag(sentences[0])[0][0] == "B-PER"
    keys = model.model.parameters["word_keys"]
    assert np.all(keys[:-1] < keys[1:])  # not in the order of the text


def test_the_seen_words_need_both_the_folder_and_the_cache(cli, workspace, monkeypatch):
    monkeypatch.setenv("CHAINTAG_CACHE", str(workspace / "cache"))
    cli(f"{TRAIN} --tagger hmm")
    assert chaintag.load("saved").evaluate().seen_entities.support == 9
    cached = {path.name: path.read_bytes() for path in (workspace / "cache/seen").iterdir()}
    assert len(cached) == 1 and not planted.spelled(cached, [*planted.PRIVATE, "Oslo"])
    monkeypatch.setenv("CHAINTAG_CACHE", str(workspace / "train.txt"))  # another machine's, and not writable
    elsewhere = chaintag.load("saved").evaluate()
    assert elsewhere.f1 == 1 and elsewhere.seen_entities is None
    assert "will not tell seen words" in cli(f"{TRAIN} --tagger hmm").err


@pytest.mark.parametrize("name", ["format1/hmm", "format1/crf", "format2/baseline", "format2/memm"])
def test_an_earlier_model_is_hashed_for_shipping(workspace, name):
    folder = shutil.copytree(RELEASED / name, workspace / "old")
    entities = json.loads((folder / "seen.json").read_bytes())["entities"]
    words = [word for entity in entities for word in entity.split() if len(word) > 6]
    model = chaintag.load(folder)
    if model.info.conventions:
        model.info.conventions["continuations"] = words[:1]
    files = planted.shipped(model, folder)
    found = planted.spelled(files, words)
    assert found and not [each for each in found if not each[0].startswith("folder")]
    expected = json.loads((RELEASED / f"{name}.json").read_bytes())
    tags = chaintag.load(workspace / "old-export").tag_documents(expected["documents"])
    assert [each for document in tags for each in document] == expected["tags"]


@pytest.mark.parametrize("seed", range(20))
def test_a_word_is_common_by_its_different_sentences_and_documents(seed):
    draw = random.Random(seed)
    pool = [draw.choices("abcdefghijklmnopqrstuvwxyz", range(26, 0, -1), k=3) for _ in range(40)]
    documents = [draw.choices(pool, k=draw.randint(1, 6)) for _ in range(draw.randint(5, 14))]
    corpus = Corpus([[Sentence(each, ["O"] * 3) for each in document] for document in documents * 2], "iob2")
    expected = {
        word
        for word in "abcdefghijklmnopqrstuvwxyz"
        if len({str(each) for document in documents for each in document if word in each}) >= 5
        and (
            len(set(map(str, documents))) < 10
            or len({str(d) for d in documents if f"'{word}'" in str(d)}) >= 3
        )
    }
    assert common_words(corpus, lambda word: [word]) == expected


def open_bits(*names):
    paths = [each for name in names for each in (Path(name), *Path(name).rglob("*"))]
    return {stat.S_IMODE(path.stat().st_mode) & 0o066 for path in paths}


@on_posix
@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0), (0o640, 0o040), (0o644, 0o044)])
def test_outputs_are_as_private_as_the_inputs(cli, mode, expected):
    cli(f"{TRAIN} --tagger hmm --output public")
    cli("evaluate --model public --predictions again.txt")
    os.chmod("train.conll", mode)
    cli(f"{TRAIN} --tagger hmm")
    cli("export --model saved --output shipped")
    cli("train --train dev.conll --dev dev.conll --init-from saved --output tuned")
    cli("evaluate --model public --test train.conll --predictions again.txt --html page.html")
    cli("convert train.conll train.jsonl")
    chaintag.train("train.conll", tagger="hmm", output="python")
    chaintag.load("public").evaluate("train.conll", predictions="python.txt")
    made = ["saved", "shipped", "tuned", "again.txt", "page.html", "train.jsonl", "python", "python.txt"]
    assert {name: open_bits(name) for name in made} == {name: {expected} for name in made}
    cli("convert dev.conll later.jsonl")
    assert open_bits("later.jsonl") == {0o044}


@on_posix
def test_private_plain_text_closes_the_student_and_its_checkpoints(cli, fake):
    cli(f"{TRAIN} --tagger hmm --output teacher")
    os.mkdir("notes", 0o700)
    os.rename("plain.txt", "notes/plain.txt")
    found = []
    fake.after_epoch = lambda job: found.append(os.stat("saved.partial").st_mode & 0o077)
    cli(f"{TRAIN} --vectors none --epochs 1 --teacher teacher --unlabelled notes")
    assert found == [0] and open_bits("saved") == {0}
