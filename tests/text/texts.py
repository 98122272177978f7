"""Random texts from pieces that the rules care about, and conventions that use every rule."""

import random

from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.tokens import TokenizerConfig

WORDS = """the of walked slowly The It Ada Lovelace I J Mr etc St U.S Ph.D e mail 7 12 1,000 3.5 1996 n't 's
don't l'eau O'Neill Jean-Luc end.Start #tag @a_b_ a@b.org http://a.b/c?d=1 &amp; &quot; No :)
Köln Μαρία Μαρία; Москва שלום हिन्दी 서울"""
MARKS = [
    *".....,,,!?:;\"\"''()-/%$#@&*_`<>“”\u2019«»…।。•",
    "--",
    "...",
    "**",
    "e\u0301",
    "👨\u200d👩",
    "🇩🇪",
    "\xad",
]
GAPS = (
    [" "] * 40
    + ["\n"] * 4
    + ["\n\n", "\r\n", "\r", "\t", "\xa0", "\x01", "\ufeff", "  ", "\n- ", "\n# ", "\n2. ", "\n> "]
)
TAGS = ["<b>", "</b>", "<br>", '<a href="x. Y. Z. W">', "&nbsp;", "</P>"]

_ALL_GLUED = ("a-a", "a-0", "0-0", "a/a", "0%", "$0", "-0", "1.", "a,")
TOKENIZERS = [
    TokenizerConfig("default", {}),
    TokenizerConfig(
        "default",
        Conventions(
            glued=Conventions().glued + _ALL_GLUED,
            characters=("unspaced",),
            bare_abbreviations=("st",),
            abbreviations=("mr",),
            suffixes=("'*", "-luc", "n't"),
            continuations=("Lovelace", "Ada", "of"),
        ).to_json(),
    ),
    TokenizerConfig(
        "default", Conventions(glued=(), characters=("unspaced", "digits"), suffixes=()).to_json()
    ),
    TokenizerConfig("default", Conventions(characters=("unspaced", "letters")).to_json()),
    TokenizerConfig("whitespace", {}),
    TokenizerConfig("characters", {}),
]


# What the normalized view changes, and the marks of footnotes.
ODD_WORDS = [
    *("M&uuml;ller", "&#10;", "&shy;", r"\n", r"\r\n", r"\t", r"\u00fc", r"C:\temp", "=C3=BC"),
    *("\uff22\uff4f", "\U0001d401o", "\ufb01eld", "2019.Peter", ".[3]", ".[3][4]", ".²", "a.https://t.co/x"),
    *("Kel-\nler", "Jean-\r\nLuc", "so-\n", "\x1b[32m", "\x1b[0m", "Kel\u200bler", "\u200d"),
]


def random_texts(count, pieces=60, seed=0, more_words=()):
    rng, words = random.Random(seed), [*WORDS.split(), *more_words]
    for _ in range(count):
        parts = []
        for _ in range(rng.randrange(pieces)):
            parts.append(rng.choice(rng.choices([words, MARKS, TAGS], [20, 9, 1])[0]))
            parts.append(rng.choice(GAPS) * (rng.random() < 0.7))
        yield "".join(parts)
