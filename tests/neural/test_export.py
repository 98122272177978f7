import json
import os
import re
import shutil
import sys
import unicodedata
from functools import cache, partial
from importlib.util import find_spec

import keras
import numpy as np
import pytest
import tensorflow as tf

import chaintag
from chaintag.cli.main import main
from chaintag.errors import ChaintagError
from chaintag.glove.lookup import word_key
from chaintag.model.core.windows import WINDOW_TOKENS, windows
from chaintag.model.neural.family import with_weights
from chaintag.model.neural.gpu_check import exported_operations
from chaintag.model.neural.saved_model.export import window_ids
from tests.neural_setup import ROOT, SAMPLE, python, sample

ALONE = """
import json, sys
import tensorflow as tf

model = tf.saved_model.load(sys.argv[1])
sentences, answers = json.loads(sys.argv[2]), []
for size in (1, 7, len(sentences)):
    answers.append([])
    for start in range(0, len(sentences), size):
        rows = sentences[start : start + size]
        tags = model.signatures["serving_default"](tokens=tf.ragged.constant(rows).to_tensor(""))["tags"]
        answers[-1] += [[tag.decode() for tag in row if tag] for row in tags.numpy()]
assert "chaintag" not in sys.modules
print(json.dumps(answers))
"""
SENTENCES = [sentence.tokens for sentence in sample("test").sentences]


def padded(rows):
    width = max(map(len, rows), default=0)
    return tf.constant([[*row, *[""] * (width - len(row))] for row in rows], tf.string, (len(rows), width))


@cache
def saved_model(tagger):
    return with_weights(tagger.model).graph


def serve(tagger, rows, document_ids=None):
    if document_ids is None:
        result = saved_model(tagger).signatures["serving_default"](tokens=padded(rows))
    else:
        result = saved_model(tagger).signatures["tag_documents"](
            tokens=padded(rows), document_ids=tf.constant(document_ids)
        )
    return [[tag.decode() for tag in row] for row in result["tags"].numpy()], result["confidence"].numpy()


def tags_with_tensorflow_alone(folder, interpreter=sys.executable):
    done = python("-c", ALONE, folder, json.dumps(SENTENCES), interpreter=interpreter, cwd=folder.parent)
    return json.loads(done.stdout)


def test_a_moved_folder_gives_the_tags_of_evaluate_at_any_batch_size(model_folder, tmp_path):
    predictions = tmp_path / "predictions.txt"
    assert (
        main(["evaluate", "--model", str(model_folder), "--no-context", "--predictions", str(predictions)])
        == 0
    )
    blocks = predictions.read_text("utf-8").strip().split("\n\n")
    expected = [
        [line.split()[-1] for line in block.split("\n")] for block in blocks if "-DOCSTART-" not in block
    ]
    assert len({tag for row in expected for tag in row}) > 4
    assert tags_with_tensorflow_alone(shutil.copytree(model_folder, tmp_path / "moved")) == [expected] * 3


def test_the_export_holds_no_python_or_cudnn_operation(model_folder):
    operations = exported_operations(model_folder)
    assert "MatMul" in operations
    assert not [name for name in operations if re.search("PyFunc|Cudnn|Addons|Xla|Mkl", name)]


@pytest.mark.parametrize(
    "rows",
    [[], [[]], [[""], [""]], [["Oslo"]], [["\x00a", "\x00"]], [[], ["Zoë", "住在", "😀"], ["a" * 5000]]],
)
def test_odd_rows_get_one_tag_a_token(tagger, rows):
    tags, confidence = serve(tagger, rows)
    is_token = padded(rows).numpy() != b""
    assert [[tag in tagger.info.labels for tag in row] for row in tags] == is_token.tolist()
    assert ((confidence > 0) == is_token).all() and (confidence <= 1).all()


def test_a_very_long_sentence_is_tagged_whole(tagger):
    tokens = [token for sentence in SENTENCES for token in sentence] * 20
    assert serve(tagger, [tokens])[0] == tagger.tag([tokens])


def test_composed_and_decomposed_accents_are_the_same_word(tagger):
    rows = [unicodedata.normalize(form, "José Müller left São Paulo").split() for form in ("NFC", "NFD")]
    _, confidence = serve(tagger, rows)
    np.testing.assert_allclose(confidence[0], confidence[1], atol=1e-6)


def test_a_vector_of_a_word_outside_the_training_data_is_exported(tagger):
    arrays = saved_model(tagger).arrays
    assert arrays["vectors0/table"].dtype == tf.int8
    assert word_key("zugspitze") in arrays["keys/vectors0"].numpy()
    assert word_key("zugspitze") not in arrays["keys/learned"].numpy()


def test_sharing_a_batch_among_cores_changes_no_tag(model_folder):
    documents = sample("train").token_documents()
    one, three = (chaintag.load(model_folder, threads).tag_documents(documents) for threads in (1, 3))
    assert one == three


def test_documents_give_pythons_tags_and_confidence_in_any_row_order(tagger):
    documents = sample("test").token_documents()
    annotated = [sentence for document in tagger.annotate(documents) for sentence in document]
    ids = np.repeat(np.arange(len(documents), dtype="int32") * -7, list(map(len, documents)))
    places = np.concatenate([np.arange(len(document)) for document in documents])
    order = np.argsort(places, kind="stable")  # all first sentences, then all second ones
    tags, confidence = serve(tagger, [SENTENCES[index] for index in order], ids[order])
    assert tagger.info.temperature != 1
    for row, index in enumerate(order):
        length = len(SENTENCES[index])
        assert tags[row][:length] == annotated[index].tags
        np.testing.assert_allclose(confidence[row, :length], annotated[index].confidence, atol=2e-4)


def test_flat_tokens_give_the_tags_of_padded_ones(tagger):
    rows, ids = [SENTENCES[0], [], *SENTENCES[1:9]], [4, 4, 4, 1, 1, 4, 2, 2, 2, 1]
    tokens, lengths = [token for row in rows for token in row], list(map(len, rows))
    tag_flat = partial(
        saved_model(tagger).signatures["tag_flat"], tokens=tf.constant(tokens), document_ids=tf.constant(ids)
    )
    found, (tags, confidence) = tag_flat(lengths=tf.constant(lengths)), serve(tagger, rows, ids)
    assert [tag.decode() for tag in found["tags"].numpy()] == [tag for row in tags for tag in row if tag]
    np.testing.assert_allclose(found["confidence"], confidence[confidence > 0], atol=1e-6)
    with pytest.raises(tf.errors.InvalidArgumentError, match="add up"):
        tag_flat(lengths=tf.constant(lengths) + 1)


def test_rows_that_start_empty_survive_the_padding_of_tensorflow_serving(tagger):
    """It pads a request with the request's first element."""
    short, long = ["", "Ada", "left"], ["", "They", "flew", "to", "Oslo"]
    tags, _ = serve(tagger, [short + short[:1] * 2, long])
    assert [row[1:] for row in tags] == serve(tagger, [short[1:], long[1:]])[0]


def test_raw_text_gives_pythons_tokens_tags_and_offsets(tagger):
    texts = [
        "Dr. Ada Lovelace lived in London, England. She didn\u2019t leave.",
        "",
        "Zoë 😀 met José in São Paulo.",
    ]
    found = saved_model(tagger).signatures["tag_text"](text=tf.constant(texts))
    for row, sentences in enumerate(tagger.tag_texts(texts)):
        for name in ("tokens", "tags"):
            expected = [each for sentence in sentences for each in getattr(sentence, name)]
            assert [each.decode() for each in found[name][row].numpy() if each] == expected
        offsets = [list(each) for sentence in sentences for each in sentence.offsets]
        assert found["offsets"][row, : len(offsets)].numpy().tolist() == offsets


def test_context_comes_from_the_own_document_alone(tagger):
    rows = [["Jordan", "won", "."], ["They", "flew", "to", "Jordan", "."]]
    alone = serve(tagger, rows[:1])[1][0]
    np.testing.assert_allclose(serve(tagger, rows)[1][0, :3], alone, atol=1e-6)
    np.testing.assert_allclose(serve(tagger, rows, [5, 6])[1][0, :3], alone, atol=1e-6)
    assert np.abs(serve(tagger, rows, [5, 5])[1][0, :3] - alone).max() > 1e-4
    with pytest.raises(tf.errors.InvalidArgumentError, match="one id for each row"):
        serve(tagger, rows, [5])


def test_the_graph_cuts_the_windows_that_python_cuts():
    lengths = np.random.default_rng(0).integers(0, WINDOW_TOKENS * 1.2, 60, dtype="int32")
    found = window_ids(tf.zeros(60, tf.int32), tf.constant(lengths)).numpy()
    expected = [index for index, window in enumerate(windows(map(range, lengths))) for _ in window]
    assert found.tolist() == expected


@pytest.mark.parametrize(
    "damaged", ["model.onnx", "saved_model.pb", "variables/variables.data-00000-of-00001"]
)
def test_a_damaged_folder_is_named(model_folder, tmp_path, damaged):
    folder = shutil.copytree(model_folder, tmp_path / "saved")
    (folder / damaged).write_bytes((folder / damaged).read_bytes()[:1000])
    with pytest.raises(ChaintagError, match="saved"):
        chaintag.load(folder)


@pytest.mark.skipif(
    "CHAINTAG_OTHER_PYTHON" not in os.environ, reason="CHAINTAG_OTHER_PYTHON names no other stack"
)
def test_the_other_stack_opens_a_model_of_this_one(run_options, tmp_path):
    other, folder = os.environ["CHAINTAG_OTHER_PYTHON"], tmp_path / "saved"
    ops = "addons" if find_spec("tensorflow_addons") else "own"
    trained = chaintag.train(output=folder, crf_ops=ops, **run_options)
    assert ("ReverseSequence" in exported_operations(folder)) == (
        ops == "addons"
    )  # only their decoder has it
    assert tags_with_tensorflow_alone(folder, other) == [trained.tag(SENTENCES)] * 3
    report = python("evaluate.py", "--model", folder, "--json", interpreter=other)
    assert json.loads(report.stdout)["f1"] == trained.evaluate(SAMPLE / "test.conll").f1 > 0.2


@pytest.mark.parametrize("page", ["savedmodel.md", "crf-layer.md"])
def test_the_snippets_of_the_docs_run(page, model_folder, tmp_path, monkeypatch):
    if page == "crf-layer.md" and keras.__version__ < "3":
        pytest.skip("the page is about Keras 3")
    (tmp_path / "saved").symlink_to(model_folder)
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs" / page).read_text("utf-8")
    script = tmp_path / "snippets.py"
    script.write_text("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), "utf-8")
    names = {}
    exec(compile(script.read_text("utf-8"), script, "exec"), names)
    if page == "crf-layer.md":
        assert names["predicted"].tolist() == names["gold_ids"].tolist()
        words, gold = names["word_ids"], names["gold_ids"]
        losses = [
            names["trainer"].evaluate([words, each], verbose=0) for each in (gold, gold + 2 * (words == 0))
        ]
        assert losses[0] == losses[1]
        assert names["tagger"].predict(words[1:, :2], verbose=0).tolist() == gold[1:, :2].tolist()
    else:
        assert names["outputs"]["tags"].shape == names["wrapped"].shape == (2, 5)
        request = json.loads(re.search(r"-d '(.*?)'", text, re.DOTALL)[1])
        inputs = {name: tf.constant(value) for name, value in request["inputs"].items()}
        assert set(names["model"].signatures[request["signature_name"]](**inputs)) == {"tags", "confidence"}
