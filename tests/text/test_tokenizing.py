"""Raw text to tokens and sentences."""

import random
import textwrap

import pytest

from chaintag.data_utils.limits import MAX_TOKEN_CHARACTERS
from chaintag.data_utils.tokenizing import split_sentences, tokenize_text
from chaintag.data_utils.tokens import Token, TokenizerConfig
from chaintag.model.tagging.tokenized import IncrementalTokenizer, tokenize_sentences
from tests.text.texts import ODD_WORDS, TAGS, TOKENIZERS, random_texts

FORMAT_1 = [TokenizerConfig(name) for name in ("default", "whitespace", "characters")]


def shown(text, tokenizer="default"):
    return "|".join(" ".join(token.text for token in s) for s in split_sentences(text, tokenizer))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Dr. Lee can't see the U.S. Army. Paris.", "Dr. Lee ca n't see the U.S. Army .|Paris ."),
        ("He left the U.S. The end.", "He left the U.S.|The end ."),
        ("(See http://a.b/c?d=1), ada@b.org!", "( See http://a.b/c?d=1 ) , ada@b.org !"),
        ("No. 5 is AT&amp;T, &quot;Bob&quot;", 'No . 5 is AT&T , " Bob "'),
        ("Born in Ulm.[3] Ada said so.[1, 2][a] Bo", "Born in Ulm . [ 3 ]|Ada said so . [ 1 , 2 ] [ a ]|Bo"),
        ("Born in Ulm.² Ada Lee¹ has 9 m².", "Born in Ulm . ²|Ada Lee ¹ has 9 m² ."),
        ("Πού είναι η Μαρία; Είναι εδώ. So; No", "Πού είναι η Μαρία ;|Είναι εδώ .|So ; No"),
        ("Britain 's cows do n't fly .", "Britain 's cows do n't fly ."),
        ("O\u2019Neill\u2019s e-mail on Jean-Luc", "O\u2019Neill \u2019s e-mail on Jean - Luc"),
        ('"Why?" he asked. "Go." She went.', '" Why ? " he asked .|" Go . "|She went .'),
        ("mr. smith left london. he is back", "mr. smith left london .|he is back"),
        ("@ada_ #tag AT&T 3.5 1,000 :) it ended.Then", "@ada_ #tag AT&T 3.5 1,000 :) it ended .|Then"),
        ("मैं दिल्ली गया। वह आया।", "मैं दिल्ली गया ।|वह आया ।"),
        ("我喜欢北京。“你好。”他说。", "我 喜欢 北京 。|“ 你好 。 ”|他 说 。"),
        ("a\ud83d 👨\u200d👩🇩🇪", "a \ufffd 👨\u200d👩 🇩🇪"),
    ],
)
def test_words_and_sentences(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Big News\nIt was\nlate\n\nand dark", "Big News|It was late|and dark"),
        ("Ada Lovelace\nCharles Babbage\r\nLondon", "Ada Lovelace|Charles Babbage|London"),
        ("She joined the Bank of\nEngland", "She joined the Bank of England"),
        ("i met ada\nbob called", "i met ada|bob called"),
        ("Results for the northern region\nAcme grew.", "Results for the northern region|Acme grew ."),
        ("# What we saw when we went to see Ada\nBob left", "# What we saw when we went to see Ada|Bob left"),
        (
            "Do:\n- write a long letter to the dear Ada\n- call",
            "Do :|- write a long letter to the dear Ada|- call",
        ),
        (
            "1. Write a long letter to the dear Ada\n2) Call",
            "1 . Write a long letter to the dear Ada|2 ) Call",
        ),
        (
            "The meeting was chaired by Angela\nMerkel in Bonn.",
            "The meeting was chaired by Angela Merkel in Bonn .",
        ),
        ("Hi\n> The meeting was chaired by Angela\n> Merkel", "Hi|The meeting was chaired by Angela Merkel"),
        ("<h1>Ada</h1><p>Bob<br/>Eve</p>", "Ada|Bob|Eve"),
    ],
)
def test_lines(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize("width", range(40, 120, 7))
def test_wrapping_parts_no_name(width):
    text = (
        "It was late. Ada King Lovelace wrote to Charles Babbage at the Royal Society about an engine. " * 12
    )
    sentences = shown(textwrap.fill(text, width))
    assert [sentences.count(name) for name in ("Ada King Lovelace", "Charles Babbage", "Royal Society")] == [
        12
    ] * 3


@pytest.mark.parametrize(
    "markup",
    ["**{}**", "_{}_", "__{}__", "*{}*", "`{}`", "<b>{}</b>", '<a href="https://a.b/c" class="x">{}</a>'],
)
def test_markup_round_names_changes_no_token(markup):
    text = "{}'s aunt met ({}) in {}. {} left."
    names = "Ada Lovelace", "Dr. Lee", "Rome", "O'Neill"
    assert shown(text.format(*map(markup.format, names))) == shown(text.format(*names))


def test_what_only_looks_like_markup_stays():
    assert shown("2 * 3 snake_case <AAPL> <ada@b.org>") == "2 * 3 snake_case < AAPL > < ada@b.org >"
    assert "Ada Lovelace" in shown('<a title="Ada Lovelace">x</a>')
    assert "ada@b.org" in shown('<a href="mailto:ada@b.org">x</a>')


@pytest.mark.parametrize("conventions", [None, {}])
def test_other_tokenizers(conventions):
    assert shown("Mr. A's b,c\nd. So", TokenizerConfig("whitespace", conventions)).startswith(
        "Mr. A's b,c|d."
    )
    assert shown("北京。e\u0301好", TokenizerConfig("characters", conventions)) == "北 京 。|e\u0301 好"


def test_models_without_conventions_keep_their_tokenizer():
    assert shown("**Ada** <b>left</b>. so", FORMAT_1[0]) == "** Ada ** < b > left < / b > . so"


@pytest.mark.parametrize("tokenizer", TOKENIZERS + FORMAT_1)
def test_tokens_stand_where_they_say_and_only_markup_is_skipped(tokenizer):
    for text in random_texts(100, more_words=["北京了", "ภาษาไทย"]):
        position, skipped = 0, ""
        for token in map(Token, *tokenize_text(text, tokenizer)[:3], strict=True):
            assert position <= token.start < token.end and text[token.start : token.end] == token.text
            position, skipped = token.end, skipped + text[position : token.start]
        skipped += text[position:]
        for tag in TAGS:
            skipped = skipped.replace(tag, "")
        assert not "".join(skipped.split()).strip(">*_`\x01\ufeff")


@pytest.mark.parametrize("tokenizer", TOKENIZERS + FORMAT_1)
def test_text_in_parts_is_placed_like_the_whole(tokenizer):
    rng, parts = random.Random(0), IncrementalTokenizer(tokenizer)
    for text in [*random_texts(8, pieces=500), *random_texts(8, pieces=500, more_words=ODD_WORDS)]:
        found, start, end = [], 0, 0
        while end < len(text):
            end += rng.randrange(1, 60)
            sentences, used = parts.feed(text[start:end], start, final=end >= len(text))
            found, start = found + sentences, start + used
        assert found == tokenize_sentences(text, tokenizer)


@pytest.mark.parametrize("tokenizer", [TOKENIZERS[0], FORMAT_1[0]])
def test_endless_text_is_cut(tokenizer):
    assert list(map(len, split_sentences("a " * 2500, tokenizer))) == [1000, 1000, 500]
    (tokens,) = split_sentences("a" * (MAX_TOKEN_CHARACTERS + 1), tokenizer)
    assert [len(token.text) for token in tokens] == [MAX_TOKEN_CHARACTERS, 1]
