import json
import zlib

import pytest

from chaintag import FileError
from chaintag.data_utils.reading import ReadOptions, read_corpus
from chaintag.data_utils.schemes import to_spans

spacy = pytest.importorskip("spacy")

from spacy.tokens import Doc, DocBin, Span  # noqa: E402
from spacy.vocab import Vocab  # noqa: E402

TEXT = "  😀 Ada King  left New\nYork. <b>Oslo</b> is cold.\r\n"


def saved(path, *docs):
    DocBin(docs=docs, store_user_data=True).to_disk(path)
    return path


def read(path, **options):
    return [(each.tokens, each.tags) for each in read_corpus(path, ReadOptions(**options)).sentences]


def mentions(path, **options):
    return [
        (" ".join(words[a:b]), label)
        for words, tags in read(path, **options)
        for a, b, label in to_spans(tags)
    ]


def docs_in(path):
    return list(DocBin().from_disk(path).get_docs(Vocab()))


def test_entities_as_most_people_write_them(tmp_path):
    nlp = spacy.blank("en")
    doc, empty, unlabelled = nlp("😀 Ada King left New\nYork. She is back."), nlp("No one."), nlp("Ask Bob.")
    doc.ents, empty.ents = [doc.char_span(2, 10, "PER"), doc.char_span(16, 24, "LOC")], []
    path = saved(tmp_path / "train.spacy", doc, empty, nlp(""), unlabelled)
    assert read(path)[:3] == [
        (
            ["😀", "Ada", "King", "left", "New", "York", "."],
            ["O", "B-PER", "I-PER", "O", "B-LOC", "I-LOC", "O"],
        ),
        (["She", "is", "back", "."], ["O"] * 4),
        (["No", "one", "."], ["O"] * 3),
    ]
    assert all(set(tags) == {"?"} for _, tags in read(path)[3:])  # not labelled is not "no entity"


def test_each_layer_can_be_chosen(tmp_path):
    doc = Doc(
        Vocab(),
        words=["Ada", "sings", "\n", "Well-done", "!"],
        sent_starts=[True, False, False, True, False],
        pos=["PROPN", "VERB", "SPACE", "ADJ", "PUNCT"],
        tags=["NNP", "VBZ", "_SP", "JJ", "."],
    )
    doc.spans["sc"] = [Span(doc, 3, 4, "PRAISE")]
    words = ["Ada", "sings"], ["Well-done", "!"]
    path = saved(tmp_path / "a.spacy", doc)
    assert read(path) == list(zip(words, (["PROPN", "VERB"], ["ADJ", "PUNCT"]), strict=True))
    assert read(path, column="tag") == list(zip(words, (["NNP", "VBZ"], ["JJ", "."]), strict=True))
    assert mentions(path, column="sc") == [("Well-done", "PRAISE")]
    doc.ents = [Span(doc, 0, 1, "PER")]
    assert read(saved(path, doc)) == list(zip(words, (["B-PER", "O"], ["O", "O"]), strict=True))
    with pytest.raises(FileError, match="one of ents, pos, tag, sc"):
        read(path, column="xpos")


def test_convert_keeps_the_text_the_entities_and_the_id(command, tmp_path):
    spans = [
        [TEXT.index(name), TEXT.index(name) + len(name), "X"] for name in ("Ada King", "New\nYork", "Oslo")
    ]
    (source := tmp_path / "a.jsonl").write_text(json.dumps({"id": "r1", "text": TEXT, "label": spans}))
    command("convert", source, target := tmp_path / "a.spacy")
    (doc,) = docs_in(target)
    assert (doc.text, doc.user_data["id"]) == (TEXT, "r1")
    assert [[each.start_char, each.end_char, each.label_] for each in doc.ents] == spans
    assert len(list(doc.sents)) == 2 and doc.has_annotation("ENT_IOB", require_complete=True)
    assert mentions(target) == mentions(source)
    assert json.loads(command("convert", target, "-", "--output-format", "spans").out)["id"] == "r1"


@pytest.mark.parametrize(
    "tags",
    [("B-PER", "B-PER", "?", "O", "B-LOC"), ("NOUN", "VERB", "?", "X", "X"), ("nn", "vb", "?", ".", "nn")],
)
@pytest.mark.parametrize("name", ["a.spacy", "a.spacy.gz"])
def test_tokens_and_tags_survive_the_round_trip(command, tmp_path, tags, name):
    rows = "".join(
        f"{word}\t{tag}\n" for word, tag in zip(["Ada", "Bob", "don't", "a b", "Oslo"], tags, strict=True)
    )
    (source := tmp_path / "a.conll").write_text(f"-DOCSTART-\tO\n\n{rows}\n{rows}\n" * 2)
    command("convert", source, target := tmp_path / name)
    assert read_corpus(target).documents == read_corpus(source).documents
    if name == "a.spacy" and tags[0] == "NOUN":
        assert [token.pos_ for token in docs_in(target)[0][:3]] == ["NOUN", "VERB", ""]


def test_other_files_are_refused_with_their_cause(tmp_path):
    whole = saved(path := tmp_path / "a.spacy", spacy.blank("en")("No labels.")).read_bytes()
    for content, cause in [
        (whole, "no doc has entities"),
        (whole[:-9], "damaged"),
        (b'{"text": "Ada"}', "no DocBin"),
        (zlib.compress(b"\0" * 2**27), "over the limit"),
    ]:
        path.write_bytes(content)
        with pytest.raises(FileError, match=cause):
            read(path)
