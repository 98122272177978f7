import pytest

from chaintag import ChaintagError
from tests.toy_tagger import ToyTagger

pytest.importorskip("presidio_analyzer")

from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NoOpNlpEngine

from chaintag.integrations.presidio import ChaintagRecognizer

TEXT = "😀 Ada met Zoe\u0301 in Paris.\r\nThey left for 東京 at noon, and Bob and Eve stayed at home."
NAMES = {"PER": "PERSON", "LOC": "LOCATION"}


def analyzed(recognizer, **options):
    analyzer = AnalyzerEngine(nlp_engine=NoOpNlpEngine([{"lang_code": "en", "model_name": ""}]))
    analyzer.registry.add_recognizer(recognizer)
    results = analyzer.analyze(TEXT, "en", return_decision_process=True, **options)
    return sorted((each.start, each.end, each.entity_type, each.score) for each in results)


def expected(tagger, names, **options):
    entities = [each for sentence in tagger.tag_text(TEXT, **options) for each in sentence.entities]
    assert {each.label for each in entities} == set(NAMES)
    return [(e.start, e.end, names[e.label], e.confidence) for e in entities if e.label in names]


def test_results_have_presidios_types_and_the_models_confidence():
    tagger = ToyTagger()
    assert analyzed(ChaintagRecognizer(tagger)) == expected(tagger, NAMES)
    assert analyzed(ChaintagRecognizer(tagger), entities=["PERSON"]) == expected(tagger, {"PER": "PERSON"})
    mapped = ChaintagRecognizer(tagger, {"PER": None, "LOC": "CITY"})
    assert mapped.supported_entities == ["CITY"] and analyzed(mapped) == expected(tagger, {"LOC": "CITY"})


def test_an_entity_that_only_the_threshold_finds_is_not_dropped():
    tagger = ToyTagger(sharpness=64)
    wanted = [each for s in tagger.tag_text(TEXT, threshold=1e-12) for each in s.entities]
    assert any(each.confidence == 0 for each in wanted)
    found = analyzed(ChaintagRecognizer(tagger, threshold=1e-12))
    assert [each[:2] for each in found] == [(each.start, each.end) for each in wanted]


def test_mistakes_are_named():
    with pytest.raises(ChaintagError, match="plain tags"):
        ChaintagRecognizer(ToyTagger("plain"))
    with pytest.raises(ChaintagError, match=r"'PERSON'.*types are LOC, PER"):
        ChaintagRecognizer(ToyTagger(), {"PERSON": "NAME"})
