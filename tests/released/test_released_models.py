"""Models that a release saved, and the answers that it gave with them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import chaintag
from chaintag.model.saving.upgrading import FORMAT_VERSION
from tests.released.record import MODELS, SAMPLE, answers

RECORDS = sorted(Path(__file__).parent.glob("format*/*.json"))
each_model = pytest.mark.parametrize("record", RECORDS, ids=lambda path: f"{path.parent.name}-{path.stem}")


def assert_same(found, expected):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_same(found[key], value)
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    else:
        assert found == (pytest.approx(expected, abs=2e-5) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_each_kind_of_model_of_each_format_is_pinned(version):
    pinned = {path.stem for path in RECORDS if path.parent.name == f"format{version}"}
    assert pinned == set(MODELS) - ({"transformer"} if version == 1 else set())


@each_model
def test_a_released_model_gives_its_recorded_answers(record):
    assert_same(answers(chaintag.load(record.with_suffix(""))), json.loads(record.read_bytes()))


@each_model
def test_training_goes_on_from_a_released_model(record, tmp_path):
    """With steps too small to matter, or counts that are too few, it still tags much as it did."""
    expected, old = json.loads(record.read_bytes()), record.with_suffix("")
    gentle = {"epochs": 1, "learning_rate": 1e-6} if record.stem in ("bilstm", "transformer", "crf") else {}
    new = [(["Ada", "left", "Paris", "."], ["B-PER", "O", "B-LOC", "O"])] * 2
    chaintag.train(new, SAMPLE / "dev.conll", init_from=old, output=tmp_path / "new", **gentle)
    tagger = chaintag.load(tmp_path / "new")
    assert set(tagger.info.labels) >= set(chaintag.load(old).info.labels)
    tags = [tags for document in tagger.tag_documents(expected["documents"]) for tags in document]
    before, after = np.concatenate(expected["tags"]), np.concatenate(tags)
    assert np.mean(before == after) > 0.9 and np.mean((before == after)[before != "O"]) > 0.6


def test_a_later_format_is_named(tmp_path):
    folder = shutil.copytree(RECORDS[0].with_suffix(""), tmp_path / "later")
    record = json.loads((folder / "model.json").read_bytes()) | {"format_version": 99}
    (folder / "model.json").write_text(json.dumps(record))
    with pytest.raises(chaintag.ChaintagError, match=r"format 99.*Upgrade chaintag"):
        chaintag.load(folder)
