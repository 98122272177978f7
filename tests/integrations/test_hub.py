import re
import shutil
from pathlib import Path

import pytest
import yaml

import chaintag
from chaintag.integrations.model_card import model_card
from tests.integrations.conftest import NEURAL
from tests.integrations.mock_hub import commit_of, mock_hub
from tests.toy_tagger import ToyTagger

RELEASED = NEURAL.parents[1]
CLASSICAL = RELEASED / "format2" / "hmm"
TEXT = "Maria Lopez flew to Berlin."
REPOSITORIES = {
    "ada/names": {"main": NEURAL, "v1": CLASSICAL},
    "ada/many": {"main": RELEASED},
    "ada/program": {"main": RELEASED / "format1" / "bilstm"},
}


@pytest.fixture
def asked(tmp_path):
    with mock_hub(REPOSITORIES, tmp_path / "cache") as paths:
        yield paths


def answers(model):
    return chaintag.load(model).tag_text(TEXT)


@pytest.mark.parametrize(
    ("uri", "folder", "files"),
    [
        ("hf://ada/names", NEURAL, {"model.onnx"}),
        ("hf://ada/names@v1", CLASSICAL, {"parameters.npz", "vocabulary.json"}),
        (f"hf://ada/names@{commit_of(CLASSICAL)}", CLASSICAL, {"parameters.npz", "vocabulary.json"}),
        ("hf://ada/many/format2/bilstm", NEURAL, {"model.onnx"}),
    ],
)
def test_only_what_tagging_needs_is_fetched_and_then_works_offline(asked, monkeypatch, uri, folder, files):
    assert answers(uri) == answers(folder)
    assert {path.rpartition("/")[2] for path in asked} == {"model.json", *files}
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    asked.clear()
    assert answers(uri) == answers(folder) and not asked
    with pytest.raises(chaintag.ChaintagError, match="not on this machine"):
        chaintag.load("hf://ada/program")


def test_the_cache_serves_when_the_hub_is_down_and_a_new_upload_is_fetched(tmp_path):
    repositories = {"ada/names": {"main": NEURAL}}
    with mock_hub(repositories, tmp_path):
        chaintag.load("hf://ada/names")
        repositories["ada/names"]["main"] = CLASSICAL
        assert chaintag.load("hf://ada/names").info.tagger == "hmm"
    with mock_hub(None, tmp_path):
        assert chaintag.load("hf://ada/names").info.tagger == "hmm"


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        ("hf://ada/typo", "no model hf://ada/typo for you"),
        ("hf://ada/names@v9", "no such branch"),
        ("hf://ada/many", "has no model.json"),
        ("hf://ada/program", "SavedModel, which is a program"),
        ("hf://ada", "Write hf://OWNER/NAME"),
        ("hf://datasets/ada/names", "Write hf://OWNER/NAME"),
        ("hf://ada/many/../format2", "Write hf://OWNER/NAME"),
    ],
)
def test_mistakes_are_named(asked, command, tmp_path, uri, cause):
    (text := tmp_path / "a.txt").write_text(TEXT)
    assert cause in command("tag", text, "--model", uri, status=2).err
    assert all(path.endswith("/model.json") for path in asked)


def test_a_damaged_upload_is_refused(tmp_path):
    folder = shutil.copytree(CLASSICAL, tmp_path / "upload")
    (folder / "vocabulary.json").write_text("{}")
    with (
        mock_hub({"ada/names": {"main": folder}}, tmp_path / "cache"),
        pytest.raises(chaintag.ChaintagError, match=r"vocabulary\.json is cut short"),
    ):
        chaintag.load("hf://ada/names")


def test_the_card_of_an_export_has_its_types_scores_and_a_usage_that_runs(asked, command, tmp_path, capsys):
    command("export", "--model", "hf://ada/names", "--output", shipped := tmp_path / "shipped")
    card, info = (shipped / "README.md").read_text("utf-8"), chaintag.load(NEURAL).info
    assert yaml.safe_load(card.split("---\n")[1])["pipeline_tag"] == "token-classification"
    assert f"| {100 * info.scores['dev']['f1']:.1f} |" in card and "\n| PER | " in card
    assert not any(Path(each["path"]).name in card for each in info.data.values() if each.get("path"))
    with mock_hub({"OWNER/NAME": {"main": shipped}}, tmp_path / "other"):
        exec(re.search(r"```python\n(.*?)```", card, re.DOTALL)[1].replace("Your text goes here.", TEXT), {})
    assert capsys.readouterr().out == f"{answers(NEURAL)[0].entities}\n"


def test_a_label_stays_text_in_the_card():
    info = ToyTagger("plain").info
    info.labels = ["<img src=x>", "a|b\n# c", "PRP$"]
    assert r"Its tags are \<img src\=x\>, PRP\$, a\|b \# c." in model_card(info)
