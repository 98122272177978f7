"""POST /mask, and the threshold over HTTP."""

import pytest
from fastapi.testclient import TestClient

from chaintag.server.app import create_app
from tests.toy_tagger import ToyTagger

TAGGER = ToyTagger()
TEXT = "Ada went to see Bo in Paris, and stayed for a week or two. Ask a@b.org about P-17."


@pytest.fixture(scope="module")
def client():
    return TestClient(create_app(TAGGER))


def test_each_option_is_as_in_python(client):
    options = [
        {},
        {"threshold": 0.02},
        {"types": ["EMAIL"]},
        {"pseudonyms": True},
        {"patterns": {"N": r"P-\d+"}},
    ]
    answers = [client.post("/mask", json={"text": TEXT} | each).json()["text"] for each in options]
    assert answers == [TAGGER.mask(TEXT, **each) for each in options]
    assert len(set(answers)) == len(options)
    assert client.post("/mask", json={"texts": [TEXT, ""]}).json() == {"texts": [answers[0], ""]}


def test_tagging_takes_the_threshold(client):
    found = client.post("/tag", json={"text": TEXT, "threshold": 0.02}).json()["sentences"]
    assert found == [each.to_json() for each in TAGGER.tag_text(TEXT, threshold=0.02)]
    assert found != client.post("/tag", json={"text": TEXT}).json()["sentences"]


@pytest.mark.parametrize(
    ("more", "status", "message"),
    [
        ({"types": ["NAME"]}, 422, "The types are"),
        ({"texts": []}, 422, "either"),
        ({"threshold": 2}, 422, "threshold"),
        ({"patterns": "own.txt"}, 422, "patterns"),
        ({"patterns": {"N": "("}}, 422, "no regular expression"),
        ({"text": "Ada " * 30_000}, 413, "limit"),
    ],
)
def test_refusals_repeat_no_text(client, more, status, message):
    answer = client.post("/mask", json={"text": TEXT} | more)
    assert answer.status_code == status and message in answer.text and "Ada" not in answer.text
