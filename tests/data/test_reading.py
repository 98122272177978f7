import gzip
import io
import json

import pytest

from chaintag.data_utils import sources
from chaintag.data_utils.reading import fingerprint, read_corpus
from chaintag.data_utils.trainable import require_trainable
from chaintag.errors import ChaintagError
from tests.data.saved_files import jsonl

CLEAN = "Ada B-PER\nByron I-PER\nwrote O\n\nIn O\nRome B-LOC\n"
TABS = CLEAN.replace(" ", "\t")
EXPECTED = [(["Ada", "Byron", "wrote"], ["B-PER", "I-PER", "O"]), (["In", "Rome"], ["O", "B-LOC"])]
SHEET = (
    "Sentence #,Word,POS,Tag\ns1,Ada,NNP,B-PER\n,Byron,NNP,I-PER\n,wrote,VBD,O\ns2,In,IN,O\n,Rome,NNP,B-LOC\n"
)
CONLLU = (
    "# newdoc id = a\n# text = don't\n1-2\tdon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tdo\tdo\tAUX\tVB\t_\t0\troot\t_\t_\n"
    "2\tn't\tnot\tPART\tRB\t_\t1\tneg\t_\t_\n2.1\tgo\tgo\tVERB\tVB\t_\t_\t_\t_\t_\n"
    "3\t_\t_\tSYM\t_\t_\t1\tx\t_\t_\n"
)


def rows(template):
    """The expected sentences, with each token's row made from a template."""
    return "\n".join(
        "".join(
            template.format(i=i, s=s, w=w, t=t) + "\n" for i, (w, t) in enumerate(zip(*pair, strict=True), 1)
        )
        for s, pair in enumerate(EXPECTED, 1)
    )


def pairs(corpus):
    return [(sentence.tokens, sentence.tags) for sentence in corpus.sentences]


LIKE_CLEAN = {
    "spaces": CLEAN,
    "tabs": TABS,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "trailing blanks": TABS.replace("\n", " \t\n"),
    "empty lines": "\n\n" + CLEAN.replace("\n\n", "\n\n \n\n") + "\n\n",
    "no final newline": CLEAN.rstrip(),
    "aligned": rows("  {w:9}{t}"),
    "aligned by tabs": TABS.replace("Ada\t", "Ada\t\t").replace("In\t", "In\t\t"),
    "one row with a space": TABS.replace("In\t", "In "),
    "header": "word\ttag\n" + TABS,
    "foreign header": "Wort Etikett\n" + CLEAN,
    "title and header": "Names, batch 3\n\nToken\tLabel\n" + TABS,
    "title": "My tagged corpus\n" + CLEAN,
    "comments": "# made by me\n# text = Ada\n" + CLEAN.replace("\n\n", "\n\n# second\n"),
    "lower case": CLEAN.replace("B-PER", "b-per")
    .replace("I-PER", "i-per")
    .replace("B-LOC", "b-loc")
    .replace(" O", " o"),
    "mixed case": CLEAN.replace("I-PER", "I-per"),
    "suffixes": CLEAN.replace("B-PER", "PER-B").replace("I-PER", "PER-I").replace("B-LOC", "LOC-B"),
    "underscores": CLEAN.replace("-", "_"),
    "zero for O": CLEAN.replace(" O", " 0"),
    "bmes": CLEAN.replace("I-PER", "E-PER").replace("B-LOC", "S-LOC"),
    "chunks before entities": rows("{w} NN I-NP {t}"),
    "index and remarks": rows("{i}\t{w}\t{t}\t-\tann"),
    "tag first": rows("{t}\t{w}"),
    "language prefix": rows("en:{w}\t{t}"),
    "document id first": rows("doc {i} {w} {t}"),
    "a row without its feature": rows("{w} N {t}").replace("In N", "In"),
    "token numbers restart": rows("{i}\t{w}\t{t}").replace("\n\n", "\n"),
    "sentence numbers": rows("{s}\t{w}\t{t}").replace("\n\n", "\n"),
    "csv": SHEET,
    "semicolons": "sep=;\n" + SHEET.replace(",", ";"),
    "tsv": SHEET.replace(",", "\t"),
    "csv with a title and empty rows": "Export,,,\n,,,\n" + SHEET + ",,,\n",
    "csv from pandas": ",sentence_id,words,labels\n" + rows("{i},{s},{w},{t}").replace("\n\n", "\n"),
    "csv without a header": rows("{w},{t}"),
    "csv with a title but no header": "sep=,\nBatch two,\n,\n" + rows("{w},{t}"),
    "slashes": "\tAda/B-PER Byron/I-PER wrote/O\n\nIn/O Rome/B-LOC\n",
    "slashes, a token a line": rows("{w}/{t}"),
    "bars": "Ada|B-PER Byron|I-PER wrote|O\nIn|O Rome|B-LOC\n",
    "word, part of speech and tag": "Ada|NNP|B-PER Byron|NNP|I-PER wrote|VBD|O\nIn|IN|O Rome|NNP|B-LOC\n",
    "header over layers": "TOKEN\tNE-COARSE\tNE-INNER\tMISC\n" + rows("{w}\t{t}\tO\t_"),
    "header over layers, with commas": "TOKEN,NE-COARSE,NE-INNER\n" + rows("{w},{t},O"),
    "header over layers, in quotes": '"TOKEN"\t"NE-COARSE"\t"NE-INNER"\n' + rows('"{w}"\t"{t}"\t"O"'),
    "foreign header over layers": "Wort\tAUSSEN\tINNEN\n" + rows("{w}\t{t}\tO"),
    "word breaks before entities": rows("{w} B {t}"),
    "comments with a colon": "# paper:date = 1803\n# paper:title =\n" + rows("{w}\t{t}\t_\t_\t_"),
    "comments with a tab": "## columns : WORD\tNE_TAG\n## s1\tB-52 by Ada\n"
    + TABS.replace("In", "## s2\tIn Rome\nIn"),
    "comments without a space": "###MEDLINE:7\n\n" + TABS.replace("In", "###MEDLINE:8\n\nIn"),
    "flags end the sentences": "TOKEN\tNE-COARSE-LIT\tMISC\n"
    + rows("{w}\t{t}\t_").replace("O\t_\n\n", "O\tEndOfLine|EndOfSentence\n"),
    "comments that end like a tag": "## 1\n## (<Ada:PER>=<Byron :PER>)\n" + rows("{w}\t{w}\tN\t{t}"),
    "I without its type": CLEAN.replace("I-PER", "I"),
    "json lines": jsonl(*({"tokens": tokens, "ner_tags": tags} for tokens, tags in EXPECTED)),
    "json array": json.dumps([{"tokens": tokens, "tags": tags} for tokens, tags in EXPECTED], indent=1),
    "ontonotes": "#begin document (a); part 000\n"
    + rows("a/b 0 {i} {w} NN * - - - - {t} -")
    .replace("B-PER", "(PER*")
    .replace("I-PER", "*)")
    .replace("B-LOC", "(LOC)")
    .replace(" O ", " * ")
    + "\n#end document\n",
}


@pytest.mark.parametrize("variant", LIKE_CLEAN)
def test_reads_like_a_clean_file(read, variant):
    assert pairs(read(LIKE_CLEAN[variant])) == EXPECTED


@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize(
    "token", ["#", "#tag", '"', "_", "\xa0", "\u200b", "a\x85b", "\u2028", "NA", "{", "1", "O"]
)
def test_odd_tokens_stay(read, token, separator):
    corpus = read(f"{token} O\n{token} O\n\n{CLEAN}".replace(" ", separator))
    assert pairs(corpus) == [([token, token], ["O", "O"]), *EXPECTED]


def test_spaces_in_tokens_and_types_and_empty_tokens(read):
    corpus = read("New York\tB-big city\n\tO\n \tO\nis\tO\n")
    assert pairs(corpus) == [(["New York", "<empty>", "<empty>", "is"], ["B-big city", "O", "O", "O"])]


def test_csv_keeps_missing_value_words(read):
    corpus = read('sentence_id,word,tag\n1,NA,O\n1,null,O\n1,",",O\n1,"""",O\n')
    assert corpus.sentences[0].tokens == ["NA", "null", ",", '"']


@pytest.mark.parametrize(
    "mark",
    ["-DOCSTART- O\n\n", "-DOCSTART- -X- O O\n", "-DOCSTART-\n", "\ufeff-DOCSTART- O\n", "# newdoc id = 2\n"],
)
def test_documents(read, mark):
    for start in ("", mark):
        assert [len(document) for document in read(f"{start}{CLEAN}\n{mark}{CLEAN}").documents] == [2, 2]
    assert [len(document) for document in read(CLEAN).documents] == [1, 1]


@pytest.mark.parametrize(
    ("tags", "scheme", "expected"),
    [
        ("I-X I-X B-X O I-Y", "iob1", "B-X I-X B-X O B-Y"),
        ("I-X I-Y", "io", "B-X B-Y"),
        ("B-X L-X U-X", "bilou", "B-X I-X B-X"),
        ("B-X M-X E-X", "bmes", "B-X I-X I-X"),
        ("O O O art-film art-film", "io", "O O O B-art-film I-art-film"),
        ("O O O E-MAIL NAME DATE", "io", "O O O B-E-MAIL B-NAME B-DATE"),
        ("NONE NONE NONE B-X", "iob2", "O O O B-X"),
        ("B I O", "iob2", "B-ENTITY I-ENTITY O"),
        ("np-tl in at-hl O", "plain", "np-tl in at-hl O"),
        ("? ? ? ? ? I-X O B-X", "iob2", "? ? ? ? ? I-X O B-X"),
        ("? I-X I-X O I-X", "io", "? ?-X I-X O B-X"),
        ("? I-X O I-X B-X ? B-X O I-X O I-X", "iob1", "? ?-X O B-X B-X ? B-X O B-X O B-X"),
        ("? E-X S-X", "iobes", "? I-X B-X"),
        ("NN ? VB", "plain", "NN ? VB"),
    ],
)
def test_schemes_are_found(read, tags, scheme, expected):
    corpus = read("".join(f"w{i} N {tag}\n" for i, tag in enumerate(tags.split())))
    assert (corpus.scheme, corpus.sentences[0].tags) == (scheme, expected.split())


def test_question_mark_as_a_real_tag(read):
    assert read("Why RRQ\n? ?\n").sentences[0].tags == ["RRQ", "<?>"]
    assert read("Why ?\nnot XX\n? ?\n").sentences[0].tags == ["?", "XX", "?"]


def test_header_above_plain_tags(read):
    assert pairs(read("Word\tPOS\nthe\tDT\nU.S.\tNNP\n")) == [(["the", "U.S."], ["DT", "NNP"])]


def test_tagset_is_applied(read):
    assert read("the/DT dogs/NNS ran/VBD\n", tagset="universal").sentences[0].tags == ["DET", "NOUN", "VERB"]


def test_conllu(read):
    assert pairs(read(CONLLU)) == [(["do", "n't", "_"], ["AUX", "PART", "SYM"])]
    assert pairs(read(CONLLU.replace("\t", " "), column="xpos")) == [(["do", "n't", "_"], ["VB", "RB", "?"])]


def test_the_tag_follows_the_last_slash(read):
    assert pairs(read("1-1/2/cd //in #/nn\n")) == [(["1-1/2", "/", "#"], ["cd", "in", "nn"])]


def test_nested_columns_are_shown_and_chosen(read):
    nested = "#\thttp://a.b\t[2009]\n1\tFC\tB-ORG\tO\n2\tBonn\tI-ORG\tB-LOC\n3\tBonn\tB-LOC\tO\n"
    with pytest.raises(ChaintagError, match=r"(?s)--column 3: 3 tagged.*LOC, ORG.*--column 4: 1 tagged"):
        read(nested)
    assert read(nested.replace("I-ORG\tB-LOC", "I-ORG\tO")).sentences[0].tags == ["B-ORG", "I-ORG", "B-LOC"]
    assert pairs(read(nested, column=3)) == [(["FC", "Bonn", "Bonn"], ["B-ORG", "I-ORG", "B-LOC"])]


def test_columns_by_name_and_number(read):
    corpus = read(SHEET, column="pos", word_column="4")
    assert pairs(corpus)[1] == (["O", "B-LOC"], ["IN", "NNP"])
    assert corpus.notes == ["words from column 4 (Tag), tags from column 3 (POS)"]


def test_integer_tags(read, tmp_path):
    text = jsonl({"tokens": ["a", "b"], "ner_tags": [1, 0]})
    (tmp_path / "lines").write_text("O\nB-X\n")
    (tmp_path / "map").write_text('{"B-X": 1, "O": 0}')
    for labels in ("O,B-X", ["O", "B-X"], str(tmp_path / "lines"), str(tmp_path / "map")):
        assert read(text, labels=labels).sentences[0].tags == ["B-X", "O"]
    with pytest.raises(ChaintagError, match="has no name"):
        read(text, labels=["O"])


REFUSED = {
    "missing tag": (CLEAN.replace("In O", "In"), "line 5: .*tag is missing"),
    "missing first tag": (TABS.replace("Ada\tB-PER", "Ada"), "line 1: .*tag is missing"),
    "missing tag after a hashtag": (TABS + "#win\n", "line 7: .*tag is missing"),
    "missing tag after chunks": (
        rows("{w} I-NP {t}").replace("In I-NP O", "In O"),
        "line 5: .*tag is missing",
    ),
    "missing csv tag": (SHEET.replace("VBD,O", "VBD,"), "line 4: the tag of 'wrote' is missing"),
    "missing slash": ("a/b c/d\ne/f g h/i\n", "line 2: the tag of 'g'"),
    "no prefix": (CLEAN.replace("B-LOC", "LOC"), "line 6: 'LOC' is malformed"),
    "no type": (CLEAN.replace("B-LOC", "B-"), "line 6: 'B-' is malformed"),
    "two tags": (CLEAN.replace("B-LOC", "B-LOC,B-ORG"), "line 6: .*malformed"),
    "space in a word": (CLEAN.replace("Rome", "New York"), "line 6: .*by tabs"),
    "empty": (" \n\n", "it is empty"),
    "only a header": ("sentence_id,word,tag\n", "no tagged sentence"),
    "only comments": ("# text = a\n-DOCSTART- O\n", "no tagged sentence"),
    "another name for O": (CLEAN.replace(" O", " rest") + "a rest\n" * 9, "line 3: 'rest' is malformed"),
    "no words": ("sentence_id,word,tag\n1,,O\n", "line 2: .*has no words"),
    "words alone": ("one\ntwo\nthree\n", "line 1: .*not a word and its tag"),
    "prose": ("It was late and we left.\nNobody saw us go.\nThe night was cold as ice is.\n", r"line \d"),
    "latin-1": (CLEAN.replace("In", "\xe9").encode("latin-1"), "line 5: .*--encoding"),
    "utf-16": (CLEAN.encode("utf-16-le"), "line 1: .*--encoding"),
    "bare quote": (SHEET.replace("Byron", '"').replace("In", '"'), "line 3: .*quot"),
    "bare comma": (SHEET.replace("Byron", ","), "line 3: .*quotes"),
    "sentence a row": (
        "text,labels\nAda wrote it,praise\nWe did too,boast\n",
        "line 2: .*one token a row",
    ),
    "words last": ("".join(f"T{i % 3} w{i}\n\n" for i in range(99)), "--word-column"),
    "ids for words": ("sentence\ttag\n" + rows("{s}\t{t}"), "line 2: no column holds words"),
    "clauses for words": ("他们昨天坐火车去了上海。 -X- _ B-城市\n", "line 1: .*not a token.*JSON export"),
    "prose of even lines": ("We left early.\nNobody saw us.\nNight came on.\n", "line 1: this is no corpus"),
    "classes of short texts": ("text,label\ngood film,pos\nso so,neg\nbad,neg\n", "line 2: .*not a token"),
    "log": ("2024-01-01 INFO up\n2024-01-02 WARN down\n", "line 1: no column holds words"),
    "inner layer called the tags": ("word\tall\ttag\nA\tB-X\tO\nb\tI-X\tB-Y\n", "several layers"),
    "names": ("Ada Lovelace\nAlan Turing\nGrace Hopper\n", "line 1: this is no corpus"),
    "prices": ("tea,1.50\ncake,2.25\nbun,1.50\nroll,1.50\n", "line 1: this is no corpus"),
    "addresses": ("".join(f"https://a.org/page{i}.html\n" for i in range(20)), "line 1: this is no corpus"),
    "customers": ("".join(f"ada{i},Paris,France\n" for i in range(40)), "line 1: this is no corpus"),
    "pdf": (b"%PDF-1.7\n\xe2\xe3", "a PDF"),
    "pickle": (b"\x80\x04\x95\x05\0", "pickle"),
    "database": (b"SQLite format 3\0\x10", "db-out"),
    "page": ("<!DOCTYPE html>\n<html lang=en>\n", "a web page"),
    "xml": ('<?xml version="1.0"?>\n<a b>\n', "XML"),
    "pointer": ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "git lfs pull"),
    "vectors": ("the 0.1 -0.2 0.3\nof 0.4 0.5 0.6\n", "--vectors"),
    "trees": ("( (S (NP (NNP Ada)) (VP (VBD ran))))\n", "treebank in brackets"),
    "half of brat": ("T1\tPER 0 3\tAda\n", "NAME.ann beside NAME.txt"),
    "empty lines": ("a O" + "\n" * 1_100_000, "1,000,000 empty lines"),
    "integers": (jsonl({"tokens": ["a"], "tags": [1]}), "line 1: .*--labels"),
    "lengths": (
        jsonl({"tokens": ["a"], "tags": ["O"]}, {"tokens": ["a"], "tags": ["O", "O"]}),
        "line 2: 1 token",
    ),
    "cut json": ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["a', "line 2: .*not valid JSON"),
    "cut array": ('[{"tokens": ["a"], "tags": ["O"]},', "not valid JSON"),
    "deep json": ('{"a":' + "[" * 100_000, "not valid JSON"),
    "deep objects": ('{"a": "b c", "d": [' * 150 + "]}" * 150, "neither spans nor tags"),
    "half a character": ('{"tokens": ["\\ud83d"], "tags": ["O"]}', "half of a UTF-16"),
    "long sentence": ("a O\n\n" + "a O\n" * 20_001, "line 3: .*20,000 tokens"),
    "long token": ("a O\n" + "a" * 20_001 + " O\n", "line 2: .*20,000 characters"),
    "many labels": ("".join(f"w{i} T{i}\n\n" for i in range(2001)), "line 4001: .*2,000 different labels"),
    "long line": ("a O\n" + "a" * 10_000_001, "line 2: .*characters a line"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_faults_name_the_file_and_line(read, fault):
    content, message = REFUSED[fault]
    with pytest.raises(ChaintagError, match=rf"data\.txt.*{message}"):
        read(content)


def test_encodings_gzip_and_stdin(read, monkeypatch):
    assert pairs(read(CLEAN.encode("utf-16"), encoding="utf-16")) == EXPECTED
    assert pairs(read(gzip.compress(CLEAN.encode()), "data.gz")) == EXPECTED
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SHEET.encode())))
    assert pairs(read_corpus("-")) == EXPECTED
    with pytest.raises(ChaintagError, match="gzip"):
        read(gzip.compress(CLEAN.encode())[:-9], "data.gz")
    with pytest.raises(ChaintagError, match="--encoding klingon"):
        read(CLEAN, encoding="klingon")
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 1000)
    with pytest.raises(ChaintagError, match="over the limit"):
        read(gzip.compress(b"a O\n" * 1000), "data.gz")


def test_folder_with_parallel_files(tmp_path):
    (tmp_path / "a.words.txt").write_text("Ada Byron wrote\n")
    (tmp_path / "a.tags.txt").write_text("B-PER I-PER O\n")
    (tmp_path / "b.conll").write_text("In O\nRome B-LOC\n")
    before = fingerprint(tmp_path)
    (tmp_path / "README.md").write_text("No data.")
    assert pairs(read_corpus(tmp_path)) == EXPECTED
    assert read_corpus(tmp_path).notes[0] == "2 files as one corpus: a.tags.txt, b.conll"
    assert fingerprint(tmp_path) == before
    (tmp_path / "a.tags.txt").write_text("B-PER O\n")
    assert fingerprint(tmp_path) != before
    with pytest.raises(ChaintagError, match=r"a\.tags\.txt, line 1: 2 tags for the 3 words"):
        read_corpus(tmp_path / "a.words.txt")


def test_sentences_in_memory():
    assert pairs(read_corpus(iter(EXPECTED))) == EXPECTED
    assert pairs(read_corpus([list(zip(*pair, strict=True)) for pair in EXPECTED])) == EXPECTED
    for wrong in (3, [], ["ab"], [("ab", "OO")], [(["a"], [])], [(["a"], [None])]):
        with pytest.raises(ChaintagError):
            read_corpus(wrong)


def test_every_layer_is_offered_with_its_count(read):
    with pytest.raises(ChaintagError) as refusal:
        read("Bank B-ORG O O\nof I-ORG O O\nRome I-ORG B-LOC O\n")
    assert str(refusal.value).splitlines()[1:] == [
        "  --column 2: 3 tagged tokens; types ORG",
        "  --column 3: 1 tagged token; types LOC",
        "  --column 4: 0 tagged tokens; types none",
    ]


@pytest.mark.parametrize("separator", " \t")
def test_rows_with_further_tags_are_layers(read, separator):
    nested = ("Rome B-ORG B-LOC\nChoir I-ORG\nsang O\n\n" + CLEAN).replace(" ", separator)
    with pytest.raises(ChaintagError, match=r"(?s)--column 2: 5 tagged.*--column 3: 1 tagged"):
        read(nested)
    assert pairs(read(nested, column=2))[1:] == EXPECTED
    assert read(nested, column=3).sentences[0].tags == ["B-LOC", "O", "O"]


@pytest.mark.parametrize(("row", "copies"), [("{},{}\n", 20), ("{}\t{}\n", 20), ("{} {}\n", 2100)])
def test_text_without_breaks_is_cut_at_sentence_ends_but_never_in_an_entity(read, row, copies):
    sentences = [("St . Ives slept .", "B-LOC I-LOC I-LOC O O"), ("( Who woke ? )", "O O O O O")]
    expected = [(words.split(), tags.split()) for words, tags in sentences] * copies
    corpus = read("".join(row.format(*pair) for each in expected for pair in zip(*each, strict=True)))
    assert pairs(corpus) == expected and "cut at sentence punctuation" in corpus.notes[-1]


def test_empty_lines_that_part_only_documents(read):
    corpus = read(("We O\nsaw O\nRome B-LOC\n. O\n" * 30 + "\n") * 3)
    assert [len(document) for document in corpus.documents] == [30] * 3


def test_a_flag_inside_an_entity_ends_no_sentence(read):
    end = "EndOfSentence"
    corpus = read(f"TOKEN\tNE-COARSE-LIT\tMISC\nSan\tB-LOC\t{end}\nJuan\tI-LOC\t{end}\nYes\tO\t_\n")
    assert pairs(corpus) == [(["San", "Juan"], ["B-LOC", "I-LOC"]), (["Yes"], ["O"])]


def test_a_character_loses_its_place_in_the_word(read):
    assert read("上0\tB-LOC\n海1\tI-LOC\n10\tO\n号0\tO\n").sentences[0].tokens == ["上", "海", "1", "号"]
    assert read("A0\tB-SIZE\nA1\tB-SIZE\n").sentences[0].tokens == ["A0", "A1"]


def test_label_studio_types_with_spaces(read):
    corpus = read("-DOCSTART- -X- O\nNew -X- _ B-Home town\nYork -X- _ I-Home town\nis -X- _ O\n")
    assert pairs(corpus) == [(["New", "York", "is"], ["B-Home town", "I-Home town", "O"])]


def conllu(*miscs):
    return "".join(f"{i}\tw\t_\tX\t_\t_\t0\tdep\t_\t{misc}\n" for i, misc in enumerate(miscs, 1))


@pytest.mark.parametrize(
    ("miscs", "column"),
    [
        (["name=B-PER", "SpaceAfter=No|name=O", "name=B-LOC"], "misc"),
        (["NE=B-PER|SpaceAfter=No", "_", "NE=B-LOC"], 10),
        (["B-PER", "O|SpaceAfter=No", "B-LOC"], "misc"),
        (["NER=B-PER|Chunk=B-NP", "Chunk=B-VP", "NER=B-LOC|Chunk=B-NP"], "NER"),
        (["NER=B-PER|Chunk=B-NP", "Chunk=B-VP", "NER=B-LOC|Chunk=B-NP"], "misc:NER"),
    ],
)
def test_entities_in_misc(read, miscs, column):
    assert read(conllu(*miscs), column=column).sentences[0].tags == ["B-PER", "O", "B-LOC"]
    assert "--column misc" in read(conllu(*miscs)).notes[-1]


def test_two_keys_of_misc_are_a_question(read):
    with pytest.raises(ChaintagError, match=r"(?s)misc:Outer: 2 tagged.*misc:Inner: 1 tagged"):
        read(conllu("Outer=B-ORG", "Outer=I-ORG|Inner=B-LOC"), column="misc")


def test_sentences_know_their_file_and_lines(read, tmp_path):
    second = read("# note\n" + CLEAN).sentences[1]
    assert (second.file, second.line(), second.line(1)) == (str(tmp_path / "data.txt"), 6, 7)
    assert second.place(1) == f"{tmp_path / 'data.txt'}, line 7"
    assert read("\nthe/DT\n", tagset="universal").sentences[0].line() == 2
    in_memory = read_corpus(EXPECTED).sentences[1]
    assert (in_memory.line(), in_memory.place()) == (None, "") and in_memory == second


def test_training_data_needs_entities_and_real_tokens(read):
    require_trainable(read(CLEAN))
    require_trainable(read("Thành phố\tO\nHồ Chí Minh\tB-LOC\n\n中华人民共和国\tB-LOC\n"))
    with pytest.raises(ChaintagError, match=r"data\.txt marks no entity"):
        require_trainable(read("Ada O\nran ?\n"))
    with pytest.raises(ChaintagError, match=r"line 1: .*is a sentence, not a token"):
        require_trainable(read(jsonl({"tokens": ["Ada ran all the way."], "tags": ["B-PER"]})))


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("today|t|O we|r|O\nBo|nr|B-PER\n", ["today", "we"]),
        ("nlu: O\n- O\nBo B-PER\n", ["nlu:", "-", "Bo"]),
        ("## intent:greet\nBo\tB-PER\n", ["Bo"]),
        ("We slept\tO O\nBo ran\tB-PER O\nIt ran\tO O\n", ["We", "slept"]),
    ],
)
def test_a_corpus_is_not_taken_for_a_format_that_starts_alike(read, content, first):
    assert read(content).sentences[0].tokens == first
