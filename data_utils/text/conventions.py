"""Tokenization conventions, in which corpora differ."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from typing import Any

# Kinds of characters that can each be a token.
UNSPACED, LETTERS, DIGITS = "unspaced", "letters", "digits"
# Shapes with a full stop that say more than their neighbours do.
INITIAL, DOTTED, ORDINAL = "A.", "A.A.", "1."
ANY_SUFFIX = "'*"

_GLUED = "a.a a.0 0.0 0,0 0:0 0/0 0'0 a'a 0'a a&a a·a a@a a*a a*0 0*0 #a @a A. A.A."
_ABBREVIATIONS = (
    "mr mrs ms messrs dr prof rev fr sr jr st mt ft gen col maj capt lt sgt adm gov sen rep pres hon "
    "inc corp co ltd bros dept univ ave blvd rd jan feb apr aug sep sept oct nov dec calif fla "
    "vs etc approx cf fig vol sra mme"
)
_EXAMPLES = {
    "a-a": "well-known",
    "a/a": "and/or",
    "a'a": "O'Neill",
    "#a": "#tag",
    "@a": "@user",
    DOTTED: "U.S.",
}
_LINKS = "a an and at by for from in of on or the to with de del la van von"
_OPENERS = "The This That These There It He She They We But However In If When"


@dataclass(frozen=True)
class Conventions:
    """The defaults follow Universal Dependencies. Words are in lower case, but for the last two lists."""

    # Shapes that stay one token, with `a` for a letter and `0` for a digit: `a-a`, `#a`, `0%`.
    glued: tuple[str, ...] = tuple(_GLUED.split())
    characters: tuple[str, ...] = ()  # the kinds of characters that are each a token
    abbreviations: tuple[str, ...] = tuple(_ABBREVIATIONS.split())  # they keep their full stop
    bare_abbreviations: tuple[str, ...] = ()  # their full stop is a token, and ends no sentence
    prefixes: tuple[str, ...] = ("d'", "l'")  # clitics, split off the start of a word
    suffixes: tuple[str, ...] = ("'d", "'ll", "'m", "'re", "'s", "'ve", "n't")  # off its end
    bound_prefixes: tuple[str, ...] = ("e",)  # they keep their hyphen where others are split
    links: tuple[str, ...] = tuple(_LINKS.split())  # they end no sentence
    openers: tuple[str, ...] = tuple(_OPENERS.split())  # capitalised only at the start of a sentence
    continuations: tuple[str, ...] = ()  # a capitalised word before one of these keeps its full stop

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> Conventions:
        return cls(**{each.name: tuple(record.get(each.name, each.default)) for each in fields(cls)})

    def to_json(self) -> dict[str, Any]:
        return {name: list(values) for name, values in asdict(self).items()}

    def describe(self) -> str:
        """A sentence for the user."""
        start = "Raw text will be tokenized as the training data is"
        if LETTERS in self.characters:
            return f"{start}: a token for each character."
        if UNSPACED in self.characters:
            return f"{start}: a token for each character of Chinese, Japanese, Thai and the like."
        whole = [example for shape, example in _EXAMPLES.items() if shape in self.glued]
        split = [example for shape, example in _EXAMPLES.items() if shape not in self.glued]
        (whole if "mr" in self.abbreviations else split).append("Mr.")
        whole += [f"{word}." for word in self.abbreviations if word not in _ABBREVIATIONS.split()][:3]
        clitics = [clitic for clitic in self.prefixes + self.suffixes if clitic != ANY_SUFFIX]
        groups = {"one token": whole, "split": split, "split off a word": clitics[:8]}
        found = [f"{what}: {' '.join(words)}" for what, words in groups.items() if words]
        return f"{start} ({'; '.join(found)})."
