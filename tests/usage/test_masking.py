"""Masking in Python: mentions, markup, types, pseudonyms and patterns."""

import random
import re

import pytest

from chaintag.errors import ChaintagError
from tests.cued_tagger import CUED, KNOWN_ALONE
from tests.text.texts import ODD_WORDS, TAGS, random_texts
from tests.toy_tagger import ToyTagger


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("Ada Müller left, and Müller's aunt", "[PER] left, and [PER]'s aunt"),
        ("MÜLLER, Ada; müller, Mueller, Mu\u0308ller", "[PER], [PER]; [PER], [PER], [PER]"),
        ("M&uuml;ller, Mül\u200bler, the Müllers", "[PER], [PER], the [PER]"),
        ("https://a.org/ada-muller?by=Ada%20M%C3%BCller", "https://a.org/[PER]?by=[PER]"),
        ('<a href="/u/amueller" id="AdaMüller">x</a>', '<a href="/u/[PER]" id="[PER]">x</a>'),
        ("[me](https://a.org/~adamuller) @muller_42", "[me](https://a.org/~[PER]) @[PER]_42"),
        (r"C:\Users\muller\notes.txt", r"C:\Users\[PER]\notes.txt"),
        ("Adam, Canada and https://a.org/canada", "Adam, Canada and https://a.org/canada"),
    ],
)
def test_a_name_is_masked_before_and_after_it_is_found(mention, expected):
    text = "{0}\n\nWe met {1}.\n\n{0}"
    assert CUED.mask(text.format(mention, "Ada Müller")) == text.format(expected, "[PER]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "We met Will May. You may go, and we will. Will you? By 3 May. Ask Will. May agreed.",
            "We met [PER]. You may go, and we will. Will you? By 3 May. Ask [PER]. [PER] agreed.",
        ),
        ("We met Mark Brown: mark it brown at a.org/mbrown", "We met [PER]: mark it brown at a.org/[PER]"),
        ("We joined Acme Bank. The bank is acme's", "We joined [ORG]. The bank is [ORG]'s"),
        ("We are in US. Tell us, US, and berlin", "We are in [LOC]. Tell us, [LOC], and berlin"),
        ("We are in New York. A new day at #newyork", "We are in [LOC]. A new day at #[LOC]"),
        ("We met 王小明 today. 他说王小明来了", "We met [PER] today. 他说[PER]来了"),
    ],
)
def test_common_words_are_spared(text, expected):
    assert CUED.mask(text) == expected


def test_a_model_that_finds_names_in_lower_case_says_which_words_are_common(monkeypatch):
    text = "We met Sparrow and met Maria Keller. A sparrow saw keller, SPARROW and a.org/sparrow"
    expected = "We met [PER] and met [PER]. A {} saw [PER], [PER] and a.org/[PER]"
    assert CUED.mask(text) == expected.format("[PER]")
    for name in ("maria", "peter", "garcia"):
        monkeypatch.setitem(KNOWN_ALONE, name, "PER")
    assert CUED.mask(text) == expected.format("sparrow")


def test_texts_share_no_names():
    assert CUED.mask_texts(["We met Ada.", "Ada left."]) == ["We met [PER].", "Ada left."]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("<b>Ada</b> Lee", "<b>[PER]</b> [PER]"),
        ("**Ada** _Lee_", "**[PER]** _[PER]_"),
        ('Ada <a href="/lee">Lee</a>', '[PER] <a href="/[PER]">[PER]</a>'),
        ("Ada\tL\x1b[1mee\x1b[0m", "[PER]\t[PER]\x1b[1m[PER]\x1b[0m"),
        ("Ada Love-\r\n> lace", "[PER]\r\n> [PER]"),
        ("Ada&nbsp;O'Neill", "[PER]"),
    ],
)
def test_markup_and_line_ends_inside_a_name_stay(name, expected):
    assert CUED.mask(f"We met {name}.") == f"We met {expected}."


def is_masked_form(masked, text):
    """Whether `text` is `masked` with something in place of each placeholder."""
    first, *parts = re.split(r"\[(?:PER|LOC|EMAIL|PHONE|IP|CARD)(?:_\d+)?\]", masked)
    position = len(first)
    for part in parts[:-1]:
        if (position := text.find(part, position + 1)) < 0:
            return False
        position += len(part)
    fits_end = text.endswith(parts[-1]) and len(text) - len(parts[-1]) > position if parts else text == first
    return text.startswith(first) and fits_end


@pytest.mark.parametrize("pseudonyms", [False, True])
def test_what_is_not_masked_stays_to_the_byte(pseudonyms):
    assert not is_masked_form("[PER] b", "a  c") and not is_masked_form("a[PER] b", "a b")
    more = [*ODD_WORDS, "4111 1111\n1111 1111", "+1 415 555 2671", "10.0.0.1", "北京", "\ud800"]
    texts = list(random_texts(300, more_words=more))
    tagger = ToyTagger()
    tagger.info.conventions = {}
    for text, masked in zip(texts, tagger.mask_texts(texts, pseudonyms=pseudonyms), strict=True):
        assert is_masked_form(masked, text)
        for kept in (
            "\n",
            "\r",
            "\t",
            "\x1b[32m",
            "\x1b[0m",
            *(tag for tag in TAGS if tag[-3] != "W" and "<" in tag),
        ):
            assert masked.count(kept) == text.count(kept), text


def test_types():
    text = "We met Ada Lee (ada@lee.org) in Berlin, on 415-555-2671."
    assert CUED.mask(text) == "We met [PER] ([EMAIL]) in [LOC], on [PHONE]."
    assert CUED.mask(text, types=["PER"]) == ("We met [PER] ([PER]@[PER].org) in Berlin, on 415-555-2671.")
    assert CUED.mask(text, types="EMAIL") == text.replace("ada@lee.org", "[EMAIL]")
    for types in (["PERSON"], []):
        with pytest.raises(ChaintagError, match="CARD, EMAIL, IBAN, IP, LOC, ORG, PER, PHONE"):
            CUED.mask(text, types=types)


def test_pseudonyms():
    text = (
        "Lee wrote. We met Ada Lee, met Bo Kim and met Eve Kim in Berlin. We met A. Lee. ADA and Bo saw Kim. "
        "Mail a@b.org, c@b.org or A@B.org. Call +44 20 7946 0958 or 020 7946 0958."
    )
    expected = (
        "[PER_1] wrote. We met [PER_1], met [PER_2] and met [PER_3] in [LOC_1]. We met [PER_1]. [PER_1] and "
        "[PER_2] saw [PER_4]. Mail [EMAIL_1], [EMAIL_2] or [EMAIL_1]. Call [PHONE_1] or [PHONE_1]."
    )
    assert CUED.mask_texts([text, "We met Eve Kim."], pseudonyms=True) == [expected, "We met [PER_1]."]


def test_patterns_and_their_union_with_the_model(tmp_path):
    (tmp_path / "own.txt").write_bytes(b"\xef\xbb\xbf# ours\r\nMRN: P-\\d{4}\r\n\r\nBED: Lee \\d+\r\n")
    text = "P-1234 and P&#45;5678 met Ada Lee 12 times"
    for patterns in (tmp_path / "own.txt", {"MRN": r"P-\d{4}", "BED": r"Lee \d+"}):
        assert CUED.mask(text, patterns=patterns) == "[MRN] and [MRN] met [BED] times"
    assert CUED.mask(text, patterns=patterns, types=["MRN"]) == "[MRN] and [MRN] met Ada Lee 12 times"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("A: x\nSecret\\d+", "line 2: a pattern needs a type"),
        ("A: (Secret", "line 1: the pattern for A is no regular expression"),
        ("A: (a{1000}){1000}", "repeats over"),
        ("# none", "no patterns"),
        ("SLOW: (a|aa)+$", "SLOW takes too long"),
    ],
)
def test_faulty_patterns(tmp_path, content, message):
    (tmp_path / "own.txt").write_text(content)
    with pytest.raises(ChaintagError, match=message) as error:
        CUED.mask("Secret " + "a" * 80 + "!", patterns=tmp_path / "own.txt")
    assert "Secret" not in str(error.value)


@pytest.mark.parametrize(("method", "argument"), [("mask", b"Secret"), ("mask_texts", "Secret")])
def test_no_error_repeats_the_text(method, argument):
    with pytest.raises(ChaintagError) as error:
        getattr(CUED, method)(argument)
    assert "Secret" not in str(error.value)


def test_a_name_is_found_under_any_mix_of_disguises():
    rng = random.Random(0)
    forms = [lambda c: f"&#{ord(c)};", lambda c: c + "\u200b", lambda c: chr(ord(c) + 0xFEE0), str, str]
    for _ in range(100):
        first, later = ("".join(rng.choice(forms)(letter) for letter in "Keller") for _ in range(2))
        masked = CUED.mask(f"{first} left. We met {later} there.")
        assert masked.replace("\u200b", "") == "[PER] left. We met [PER] there."
