import os
import runpy
import shutil
import subprocess
import sys
from importlib.metadata import distributions

import pytest

import chaintag
from chaintag.model.saving import storage
from tests.integrations.conftest import NEURAL, ROOT
from tests.text.texts import random_texts
from tests.toy_tagger import ToyTagger

spacy = pytest.importorskip("spacy")

from spacy.tokens import Doc, Span  # noqa: E402
from spacy.training import Example  # noqa: E402

import chaintag.integrations.spacy  # noqa: E402

TEXT = "Maria Lopez flew to Berlin. She met Peter Smith there."


def pipeline(model="saved", before=(), **config):
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    nlp.add_pipe("chaintag", config={"model": str(model), **config})
    return nlp


def found(doc):
    return [(each.text, each.label_, each.start_char, each.end_char, each._.confidence) for each in doc.ents]


def expected(tagger, text, **options):
    return [tuple(entity) for sentence in tagger.tag_text(text, **options) for entity in sentence.entities]


def test_every_entity_arrives_with_its_offsets_and_confidence(toy):
    texts = list(random_texts(150))
    plain = list(pipeline(before=["sentencizer"]).pipe(texts, disable=["chaintag"]))
    docs = list(pipeline(before=["sentencizer"]).pipe(texts, batch_size=50))
    assert len(toy.model.calls) == 3
    assert sum(map(len, docs)) > sum(map(len, plain)) + 100  # many edges fell inside a token
    for text, doc, before in zip(texts, docs, plain, strict=True):
        assert doc.text == text and found(doc) == expected(toy, text)
        assert [each.text for each in doc.sents] == [each.text for each in before.sents]
    assert found(pipeline(threshold=0.1)(TEXT)) == expected(toy, TEXT, threshold=0.1) != expected(toy, TEXT)


def test_a_split_token_keeps_the_annotations_of_earlier_components():
    from chaintag.integrations.spacy_tokens import set_entities
    from chaintag.model.tagging.annotation import Entity

    nlp = pipeline()
    doc = Doc(
        nlp.vocab,
        words=["Ask", "#AdaLin!", "now", "Go/Oslo", "Inc"],
        heads=[0, 0, 0, 3, 3],
        deps=["ROOT", "obj", "advmod", "ROOT", "flat"],
        tags=["VB", "NNP", "RB", "VB", "NNP"],
        morphs=["", "Number=Sing", "Degree=Pos", "", "Abbr=Yes"],
    )
    doc.ents = [Span(doc, 4, 5, "ORG", kb_id="Q1", span_id="inc")]
    doc.spans["times"] = [Span(doc, 2, 3, "TIME")]
    set_entities(doc, [Entity("Ada", "PER", 5, 8, 0.5), Entity("Oslo", "LOC", 20, 24, 0.25)], False)
    assert [(t.text, t.tag_, t.dep_, t.head.text, str(t.morph)) for t in doc] == [
        ("Ask", "VB", "ROOT", "Ask", ""),
        ("#", "NNP", "obj", "Ask", "Number=Sing"),
        ("Ada", "NNP", "dep", "#", "Number=Sing"),
        ("Lin!", "NNP", "dep", "#", "Number=Sing"),
        ("now", "RB", "advmod", "Ask", "Degree=Pos"),
        ("Go/", "VB", "ROOT", "Go/", ""),
        ("Oslo", "VB", "dep", "Go/", ""),
        ("Inc", "NNP", "flat", "Go/", "Abbr=Yes"),
    ]
    assert [(each.text, each.kb_id_, each.id_, each._.confidence) for each in doc.ents] == [
        ("Ada", "", "", 0.5),
        ("Oslo", "", "", 0.25),
        ("Inc", "Q1", "inc", None),
    ]
    assert [each.text for each in doc.sents] == ["Ask #AdaLin! now", "Go/Oslo Inc"]
    assert [(each.text, each.label_) for each in doc.spans["times"]] == [("now", "TIME")]


@pytest.mark.parametrize(
    ("overwrite", "first"), [(False, ("Lopez flew", "RULE")), (True, ("Maria Lopez", "PER"))]
)
def test_earlier_entities_win_unless_overwritten(crf_folder, overwrite, first):
    nlp = pipeline(crf_folder, ["entity_ruler"], overwrite=overwrite)
    nlp.get_pipe("entity_ruler").add_patterns(
        [{"label": "RULE", "pattern": p} for p in ("Lopez flew", "met")]
    )
    assert [(each.text, each.label_) for each in nlp(TEXT).ents] == [
        first,
        ("Berlin", "LOC"),
        ("met", "RULE"),
        ("Peter Smith", "PER"),
    ]


def test_a_model_of_plain_tags_tags_the_tokens(monkeypatch):
    tagger, text = ToyTagger("plain"), "Dogs can't  see 5km ahead."
    monkeypatch.setattr(storage, "load", lambda folder, **options: tagger.model)
    (sentence,) = tagger.tag_text(text)
    ours = dict(zip(sentence.tokens, zip(sentence.tags, sentence.confidence, strict=True), strict=True))
    nlp = pipeline()
    doc = nlp(text)
    assert [token.text for token in doc] == ["Dogs", "ca", "n't", " ", "see", "5", "km", "ahead", "."]
    ours |= {"5": ours["5km"], "km": ours["5km"], " ": ("_SP", None)}
    assert [(token.tag_, token._.confidence) for token in doc] == [ours[token.text] for token in doc]
    assert [token.pos_ for token in doc] == [token.tag_.replace("_SP", "SPACE") for token in doc]
    doc[0].tag_ = "NNS"
    assert nlp(doc)[0].tag_ == "NNS" and pipeline(overwrite=True)(doc)[0].tag_ == sentence.tags[0]


def test_labels_and_scores(crf_folder):
    nlp = pipeline(crf_folder)
    assert {"LOC", "PER"} <= set(nlp.pipe_labels["chaintag"])
    example = Example.from_dict(nlp.make_doc(TEXT), {"entities": [(0, 11, "PER"), (20, 26, "LOC")]})
    scores = nlp.evaluate([example])
    assert (scores["ents_p"], scores["ents_r"]) == pytest.approx((2 / 3, 1))
    with pytest.raises(chaintag.ChaintagError, match="no model folder"):
        list(pipeline(crf_folder / "typo").pipe([TEXT]))


def test_a_saved_pipeline_carries_its_model_and_nothing_private(crf_folder, crf_tagger, tmp_path):
    nlp = pipeline(shutil.copytree(crf_folder, tmp_path / "model"))
    for _ in range(2):
        nlp.to_disk(tmp_path / "pipeline")
    contents = nlp.to_bytes()
    shutil.rmtree(tmp_path / "model")
    loaded = spacy.load(tmp_path / "pipeline")
    loaded.to_disk(tmp_path / "pipeline")
    rebuilt = spacy.blank("en").from_config(nlp.config).from_bytes(contents)
    assert found(loaded(TEXT)) == found(rebuilt(TEXT)) == expected(crf_tagger, TEXT) != []
    copy = chaintag.load(tmp_path / "pipeline" / "chaintag")
    assert copy.model.seen is None and "sample" not in str(copy.info.data)


_PROGRAM = """
import sys, spacy

if __name__ == "__main__":
    nlp = spacy.blank("en")
    assert "chaintag.api" not in sys.modules
    nlp.add_pipe("chaintag", config={"model": sys.argv[1]})
    nlp.to_disk("pipeline")
    texts = [f"{number}. Maria Lopez flew to Berlin." for number in range(8)]
    show = lambda docs: [[(e.text, round(e._.confidence, 4)) for e in doc.ents] for doc in docs]
    alone = show(map(nlp, texts))
    assert all(alone) and alone == show(spacy.load("pipeline").pipe(texts, n_process=2, batch_size=2))
"""


def test_the_entry_point_needs_no_import_and_works_in_several_processes(tmp_path):
    if not any(distributions(name="chaintag")):  # a bare checkout: the metadata that an install would write
        groups = runpy.run_path(str(ROOT / "setup.py"))["package"]()["entry_points"]
        (metadata := tmp_path / "chaintag-0.dist-info").mkdir()
        (metadata / "METADATA").write_text("Name: chaintag\nVersion: 0\n")
        sections = ("\n".join([f"[{group}]", *points]) for group, points in groups.items())
        (metadata / "entry_points.txt").write_text("\n".join(sections))
    (tmp_path / "program.py").write_text(_PROGRAM)
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    subprocess.run(
        [sys.executable, "program.py", NEURAL], cwd=tmp_path, env=environment, check=True, timeout=300
    )
