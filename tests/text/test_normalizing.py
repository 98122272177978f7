"""The normalized view: what a model reads, and where that stands in the text."""
# ruff: noqa: RUF001

import html
import random
import textwrap

import pytest

from chaintag.data_utils.tokenizing import split_sentences
from tests.text.test_tokenizing import FORMAT_1, shown
from tests.text.texts import ODD_WORDS, random_texts
from tests.toy_tagger import ToyTagger


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("Ant&#243;n M&uuml;ller, O&#x27;Neill &amp; M&amp;uuml;ller", "Antón Müller, O'Neill & Müller"),
        (r"Hi,\n\nAda left.\tBo is in\nrome, \"M\u00fcller\"", 'Hi,\n\nAda left. Bo is in rome, "Müller"'),
        (r"M=C3=BCller, M%C3%BCller, M\xc3\xbcller", "Müller, Müller, Müller"),
        ("Ｍａｒｉａ Ｏ＇Ｎｅｉｌｌ in 𝐁𝐞𝐫𝐥𝐢𝐧 and Shefﬁeld", "Maria O'Neill in Berlin and Sheffield"),
        ("by \x1b[1;32mAda Lee\x1b[0m, L\x1b[01m\x1b[Kee and \\033[1mBo", "by Ada Lee, Lee and Bo"),
        ("INFO\x1b[0mAda\u200bLee", "INFO Ada Lee"),
        ("K\u200be\u200cl\u200dl\u2060e\xadr L\ufeffEE", "Keller LEE"),
        ("by Kel-\nler, KEL-\r\n  LER, Kel\xad\n> ler, Kel=\nler", "by Keller,\nKELLER,\nKeller,\nKeller"),
        ("met Jean-\nLuc", "met Jean-Luc"),
        ("In 2019.Ada left.Bo?O'Neill", "In 2019. Ada left. Bo? O'Neill"),
        (
            "Bo left.https://t.co/aB seehttp://a.b/c,Ada Lee",
            "Bo left. https://t.co/aB see http://a.b/c, Ada Lee",
        ),
    ],
)
@pytest.mark.parametrize("tokenizer", ["default", FORMAT_1[0]])
def test_an_odd_form_reads_like_the_clean_one(text, clean, tokenizer):
    assert shown(text, tokenizer) == shown(clean, tokenizer)


@pytest.mark.parametrize(
    "text",
    [
        r"C:\temp\nancy CORP\tom \\host\rita",
        "Ada.Lee@b.org https://a.b/Ada.Lee/c Main.Run() &notes; 10-\n12 =FF=80",
        "ＮＨＫは１９９８年に，",
        "می\u200cروم 👨\u200d👩 Zoe\u0308",
    ],
)
def test_what_only_looks_odd_stays(text):
    tokens = [token for sentence in split_sentences(text) for token in sentence]
    assert "".join(token.text for token in tokens) == "".join(text.split())
    assert shown(text).count("|") == 0 or "\n" in text


def test_other_tokenizers_read_the_text_as_it_is():
    assert shown(r"M&uuml;ller\nBo", "whitespace") == r"M&uuml;ller\nBo"


DISGUISES = [
    lambda word, at: word[:at] + "\u200b" + word[at:],
    lambda word, at: word[:at] + "-\n" + word[at:],
    lambda word, at: word[:at] + f"&#{ord(word[at])};" + word[at + 1 :],
    lambda word, at: word[:at] + "\x1b[0m&shy;" + word[at:],
    lambda word, at: "".join(f"\\u{ord(letter):04x}" for letter in word),
    lambda word, at: html.escape("".join(chr(ord(letter) + 0xFEE0) for letter in word)),
    lambda word, at: word[:at] + "</b>" + word[at:],
    lambda word, at: word,
]


def test_offsets_give_each_word_as_it_was_written():
    rng = random.Random(0)
    for _ in range(100):
        words = rng.choices(["Keller", "walked", "Sheffield", "slowly"], k=rng.randrange(1, 30))
        written = [rng.choice(DISGUISES)(word, rng.randrange(2, 5)) for word in words]
        text = "".join(word + rng.choice([" ", "\x1b[0m ", " \u200b", "&nbsp;"]) for word in written)
        tokens = [token for sentence in split_sentences(text) for token in sentence]
        assert [token.text for token in tokens] == words
        assert [text[token.start : token.end] for token in tokens] == written


def test_tagged_tokens_and_entities_are_substrings_of_the_input():
    texts = list(random_texts(60, more_words=ODD_WORDS))
    for text, sentences in zip(texts, ToyTagger().tag_texts(texts), strict=True):
        offsets = [place for sentence in sentences for pair in sentence.offsets for place in pair]
        assert offsets == sorted(offsets)
        for sentence in sentences:
            assert sentence.tokens == [text[start:end] for start, end in sentence.offsets]
            assert all(entity.text == text[entity.start : entity.end] for entity in sentence.entities)


def test_hyphenation_parts_no_sentence():
    lines = textwrap.wrap("we saw how Ada Lovelace and Charles Babbage built their engine and " * 9, 70)
    text = "".join(f"{line} some-\nthing " if at % 4 else f"{line}\n" for at, line in enumerate(lines))
    assert "|" not in shown(text)
