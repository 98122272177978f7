import random
import shutil

import numpy as np
import pytest

import chaintag
from chaintag.model.transformer import loading
from chaintag.model.transformer.encoder import Encoder
from chaintag.model.transformer.feature_file import FeatureFile
from tests.neural_setup import SAMPLE, TINY, sample
from tests.tiny_encoder import tiny_encoder

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")


@pytest.fixture(scope="module", params=["bert", "roberta"])
def folder(request, tmp_path_factory):
    return tiny_encoder(tmp_path_factory.mktemp(request.param), request.param)


@pytest.fixture
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("CHAINTAG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "features"


def documents(count, seed=0):
    draw = random.Random(seed)
    words = ["a", "Oslo", "é", "\u200b", "[SEP]", "</s>", "x" * 300, "北京", "\0"]
    return [
        [draw.choices(words, k=draw.randint(1, 15)) for _ in range(draw.randint(1, 3))] for _ in range(count)
    ]


def test_a_word_is_the_mean_of_its_subwords_read_with_the_next_sentence(folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    inputs = tokenizer(["Ada", "left", "She", "won"], is_split_into_words=True, return_tensors="pt")
    with torch.inference_mode():
        hidden = transformers.AutoModel.from_pretrained(folder)(
            **inputs, output_hidden_states=True
        ).hidden_states
    owners = np.array(inputs.word_ids())
    expected = [[hidden[layer][0].numpy()[owners == word].mean(0) for layer in (0, 2)] for word in range(4)]
    np.testing.assert_allclose(
        Encoder(folder).features([[["Ada", "left"], ["She", "won"]]]), expected, atol=3e-3
    )


def test_no_word_is_lost_and_batching_changes_nothing(folder):
    encoder, given = Encoder(folder), documents(30)
    together = encoder.features(given)
    assert len(together) == sum(len(words) for each in given for words in each)
    assert np.isfinite(together).all() and np.abs(together).max((1, 2)).min() > 0
    np.testing.assert_allclose(
        together, np.concatenate([encoder.features([each]) for each in given]), atol=4e-3
    )


def test_features_are_computed_once_for_each_encoder_and_only_when_cached(folder, cache, tmp_path):
    first, again, other = map(Encoder, (folder, folder, tiny_encoder(tmp_path / "other", seed=1)))
    expected = first.features(documents(5))
    assert not cache.exists()
    for encoder in (first, again, other):
        encoder.enable_cache()
    first.features(documents(5))
    assert cache.stat().st_mode & 0o077 == 0 and other.checksum != first.checksum
    model, again._model = again._model, None
    np.testing.assert_array_equal(again.features(documents(5)), expected)
    again._model = model
    for path in cache.glob("*/*"):
        path.write_bytes(path.read_bytes()[:-9])
    np.testing.assert_array_equal(again.features(documents(5)), expected)


@pytest.mark.parametrize(("precision", "cosine"), [("bfloat16", 0.998), ("int8", 0.995)])
def test_a_lower_precision_stays_close_and_keeps_to_itself(folder, cache, tmp_path, precision, cosine):
    exact, rounded = Encoder(folder), Encoder(folder, precision)
    exact.enable_cache()
    rounded.enable_cache()
    expected, found = (each.features(documents(20)).astype(float)[:, -1] for each in (exact, rounded))
    norms = np.linalg.norm(expected, axis=1) * np.linalg.norm(found, axis=1)
    assert cosine < ((expected * found).sum(1) / norms).mean() < 1 - 1e-6
    rounded.save(tmp_path / "copy")
    assert Encoder(tmp_path / "copy").checksum == exact.checksum


@pytest.mark.parametrize(
    ("flags", "expected"),
    [(["avx2", "avx512_bf16"], "bfloat16"), (["amx_bf16"], "bfloat16"), (["avx2"], "int8"), ([], "float32")],
)
def test_the_processor_chooses_the_precision(folder, monkeypatch, flags, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: dict.fromkeys(flags, True))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert Encoder(folder, "auto").precision == "float32"  # too narrow to gain
    monkeypatch.setattr("chaintag.model.transformer.precision._NARROWEST", 1)
    assert Encoder(folder, "auto").precision == expected


def test_the_cache_stays_within_its_limit(folder, cache, monkeypatch):
    monkeypatch.setenv("CHAINTAG_FEATURE_CACHE_GB", "0.00002")
    encoder = Encoder(folder)
    encoder.enable_cache()
    encoder.features(documents(80))
    assert 10_000 < sum(path.stat().st_size for path in cache.glob("*/*")) <= 20_000


def test_the_training_file_gives_back_any_run_of_words(folder, cache):
    encoder, given = Encoder(folder), documents(9)
    stored, expected = FeatureFile(encoder, given, "train"), encoder.features(given)
    np.testing.assert_array_equal(stored.read(np.array([7, 0]), np.array([3, 1])), expected[[7, 8, 9, 0]])
    values = expected.astype(float)
    np.testing.assert_allclose(stored.statistics()[0], values.mean(0), atol=1e-5)
    assert (stored.statistics()[1] >= values.std(0) - 1e-5).all()
    stored.close()


def test_a_transformer_tagger_trains_opens_without_its_source_and_fine_tunes(tmp_path, cache):
    source = tiny_encoder(tmp_path / "encoder")
    train, dev = sample("train"), sample("dev")
    options = TINY | {"vectors": "none", "chars": "none", "epochs": 3, "learning_rate": 0.01}
    trained = chaintag.train(train, dev, transformer=source, output=tmp_path / "saved", **options)
    shutil.rmtree(source)
    shutil.rmtree(cache)
    loaded = chaintag.load(tmp_path / "saved")
    assert loaded.evaluate(SAMPLE / "dev.conll").f1 == pytest.approx(
        trained.info.scores["dev"]["f1"], abs=0.01
    )
    assert trained.info.scores["dev"]["f1"] > 0.3 and not cache.exists()
    assert np.ptp(loaded.model.graph.arrays["transformer/mix"].numpy()) > 0
    assert all(0 < each <= 1 for each in loaded.tag_text("Maria Lopez left Berlin.", nbest=2)[0].confidence)
    tuned = chaintag.train(
        dev, dev, init_from=tmp_path / "saved", epochs=1, learning_rate=0.0, output=tmp_path / "on"
    )
    assert tuned.tag_documents(dev.token_documents()) == loaded.tag_documents(dev.token_documents())


def test_code_that_comes_with_a_model_is_not_run(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}')
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(chaintag.ChaintagError, match="Cannot load the transformer"):
        Encoder(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_what_is_missing_is_named_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for name, message in (
        (tmp_path, "no config.json"),
        ("./a/b/c", "no folder"),
        ("a/b", "cannot be reached"),
    ):
        with pytest.raises(chaintag.ChaintagError, match=message):
            loading.check_model(str(name), "--transformer")
    monkeypatch.setattr(loading, "find_spec", lambda name: None)
    with pytest.raises(chaintag.ChaintagError, match=r"\.\[transformers\]"):
        chaintag.train(transformer="a/b", output=tmp_path / "saved")
