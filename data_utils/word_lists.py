"""Word lists (gazetteers): words and phrases, such as place names.

Corpora tokenize `St. John's` or `Winston-Salem` in different ways, so an entry is kept in each of them.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from chaintag.data_utils.sources import read_text, split_lines
from chaintag.data_utils.tokenizing import split_sentences
from chaintag.errors import ChaintagError, FileError

MAX_ENTRY_TOKENS = 50
_MAX_WORD_LENGTH = 20  # characters, in a script without spaces

# Thai and Lao, Myanmar, Khmer, kana, Han.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]"
)
# Each pattern finds the places where some corpora split, and others do not.
_OPTIONAL_SPLITS = [
    re.compile(pattern)
    for pattern in (
        r"(?<=-)|(?=-)",
        r"(?<=[/&])|(?=[/&])",
        r"(?<=\.)|(?=\.)",
        r"(?=['\u2019]s\b)|(?<=s)(?=['\u2019](?!\w))",
        r"(?<=\w['\u2019])(?=\w)(?!s\b)",
    )
]
_USUAL_SPLIT = re.compile(r'(?<=[,:;!?()\[\]"])(?!\d)|(?<=\()|(?=[,:;!?()\[\]"](?!\d)|\()')


def read_word_lists(files: Sequence[str], corpus_words: Collection[str] = ()) -> dict[str, list[str]]:
    """The entries of UTF-8 files with one entry a line, by file name, as lower-case tokens and spaces.

    The distinct `corpus_words` show how the corpus tokenizes scripts that are written without spaces.
    """
    known = {word.lower() for word in corpus_words}
    by_character = bool(known) and sum(len(word) == 1 for word in known) > 0.9 * len(known)
    lists: dict[str, list[str]] = {}
    for path in (Path(file).expanduser() for file in files):
        if path.name in lists:
            raise ChaintagError(f"Two word lists are named {path.name}. Rename one.")
        entries: set[str] = set()
        for number, line in enumerate(split_lines(read_text(path, "utf-8"), str(path)), 1):
            words = line.replace("\ufeff", "").split()
            if len(words) > MAX_ENTRY_TOKENS:
                message = (
                    f"over the limit of {MAX_ENTRY_TOKENS} words an entry. Put each entry on its own line."
                )
                raise FileError(path, number, message)
            for spelling in _spellings(" ".join(words)) if words else ():
                tokenizations = _tokenizations(spelling, known, by_character)
                entries.update(
                    " ".join(tokens) for tokens in tokenizations if 0 < len(tokens) <= MAX_ENTRY_TOKENS
                )
        if not entries:
            raise FileError(path, None, "this word list is empty. Write one word or phrase a line.")
        lists[path.name] = sorted(entries)
    return lists


def _spellings(entry: str) -> set[str]:
    """With either apostrophe, and with accents as most text has them."""
    forms = {entry, unicodedata.normalize("NFC", entry)}
    return {form.replace(*pair) for form in forms for pair in ("'\u2019", "\u2019'")} | forms


def _tokenizations(entry: str, known: set[str], by_character: bool) -> list[list[str]]:
    lower = entry.lower()
    tokenizations, unspaced = [lower.split()], _UNSPACED.search(entry)
    if by_character or unspaced:
        tokenizations.append(list(lower.replace(" ", "")))
    if unspaced:
        tokenizations.append([piece for word in lower.split() for piece in _maximum_match(word, known)])
    if unspaced or not entry.replace(" ", "").isalnum():
        tokenizations.append(
            [token.text.lower() for sentence in split_sentences(entry) for token in sentence]
        )
        spaced = {_USUAL_SPLIT.sub(" ", lower)}
        for pattern in _OPTIONAL_SPLITS:
            spaced |= {pattern.sub(" ", one) for one in spaced}
        tokenizations += [one.split() for one in spaced]
        tokenizations.append(
            "".join(f" {c} " if unicodedata.category(c)[0] in "PS" else c for c in lower).split()
        )
    return tokenizations


def _maximum_match(run: str, known: set[str]) -> list[str]:
    """Split from left to right, taking the longest known word or else one character."""
    pieces, start = [], 0
    while start < len(run):
        size = next((n for n in range(_MAX_WORD_LENGTH, 1, -1) if run[start : start + n] in known), 1)
        pieces.append(run[start : start + size])
        start += size
    return pieces
