import random
import re
import unicodedata

import pytest

from chaintag.data_utils.entity_strings import place_strings


def marked(text, *strings):
    entities = place_strings(
        text, [each if isinstance(each, tuple) else (each, "") for each in strings]
    ).entities
    for start, end, label in reversed(entities):
        text = f"{text[:start]}[{text[start:end]}]{label}{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("expected", "strings"),
    [
        ("[Ann] met Anna, Joann and [Ann]'s son", ["Ann"]),
        ("[York] is not [New York]", ["York", "New York"]),
        ("[C], [C++] and [C#]", ["C", "C++", "C#"]),
        ("in [New\r\n  York] and [New York]", [" New York "]),
        ("[Will] will come", ["Will"]),
        ("i love [paris] and [İZMİR]", ["Paris", "İzmİr"]),
        ("[O\u2019Neil] at the [Straße]", ["O'Neil", "STRASSE"]),
        (unicodedata.normalize("NFD", "[José] and [Zoe], not Zoë"), ["José", "Zoe"]),
        ("[Zoe], not Zoë", ["Zoe"]),
        ("我在[北京大学]和[北京]用[iPhone]拍照", ["北京", "北京大学", "iPhone"]),
        ("ผมอยู่[กรุงเทพ]ครับ", ["กรุงเทพ", "คร"]),
        ("[서울]에서 [Samsung]은", ["서울", "Samsung"]),
        ("גר ב[ירושלים]", ["ירושלים", "שלים"]),
        ("😀 [Ann]", ["Ann"]),
    ],
)
def test_strings_are_placed_at_whole_mentions(expected, strings):
    assert marked(re.sub(r"[\[\]]", "", expected), *strings) == expected


def test_a_string_with_two_labels():
    text, person, place = "Paris left Paris", ("Paris", "PER"), ("Paris", "LOC")
    assert marked(text, person, place) == "[Paris]PER left [Paris]LOC"
    assert marked(f"{text} for Paris", place, person) == "[Paris]LOC left [Paris]LOC for [Paris]LOC"


def test_what_the_text_lacks_is_reported_once():
    strings = [
        ("Rome", "LOC"),
        ("Rome", "LOC"),
        ("ew", "LOC"),
        (" ", "PER"),
        ("York", "LOC"),
        ("New York", "LOC"),
    ]
    assert place_strings("New York", strings) == (
        [(0, 8, "LOC")],
        [("Rome", "LOC"), ("ew", "LOC"), (" ", "PER")],
    )


def test_placing_agrees_with_a_search_over_words():
    rng = random.Random(0)
    for _ in range(300):
        words = rng.choices(["a", "b", "ab", "é", "ba"], k=rng.randint(1, 12))
        names = {tuple(rng.choices(["a", "b", "ab", "é"], k=rng.randint(1, 3))) for _ in range(4)}
        names = sorted(names, key=lambda name: (-len(" ".join(name).replace("é", "e'")), name))
        expected, free = set(), [True] * len(words)
        for name in names:
            for at in range(len(words)):
                if tuple(words[at : at + len(name)]) == name and all(free[at : at + len(name)]):
                    free[at : at + len(name)] = [False] * len(name)
                    expected.add((at, name))
        text = "".join(word + rng.choice([" ", "\n", "  "]) for word in words)
        found = place_strings(text, [(" ".join(name), "X") for name in names]).entities
        assert {
            (len(text[:start].split()), tuple(text[start:end].split())) for start, end, _ in found
        } == expected
