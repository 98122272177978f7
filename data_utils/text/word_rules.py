"""The rules of tokenization, as regular expressions.

Gaps (white space, HTML tags, the `>` of quoted lines) part a text into runs. `piece` splits a run, each
piece is put between spaces, and the rewrites then move those spaces. Both `regex` and RE2 read the
patterns, and must agree: so there is no lookaround, and none of the escapes for words, digits and spaces.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from chaintag.data_utils.text import conventions as shapes
from chaintag.data_utils.text.conventions import Conventions

_BREAK = "[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"  # as in str.splitlines
LINE_BREAK = f"\r\n|{_BREAK}"
# All but the space itself, to go inside brackets. Marks of writing direction count too.
BLANKS = "\x00-\x1f\x85\xa0\u1680\u2000-\u200b\u200e\u200f\u2028-\u202f\u205f\u2066-\u2069\u3000\ufeff"

# A tag with any other attribute stays text, since `title` or `mailto:` can hold a name.
_ATTRIBUTES = (
    "(?: +(?:class|style|id|href|src|target|rel|lang|dir|align|color|face|size|width|height|colspan|rowspan)"
    """=["'](?:[^"'<>@\x00-\x1f]*)["'])* */?>"""
)
INLINE_TAG = (
    "(?i:</?(?:a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|q|s|small|span|strike|strong|sub|sup|tt|u)"
    f"{_ATTRIBUTES}|&nbsp;)"
)
BLOCK_TAG = (
    "(?i:</?(?:article|blockquote|body|br|caption|dd|div|dl|dt|footer|h[1-6]|head|header|hr|html|li|ol|p|pre"
    f"|section|table|tbody|td|th|thead|title|tr|ul){_ATTRIBUTES})"
)
QUOTED_LINE = f"{_BREAK}>(?: ?>)* "  # of an e-mail
EMPHASIS = "[*]+|_+|`+|~~"  # no token, unless it is a whole run

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}" + "\u30fc\uff70\uff9e\uff9f"
LETTER = rf"[^\p{{N}}\p{{P}}\p{{S}}\p{{Z}}\p{{C}}{_UNSPACED}]"  # or accent, of a script with spaces
DIGIT = r"\p{N}"
UNSPACED_LETTER = f"[{_UNSPACED}]"
_CLASSES = {"a": LETTER, "0": DIGIT}
_CASED = r"[\p{Lu}\p{Ll}]"
_ALWAYS_GLUED = "_\xad\u200c\u200d\u2060"
_VARIANTS = {"'": "'\u2019", "-": "-\u2010\u2011"}
_CHARACTER = (
    "[\U0001f1e6-\U0001f1ff]{2}"  # a flag
    "|.(?:[\\p{M}\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f\u200c]|\u200d\\p{So}?)*"
)
_WHOLE = (
    r"(?:https?://|www\.)[!#-;=?-~]*[A-Za-z0-9/=#]",
    r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}@[A-Za-z0-9][A-Za-z0-9.-]*[A-Za-z0-9]",
    "&(?:amp|lt|gt|quot|#[0-9]+);",
    "^[:;=]-?[()DPp]$",
)
_PHONE = "(?:[0-9]{3}-)?[0-9]{3}-[0-9]{4}[0-9]*"
_REPEATED = r"[.!?]{2,}|--+|==+|\+\++|~~+|<<+|>>+|\$\$+|##+|''|[*]+|_+|`+"


class Rewrite(NamedTuple):
    pattern: str
    replacement: str
    marks: str  # it changes no run that lacks all of these


class WordRules(NamedTuple):
    piece: str
    rewrites: list[Rewrite]
    skips_markup: bool
    needs_dictionary: bool  # whether a piece in a script without spaces may be several words


def word_rules(name: str, conventions: Conventions, has_dictionary: bool = True) -> WordRules:
    """Without a dictionary, scripts without spaces are split into characters."""
    if name != "default":
        return WordRules(".+" if name == "whitespace" else _CHARACTER, [], False, False)
    single = conventions.characters
    if shapes.LETTERS in single:
        numbers = f"{DIGIT}+|" * (shapes.DIGITS not in single)
        return WordRules(f"{EMPHASIS}|{numbers}{_CHARACTER}", [], True, False)
    needs_dictionary = has_dictionary and shapes.UNSPACED not in single
    choices = list(_WHOLE)
    if shapes.DIGITS in single:
        choices.append(f"{LETTER}+")
    else:
        choices += [_PHONE] * ("0-0" not in conventions.glued) + [_word(conventions.glued)]
    choices += [f"{UNSPACED_LETTER}+"] * needs_dictionary + [_REPEATED, _CHARACTER]
    return WordRules("|".join(choices), list(_rewrites(conventions)), True, needs_dictionary)


def named_words(conventions: Conventions) -> set[str]:
    """The ASCII words that a pattern spells out, in lower case, but for those beside an apostrophe."""
    lists = (
        conventions.abbreviations,
        conventions.bare_abbreviations,
        conventions.bound_prefixes,
        conventions.links,
        conventions.openers,
    )
    hyphened = [clitic for clitic in conventions.prefixes + conventions.suffixes if "-" in clitic]
    spelled = " ".join(chain(*lists, hyphened, ["http https www amp lt gt quot i d p no nr"]))
    return set(re.findall("[a-z]+", spelled.lower()))


def any_of(words: Iterable[str]) -> str:
    """A pattern for these words, the longest first, with any apostrophe and hyphen."""
    ordered = sorted(words, key=lambda word: (-len(word), word))
    return "|".join("".join(c if c.isalnum() else _one_of(c) for c in word) for word in ordered) or "\n"


def abbreviation(conventions: Conventions) -> str:
    """A word that keeps the full stop after it."""
    by_shape = {
        shapes.INITIAL: r"[^\P{Lu}I]|[^\P{Ll}i]",
        shapes.DOTTED: rf"(?:{_CASED}{_CASED}?\.)+{_CASED}{_CASED}?",
    }
    choices = [pattern for shape, pattern in by_shape.items() if shape in conventions.glued]
    return "|".join([*choices, f"(?i:{any_of(conventions.abbreviations)})"])


def _with_variants(marks: Iterable[str]) -> str:
    return "".join(_VARIANTS.get(mark, mark) for mark in marks)


def _one_of(marks: Iterable[str]) -> str:
    return "[" + re.sub(r"([\\\[\]^&|~-])", r"\\\1", _with_variants(marks)) + "]"


def _word(glued: tuple[str, ...]) -> str:
    """Letters and digits, with the marks that may stand between each two kinds of them."""

    def between(left: str, right: str) -> str:
        marks = [shape[1] for shape in glued if len(shape) == 3 and shape[::2] == left + right]
        pattern = _one_of([*marks, *_ALWAYS_GLUED])
        return f"(?:&amp;|__|{pattern})" if left + right == "aa" else pattern

    letters = f"{LETTER}+(?:{between('a', 'a')}{LETTER}+)*"
    digits = f"{DIGIT}+(?:{between('0', '0')}{DIGIT}+)*"
    to_digits, to_letters = f"{between('a', '0')}?{digits}", f"{between('0', 'a')}?{letters}"
    return (
        f"{letters}(?:{to_digits}(?:{to_letters}{to_digits})*(?:{to_letters})?)?"
        f"|{digits}(?:{to_letters}(?:{to_digits}{to_letters})*(?:{to_digits})?)?"
    )


def _rewrites(conventions: Conventions) -> Iterator[Rewrite]:
    glued = conventions.glued
    if "a.a" in glued:  # a missing space; a URL has a slash or an @ before its capitals
        yield Rewrite(r" (\p{L}*\p{Ll}\p{Ll})\.(\p{Lu}\p{Ll}+) ", r" \1  .  \2 ", ".")
    if "a&a" in glued:
        yield Rewrite("([^ ])(&(?:amp|lt|gt|quot))  ; ", r"\1  \2; ", "&")
    ordinal = "|[0-9][0-9]?" * (shapes.ORDINAL in glued)
    dotted = r"|\p{L}+-(?:\p{Lu}\.)+\p{Lu}" * (shapes.DOTTED in glued)
    yield Rewrite(rf" ({abbreviation(conventions)}{dotted}{ordinal})  \. ", r" \1. ", ".")
    hyphen = _one_of("-")
    if "a-a" in glued:
        yield Rewrite(rf"(\p{{L}}\.)  ({hyphen})  (\p{{L}})", r"\1\2\3", _with_variants("-"))
    elif conventions.bound_prefixes:
        bound = any_of(conventions.bound_prefixes)
        yield Rewrite(rf" ((?i:{bound}))  ({hyphen})  (\p{{L}})", r" \1\2\3", _with_variants("-"))
    yield from _clitics(conventions)
    for kind, pattern in _CLASSES.items():
        if marks := [shape[0] for shape in glued if shape[1:] == kind]:
            start = r"^|[^ \p{L}\p{M}\p{N}] "
            yield Rewrite(f"({start}) ({_one_of(marks)})  ({pattern})", r"\1 \2\3", _with_variants(marks))
        if marks := [shape[1] for shape in glued if shape[:-1] == kind]:
            end = r"$| [^\p{L}\p{N}]"
            yield Rewrite(f"({pattern})  ({_one_of(marks)}) ({end})", r"\1\2 \3", _with_variants(marks))
    if "@a" in glued:  # a user's name may start or end with underscores
        yield Rewrite(r"^ @  (_+)  ([\p{L}\p{N}])", r" @\1\2", "@")
        yield Rewrite(r"^ (@[^ ]+)  (_+) ", r" \1\2 ", "@")


def _clitics(conventions: Conventions) -> Iterator[Rewrite]:
    """Split them off words, and mend those that `piece` has split at their mark."""
    suffixes = [suffix for suffix in conventions.suffixes if suffix != shapes.ANY_SUFFIX]
    for mark in "'-":
        marks, pattern = _with_variants(mark), _one_of(mark)
        is_open = mark == "'" and shapes.ANY_SUFFIX in conventions.suffixes
        own = [suffix for suffix in suffixes if suffix.lstrip("n").startswith(mark)]
        if own or is_open:
            rests = (
                f"(?i:{any_of(suffix[1:] for suffix in own if suffix[0] == mark)})" + r"|\p{Ll}+" * is_open
            )
            whole = f"(?i:{any_of(own)})" + rf"|{pattern}\p{{Ll}}+" * is_open
            yield Rewrite(f" ({pattern})  ({rests}) ", r" \1\2 ", marks)
            yield Rewrite(rf"([\p{{L}}\p{{M}}\p{{N}}])({whole}) ", r"\1  \2 ", marks)
        if stems := [prefix[:-1] for prefix in conventions.prefixes if prefix[-1] == mark]:
            stem = f"(?i:{any_of(stems)})"
            yield Rewrite(f" ({stem})  ({pattern}) ", r" \1\2 ", marks)
            yield Rewrite(f" ({stem}{pattern})([^ ])", r" \1  \2", marks)
