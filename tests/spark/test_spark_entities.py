import os
import shutil
import sys
from pathlib import Path

import pytest

import chaintag

sql = pytest.importorskip("pyspark.sql", reason="the Spark tests need the extra `spark`")
if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
    pytest.skip("the Spark tests need Java 17 or later", allow_module_level=True)

from chaintag import spark as spark_module  # noqa: E402
from chaintag.spark import with_entities  # noqa: E402

TEXTS = ["😀 Ada flew to Paris.\r\nAda likes New York.", None, "", " \n", "to Zürich", None, None, "it flew"]


def train(folder, person="B-PER", place=("B-LOC", "I-LOC"), outside="O"):
    pairs = [
        (["Ada", "flew", "to", "Paris", "."], [person, outside, outside, place[0], outside]),
        (["Ada", "likes", "New", "York", "."], [person, outside, *place, outside]),
        (["it", "flew", "to", "Zürich"], [outside, outside, outside, place[0]]),
    ]
    return chaintag.train(train=pairs * 3, dev=pairs, tagger="hmm", output=folder, overwrite=True)


def entities_of(tagger, text):
    if text is not None:
        return [tuple(entity) for sentence in tagger.tag_text(text) for entity in sentence.entities]


@pytest.fixture(scope="module")
def spark():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(Path(chaintag.__file__).parents[1]), prepend=os.pathsep)
        settings = {
            "spark.master": "local[2]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",  # starts faster
            "spark.ui.enabled": "false",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "2",
        }
        with sql.SparkSession.builder.config(map=settings).getOrCreate() as session:
            yield session


@pytest.fixture(scope="module")
def frame(spark):
    return spark.createDataFrame(list(enumerate(TEXTS)), "id int, text string")


def test_rows_get_the_answers_of_one_process_from_the_model_as_it_was(frame, tmp_path):
    first = train(tmp_path / "saved")
    tagged = with_entities(frame, tmp_path / "saved")
    second = train(tmp_path / "saved", person="B-WHO")
    retrained = with_entities(frame, tmp_path / "saved")
    shutil.rmtree(tmp_path / "saved")  # workers on other machines cannot see it either

    for result, tagger, person in ((tagged, first, "PER"), (retrained, second, "WHO")):
        rows = result.collect()
        assert rows == [(number, text, entities_of(tagger, text)) for number, text in enumerate(TEXTS)]
        assert [entity.text for entity in rows[0].entities] == ["Ada", "Paris", "Ada", "New York"]
        assert (rows[0].entities[0].label, rows[1].entities, rows[2].entities) == (person, None, [])


def test_each_worker_loads_the_model_once(spark, tmp_path, monkeypatch):
    train(tmp_path / "saved")
    log = tmp_path / "loads"

    def logged(function, kind):
        """The product's own UDF, in a worker that notes each load."""

        def call(batch):
            from unittest.mock import patch

            from chaintag import spark

            with patch.object(spark, "load", wraps=spark.load) as load, log.open("a") as file:
                result = function(batch)
                assert all(each.args[1] == 1 for each in load.call_args_list)  # spark.task.cpus
                print(os.getpid(), load.call_count, file=file)
            return result

        return sql.functions.arrow_udf(call, kind)

    monkeypatch.setattr(spark_module, "arrow_udf", logged)
    many = spark.range(0, 60, numPartitions=6).selectExpr("'Ada flew' as text")
    with_entities(many, tmp_path / "saved").collect()
    batches = [line.split() for line in log.read_text().splitlines()]
    workers = {worker for worker, _ in batches}
    assert len(batches) == 30 and len(workers) < 6
    assert sorted(worker for worker, loads in batches if loads != "0") == sorted(workers)


def test_broken_utf8_is_tagged_and_a_filter_does_not_tag_twice(spark, tmp_path):
    tagger = train(tmp_path / "saved")
    broken = spark.range(1).selectExpr("concat(cast(x'ff' as string), ' Ada flew') as `a.b`")
    tagged = with_entities(broken, tmp_path / "saved", "a.b").where("size(entities) > 0")
    assert tagged.first().entities == entities_of(tagger, "\ufffd Ada flew")
    assert tagged._jdf.queryExecution().optimizedPlan().toString().count("ArrowEvalPython") == 1


def test_mistakes_are_reported_before_any_job_runs(frame, tmp_path):
    train(tmp_path / "saved")
    train(tmp_path / "plain", "NOUN", ("NOUN", "NOUN"), "X")
    for folder, options, message in [
        ("absent", {}, "no model folder"),
        ("plain", {}, "plain tags"),
        ("saved", {"text_column": "body"}, "no single column 'body'"),
        ("saved", {"text_column": "id"}, "holds int"),
        ("saved", {"output_column": "TEXT"}, "already"),
    ]:
        with pytest.raises(chaintag.ChaintagError, match=message):
            with_entities(frame, tmp_path / folder, **options)


def test_long_rows_are_tagged_a_few_at_a_time(tmp_path, monkeypatch):
    tagger = train(tmp_path / "saved")
    monkeypatch.setattr(spark_module, "BYTES_AT_ONCE", 5)
    found = spark_module._entities(tagger, [None if text is None else text.encode() for text in TEXTS])
    assert [row and [tuple(entity.values()) for entity in row] for row in found] == [
        entities_of(tagger, text) for text in TEXTS
    ]
