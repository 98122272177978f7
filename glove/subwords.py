"""A transformer's subword table as word vectors, and how a word is split into its subwords.

`SubwordVectors.split` defines the split: greedy longest match on the normalized word, as in WordPiece.
The TensorFlow and ONNX graphs compute the same, so a model needs no tokenizer.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from chaintag.glove.lookup import lookup_forms, normalized, word_key
from chaintag.glove.vectors import Vectors

MAX_SUBWORDS = 8  # of a word; a power of 2
MAX_SUBWORD_LENGTH = 16  # in normalized characters
WORD_START = "\u2581"  # before a subword that starts a word, as in SentencePiece
WORD_START_KEY = 387_420_499  # what that mark adds to a subword's key
FIRST_LETTER = ord("A")  # before it stand the digits, the full stop and the hyphen

# The flags of a character.
DROPPED = 1  # the tokenizer removes it, as an uncased one does with accents
SEPARATE = 2  # the tokenizer makes it a word of its own, as BERT's does with punctuation
ATTACHED = 4  # NFD took it from the character before, so no subword ends between the two


def subword_key(subword: str) -> int:
    text = subword.removeprefix(WORD_START)
    return word_key(text) + WORD_START_KEY * (text != subword)


def _unshouted(word: str) -> str:
    """Normalized, with `LONDON` as `London` and `JEAN-PAUL` as `Jean-Paul`. `U.S.` stays."""
    exact, title = normalized(word), lookup_forms(word)[0]
    return "".join(
        small if ord(before) >= FIRST_LETTER else own
        for before, own, small in zip(f" {exact}", exact, title, strict=False)
    )


@dataclass(eq=False)
class SubwordVectors(Vectors):
    """Its `words` are normalized subwords, several of which may share a row."""

    row_ids: np.ndarray = field(repr=False)  # [words]
    characters: np.ndarray = field(repr=False)  # [*, 3]: a code point, what folding adds to it, its flags

    @cached_property
    def rows(self) -> dict[str, int]:
        return dict(zip(self.words, self.row_ids.tolist(), strict=True))

    def find(self, word: str) -> int | None:
        """The row of the word's first subword."""
        return next((self.rows[subword] for subword in self.split(word)), None)

    def vector(self, word: str) -> np.ndarray:
        """The mean of the word's subwords, scaled to length 1. It is zero if the table has none of them."""
        total = self.matrix[[self.rows[subword] for subword in self.split(word)]].sum(0, np.float32)
        return total / (np.linalg.norm(total) or 1.0)

    def split(self, word: str) -> list[str]:
        """A character that starts no subword is skipped, and counts towards `MAX_SUBWORDS`."""
        text, flags = self._folded(_unshouted(word))
        subwords, start = [], 0
        for _ in range(MAX_SUBWORDS):
            if start == len(text):
                break
            mark = WORD_START if start == 0 or (flags[start - 1] | flags[start]) & SEPARATE else ""
            end = start + 1
            for each in range(min(start + MAX_SUBWORD_LENGTH, len(text)), start, -1):
                is_boundary = each == len(text) or not flags[each] & ATTACHED
                if is_boundary and text[start] != WORD_START and mark + text[start:each] in self.rows:
                    subwords.append(mark + text[start : (end := each)])
                    break
            start = end
        return subwords

    def _folded(self, word: str) -> tuple[str, list[int]]:
        """The characters as the tokenizer normalizes them, and their flags. The first is never dropped."""
        text, flags = "", []
        for point in map(ord, word):
            shift, own = self._character_rules.get(point, (0, 0))
            if not (text and own & DROPPED):
                text += chr(point + shift)
                flags.append(own)
        return text, flags

    @cached_property
    def _character_rules(self) -> dict[int, tuple[int, int]]:
        return {point: (shift, flags) for point, shift, flags in self.characters.tolist()}
