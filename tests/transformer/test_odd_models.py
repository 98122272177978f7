"""Models that `transformers` loads and that are not like BERT, or not whole."""

import json
import shutil

import numpy as np
import pytest

from chaintag.errors import ChaintagError
from chaintag.model.core.devices import running_on
from chaintag.model.transformer import loading, passages
from chaintag.model.transformer.classifier import Classifier
from chaintag.model.transformer.encoder import Encoder
from tests.tiny_encoder import SIZES, tiny_encoder

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")

DOCUMENTS = [[["a"]], [["Ada", "left", "Oslo"], ["She", "won"]], [["Bob", "left", "Rome", "too", "."]]]
T5 = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 2, "num_heads": 2}
ODD = {
    "T5EncoderModel": T5,
    "T5Model": T5,
    "XLNetModel": {"d_model": 16, "n_layer": 2, "n_head": 2, "d_inner": 32},
    "FunnelModel": {"d_model": 16, "n_head": 2, "d_head": 8, "d_inner": 32, "block_sizes": [1, 1]},
}


@pytest.fixture
def bert(tmp_path):
    return tiny_encoder(tmp_path / "bert")


def edit_weights(folder, change):
    from safetensors.torch import load_file, save_file

    weights = {name: each.clone() for name, each in load_file(folder / "model.safetensors").items()}
    save_file(change(weights), folder / "model.safetensors", {"format": "pt"})


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
@pytest.mark.parametrize("kind", ODD)
def test_an_odd_encoder_works_and_is_saved_whole(bert, tmp_path, kind, precision):
    model_class = getattr(transformers, kind)
    torch.manual_seed(0)
    model = model_class(model_class.config_class(vocab_size=200, **ODD[kind])).eval()
    model.save_pretrained(bert)
    encoder = Encoder(bert, precision)
    features = encoder.features(DOCUMENTS)
    assert features.shape == (11, *encoder.shape)
    inputs = transformers.AutoTokenizer.from_pretrained(bert)("Ada left Oslo She won", return_tensors="pt")
    with torch.inference_mode():
        last = (model.encoder if kind == "T5Model" else model)(inputs["input_ids"]).last_hidden_state
    found = encoder.features(DOCUMENTS[1:2])[0, -1]
    np.testing.assert_allclose(found, last[0, 1:4].mean(0), atol=0.005 if precision == "float32" else 0.15)
    encoder.save(tmp_path / "copy")
    np.testing.assert_array_equal(Encoder(tmp_path / "copy", precision).features(DOCUMENTS), features)


def test_canine_reads_characters(tmp_path):
    transformers.CanineModel(transformers.CanineConfig(**SIZES)).save_pretrained(tmp_path)
    transformers.CanineTokenizer().save_pretrained(tmp_path)
    exact, *rounded = (
        Encoder(tmp_path, each).features(DOCUMENTS) for each in ("float32", "bfloat16", "int8")
    )
    assert exact.shape == (11, 2, 16)
    for features in rounded:
        np.testing.assert_allclose(features, exact, atol=0.15)


def test_a_config_that_asks_for_tuples_changes_nothing(bert):
    expected = Encoder(bert).features(DOCUMENTS)
    config = json.loads((bert / "config.json").read_text())
    (bert / "config.json").write_text(json.dumps(config | {"return_dict": False}))
    np.testing.assert_array_equal(Encoder(bert).features(DOCUMENTS), expected)


def test_a_model_of_images_is_refused(bert):
    sizes = SIZES | {"image_size": 8, "patch_size": 4}
    transformers.ViTModel(transformers.ViTConfig(**sizes)).save_pretrained(bert)
    with pytest.raises(ChaintagError, match="cannot encode words"):
        Encoder(bert)


def test_a_precision_that_fails_is_refused_or_passed_over(bert, monkeypatch):
    def convert(model, precision, calibrate):
        if precision != "float32":
            model.embeddings.to(torch.bfloat16)

    expected = Encoder(bert).features(DOCUMENTS)
    monkeypatch.setattr(passages, "convert", convert)
    monkeypatch.setattr(passages, "fastest_precision", lambda model: "bfloat16")
    with pytest.raises(ChaintagError, match="--precision float32"):
        Encoder(bert, "bfloat16")
    np.testing.assert_array_equal(Encoder(bert, "auto").features(DOCUMENTS), expected)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[: len(content) // 2], "copy it again"),
        (
            lambda content: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
            "git lfs pull",
        ),
    ],
)
def test_a_damaged_file_is_named(bert, damage, message):
    (bert / "model.safetensors").write_bytes(damage((bert / "model.safetensors").read_bytes()))
    with pytest.raises(ChaintagError, match=message):
        Encoder(bert)


def test_missing_weights_are_refused_unless_they_are_unused(bert, tmp_path):
    expected = Encoder(bert).features(DOCUMENTS)
    edit_weights(bert, lambda weights: {name: each for name, each in weights.items() if "pooler" not in name})
    np.testing.assert_array_equal(Encoder(bert).features(DOCUMENTS), expected)
    edit_weights(bert, lambda weights: {f"module.{name}": each for name, each in weights.items()})
    with pytest.raises(ChaintagError, match="DataParallel"):
        Encoder(bert)
    teacher = tiny_encoder(tmp_path / "teacher", labels=["O", "B-PER"])
    edit_weights(teacher, lambda weights: {name: each for name, each in weights.items() if "bert" in name})
    with pytest.raises(ChaintagError, match="no trained head"):
        Classifier(str(teacher)).tag(DOCUMENTS)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("O B-PER I-PER LOC", "O PER PER LOC"),
        ("O E-MAIL PER", "O E-MAIL PER"),
        ("O B-PER E-PER E-MAIL S-LOC", "O PER PER E-MAIL LOC"),
        ("o PER LOC", "O PER LOC"),
        ("[PAD] O PER", "- O PER"),
        ("<pad> O B-PER X [CLS]", "- O PER - -"),
        ("[PAD] NOUN X", "- NOUN X"),
    ],
)
def test_each_label_of_a_teacher_is_read(tmp_path, labels, expected):
    """`-` is for one that must never come out."""
    folder, expected = tiny_encoder(tmp_path, labels=labels.split()), expected.split()
    for number, wanted in enumerate(expected):
        bias = {"classifier.bias": 1000 * torch.eye(len(expected))[number]}
        edit_weights(folder, lambda weights, bias=bias: weights | bias)
        teacher = Classifier(str(folder))
        (tag,) = teacher.tag(DOCUMENTS[:1])[0]
        assert tag in teacher.labels and wanted in ("-", tag.removeprefix("B-"))
    assert {each.removeprefix("B-").removeprefix("I-") for each in teacher.labels} == set(expected) - {"-"}


def test_a_tokenizer_that_is_only_a_sentencepiece_file(bert, tmp_path, monkeypatch):
    from sentencepiece import SentencePieceTrainer

    folder = tmp_path / "t5"
    transformers.T5EncoderModel(transformers.T5Config(vocab_size=200, **T5)).save_pretrained(folder)
    with (folder / "spiece.model").open("wb") as file:
        text = iter(["Ada left Oslo", "She won a game", "Bob left Rome too ."])
        SentencePieceTrainer.train(
            sentence_iterator=text, model_writer=file, model_type="unigram", vocab_size=25, minloglevel=2
        )
    assert len(Encoder(folder).features(DOCUMENTS)) == 11
    shutil.copy(bert / "config.json", folder / "spiece.model")  # unreadable, as without the library
    monkeypatch.setattr(loading, "find_spec", lambda name: None)
    with pytest.raises(ChaintagError, match="needs sentencepiece") as caught:
        Encoder(folder)
    assert "tiktoken" not in str(caught.value)


@pytest.mark.parametrize(("device", "expected"), [("auto", "cuda"), ("cpu", "cpu")])
def test_the_runs_device_reaches_pytorch(bert, monkeypatch, device, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(transformers.BertModel, "to", lambda model, place: place)
    with running_on(device):
        assert loading.load_pretrained(bert)[1] == expected
