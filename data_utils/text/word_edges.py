"""Where a word may start or end, in any script, judged without a tokenizer."""

import re
import unicodedata

UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U000323af]"
)
TAKES_PREFIXES = re.compile("[\u0590-\u06ff]")  # Hebrew and Arabic join "and" or "in" to a name
TAKES_SUFFIXES = re.compile("[\uac00-\ud7af]")  # and Korean its particles
_AFTER_PREFIXES = re.compile(
    r"(?<!\w)(?:[\u05d1\u05d4\u05d5\u05db\u05dc\u05de\u05e9]{1,3}|[\u0648\u0641]?[\u0628\u0643\u0644]?)\Z"
)


def is_in_word(character: str) -> bool:
    return character.isalnum() or _is_accent(character)


def is_word_start(text: str, offset: int) -> bool:
    if _is_edge(text, offset):
        return True
    prefixes = _AFTER_PREFIXES.search(text, max(offset - 3, 0), offset)
    return bool(prefixes and prefixes[0])


def is_word_end(text: str, offset: int) -> bool:
    return _is_edge(text, offset) or bool(TAKES_SUFFIXES.match(text, offset))


def _is_edge(text: str, offset: int) -> bool:
    if not 0 < offset < len(text):
        return True
    before, after = text[offset - 1], text[offset]
    if not (is_in_word(before) and is_in_word(after)):
        return True
    return not _is_accent(after) and bool(UNSPACED.search(before + after))


def _is_accent(character: str) -> bool:
    return character > "\x7f" and unicodedata.category(character)[0] == "M"
