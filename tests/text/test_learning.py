"""Raw text comes out as the corpus was cut."""

import json

import pytest

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.text.learning import learn_tokenizer
from chaintag.data_utils.tokenizing import split_sentences
from chaintag.data_utils.tokens import TokenizerConfig


def corpus_of(rows):
    """Sentences parted by `|`, with `~` before a token that goes on a name."""
    sentences = [row.split() for row in rows.split("|")] * 3
    return Corpus(
        [
            [Sentence([t.lstrip("~") for t in s], ["I-X" if t[0] == "~" else "O" for t in s])]
            for s in sentences
        ],
        "iob2",
    )


def tokenize(text, tokenizer):
    tokenizer = TokenizerConfig(*json.loads(json.dumps(tokenizer)))
    return "|".join(" ".join(token.text for token in s) for s in split_sentences(text, tokenizer))


ENDINGS = "da de ya ye a e nin nun in un dan den ta te yi yu"
TURKISH = " ".join(f"Ankara '{ending}" for ending in ENDINGS.split())


@pytest.mark.parametrize(
    ("rows", "text", "expected"),
    [
        ("a well-known two-day trip - at last", "Jean-Luc met Ban Ki-moon - the U.S.-led one", None),
        ("nothing with a hyphen", "Jean-Luc", None),
        (
            "Jean ~- ~Paul New ~- ~York a - b c - d e - f g - h i - j k - l m - n co-op co-own",
            "Jean-Luc co-wrote",
            "Jean - Luc co-wrote",
        ),
        ("in km/h and/or mph", "Bosnia/Serbia", None),
        ("Bosnia / Serbia", "and/or", "and / or"),
        ("I don't know , it's Ada's", "Bob's cat isn't", None),
        ("it ' s Ada ' s , I ' m sure we ' re in", "Bob's", "Bob ' s"),
        ("# one # two # three @ ada @ bob @ eve", "#tag @user", "# tag @ user"),
        ("#one #two 5% 10% $5 $7", "#tag 20% $9", None),
        (
            "l' eau qu' il boit dit -il dit -il porte-clés sous-sol",
            "Qu'elle vient-il à l'arc-en-ciel",
            "Qu' elle vient -il à l' arc-en-ciel",
        ),
        ("dell' anno all' alba", "dell'Italia", "dell' Italia"),
        (TURKISH, "İzmir'deki ev", "İzmir 'deki ev"),
        ("am 3. Mai bzw. am 4. Juni .", "Am 9. Juli bzw. Montag. Gut.", "Am 9. Juli bzw. Montag .|Gut ."),
        ("на ул. Мира тихо .", "Дом на ул. Ленина.", "Дом на ул. Ленина ."),
        ("EU:n YK:n USA:n EU:ssa NHL:n : ja", "IBM:n johtaja: hei", "IBM:n johtaja : hei"),
        (
            "Mr . Lee met J . Doe and K . Roe in Rome .",
            "Mr. Wu met A. Li. Bob left.",
            "Mr . Wu met A . Li .|Bob left .",
        ),
        (
            " | ".join(f"la Minas. ~Energía dijo que Minas y Minas {n} ." for n in "abcde"),
            "De Agua. Energía. Luego",
            "De Agua. Energía .|Luego",
        ),
        ("In Paris, Rome, Bonn, and Oslo. We left.", "Ada, in Lima. Bob", "Ada, in Lima.|Bob"),
        ("我 去 北 京 了", "我去北京了。NBA很好", "我 去 北 京 了 。|NBA 很 好"),
        ("我 看 N B A 的 2 0 场", "看CBA的35场", "看 C B A 的 3 5 场"),
        ("我 喜欢 北京", "我喜欢上海", "我 喜欢 上海"),
        ("서 울 에 갔 다", "부산에 왔다", "부 산 에 왔 다"),
    ],
)
def test_conventions_carry_over_to_new_words(rows, text, expected):
    assert tokenize(text, learn_tokenizer(corpus_of(rows))) == (expected or text)


def test_a_base_models_conventions_hold_where_the_new_data_is_silent():
    base = learn_tokenizer(corpus_of("in km/h and/or a - b c - d e - f g - h i - j k - l m - n bzw. so"))
    tokenizer = learn_tokenizer(corpus_of("up 5% or 7%"), base=base)
    assert tokenize("x/y Jean-Luc bzw. 9%", tokenizer) == "x/y Jean - Luc bzw. 9%"


def test_text_with_spans_is_cut_again_as_it_was_for_training(tmp_path):
    text = "Jean-Luc's aunt, Ms. Lee, left d'Arc. "
    (tmp_path / "spans.jsonl").write_text(json.dumps({"text": text, "spans": [[0, 8, "PER"]]}))
    corpus = read_corpus(tmp_path / "spans.jsonl")
    assert tokenize(text, learn_tokenizer(corpus)) == " ".join(corpus.sentences[0].tokens)


def test_a_named_tokenizer_wins():
    assert tokenize("北京 a,b", learn_tokenizer(corpus_of("北 京"), "whitespace")) == "北京 a,b"


def test_what_was_found_is_said():
    tokenizer = learn_tokenizer(corpus_of("a well-known two-day trip bzw. Ada 's"))
    whole, cut_up, cut_off = Conventions.from_json(tokenizer.conventions).describe().split(";")
    assert ("well-known" in whole, "bzw." in whole, "and/or" in cut_up, "'s" in cut_off) == (True,) * 4
