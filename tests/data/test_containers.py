"""Folders, pairs of files, zip archives, Parquet and Excel."""

import gzip
import io
import json
import sys
import tracemalloc
import zipfile

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from chaintag.data_utils import sources
from chaintag.data_utils.reading import fingerprint, read_corpus
from chaintag.errors import ChaintagError
from tests.data.saved_files import WAYS_TO_SAVE, entities, zipped

MIA, LIMA = "Mia B-PER\nflew O\n", "to O\nLima B-LOC\n"
BOTH = [("Mia", "PER"), ("Lima", "LOC")]
BRAT = {
    "a.txt": "Mia flew\nto Lima\n",
    "a.ann": "T1\tPER 0 3\tMia\nT2\tLOC 12 16\tLima\nR1\tGoal Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\tsure\n",
}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def test_a_folder_reads_links_and_underscores_and_lists_what_it_leaves_out(tmp_path):
    write(
        tmp_path, {"c/_batch2.conll": MIA, "c/README": "x", "c/_SUCCESS": "", "c/.git/a": "x", "far/b": LIMA}
    )
    for name, target in (("linked", "far"), ("loop", "c"), ("gone", "nowhere")):
        (tmp_path / "c" / name).symlink_to(tmp_path / target)
    corpus = read_corpus(tmp_path / "c")
    assert entities(corpus) == BOTH
    assert corpus.notes[-3:] == [
        "left out .git, README, _SUCCESS (no data, by its name)",
        "left out gone (a broken link, or no ordinary file)",
        "left out loop (a link to what is read already)",
    ]


def test_a_folder_is_read_without_given_files(tmp_path):
    write(tmp_path, {"a": MIA})
    before = fingerprint(tmp_path)
    write(tmp_path, {"test/seq.in": "Lima", "test/seq.out": "B-LOC", "dev": LIMA})
    without = [tmp_path / "test/seq.out", tmp_path / "test/../dev"]
    corpus = read_corpus(tmp_path, without=without)
    assert entities(corpus) == BOTH[:1] and fingerprint(tmp_path, without) == before
    assert corpus.notes[-1] == "left out dev, test/seq.in, test/seq.out (given as other data)"


def test_sequences_are_read_from_the_folder_or_either_file(tmp_path):
    write(tmp_path, {"seq.in": "Mia flew \nto Lima\n", "seq.out": "B-PER O \nO B-LOC\n", "label": "go\ngo\n"})
    for name in ("", "seq.in", "seq.out"):
        assert entities(read_corpus(tmp_path / name)) == BOTH


@pytest.mark.parametrize("way", ["as it is", "bom", "crlf", "no final newline"])
def test_brat(tmp_path, way):
    files = BRAT | {"annotation.conf": "[entities]\nPER\n", "later.txt": "Not yet labelled."}
    write(tmp_path, {name: WAYS_TO_SAVE[way](text) for name, text in files.items()})
    for name in ("a.ann", "a.txt", ""):
        corpus = read_corpus(tmp_path / name)
        assert entities(corpus) == BOTH
    assert corpus.sentences[-1].line(-1) == 2 and "later.txt (a text without its .ann)" in corpus.notes[-1]


def test_brat_fragments_marks_and_faults(tmp_path):
    spans = "T1\tPER 1 4;5 9\tMia Holm\nT2\tPART 14 18;29 32\tleft arm\nT3\tPART 23 32\tright arm\n"
    write(tmp_path, {"a.txt": "\ufeffMia\nHolm has left and right arm", "a.ann": spans})
    tags = [tag for sentence in read_corpus(tmp_path).sentences for tag in sentence.tags]
    assert tags == ["B-PER", "I-PER", "O", "?", "O", "B-PART", "I-PART"]
    write(tmp_path, {"a.ann": spans + "T4\tPER 10 13\tBob\n"})
    with pytest.raises(ChaintagError, match=r"a\.ann, line 4: the span for 'Bob' points at 'has'"):
        read_corpus(tmp_path)


def test_a_zip_archive_reads_like_a_folder(read):
    corpus = read(
        zipped({"x/b.gz": gzip.compress(LIMA.encode()), "x/a": MIA, "__MACOSX/x/._a": "\0"}), "x.zip"
    )
    assert entities(corpus) == BOTH and "__MACOSX/x/._a (no data" in corpus.notes[-1]
    assert entities(read(zipped(BRAT), "brat.zip")) == BOTH
    with pytest.raises(ChaintagError, match=r"x\.zip.a, line 3: .*tag is missing"):
        read(zipped({"a": MIA + "home\n"}), "x.zip")


def test_of_an_inception_project_one_version_of_each_document_counts(read):
    files = {"exportedproject.json": "{}", "source/a.txt": "Mia flew", "annotation_ser/a.txt/kim.ser": "\0"}
    files |= {"annotation/a.txt/kim.conll": "Mia O\n", "curation/a.txt/CURATION_USER.conll": MIA}
    files |= {"annotation/b.txt/INITIAL_CAS.conll": "Lima O\n", "annotation/b.txt/kim.conll": LIMA}
    corpus = read(zipped(files), "project.zip")
    assert sorted(entities(corpus)) == sorted(BOTH) and len(corpus.sentences) == 2


def test_of_several_annotators_the_only_one_who_worked_counts_or_it_is_a_question(read):
    def version(*labels):
        layer = "#T_SP=webanno.custom.Name|value\n" * any(labels)
        rows = zip(("1-1\t0-3\tMia\t", "1-2\t4-8\tLima\t"), labels, strict=True)
        return f"#FORMAT=WebAnno TSV 3.3\n{layer}\n" + "".join(f"{row}{label}\n" for row, label in rows)

    def project(**versions):
        files = {f"annotation/a.txt/{name}.tsv": text for name, text in versions.items()}
        return zipped({"exportedproject.json": "{}"} | files)

    whole = version("PER", "LOC")
    for other in (version("", ""), version("_", "_"), whole):
        corpus = read(project(al=other, bo=whole), "project.zip")
        assert entities(corpus) == BOTH and len(corpus.sentences) == 1
    with pytest.raises(ChaintagError, match=r"a\.txt.*disagree: al \(1 tagged token\), bo \(2 tagged"):
        read(project(al=version("PER", "_"), bo=whole), "project.zip")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zip", zipped({"a": MIA})[:-9], "cut short or damaged"),
        ("a.zip", zipped({"a": MIA}, zipfile.ZIP_BZIP2), "Unzip it first"),
        ("a.zip", zipped({"b.zip": zipped({"a": MIA})}), "archive in an archive"),
        ("a.zip", zipped({"seq.in": "Mia"}), "half of a pair"),
        ("a.docx", zipped({"word/document.xml": ""}), "Word document"),
        ("a.xlsx", zipped({"xl/workbook.xml": ""}), "workbook is damaged"),
        ("a.parquet", b"PAR1\x15\0\0", "no whole Parquet"),
        ("a.spacy", b"x\x9c\xed", "no DocBin"),
        ("a.yml", b"name: demo", "YAML without"),
    ],
    ids=range(9),
)
def test_containers_that_cannot_be_read_say_why(read, name, content, message):
    with pytest.raises(ChaintagError, match=message):
        read(content, name)


def as_parquet(table):
    content = io.BytesIO()
    parquet.write_table(table, content)
    return content.getvalue()


def test_a_small_packed_file_cannot_fill_the_memory(read, monkeypatch):
    monkeypatch.setattr(sources, "SMALL_FILE_BYTES", 100_000)
    lines = gzip.compress(b"\n" * 1_000_000)
    packed = {
        "a.gz": lines * 100,
        "a.zip": zipped({f"{number}": "\n" * 90_000 for number in range(50)}),
        "b.zip": zipped({f"{number}.gz": lines for number in range(50)}),
        "a.parquet": as_parquet(pyarrow.table({"word": pyarrow.repeat("a", 5_000_000)})),
    }
    tracemalloc.start()
    try:
        for name, content in packed.items():
            with pytest.raises(ChaintagError, match="100 times its size"):
                read(content, name)
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()


def test_parquet(read, monkeypatch):
    numbered = pyarrow.table({"tokens": [["Mia", "flew"], ["Lima"]], "ner_tags": [[1, 0], [2]]})
    features = {"tokens": {"feature": {}}, "ner_tags": {"feature": {"names": ["O", "B-PER", "B-LOC"]}}}
    named = numbered.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    spans = [[{"start": 0, "end": len(text), "label": label}] for text, label in BOTH]
    for table in (
        named,
        pyarrow.table({"text": ["Mia flew", "Lima"], "spans": spans}),
        pyarrow.table({"text": ["Mia flew", "Lima"], "spans": list(map(json.dumps, spans))}),
        pyarrow.table(
            {"sentence_id": [1, 1, 2], "word": ["Mia", "flew", "Lima"], "tag": ["B-PER", "O", "B-LOC"]}
        ),
    ):
        assert entities(read(as_parquet(table), "a.parquet")) == BOTH
    assert entities(read(as_parquet(numbered), "a.parquet", labels="O,B-PER,B-LOC")) == BOTH
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ChaintagError, match=r"pip install .*\[parquet\]"):
        read(as_parquet(named), "a.parquet")


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_excel(read):
    rows = [
        ["Batch 2"],
        [],
        ["Word", "Tag"],
        ["Mia", "B-PER"],
        [1999, "O"],
        [True, "O"],
        [],
        ["Lima", "B-LOC"],
    ]
    corpus = read(workbook(Notes=[["Label every name, please"]], Names=rows), "a.xlsx")
    assert [sentence.tokens for sentence in corpus.sentences] == [["Mia", "1999", "TRUE"], ["Lima"]]
    assert corpus.sentences[1].place().endswith("a.xlsx, sheet Names, line 8")
    assert "sheet Notes (no words with tags)" in corpus.notes[-1]
    rows = [["text", "spans"], ["Mia\nflew", '[[0, 3, "PER"]]'], ["Lima", '[[0, 4, "LOC"]]']]
    corpus = read(workbook(Names=rows), "a.xlsx")
    assert entities(corpus) == BOTH and corpus.sentences[-1].line() == 3
