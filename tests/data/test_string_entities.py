"""Entities without usable offsets: strings, segments, tags on spans, and offsets that have slipped."""

import json
import random

import pytest

from chaintag.errors import ChaintagError
from tests.data.saved_files import WAYS_TO_SAVE, as_csv, entities, jsonl

TEXTS = ["Mia Holm sailed from Lima to Quito", "We slept for a long time", "Then Bo wrote a letter home"]
FOUND = [[("Mia Holm", "PER"), ("Lima", "LOC"), ("Quito", "LOC")], [], [("Bo", "PER")]]
EXPECTED = [pair for pairs in FOUND for pair in pairs]


def records(record):
    return [record(text, pairs) for text, pairs in zip(TEXTS, FOUND, strict=True)]


def listed(entity, text="text", field="entities"):
    return records(lambda words, pairs: {text: words, field: [entity(*pair) for pair in pairs]})


def by_label(pairs):
    return {label: [string for string, its in pairs if its == label] for label in ("PER", "LOC")}


def objects(pairs):
    return [{"text": string, "label": label} for string, label in pairs]


def cells(cell):
    return as_csv(("id", "text", "entities"), *records(lambda text, pairs: (7, text, cell(pairs))))


def segments(text, pairs, segment):
    pieces = []
    for string, label in pairs:
        before, _, text = text.partition(string)
        pieces += [segment(before, None)] * bool(before) + [segment(string, label)]
    return pieces + [segment(text, None)] * bool(text)


def snips(key):
    return lambda text, label: {"text": text} | ({key: label} if label else {})


def tagged_words(text, pairs):
    tags = {
        word: f"{'I' if at else 'B'}-{label}" for name, label in pairs for at, word in enumerate(name.split())
    }
    return [(word, tags.get(word, "O")) for word in text.split()]


def chat(text, pairs):
    turns = {
        "system": "Label each PER and LOC.",
        "user": f"Find the names in this text:\n{text}",
        "assistant": f"```json\n{json.dumps({'entities': objects(pairs)})}\n```",
    }
    return {"messages": [{"role": role, "content": content} for role, content in turns.items()]}


ROWS = [(text, *pair) for text, pairs in zip(TEXTS, FOUND, strict=True) for pair in pairs or [("", "")]]
SHAPES = {
    "text and label": jsonl(*listed(lambda s, label: {"text": s, "label": label})),
    "entity and its type": jsonl(
        *listed(lambda s, label: {"entity": s, "entity_type": label}, field="entity")
    ),
    "word and label": json.dumps(listed(lambda s, label: {"word": s, "label": label}, "sentence")),
    "wrapped": json.dumps(
        {"data": listed(lambda s, label: {"word": s, "tag": label}, "sentence", "found")}, indent=1
    ),
    "name, type and more": jsonl(
        *listed(lambda s, label: {"id": 1, "name": s, "type": label, "note": "sure"})
    ),
    "entity is the label": jsonl(*listed(lambda s, label: {"entity": label, "value": s})),
    "a list of types": jsonl(*listed(lambda s, label: {"entity": s, "types": [label, "THING"]})),
    "offsets are null": jsonl(
        *listed(lambda s, label: {"word": s, "entity_group": label, "start": None, "end": None})
    ),
    "Spanish keys": jsonl(*listed(lambda s, label: {"entidad": s, "tipo": label}, "frase", "entidades")),
    "pairs": jsonl(*listed(lambda s, label: [s, label])),
    "pairs, label first": jsonl(*listed(lambda s, label: [label, s])),
    "an object each": jsonl(*listed(lambda s, label: {label: s})),
    "NuNER": jsonl(*listed(lambda s, label: f"{s} <> {label} <> a name", "input", "output")),
    "label in brackets": jsonl(*listed(lambda s, label: f"{s} ({label})")),
    "by label": jsonl(*records(lambda text, pairs: {"text": text, "entities": by_label(pairs)})),
    "by string": jsonl(*records(lambda text, pairs: {"text": text, "entities": dict(pairs)})),
    "groups": jsonl(
        *records(
            lambda text, pairs: {
                "text": text,
                "ner": [{"type": label, "entities": found} for label, found in by_label(pairs).items()],
            }
        )
    ),
    "GLiNER2": jsonl(*records(lambda text, pairs: {"input": text, "output": {"entities": by_label(pairs)}})),
    "Alpaca": json.dumps(
        records(
            lambda text, pairs: {
                "instruction": "List PER and LOC",
                "input": text,
                "output": str(by_label(pairs)),
            }
        )
    ),
    "texts for keys": json.dumps(dict(zip(TEXTS, FOUND, strict=True))),
    "a list as Python writes it, longer than the text": jsonl(
        *(
            each | {"kind": "note", "entities": str(each["entities"])}
            for each in listed(lambda s, label: {"entity": s, "types": [label]})
        )
    ),
    "a task in JSON": jsonl(
        *records(
            lambda text, pairs: {
                "instruction": json.dumps({"input": text}),
                "output": json.dumps(by_label(pairs)),
            }
        )
    ),
    "an object for each entity": json.dumps(
        {"data": [dict(zip(("text", "entity", "label"), row, strict=True)) for row in ROWS]}
    ),
    "lists of segments": jsonl(*records(lambda *each: segments(*each, snips("entity")))),
    "chats": jsonl(*records(chat)),
    "a list for each key": jsonl(
        *records(
            lambda text, pairs: {
                "text": text,
                "entities": {"text": [s for s, _ in pairs], "label": [label for _, label in pairs]},
            }
        )
    ),
    **{
        f"{field} beside labels": jsonl(
            *records(
                lambda text, pairs, field=field: {
                    "sentence": text,
                    field: [s for s, _ in pairs],
                    "labels": [label for _, label in pairs],
                }
            )
        )
        for field in ("entities", "words")
    },
    "Python": f"DATA = {records(lambda text, pairs: (text, {'entities': pairs}))}\n",
    "JSON in cells": cells(lambda pairs: json.dumps(objects(pairs))),
    "tuples in cells": cells(str),
    "brackets in cells": cells(lambda pairs: ", ".join(f"{s} ({label})" for s, label in pairs) or "None"),
    "lists in cells": cells(
        lambda pairs: "; ".join(
            f"{label}: {', '.join(found) or 'none'}" for label, found in by_label(pairs).items()
        )
    ),
    "a row for each entity": as_csv(("sentence", "entity", "label"), *ROWS),
    "a row for each word that is one": as_csv(("sentence", "word", "tag"), *ROWS),
    "a row for each span": as_csv(
        ("text", "start", "end", "label"),
        *((t, *((t.find(s), t.find(s) + len(s)) if s else ("", "")), label) for t, s, label in ROWS),
    ),
    "Snips": json.dumps(
        {"Sail": records(lambda *each: {"data": segments(*each, snips("entity"))})}, indent=1
    ),
    "Dialogflow": json.dumps(records(lambda *each: {"id": "a", "data": segments(*each, snips("alias"))})),
    "segments beside their text": jsonl(
        *records(lambda *each: {"text": each[0], "segments": segments(*each, snips("label"))})
    ),
    "segments as pairs": jsonl(*records(lambda *each: {"parts": segments(*each, lambda *pair: pair)})),
    "words with tags beside the text": jsonl(
        *records(lambda *each: {"text": each[0], "labels": tagged_words(*each)})
    ),
    "tagged words without those outside": jsonl(
        *records(
            lambda *each: {
                "text": each[0],
                "entities": objects(p for p in tagged_words(*each) if p[1] != "O"),
            }
        )
    ),
    "spans with prefixes": jsonl(
        *records(
            lambda text, pairs: {
                "text": text,
                "label": [
                    [text.index(w), text.index(w) + len(w), tag]
                    for w, tag in tagged_words(text, pairs)
                    if w != "a"
                ],
            }
        )
    ),
    **{
        f"offsets made up, beside {key}": jsonl(
            *listed(lambda s, label, key=key: {key: s, "start": len(s), "end": 2 * len(s) + 1, "type": label})
        )
        for key in ("text", "entity")
    },
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_texts_and_their_entities(read, shape):
    for way, save in WAYS_TO_SAVE.items():
        corpus = read(save(SHAPES[shape]))
        assert ([" ".join(each.tokens) for each in corpus.sentences], entities(corpus)) == (
            TEXTS,
            EXPECTED,
        ), way


@pytest.mark.parametrize("shape", SHAPES)
def test_a_damaged_file_is_read_or_refused_with_a_message(read, shape):
    rng = random.Random(shape)
    for _ in range(12):
        at = rng.randrange(len(text := SHAPES[shape]))
        piece = rng.choice([*"[]{}\"',:\t\n |-09", "null", "[]", "{}", '""'])
        try:
            corpus = read(text[:at] + piece + text[at + rng.choice([0, 1, 4]) :])
            assert all(len(each.tokens) == len(each.tags) > 0 for each in corpus.sentences)
        except ChaintagError as error:
            assert "data.txt" in str(error)


def test_strings_without_labels_take_the_name_of_their_column(read):
    sheet = as_csv(
        ("", "post", "text", "tools", "towns"),
        (0, "Fitter", "Bring a saw, drill and tape.\nWe work in Lima.", "saw, drill", "Lima"),
        (1, "Fitter", "A file and a vice are needed.\nYou will travel.", "vice, file", ""),
        (2, "Cook", "No tools are needed in Quito.", "", "Quito|Ambato"),
    )
    with pytest.raises(ChaintagError, match=r"--column tools,towns .*'post', 'text', 'tools', 'towns'"):
        read(sheet)
    corpus = read(sheet, column="tools")
    assert entities(corpus) == [(name, "tools") for name in ("saw", "drill", "file", "vice")]
    assert len(corpus.documents) == 3
    assert entities(read(sheet, column="tools,towns"))[2::3] == [("Lima", "towns"), ("Quito", "towns")]


def test_a_string_that_is_missing_or_nested_is_counted_and_never_taught_as_outside(read):
    pairs = [("Lima Choir", "ORG"), ("Lima", "LOC"), ("Bo", "PER"), ("Quito", "LOC")]
    corpus = read(jsonl({"text": "Bo led Lima Choir in Quitossa with Bo", "entities": pairs}))
    (sentence,) = corpus.sentences
    assert sentence.tags == ["B-PER", "O", "B-ORG", "I-ORG", "O", "?", "O", "B-PER"] and sentence.dropped == 2
    assert "1 span left out, not being in the text (first at record 1: LOC 'Quito')" in corpus.notes


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"entities": [{"text": "Quito", "label": "LOC"}]}, "a string that is in the text"),
        (
            {"facts": [{"head": "Mia", "head_type": "PER", "tail": "early", "tail_type": "TIME"}]},
            "in 'facts'",
        ),
        ({"label": "glad"}, "a class for the whole text"),
        ({"author": {"name": "Bo", "town": "Quito"}}, "its fields are 'text', 'author'"),
    ],
)
def test_other_fields_are_refused_by_their_cause_without_useless_advice(read, record, message):
    with pytest.raises(ChaintagError, match=message) as refusal:
        read(jsonl({"text": "Mia left early"} | record))
    assert "--column" not in str(refusal.value)


def test_strings_in_a_field_of_another_name_are_a_question(read):
    record = jsonl({"text": "Greetings from Lima", "user": {"town": "Lima"}})
    with pytest.raises(ChaintagError, match=r"'user' may list entities.*--column user"):
        read(record)
    assert entities(read(record, column="User")) == [("Lima", "town")]


def test_a_record_with_the_entities_of_another_text_is_left_out(read):
    stray = {"text": "Al drove to Cusco", "entities": objects(FOUND[0])}
    corpus = read(SHAPES["text and label"] * 2 + jsonl(stray))
    assert len(corpus.documents) == 6 and "line 7: the text has none of its entities" in corpus.notes[-1]


def test_a_file_that_says_it_has_no_entities_is_believed(read):
    corpus = read(jsonl({"title": "Notes", "text": "Notes on <x>this</x>", "spans": []}))
    assert not entities(corpus) and "x" in "".join(corpus.sentences[0].tokens)


def test_texts_with_classes_are_no_segments(read):
    with pytest.raises(ChaintagError):
        read(
            json.dumps(
                {"data": [{"text": "a good film ", "label": "pos"}, {"text": "so so", "label": "neg"}]}
            )
        )


@pytest.mark.parametrize("field", ["analysis", "annotations"])
def test_tokens_that_are_objects_stay_tokens(read, field):
    tags = ["PROPN", "AUX", "VERB", "ADV"]
    words = [{"word": word, "tag": tag} for word, tag in zip(["Mia", "has", "left", "us"], tags, strict=True)]
    assert read(jsonl({"sentence": "Mia has left us", field: words})).sentences[0].tags == tags


def test_keys_that_differ_only_in_punctuation_or_look_like_fields(read):
    found = {"F": [[4, 4]], "F#": [[7, 8]], "history": [[14, 20]]}
    corpus = read(jsonl({"text": "Try F, F# and history", "label": {"topic": found}}))
    assert entities(corpus) == [("F", "topic"), ("F #", "topic"), ("history", "topic")]


@pytest.mark.parametrize("shift", [-3, -2, -1, 1, 2, 3])
def test_one_shifted_record_is_left_out_and_counted(read, shift):
    def record(by):
        return {
            "text": "Yesterday Mia Holm sailed to Quito today",
            "label": [[10 + by, 18 + by, "PER"], [29 + by, 34 + by, "LOC"]],
        }

    corpus = read(jsonl(*[record(0)] * 3, record(shift), *[record(0)] * 3))
    assert entities(corpus) == [("Mia Holm", "PER"), ("Quito", "LOC")] * 6
    assert corpus.notes[-1].startswith("1 record left out for a faulty span (first at line 4")


def test_a_span_may_leave_out_an_ending(read):
    good = {"text": "We left New York", "label": [[8, 16, "LOC"]]}
    corpus = read(jsonl(*[good] * 5, {"text": "We met a New Yorker", "label": [[9, 17, "LOC"]]}))
    assert entities(corpus) == [("New York", "LOC")] * 6


def test_a_misplaced_quote_goes_to_its_nearest_mention(read):
    span = {"start": 15, "end": 19, "text": "Lima", "label": "LOC"}
    corpus = read(jsonl({"text": "Lima beans from Lima", "spans": [span]}))
    assert corpus.sentences[0].tags == ["O", "O", "O", "B-LOC"]


def test_types_that_start_like_a_prefix_stay_whole(read):
    corpus = read(jsonl({"text": "a b c", "label": [[0, 1, "B-cell"], [2, 3, "T-cell"], [4, 5, "E-MAIL"]]}))
    assert [label for _, label in entities(corpus)] == ["B-cell", "T-cell", "E-MAIL"]
