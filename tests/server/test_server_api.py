import json
import random
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPResponse

import pytest

import chaintag
from chaintag.tagger import Tagger
from tests.running_server import GatedModel, running_server
from tests.toy_tagger import ToyTagger

httpx = pytest.importorskip("httpx")
pytest.importorskip("fastapi", reason="the server's tests need the extra `serve`")

from chaintag.server import batching, schema  # noqa: E402

TEXT = "😀 Ada met Zoe\u0301 in Paris.\r\nThey left for 東京 at noon."
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def client():
    with (
        running_server(ToyTagger()) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client


def as_json(sentences):
    return {"sentences": [sentence.to_json() for sentence in sentences]}


def test_text_tokens_and_batches_get_the_answers_of_python(client):
    tagger, tokens = ToyTagger(), [["Ada", "lives", "here"], [], ["So", "do", "I"]]
    answer = client.post("/tag", json={"text": TEXT, "nbest": 3}).json()
    assert answer == as_json(tagger.tag_text(TEXT, nbest=3))
    entities = [entity for sentence in answer["sentences"] for entity in sentence["entities"]]
    assert entities and all(TEXT[entity["start"] : entity["end"]] == entity["text"] for entity in entities)
    assert client.post("/tag", json={"tokens": tokens}).json() == as_json(tagger.annotate([tokens])[0])
    texts = [TEXT, "", "Ada"]
    documents = client.post("/tag/batch", json={"texts": texts}).json()["documents"]
    assert documents == [as_json(tagger.tag_text(text)) for text in texts]


def test_answers_have_exactly_the_documented_fields(client):
    response = client.post("/tag", json={"text": TEXT, "nbest": 2})
    assert schema.TaggedDocument.model_validate_json(response.text).model_dump(mode="json") == response.json()
    paths = set(client.get("/openapi.json").json()["paths"]) - {"/setup", "/predict", "/versions", "/webhook"}
    assert paths == {"/tag", "/tag/batch", "/mask", "/model", "/health"}


@pytest.mark.parametrize("body", [{"text": ""}, {"text": " \n"}, {"tokens": []}])
def test_no_text_gives_no_sentences(client, body):
    assert client.post("/tag", json=body).json() == {"sentences": []}


def test_the_model_has_run_before_the_first_request():
    tagger = ToyTagger()
    with running_server(tagger) as url:
        assert tagger.model.calls
        assert httpx.get(f"{url}/health", trust_env=False).json() == {"status": "ready"}


def test_concurrent_clients_get_the_answers_of_one_client_alone(client):
    bodies = [{"text": f"{TEXT} {'More words. ' * number}", "nbest": number % 3} for number in range(32)]
    alone = [client.post("/tag", json=body).json() for body in bodies]
    with ThreadPoolExecutor(32) as pool:
        together = list(pool.map(lambda body: client.post("/tag", json=body).json(), bodies * 4))
    assert together == alone * 4


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 422, "Field required"),
        (b'{"text": "a', 422, "not JSON"),
        (b'{"text": "\xff"}', 400, "parsing the body"),
        (b"[" * 100_000, 400, "parsing the body"),
        (b'["a"]', 422, "A request looks like"),
        (b"{}", 422, 'either "text" or "tokens"'),
        (b'{"text": "a", "tokens": [["a"]]}', 422, 'either "text" or "tokens"'),
        (b'{"txt": "a"}', 422, "txt: Extra"),
        (b'{"text": NaN}', 422, "text: Input should be a valid string"),
        (b'{"text": "a", "nbest": 11}', 422, "nbest: .* 10"),
        (b'{"text": "a", "nbest": true}', 422, "nbest"),
        (b'{"tokens": ["a", "b"]}', 422, "tokens.0: Input should be a valid list"),
        (b'{"tokens": [["a", ""]]}', 422, "tokens.0.1: "),
        (b'{"tokens": [["' + b"a" * 99_000 + b'"]]}', 422, "tokens.0.0: .*at most"),
        (b'{"tokens": [[' + b"0," * 90_000 + b"0]]}", 422, "tokens.0.0: "),
        (b'{"text": "' + b"a" * 100_001 + b'"}', 413, "100,001 characters"),
        (b'{"tokens": [' + b'["word"],' * 30_000 + b"[]]}", 413, "limit is 100,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_a_short_message(client, body, status, message):
    response = client.post("/tag", content=body, headers=JSON)
    assert response.status_code == status
    assert re.search(message, response.json()["detail"])
    assert len(response.text) < 400


def test_a_form_is_told_to_send_json(client):
    response = client.post("/tag", data={"text": "a"})
    assert response.status_code == 415
    assert "Content-Type: application/json" in response.text


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 9999999999\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\nfffffff\r\n" + b" " * (schema.MAX_BODY_BYTES + 1),
    ],
    ids=["declared", "chunked"],
)
def test_an_oversized_body_is_refused_before_it_has_arrived(client, rest):
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=30) as connection:
        connection.sendall(b"POST /tag HTTP/1.1\r\nHost: localhost\r\n" + rest)
        answer = HTTPResponse(connection)
        answer.begin()
        assert answer.status == 413
        assert "limit of 2,097,152 bytes" in json.load(answer)["detail"]


def test_a_client_that_sends_all_before_it_reads_gets_the_message_too(client):
    with closing(HTTPConnection(client.base_url.host, client.base_url.port, timeout=30)) as connection:
        connection.request("POST", "/tag", b" " * 20_000_000, JSON | {"Connection": "close"})
        assert "Send it in parts" in json.load(connection.getresponse())["detail"]


def test_an_offer_to_switch_to_http2_does_not_lose_the_body(client):
    offer = {"Connection": "Upgrade", "Upgrade": "h2c"}  # as Java's HttpClient makes by default
    assert client.post("/tag", json={"text": "Ada"}, headers=offer).status_code == 200


def test_a_full_queue_answers_503(client, monkeypatch):
    monkeypatch.setattr(batching, "MAX_WAITING_CHARACTERS", 10)
    response = client.post("/tag", json={"text": TEXT})
    assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
    assert client.post("/tag", json={"text": "Ada"}).status_code == 200


def test_no_json_value_makes_the_server_fail(client):
    rng = random.Random(0)

    def value(depth):
        if depth and rng.random() < 0.6:
            return [value(depth - 1) for _ in range(rng.randrange(3))]
        return rng.choice(["Ada", "a \ud83d b", "\0", " ", "\ufeff", "", None, 1e999, 2, {}])

    statuses = set()
    for _ in range(300):
        key = rng.choice(["text", "tokens", "texts", "nbest", "\udc00"])
        path = "/tag/batch" if key == "texts" else "/tag"
        statuses.add(client.post(path, content=json.dumps({key: value(2)}), headers=JSON).status_code)
    assert statuses == {200, 422}


def test_odd_tokens_are_tagged_by_a_trained_model(tmp_path):
    odd = ["\0a", "\0", " ", "\n", "\ufeff", "\u0301", "\U0010ffff", "İ", "-DOCSTART-", "a" * 20_000]
    with running_server(chaintag.train(tagger="hmm", output=tmp_path / "hmm")) as url:
        for body in ({"tokens": [odd, *([token] for token in odd)]}, {"text": " ".join([*odd, "\ud83d"])}):
            answer = httpx.post(f"{url}/tag", content=json.dumps(body), headers=JSON, trust_env=False)
            assert answer.status_code == 200
            sentences = answer.json()["sentences"]
            assert sentences and all(len(s["tags"]) == len(s["tokens"]) for s in sentences)


def test_a_fault_of_the_model_is_told_in_json():
    with running_server(Tagger(GatedModel())) as url:
        answer = httpx.post(f"{url}/tag", json={"text": "boom"}, trust_env=False)
        assert answer.status_code == 500 and "log" in answer.json()["detail"]


def test_a_client_that_has_gone_costs_no_work_and_no_room(monkeypatch):
    model = GatedModel()
    with running_server(Tagger(model)) as url:

        def ask(text):
            connection = HTTPConnection(url.removeprefix("http://"), timeout=30)
            connection.request("POST", "/tag", json.dumps({"text": text}), JSON)
            for _ in range(2):  # by the second answer, the server has seen all that came before
                httpx.get(f"{url}/health", trust_env=False, verify=False)
            return connection

        monkeypatch.setattr(batching, "MAX_WAITING_CHARACTERS", 20)
        model.calls.clear()
        model.pause()
        try:
            first = ask("Ada")
            assert model.busy.wait(30)
            ask("never mind this").close()
            last = ask("Bo waits")
        finally:
            model.gate.set()
        assert (first.getresponse().status, last.getresponse().status) == (200, 200)
        assert model.calls == [1, 2]
