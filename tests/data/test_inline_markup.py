import json

import pytest

from chaintag.errors import ChaintagError
from tests.data.saved_files import WAYS_TO_SAVE, as_csv, entities, jsonl

TEXTS = ["Mia Holm sailed to Lima", "We slept at home", "Then Bo wrote from Quito"]
EXPECTED = [("Mia Holm", "PER"), ("Lima", "LOC"), ("Bo", "PER"), ("Quito", "LOC")]
STYLES = [
    *(
        "[TEXT](LABEL)",
        "{{LABEL:TEXT}}",
        "{{TEXT|LABEL}}",
        "[[TEXT|LABEL]]",
        "[LABEL : TEXT]",
        "[TEXT:LABEL]",
    ),
    *(
        "[ TEXT | LABEL ]",
        "{TEXT|LABEL|role}",
        "{@LABEL=TEXT}",
        "<TEXT:LABEL>",
        "[LABEL TEXT]",
        "[TEXT]LABEL",
    ),
    *(
        "[TEXT]_LABEL",
        "[TEXT][LABEL]",
        "[@TEXT#LABEL*]",
        "<LABEL>TEXT</LABEL>",
        "<START:LABEL> TEXT <END>",
        "[SL:LABEL TEXT ]",
    ),
    *(
        '<ENAMEX TYPE="LABEL">TEXT</ENAMEX>',
        "<ne id=3 type=LABEL>TEXT</ne>",
        '<category="LABEL">TEXT</category>',
    ),
    '<span class="LABEL">TEXT</span>',
]


def marked(style):
    lines = TEXTS
    for text, label in EXPECTED:
        lines = [line.replace(text, style.replace("LABEL", label).replace("TEXT", text)) for line in lines]
    return lines


def result(corpus):
    return [" ".join(sentence.tokens) for sentence in corpus.sentences], entities(corpus)


@pytest.mark.parametrize("style", STYLES)
def test_each_style_in_lines_columns_and_records(read, style):
    lines = marked(style)
    pairs = list(zip(TEXTS, lines, strict=True))
    files = [save("\n".join(lines) + "\n") for save in WAYS_TO_SAVE.values()] + [
        "".join(f"{number}\t{line}\tgreeting\n" for number, line in enumerate(lines)),
        as_csv(("id", "text", "intent"), *((3, line, "tell") for line in lines)),
        as_csv(("Text",), *([line] for line in lines), quoting=1),
        jsonl(*({"utt": text, "annot_utt": line} for text, line in pairs)),
        json.dumps([{"input": text, "output": line} for text, line in pairs]),
    ]
    for content in files:
        assert result(read(content)) == (TEXTS, EXPECTED), content


@pytest.mark.parametrize("style", ["[TEXT](LABEL)", "{{LABEL:TEXT}}", "<LABEL>TEXT</LABEL>", "[LABEL TEXT]"])
def test_of_nested_entities_the_outer_is_kept_and_the_inner_counted(read, style):
    def mark(text, label):
        return style.replace("LABEL", label).replace("TEXT", text)

    corpus = read("\n".join([mark(mark("Lima", "LOC") + " Choir", "ORG") + " sang", *marked(style)]))
    assert entities(corpus) == [("Lima Choir", "ORG"), *EXPECTED] and corpus.sentences[0].dropped == 1


@pytest.mark.parametrize(
    ("style", "broken"),
    [
        ("{{LABEL:TEXT}}", "{{PER:Al left"),
        ("<LABEL>TEXT</LABEL>", "<PER>Al</LOC> left"),
        ("<TEXT:LABEL>", "Al:PER> left"),
    ],
)
def test_a_line_with_broken_markup_is_left_out_and_counted(read, style, broken):
    corpus = read("\n".join([*marked(style), broken]))
    assert result(corpus) == (TEXTS, EXPECTED) and "(first at line 4: the markup at" in corpus.notes[-1]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_quoted_table_without_a_header(read, delimiter):
    rows = ((line, 7) for line in marked('<ENAMEX TYPE="LABEL">TEXT</ENAMEX>'))
    table = as_csv(*rows, delimiter=delimiter)
    for content in (table, f"```\n{table}```\n", f"Batch two{delimiter}\n{delimiter}\n{table} \n"):
        assert result(read(content)) == (TEXTS, EXPECTED)


def test_ontonotes_has_a_sentence_a_line(read):
    document = '<DOC DOCNO="a/1">\n' + "\n".join(marked('<ENAMEX TYPE="LABEL">TEXT</ENAMEX>')) + "\n</DOC>\n"
    corpus = read(document * 2)
    assert result(corpus) == (TEXTS * 2, EXPECTED * 2) and len(corpus.documents) == 2
    assert [sentence.line() for sentence in corpus.sentences] == [2, 3, 4, 7, 8, 9]


def test_muc_wraps_its_lines_and_has_headers(read):
    corpus = read(
        "<DOC>\n<DOCNO> 77-12 </DOCNO>\n<HL> Salt &amp; Co sold </HL>\n<TXT>\n<p>\n"
        '<b_enamex type="PER">Mia\nHolm<e_enamex> paid\n'
        '<NUMEX TYPE="MONEY">5 pounds</NUMEX>\n</p>\n</TXT>\n</DOC>\n'
    )
    expected = ["Salt & Co sold", "Mia Holm paid 5 pounds"], [("Mia Holm", "PER"), ("5 pounds", "MONEY")]
    assert result(corpus) == expected


@pytest.mark.parametrize(
    "content",
    [
        "{{person:周明}}今天早上到了{{place: 成都}}。\n大家都很高兴。\n",
        "周明/person 今天早上到了/o 成都/place 。/o \n大家都很高兴。/o \n",
    ],
)
def test_text_without_spaces(read, content):
    corpus = read(content)
    assert [(text.replace(" ", ""), label) for text, label in entities(corpus)] == [
        ("周明", "person"),
        ("成都", "place"),
    ]
    assert ["".join(each.tokens) for each in corpus.sentences] == ["周明今天早上到了成都。", "大家都很高兴。"]
    assert len(corpus.sentences[1].tokens) > 2


def test_brackets_around_compounds_leave_words_with_tags(read):
    (sentence,) = read("[成都/ns 大学/n]nt 开学/v 了/y\n").sentences
    assert (sentence.tokens, sentence.tags) == (["成都", "大学", "开学", "了"], ["ns", "n", "v", "y"])


@pytest.mark.parametrize(
    "content",
    [
        "dogs {case=nom} NOUN\nbark {tense=now} VERB\n\n" * 8,
        "dogs\t[num:many]\tO\nbark\t[tense:now]\tB-ACT\n",
        "dogs/NN [/PU bark/VV ]/PU\nwe/PN [/PU do/VV ]/PU\n",
    ],
)
def test_brackets_in_other_formats_are_no_markup(read, content):
    corpus = read(content)
    assert corpus.sentences[0].tokens[0] == "dogs" and "a line, with" not in corpus.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.xml",
            '<collection>\n<document><infon key="type">X</infon></document></collection>',
            "BioC.*PubTator",
        ),
        ("a.json", '{"documents": [{"infons": {}, "passages": []}]}', "BioC.*PubTator"),
        ("a.xmi", '<?xml version="1.0"?><xmi:XMI xmlns:cas="c"></xmi:XMI>', "UIMA CAS.*WebAnno TSV"),
        ("a.json", '{"%TYPES": {}, "%FEATURE_STRUCTURES": []}', "UIMA CAS.*WebAnno TSV"),
        (
            "a.xml",
            '<?xml version="1.0"?>\n<TEI><p><persName>Bo</persName> left</p></TEI>',
            "TEI XML. Convert",
        ),
        ("a.xml", '<corpus>\n<s text="Bo"><entity type="PER" at="0-2"/></s>\n</corpus>', "is XML. Convert"),
        ("a.txt", "| Word | Tag |\n|---|---|\n| Bo | B-PER |\n", "Markdown table"),
        ("a.json", "<!DOCTYPE html>\n<html>", "a web page"),
        ("a.yaml", "type: intent\nutterances:\n  - to [goal:city](Lima)\n", "Snips' YAML.*generate-dataset"),
    ],
)
def test_a_format_that_is_not_read_is_named(read, name, content, message):
    with pytest.raises(ChaintagError, match=message) as refusal:
        read(content, name)
    assert ("INCEpTION" in str(refusal.value)) == ("UIMA" in message)
