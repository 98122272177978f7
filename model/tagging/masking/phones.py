"""Finds phone numbers of any country.

libphonenumber checks those with a country code. Without one, nearly any 7 to 11 digits are a number
somewhere, so the grouping of the digits and the words around them decide.
"""

import re
from collections.abc import Iterator

_DIGITS = range(7, 16)
_GROUP = r"(?:\(\+?\d[\d -]{0,5}\)|\d++)"
_NUMBER = re.compile(
    rf"(?=[+(\d])(?<![A-Za-z\d])(?<!\d[.,])((?:\+ ?)?{_GROUP}(?:(?:[ ./-]| [/-] |- | -)?{_GROUP})*+)"
    r"(,? ?(?i:x|ext\.?|extension) ?\d{1,6})?"
)
_DAY, _YEAR = "(?:[0-2]?[0-9]|3[01])", r"(?:1[4-9]|20)\d\d"
_DATE_OR_TIME = re.compile(
    rf"(?=\d)(?<![\d+])(?<!\d[./-])(?:{_YEAR}([./-]){_DAY}\1{_DAY}|{_DAY}([./-]){_DAY}\2(?:{_YEAR}|\d\d)"
    rf"|(?<![\d)] ){_DAY} {_DAY} {_YEAR}|\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?)(?!\d|[./]\d|-\d\d?(?![\d:./-]))"
)
_CUE = (
    r"phone|(?<![a-z])(?:tele)?fax|mobile?\b|whatsapp|hotline|t[eé]l[eé][fp]|voicemail|电话|手机|電話|전화|тел\b|телефон"
    r"|(?<![^\W_])(?:t[eé]l(?! (?-i:[A-Z][a-z]{3}))|tlf|ph|mob|cell|cellular|celular|m[oó]vil|handy|sms|pager"
    r"|call(?:s|ed|ing)?|dial|ring|(?:text|reach|contact) (?:me|us|him|her|them))(?![^\W_])"
)
_CUE_BEFORE = re.compile(rf"(?i)(?:{_CUE})(?:[^\d.!?]|\.(?! [A-Z]))*$")
_CUE_AFTER = re.compile(rf"(?i)[ (-]{{1,3}}(?:{_CUE}|office|home|work)")
_OTHER_BEFORE = re.compile(r"(?i)(?:[$€£¥]|\b(?:usd|eur|gbp|chf|isbn|issn|doi|pp|version))[.:]? ?$|\w[/_=-]$")
_UNIT_AFTER = re.compile(
    r"(?i),\d| ?(?:[$€£¥%]|(?:usd|euros?|eur|gbp|chf|dollars|pounds|tonnes|tons|km|kg)\b)"
)
_AMOUNT = re.compile(r"\d+\.\d+|[1-9]\d{0,2}(?:\.\d{3})+|[1-9](?: \d{3})+|[1-9]\d{0,2}(?: \d{3})* 000")
_RANGE = re.compile(rf"{_YEAR}(?: ?[/-] ?| ){_YEAR}(?: {_YEAR})*|[1-9]\d*0 ?[/-] ?[1-9]\d*0")
_SCORES = re.compile(r"(?!0)[12]?\d\d?(?: \d\d)+|\d\d-\d\d(?: \d\d-\d\d)+")

# Ranges or scores side by side: 50-75 75-100, 15 15-20 25, 85-82 (36-46).
_SEVERAL = re.compile(r"\d[/-]\d+ \(?\d+[/-]\d|\d \d+-\d+ \d| - .* - ")
_TABLE_CELLS = re.compile(r"[1-9]\d{0,2}(?: \d{1,3}){3,}|[1-9]\d \d\d \d{3}")
_TABLE_ROW = re.compile(r"\d(?:[ \t]+[-+(]?[\d.,]++){2}")


def digits_of(written: str) -> str:
    digits = "".join(filter(str.isdecimal, written))
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def phone_numbers(text: str, field: str) -> Iterator[tuple[int, int, str]]:
    text = _DATE_OR_TIME.sub(lambda match: "\0" * len(match[0]), text)
    for match in _NUMBER.finditer(text):
        (start, end), written = match.span(), match[1]
        if len(written) < _DIGITS.start:
            continue
        before, after = f"{field} {text[max(start - 50, 0) : start]}", text[end : end + 20]
        has_cue = bool(_CUE_BEFORE.search(before) or _CUE_AFTER.match(after))
        if not has_cue and _TABLE_CELLS.fullmatch(written) and _is_in_table(text, start, end):
            continue
        if _is_phone(written, before, after, has_cue):
            yield start, end, _standard(written)
        elif " " in written:  # a number may stand beside other numbers
            for part in re.finditer(r"(?:\(\d+\) )?[^ ]{10,}", written):
                if _is_phone(part[0], "", "", has_cue):
                    yield start + part.start(), start + part.end(), _standard(part[0])


def _is_in_table(text: str, start: int, end: int) -> bool:
    """Whether one of the two lines above or below has a row of numbers too."""
    above, below = text[max(start - 200, 0) : start].split("\n"), text[end : end + 200].split("\n")
    return any(map(_TABLE_ROW.search, above[-3:-1] + below[1:3]))


def _is_phone(written: str, before: str, after: str, has_cue: bool) -> bool:
    digits = digits_of(written)
    if len(digits) < _DIGITS.start or len(digits) > 2 * _DIGITS.stop or _UNIT_AFTER.match(after):
        return False
    if has_cue:
        return not re.fullmatch(r"\d+\.\d{1,2}", written)
    if "+" in written or digits.startswith("00"):
        return not re.fullmatch(r"\+?\d{3,}\.\d{1,6}|\+\d\d?\.\d{1,6}", written) and _is_international(
            written
        )
    if len(digits) not in _DIGITS or _OTHER_BEFORE.search(before) or re.match("[A-Za-z]|-[A-Za-z]", after):
        return False
    if written.isdecimal():
        return len(digits) in (10, 11) and (digits[0] == "0" or _is_north_american(digits))
    groups = re.findall(r"\d+", written)
    return not (
        min(map(len, groups[1:]), default=0) < 2
        or ("." in written and re.search("[ /-]", written.partition(")")[2].lstrip() or written))
        or ("/" in written and digits[0] != "0" and not re.fullmatch(r"\d{3}/\d{3}-\d{4}", written))
        or _SEVERAL.search(written)
        or (len(digits) == 7 and len(groups) > 3)
        or any(pattern.fullmatch(written) for pattern in (_AMOUNT, _RANGE, _SCORES))
    )


def _is_international(written: str) -> bool:
    import phonenumbers

    number = written if "+" in written else "+" + written.removeprefix("(").removeprefix("00")
    # Other digits may follow the number.
    ends = [match.start() for match in re.finditer(r"[ /]|$", number)]
    return any(phonenumbers.is_possible_number_string(number[:end], "ZZ") for end in reversed(ends))


def _is_north_american(digits: str) -> bool:
    import phonenumbers

    return phonenumbers.is_valid_number(phonenumbers.parse(f"+1{digits[-10:]}")) and digits[:-10] in ("", "1")


def _standard(written: str) -> str:
    """The last nine digits, which a country code or a trunk prefix does not change."""
    return digits_of(written)[-9:]
