"""One small corpus in the shape of many tools' exports. Each must read as the same tokens and entities."""

import json
import random

import numpy as np
import pytest

from chaintag.data_utils.formats.catalogue import CATALOGUE
from chaintag.data_utils.options import FORMATS
from chaintag.errors import ChaintagError
from tests.data.saved_files import WAYS_TO_SAVE, as_csv, entities, jsonl

TEXTS = ["Mia Holm flew to Lima", "We slept"]
SPANS = [[(0, 8, "PER"), (17, 21, "LOC")], []]
TOKENS = [text.split() for text in TEXTS]
TAGS = [["B-PER", "I-PER", "O", "O", "B-LOC"], ["O", "O"]]
EXPECTED = [("Mia Holm", "PER"), ("Lima", "LOC")]


def records(record, span=lambda s, e, label, text: [s, e, label]):
    return [
        record(text, [span(s, e, label, text[s:e]) for s, e, label in spans])
        for text, spans in zip(TEXTS, SPANS, strict=True)
    ]


def spans_as(span):
    return jsonl(*records(lambda text, spans: {"text": text, "entities": spans}, span))


def tagged(record):
    return [record(*pair) for pair in zip(TOKENS, TAGS, strict=True)]


def region(s, e, label, text):
    return {"start": s, "end": e, "text": text, "labels": [label]}


def labelled(s, e, label, text):
    return {"start": s, "end": e, "label": label}


def dumped(value):
    return json.dumps(value, indent=1) + "\n"


PAIRS = records(lambda text, spans: [text, {"entities": spans}])
PLAIN = records(lambda text, spans: {"text": text, "entities": spans})
LISTS = tagged(lambda tokens, tags: {"tokens": tokens, "tags": tags})
BY_TOKENS = [[(0, 2, "PER"), (4, 5, "LOC")], []]
LABEL_STUDIO_ROWS = [
    ("annotation_id", "id", "marks", "story"),
    (5, 1, json.dumps([region(0, 8, "PER", "Mia Holm"), region(17, 21, "LOC", "Lima")]), TEXTS[0]),
    ("", 2, "", "Nobody has seen this"),
    (6, 3, "", TEXTS[1]),
]
WEBANNO_HEAD = (
    "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
)
WEBANNO = (
    WEBANNO_HEAD + "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value\n\n\n"
    "#Text=Mia Holm flew to Lima\n1-1\t0-3\tMia\tNNP\t*[1]\tPER[1]\t\n"
    "1-2\t4-8\tHolm\tNNP\t*[1]|*[2]\tPER[1]|KIN[2]\t\n"
    "1-3\t9-13\tflew\tVBD\t_\t_\t\n1-4\t14-16\tto\tTO\t_\t_\t\n1-5\t17-21\tLima\tNNP\t*\tLOC\t\n\n"
    "#Text=We slept\n2-1\t22-24\tWe\tPRP\t_\t_\t\n2-2\t25-30\tslept\tVBD\t_\t_\t\n"
)
EXPORTS = {
    "spaCy's pairs": dumped(PAIRS),
    "spaCy's pairs, one a line": jsonl(*PAIRS),
    "spaCy's pairs in Python": "# mine\nTRAIN_DATA = [\n"
    + "".join(f"  {tuple(pair)},\n" for pair in PAIRS)
    + "]\n",
    "pairs of text and spans": json.dumps(records(lambda text, spans: [text, spans])),
    "NER Annotator": dumped({"classes": ["PER", "LOC"], "annotations": [*PAIRS, None]}),
    "named collection": dumped({"name": "My first batch", "items": PLAIN}),
    "records by id": dumped({"a": PLAIN[0], "b": PLAIN[1]}),
    "Rasa's JSON": dumped(
        {
            "rasa_nlu_data": {
                "common_examples": records(
                    lambda text, spans: {"text": text, "intent": "tell", "entities": spans},
                    lambda s, e, label, text: {"start": s, "end": e, "value": text.lower(), "entity": label},
                ),
                "entity_synonyms": [{"value": "lima", "synonyms": ["City of Kings"]}],
            }
        }
    ),
    "Dataturks": jsonl(
        *records(
            lambda text, spans: {"content": text, "annotation": spans, "extras": None},
            lambda s, e, label, text: {
                "label": [label],
                "points": [{"start": s, "end": e - 1, "text": text}],
            },
        )
    ),
    "SageMaker": jsonl(
        *records(
            lambda text, spans: {
                "source": text,
                "my-job": {"annotations": {"labels": [{"label": "PER"}], "entities": spans}},
                "my-job-metadata": {"entities": [{"confidence": 0.9}], "type": "groundtruth/text-span"},
            },
            lambda s, e, label, text: {"label": label, "startOffset": s, "endOffset": e},
        )
    ),
    "Argilla 1": jsonl(
        *records(
            lambda text, spans: {
                "text": text,
                "tokens": text.split(),
                "prediction": [[0, 2, "X"]],
                "annotation": spans,
            },
            labelled,
        ),
        {"text": "Not this", "annotation": [], "status": "Discarded"},
    ),
    "Argilla 2": dumped(
        records(
            lambda text, spans: {
                "id": "0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f",
                "fields": {"note": text},
                "suggestions": {"names": {"value": [labelled(0, 2, "X", "")]}},
                "responses": {"names": [{"value": spans, "user_id": "1a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f"}]},
            },
            labelled,
        )
    ),
    "CLUENER": jsonl(
        {"text": TEXTS[0], "label": {"PER": {"Mia Holm": [[0, 7]]}, "LOC": {"Lima": [[17, 20]]}}},
        {"text": TEXTS[1], "label": {}},
    ),
    "a label for the whole text": jsonl(*(record | {"label": "glad"} for record in PLAIN)),
    "offsets as a pair": spans_as(lambda s, e, label, text: {"name": text, "span": [s, e], "type": label}),
    "offset and length": spans_as(
        lambda s, e, label, text: {"offset": s, "length": e - s, "category": label}
    ),
    "two kinds of offsets": spans_as(
        lambda s, e, label, text: {"start": 0, "end": 1, "start_char": s, "end_char": e, "label": label}
    ),
    "text under entity": spans_as(
        lambda s, e, label, text: {"start_idx": s, "end_idx": e - 1, "entity": text, "type": label}
    ),
    "label beside a nested segment": spans_as(
        lambda s, e, label, text: {"extraction": {"segment": {"start": s, "end": e}}, "display_name": label}
    ),
    "a list for each key": jsonl(
        {"text": TEXTS[0], "spans": {"start": [0, 17], "end": [8, 21], "label": ["PER", "LOC"]}},
        {"text": TEXTS[1], "spans": {"start": [], "end": [], "label": []}},
    ),
    "spans in a string": jsonl(*records(lambda text, spans: {"text": text, "label": json.dumps(spans)})),
    "spaCy's groups beside its entities": jsonl(
        *records(lambda text, spans: {"text": text, "ents": spans, "spans": {"sc": [[0, 2, "X"]]}}, labelled)
    ),
    "tags after a tab": "".join(tagged(lambda *pair: "\t".join(map(" ".join, pair)) + "\n")),
    "label first": spans_as(lambda s, e, label, text: [label, s, e]),
    "text before the label": spans_as(lambda s, e, label, text: [s, e, text, label]),
    "text first": spans_as(lambda s, e, label, text: [text, s, e, label]),
    "spans over tokens alone": jsonl(
        *({"tokens": tokens, "entities": spans} for tokens, spans in zip(TOKENS, BY_TOKENS, strict=True))
    ),
    "inclusive spans over sentences": jsonl(
        {"sentences": TOKENS, "ner": [[[0, 1, "PER"], [4, 4, "LOC"]], []]}
    ),
    "spaCy 2": dumped(
        [
            {
                "id": 0,
                "paragraphs": [
                    {
                        "raw": ". ".join(TEXTS),
                        "sentences": tagged(
                            lambda *pair: {
                                "tokens": [
                                    {"orth": w, "tag": "-", "ner": t} for w, t in zip(*pair, strict=True)
                                ]
                            }
                        ),
                    }
                ],
            }
        ]
    ),
    "other names for the lists": jsonl(*tagged(lambda tokens, tags: {"Sentence": tokens, "BIO": tags})),
    "wrapped lists": dumped({"rows": [{"row_idx": 0, "row": row} for row in LISTS]}),
    "columns of lists": dumped({"tokens": TOKENS, "ner_tags": TAGS}),
    "pandas' columns": dumped({"tokens": dict(enumerate(TOKENS)), "tags": dict(enumerate(TAGS))}),
    "pairs of word and tag": dumped(tagged(lambda *pair: list(zip(*pair, strict=True)))),
    "pairs of lists": jsonl(*tagged(lambda *pair: pair)),
    "Label Studio's CSV": as_csv(*LABEL_STUDIO_ROWS, quoting=2),
    "Label Studio's TSV": as_csv(*LABEL_STUDIO_ROWS, delimiter="\t"),
    "a sheet with a title": "Batch 2;;;\n;;;\n" + as_csv(*LABEL_STUDIO_ROWS, delimiter=";") + ";;;\n",
    "Python's lists in cells": as_csv(("", "tokens", "ner_tags"), *tagged(lambda *pair: (0, *pair))),
    "NumPy's lists in cells": as_csv(
        ("tokens", "tags"), *tagged(lambda *pair: [np.array2string(np.array(each), 20) for each in pair])
    ),
    "a sentence and its tags": as_csv(
        ("Sentence #", "Sentence", "POS", "Tag"),
        *tagged(lambda tokens, tags: ("s1", " ".join(tokens), ["NN"] * len(tags), tags)),
    ),
    "tags in a string": as_csv(("text", "labels"), *tagged(lambda *pair: list(map(" ".join, pair)))),
    "Python's spans in cells": as_csv(("text", "spans"), *zip(TEXTS, SPANS, strict=True)),
    "PubTator": "7|t|Mia Holm flew to Lima\n7|a|We slept\n7\t0\t8\tMia Holm\tPER\n"
    "7\t17\t21\tLima\tLOC\tQ2868\n"
    "7\tVisit\tQ1\tQ2868\n",
    "WebAnno": WEBANNO,
    "inline": "[Mia Holm](PER) flew to [Lima](LOC:lima)\nWe slept\n",
    "Rasa's Markdown": "## intent:tell\n- [Mia Holm](PER) flew to [Lima](LOC)\n- We slept\n\n"
    "## synonym:lima\n- Kings\n",
    "Rasa's YAML": 'version: "3.1"\nnlu:\n- intent: tell\n  examples: |\n'
    '    - [Mia Holm](PER) flew to [Lima]{"entity": "LOC", "role": "goal"}\n'
    "- lookup: LOC\n  examples: |\n    - Quito\n- intent: rest\n  examples:\n  - text: |\n      We slept\n",
}


@pytest.mark.parametrize("export", EXPORTS)
def test_an_export_reads_the_same_however_it_is_saved(read, export):
    for way, save in WAYS_TO_SAVE.items():
        corpus = read(save(EXPORTS[export]))
        assert ([sentence.tokens for sentence in corpus.sentences], entities(corpus)) == (TOKENS, EXPECTED), (
            way
        )


@pytest.mark.parametrize("export", EXPORTS)
def test_a_damaged_export_is_read_or_refused_with_a_message(read, export):
    rng = random.Random(export)
    pieces = [*"[]{}\"',:\t\n |-09", "null", "[]", "{}", "-1", '""']
    for _ in range(40):
        text = EXPORTS[export]
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 1, 4]) :]
        try:
            assert all(len(each.tokens) == len(each.tags) > 0 for each in read(text).sentences)
        except ChaintagError as error:
            assert "data.txt" in str(error)


def test_every_input_format_has_a_reader():
    assert {each.name for each in CATALOGUE} - {None} == set(FORMATS)


@pytest.mark.parametrize(
    ("export", "lines"),
    [("named collection", [4, 19]), ("WebAnno", [7, 14]), ("Rasa's YAML", [5, 12]), ("PubTator", [1, 2])],
)
def test_each_sentence_knows_its_line(read, export, lines):
    assert [sentence.line() for sentence in read(EXPORTS[export]).sentences] == lines


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"text": "Mia left", "entities": [{"text": "Bo", "type": "PER"}]}, "'text', 'entities'"),
        ({"text": "Mia left", "found": {"PER": ["Bo"]}}, "'text', 'found'"),
        ({"text": "Mia left", "found": "PER:0-3"}, "'text', 'found'"),
        ({"text": "Mia left", "label": "glad"}, "'text', 'label'"),
        ({"url": 7, "spans": [[0, 3, "PER"]]}, "no text among the fields 'url', 'spans'"),
        ({"text": "Mia left", "first": [[0, 3, "PER"]], "second": [[0, 8, "X"]]}, "--column first: 1 span"),
        ({"text": "Mia left", "spans": [[0, 3, "PER"]], "label": [[0, 8, "X"]]}, "--column label: 1 span"),
        ({"tokens": ["Mia"], "outer": ["B-PER"], "inner": ["O"]}, "--column inner: 0 tagged"),
        ({"train": PLAIN, "test": PLAIN}, "train, test, which must not be mixed"),
    ],
)
def test_what_is_not_understood_is_shown_and_never_called_unannotated(read, record, message):
    with pytest.raises(ChaintagError, match=message) as refusal:
        read(jsonl(record))
    assert "unannotated" not in refusal.value.message


def test_numbers_for_labels_are_named(read):
    for content in (jsonl({"text": "Mia left", "spans": [[0, 3, 1]]}), "tokens,tags\n['Mia' 'left'],[2 0]\n"):
        with pytest.raises(ChaintagError, match="--labels"):
            read(content)
        assert entities(read(content, labels="O,PER,B-PER")) == [("Mia", "PER")]


def test_cells_keep_quotes_and_line_ends(read):
    tokens = ["it's", '"', "a\\b", "[", "1"]
    assert read(as_csv(("tokens", "tags"), (np.array(tokens), ["O"] * 5))).sentences[0].tokens == tokens
    assert entities(read(as_csv(("text", "label"), ("a\r\nb\nLima", [[5, 9, "LOC"]])))) == [("Lima", "LOC")]
    with pytest.raises(ChaintagError, match="line 3"):
        read(as_csv(("tokens", "tags"), (["a"], ["O"]), ("['a', 'b'", ["O", "O"])))
    with pytest.raises(ChaintagError, match="NumPy has shortened"):
        read(as_csv(("tokens", "tags"), (np.array(["a"] * 2000), np.zeros(2000, int))))


def test_webanno_layers_parts_of_tokens_and_escapes(read):
    assert read(WEBANNO, column="POS").sentences[1].tags == ["PRP", "VBD"]
    text = (
        "#FORMAT=WebAnno TSV 3.2\n#T_SP=webanno.custom.Place|kind\n#T_SP=webanno.custom.Mood|\n\n\n#Text=\n"
        "1-1\t0-7\t😀Limas\t_\t_\n1-1.1\t2-6\tLima\tbig\\_city\t_\n1-2\t8-10\t\\[\\_\t*\t*\n"
    )
    with pytest.raises(ChaintagError, match=r"(?s)--column Place\.kind: 2 tagged.*--column Mood: 1 tagged"):
        read(text)
    (sentence,) = read(text, column="kind").sentences
    assert (sentence.tokens, sentence.tags) == (["😀", "Lima", "s", "[_"], ["O", "B-big_city", "O", "?"])
    assert entities(read(text, column="Mood")) == [("[_", "Mood")]


def test_webanno_tokens_are_escaped_only_where_their_offsets_say_so(read):
    rows = "1-1\t0-6\tC:\\new\tNN\n1-2\t7-10\ta\\_b\tNN\n1-3\t11-13\t\\\\\tNN\n"
    assert read(WEBANNO_HEAD + rows).sentences[0].tokens == ["C:\\new", "a_b", "\\\\"]


def test_links_are_no_entities(read):
    with pytest.raises(ChaintagError):
        read("See the [guide](https://a.org/guide) first.\nThen read [this page](usage.md) too.\n")
