"""The requests have the shape that Label Studio 1.23 sends."""

import json

import pytest

from chaintag.data_utils.reading import read_corpus
from tests.running_server import running_server
from tests.toy_tagger import ToyTagger

httpx = pytest.importorskip("httpx")

TEXT = (
    "😀👨\u200d👩 Ada met Zoe\u0301 in Paris.\r\nThey left for 東京 at noon, and Bob and Eve stayed at home."
)
CONFIG = """<View>
  <Labels name="ner" toName="story"><Label value="Person" predicted_values="PATIENT, PER"/></Labels>
  <Text name="story" value="$body"/><Text name="heading" value="$title"/>
</View>"""


@pytest.fixture(scope="module")
def client():
    with (
        running_server(ToyTagger()) as url,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        yield client


def setup_request(config, project="1.1799175000"):
    return {
        "project": project,
        "schema": config,
        "hostname": "http://localhost:8080",
        "access_token": "0" * 40,
        "extra_params": "",
    }


def predict_request(config, *data, project="1.1799175000"):
    tasks = [
        {
            "id": number,
            "data": each,
            "meta": {},
            "created_at": "2027-01-05T19:00:00.000000Z",
            "updated_at": "2027-01-05T19:00:00.000000Z",
            "is_labeled": False,
            "overlap": 1,
            "inner_id": number,
            "total_annotations": 0,
            "cancelled_annotations": 0,
            "total_predictions": 0,
            "comment_count": 0,
            "unresolved_comment_count": 0,
            "last_comment_updated_at": None,
            "project": 1,
            "updated_by": None,
            "file_upload": None,
            "comment_authors": [],
            "annotations": [],
            "predictions": [],
        }
        for number, each in enumerate(data, 1)
    ]
    params = {"login": None, "password": None, "context": None}
    return {"tasks": tasks, "project": project, "label_config": config, "params": params}


def predicted(client, *arguments, **options):
    return (
        client.post("/predict", json=predict_request(*arguments, **options))
        .raise_for_status()
        .json()["results"]
    )


def regions(prediction):
    return [
        (each["from_name"], each["to_name"], *map(each["value"].get, ("start", "end", "labels")))
        for each in prediction["result"]
    ]


def entities(text, label):
    return [each for s in ToyTagger().tag_text(text) for each in s.entities if each.label == label]


def test_a_session_from_connecting_to_a_submitted_annotation(client, caplog):
    assert client.get("/health").is_success
    version = client.post("/setup", json=setup_request(CONFIG)).json()["model_version"]
    assert client.get("/versions").json() == {"versions": [version]}
    first, empty, missing = predicted(
        client, CONFIG, {"body": TEXT, "title": "Ada"}, {"body": ""}, {"body": 7}
    )
    people = entities(TEXT, "PER")
    assert regions(first) == [("ner", "story", each.start, each.end, ["Person"]) for each in people] != []
    assert [(TEXT[each.start : each.end], each.confidence) for each in people] == [
        (each["value"]["text"], each["score"]) for each in first["result"]
    ]
    assert first["score"] == min(min(each.confidence) for each in ToyTagger().tag_text(TEXT))
    assert (first["model_version"], empty["result"], empty["score"], missing) == (version, [], 1, [])
    assert client.post("/webhook", json={"action": "ANNOTATION_CREATED", "annotation": {}}).is_success
    predicted(client, CONFIG, {"body": None})
    lacking, no_text = caplog.messages
    assert "no label for LOC" in lacking and "no text in 'body'" in no_text


def test_several_controls_and_texts(client):
    config = """<View><View><Text name="a" value="$post.title"/></View><Text name="b" value="$text"/>
      <Labels name="who" toName="a"><Label value="per"/></Labels>
      <Labels name="where" toname="a"><Label value="A place" alias="LOC"/></Labels>
      <Labels name="more" toName="b"><Label value="loc"/><Label value="LOC"/></Labels></View>"""
    (prediction,) = predicted(client, config, {"post": {"title": TEXT}, "text": TEXT[4:]})
    assert sorted(regions(prediction)) == sorted(
        (control, name, each.start, each.end, [label])
        for control, name, text, label in [
            ("who", "a", TEXT, "per"),
            ("where", "a", TEXT, "LOC"),
            ("more", "b", TEXT[4:], "LOC"),
        ]
        for each in entities(text, label.upper())
    )
    assert len({each["id"] for each in prediction["result"]}) == len(prediction["result"]) > 3


def test_a_whole_project_in_one_request(client):
    texts = [f"{TEXT} {number} " + "x" * 50 for number in range(1500)]
    results = predicted(client, CONFIG, *({"body": text, "other": "x" * 1500} for text in texts))
    assert [len(each["result"]) for each in results] == [len(entities(text, "PER")) for text in texts]
    assert predicted(client, CONFIG, {"body": "a " * 500_001}) == [[]]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("<View>", "not XML"),
        ("<View></View>", "Named Entity Recognition"),
        (CONFIG.replace('"$body"', '"$body" valueType="url"'), "in the task itself"),
    ],
)
def test_a_project_that_cannot_be_served_is_told_why(client, caplog, config, cause):
    answer = client.post("/setup", json=setup_request(config, project=f"{len(config)}.1"))
    assert answer.status_code == 422 and cause in answer.json()["detail"] and cause in caplog.text


def test_plain_tags_are_regions_and_another_model_is_another_version(client):
    tagger, text = ToyTagger("plain"), "The dogs bark at the moon"
    labels = "".join(f'<Label value="{tag}"/>' for tag in tagger.info.labels)
    config = f'<View><Labels name="pos" toName="t">{labels}</Labels><Text name="t" value="$text"/></View>'
    with running_server(tagger) as url, httpx.Client(base_url=url, trust_env=False) as other:
        (prediction,) = predicted(other, config, {"text": text})
    found = [(each["value"]["text"], *each["value"]["labels"]) for each in prediction["result"]]
    assert found == list(zip(text.split(), tagger.tag([text.split()])[0], strict=True))
    assert prediction["model_version"] not in client.get("/versions").json()["versions"]


def test_both_exports_are_training_data(tmp_path):
    text, stamp = "😀😀 Maria Lopez flew to\r\nBerlin.", "2027-01-05T19:03:53.904931Z"
    values = [
        {"start": 3, "end": 14, "text": "Maria Lopez", "labels": ["Person"]},
        {"start": 24, "end": 30, "text": "Berlin", "labels": ["LOC"]},
    ]
    result = [
        {"id": f"entity{n}", "type": "labels", "value": value, "origin": "prediction", "score": 0.9}
        | {"from_name": "ner", "to_name": "story"}
        for n, value in enumerate(values)
    ]
    rows, full, short = [(text, values, result), ("Nothing here.", [], [])], [], []
    for number, (body, spans, regions_) in enumerate(rows, 1):
        times = {"created_at": stamp, "updated_at": stamp, "lead_time": 2.5}
        annotation = {"id": number, "completed_by": 1, "result": regions_, "was_cancelled": False, **times}
        annotation |= {"ground_truth": False, "prediction": {}, "parent_prediction": 9, "task": number}
        data = {"id": f"post-{number}", "body": body}
        full.append(
            {"id": number, "annotations": [annotation], "drafts": [], "predictions": [9], "data": data}
        )
        labels = {"ner": spans} if spans else {}
        short.append(data | {"id": number, **labels, "annotator": 1, "annotation_id": number, **times})
    for export in (full, short):
        (path := tmp_path / "export.json").write_text(json.dumps(export))
        assert [each.tags for each in read_corpus(path).sentences] == [
            ["O", "O", "B-Person", "I-Person", "O", "O", "B-LOC", "O"],
            ["O"] * 3,
        ]
