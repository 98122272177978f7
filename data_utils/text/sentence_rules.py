"""Where sentences start: a matter of the three tokens before a place, the gap there and the token after.

Each token has one of a few kinds, so a SavedModel can hold `ending` and `starts_sentence` as tables.
"""

from functools import cache
from typing import Any

from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.text.normalizing_rules import SUPERSCRIPTS
from chaintag.data_utils.text.word_rules import abbreviation, any_of

LONGEST_SENTENCE = 1000  # tokens; text that runs on is split here
MAX_WRAP_WIDTH = 130  # characters; a longer line was not wrapped
_MAX_TAG_LENGTH = 2000

# Kinds of tokens.
STOP, WIDE_STOP, STOPPED_WORD, ABBREVIATION, BARE_ABBREVIATION = ".", "w", "f", "a", "b"
CLOSER, QUOTE, COMMA, COLON, BULLET, HEADING = ")", "q", ",", ":", "-", "#"
LINK, SHORT, LOWER, OPENER, CAPITAL, CASELESS = "k", "s", "l", "T", "C", "x"
ORDINAL, SMALL_NUMBER, NUMBER, OTHER = "o", "1", "0", "?"
LOWER_CASE = LINK + SHORT + LOWER
PROSE = LOWER_CASE + CASELESS + STOP
# Inside a line, a sentence starts only after one of these.
MAY_END = STOP + WIDE_STOP + STOPPED_WORD + ABBREVIATION + ORDINAL + CLOSER + QUOTE

# Gaps. A line is full if the next word would not have fitted on it. A lone line is short, yet in lower case.
TOUCHING, SPACE, FULL_PROSE_LINE, FULL_LINE, SHORT_LINE, LONE_LINE, PARAGRAPH = GAPS = range(7)

# How the text before a gap ends.
STOPS, STOPS_WIDE, STOPS_WEAKLY, ABBREVIATES, GOES_ON, ANNOUNCES, IN_NAME, IN_OTHER = ENDINGS = range(8)

# Those of Greek, Arabic, Urdu, Devanagari, Armenian, Ethiopic, Burmese, Khmer and Tibetan too.
_STOPS = ".!?\u2026\u037e\u061f\u06d4\u0964\u0965\u0589\u1362\u1367\u104b\u17d4\u0f0d"
_WIDE_STOPS = "\u3002\uff01\uff1f\uff61"

# A semicolon that touches such a letter is the Greek question mark.
GREEK_LETTER = "[\u0386-\u03ff\u1f00-\u1fff]"
_FOOTNOTE = r"\[\^?(?:[0-9]{1,3}(?:[,\u2013-] ?[0-9]{1,3})*|[a-z]|note [0-9]{1,3}|citation needed)\]"
# The tokens that start in group 1 have the kind STOP.
STOPS_BY_CONTEXT = (
    f"(;)(?<={GREEK_LETTER};)",
    rf"[.!?][\x22'\u201d\u2019)]? *((?:{_FOOTNOTE})+|[{SUPERSCRIPTS}]+)(?=\s+[^\sa-z])",
)


def token_kinds(conventions: Conventions) -> dict[str, str]:
    """A token is of the first kind whose pattern matches all of it."""
    return {
        STOP: f"[{_STOPS}]+",
        WIDE_STOP: f".*[{_WIDE_STOPS}]",
        CLOSER: "[\\p{Pe}\u201d\u2019]",
        QUOTE: "[\"'\\p{Pi}\\p{Pf}]|''",
        COMMA: ".*[,;\u060c\u3001\uff0c\uff1b]|&",
        COLON: "[:\uff1a]",
        BULLET: "[-*+>|\u2013\u2014\u2022\u2023\u25aa\u25cf\u25e6\xb7]+",
        HEADING: "#+",
        ORDINAL: r"[0-9][0-9]?\.",
        ABBREVIATION: rf"(?:\p{{L}}+-)?(?:{abbreviation(conventions)})\.",
        STOPPED_WORD: f".*[{_STOPS}][\"'\\p{{Pe}}\\p{{Pf}}]*",
        BARE_ABBREVIATION: rf"\p{{Lu}}|No|Nr|(?i:{any_of(conventions.bare_abbreviations)})",
        LINK: any_of(conventions.links),
        SHORT: r"\p{Ll}\p{Ll}?\p{Ll}?",
        LOWER: r"\p{Ll}.*",
        OPENER: any_of(conventions.openers),
        CAPITAL: r"[\p{Lu}\p{Lt}].*",
        CASELESS: r"\p{L}.*",
        SMALL_NUMBER: "[0-9][0-9]?",
        NUMBER: r"\p{N}.*",
        OTHER: ".*",
    }


def line_gap(
    width: Any, prose_words: Any, starts_lower: Any, next_word: Any, next_width: Any, where: Any
) -> Any:
    """The gap after a line. Takes numbers or tensors, with the `where` that fits them."""
    reach = width + next_word
    is_running = starts_lower | (prose_words >= 12)  # no heading, and no row of a table
    is_wide = (reach >= 36) & (prose_words >= 1) | (width >= 56) | is_running & (reach >= 20)
    # Lines of a proportional font differ in their number of characters.
    is_full = is_wide & (width <= MAX_WRAP_WIDTH) & (6 * reach >= 5 * next_width)
    if_full = where(is_running | (prose_words >= 5) & (reach >= 60), FULL_PROSE_LINE, FULL_LINE)
    return where(is_full, if_full, where(starts_lower, LONE_LINE, SHORT_LINE))


def open_end(text: str) -> int:
    """From where on more text could move a boundary: a line's width is not known, or a tag not closed."""
    tail = text[-2 * MAX_WRAP_WIDTH :]
    lines = tail.splitlines(keepends=True)
    place = (
        len(text) - len(lines[-1]) if len(lines) > 1 and lines[-1].splitlines() == lines[-1:] else len(text)
    )
    tag = text.rfind("<", max(len(text) - _MAX_TAG_LENGTH, 0))
    return min(place, tag) if tag >= 0 and text.find(">", tag) < 0 else place


@cache
def ending(kinds: str, last_touches: bool) -> int:
    """How text ends, given the kinds of its last three tokens."""
    before, last = kinds[1], kinds[2]
    if last == CLOSER or (last == QUOTE and last_touches):
        inner = kinds[:2].rstrip(CLOSER + QUOTE)[-1:]
        if inner == WIDE_STOP and QUOTE in kinds[1:]:  # with no spaces, a quote there opens the next sentence
            return IN_OTHER
        return {STOP: STOPS_WEAKLY, WIDE_STOP: STOPS_WIDE, COMMA: GOES_ON}.get(inner, IN_OTHER)
    if last == STOP:
        if before == BARE_ABBREVIATION:
            return ABBREVIATES
        return STOPS_WEAKLY if before in LINK + SHORT + SMALL_NUMBER + NUMBER else STOPS
    if last in CAPITAL + CASELESS + OPENER + BARE_ABBREVIATION:
        return IN_NAME
    by_kind = {
        WIDE_STOP: STOPS_WIDE,
        STOPPED_WORD: STOPS_WEAKLY,
        ABBREVIATION: ABBREVIATES,
        ORDINAL: ABBREVIATES,
        COMMA: GOES_ON,
        LINK: GOES_ON,
        COLON: ANNOUNCES,
    }
    return by_kind.get(last, IN_OTHER)


@cache
def starts_sentence(ends: int, gap: int, kind: str) -> bool:
    """Whether a token of this kind starts a sentence, after such an ending and gap."""
    if gap == PARAGRAPH:
        return True
    if kind in STOP + CLOSER + COMMA + COLON and gap <= FULL_LINE:
        return False
    if ends == STOPS_WIDE:
        return gap != TOUCHING or kind != WIDE_STOP
    if gap == TOUCHING:
        return False
    if ends == STOPS or (ends == ABBREVIATES and kind == OPENER):
        return True
    if ends == STOPS_WEAKLY:  # an unknown abbreviation, or "Why?" he asked
        return gap >= SHORT_LINE or kind not in LOWER_CASE + SMALL_NUMBER
    if gap == SPACE:
        return False
    if kind in BULLET + HEADING + ORDINAL:
        return True
    if ends == GOES_ON:
        return False
    if kind in LOWER_CASE:
        return gap == LONE_LINE
    if gap >= SHORT_LINE or kind == OPENER or ends == ANNOUNCES:
        return True
    return (
        gap == FULL_LINE and ends == IN_OTHER
    )  # it may be a heading or a row, and a split here breaks no name
