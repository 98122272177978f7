"""A corpus as raw text, and a model's score on it."""

import pytest

import chaintag
from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.text.detokenizing import detokenize
from chaintag.model.evaluation.typed_out import score_typed_out
from chaintag.model.saving import storage


def sentence(row):
    """Words, with `/TAG` after those that are not `O`."""
    pairs = [word.partition("/") for word in row.split()]
    return Sentence([word for word, _, _ in pairs], [tag or "O" for _, _, tag in pairs])


def train(folder, rows):
    lines = ["\n".join(map("\t".join, zip(s.tokens, s.tags, strict=True))) for s in map(sentence, rows)]
    (folder / "train.conll").write_text("\n\n".join(lines * 5), "utf-8")
    file = folder / "train.conll"
    chaintag.train(file, dev=file, tagger="baseline", output=folder / "model")
    return folder / "model"


def test_punctuation_is_typed_as_people_type_it():
    rows = ["Ada 's cat ( 5 % ) did n't say \" no \" , ok ?", 'Go . "', "我 去 NBA 。"]
    document = list(map(sentence, rows))
    text, offsets = detokenize(document, "\n", Conventions())
    assert text == 'Ada\'s cat (5%) didn\'t say "no", ok?\nGo."\n我去NBA。'
    assert [[text[start:end] for start, end in places] for places in offsets] == [s.tokens for s in document]


def test_entities_are_scored_by_their_characters(tmp_path):
    model = storage.load(train(tmp_path, ["Jean-Luc/B-PER met Ada/B-PER ."]))
    rows = ["Jean-Luc/B-PER , Ada/B-PER , Bob/B-PER .", "Ada/? left", "Ada/B-PER !/I-PER"]
    scores = score_typed_out(model, Corpus([list(map(sentence, rows))], "iob2"))
    assert (scores.precision, scores.recall) == pytest.approx((2 / 3, 2 / 4))
    model.info.conventions = None  # now the hyphen is cut
    assert score_typed_out(model, Corpus([[sentence(rows[0])]], "iob2")).recall == pytest.approx(1 / 3)


def test_a_model_of_characters_reads_raw_text_with_no_option(tmp_path):
    (tagged,) = chaintag.load(train(tmp_path, ["我 去 北/B-LOC 京/I-LOC 了"])).tag_text("我去北京了")
    assert [(entity.text, entity.start, entity.end) for entity in tagged.entities] == [("北京", 2, 4)]
