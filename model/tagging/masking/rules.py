"""Finds what has a form: e-mail addresses, IBANs, card numbers, IP addresses and phone numbers."""

import ipaddress
import re
from collections.abc import Iterator

import regex

from chaintag.data_utils.text.word_rules import LETTER
from chaintag.model.tagging.masking.phones import digits_of, phone_numbers
from chaintag.model.tagging.masking.spans import RULE, Found

RULE_TYPES = ("CARD", "EMAIL", "IBAN", "IP", "PHONE")

Match = tuple[int, int, str]  # start, end, and the value in a standard spelling

_SPACES_AND_DASHES = str.maketrans(
    dict.fromkeys("\xa0\u2007\u2009\u202f\u3000", " ") | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)
_ALNUM = rf"(?:{LETTER}|\d)"
_AT = r"@| ?[\[({](?i:at)[\])}] ?"
_DOT = r"\.| ?[\[({](?i:dot)[\])}] ?"
_HAS_AT = re.compile(r"[@\[({](?:(?<=@)|(?i:at)[\])}])").search
_EMAIL = regex.compile(
    rf"{_ALNUM}(?:{_ALNUM}|[_%+'\u2019-]|{_DOT}){{0,100}}+(?:{_AT})"
    rf"(?:(?:{_ALNUM}|-){{1,63}}+(?:{_DOT})){{1,8}}{LETTER}(?:{_ALNUM}|--){{1,62}}"
)
_MAY_HOLD_NUMBER = re.compile(r"\d(?:[\W_]{0,3}\d){3}|:[\da-fA-F]{0,4}:").search
_IBAN_START = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]{2} ?[0-9]{2}(?=[\s-]?[A-Za-z0-9]{3})")
_IBAN_GROUP = re.compile(r"(?:[ -]|\s?\r?\n)?[A-Za-z0-9]+")
_IBAN_LENGTHS = range(15, 35)
_GAP = r"(?:[ .-]|  | - | ?\r?\n)"
_CARD_START = re.compile(
    rf"\d(?<![A-Za-z0-9+]\d)(?<!\d[.,]\d)(?=\d{{3}}{_GAP}?\d{{4}}{_GAP}?\d{{4}}|\d{{3}}{_GAP}\d{{6}})"
)
# As cards print them, the longest first.
_CARD_LAYOUTS = [
    re.compile(_GAP.join(rf"\d{{{size}}}" for size in sizes.split()) + r"(?![A-Za-z0-9])")
    for sizes in ("4 4 4 4 1,3", "4 4 4 4", "4 6 4,5", "4 4 4 1,3", "4 4 4,5", "12,19")
]
_CARD_CUE = re.compile(r"(?i)card|visa|amex|karte|carte|tarjeta")
_IP4 = re.compile(r"\d(?<![A-Za-z0-9]\d)(?<!\d\.\d)(?<!ersion \d)\d{0,2}(?:\.\d{1,3}){3}(?!\d|\.\d)")
_IP6 = re.compile(
    r"(?<![A-Za-z0-9])(?:[0-9A-Fa-f]{0,4}:){2,8}(?:\d+\.\d+\.\d+\.\d+|[0-9A-Fa-f]{0,4})(?![A-Za-z0-9])"
)
_ID_FIELD = re.compile(r"(?:\b|_)(?i:ids?|id_str)$|[a-z]I[dD]s?$")


def rule_matches(text: str, field: str = "") -> list[Found]:
    """`field` is the name of the text's column, which says what a bare number is."""
    found = [Found(*match[:2], "EMAIL", match[2:], RULE) for match in _emails(text)]
    if not _MAY_HOLD_NUMBER(text) or (text.isdecimal() and _ID_FIELD.search(field)):
        return found
    text = text if text.isascii() else text.translate(_SPACES_AND_DASHES)
    for label, find in (("IBAN", _ibans), ("IP", _ip_addresses), ("CARD", _cards), ("PHONE", phone_numbers)):
        if matches := list(find(text, field)):
            found += [Found(start, end, label, (value,), RULE) for start, end, value in matches]
            rest = list(text)  # the digits of an IBAN are no phone number
            for start, end, _ in matches:
                rest[start:end] = "\0" * (end - start)
            text = "".join(rest)
    return found


def _emails(text: str) -> Iterator[Match]:
    """Only the text around each @ is searched."""
    done = 0
    while at := _HAS_AT(text, done):
        start, done = max(done, at.start() - 100), at.end()
        for match in _EMAIL.finditer(text, start, at.end() + 260):
            if match.start() < at.start() < match.end():
                yield *match.span(), match[0].casefold()
                done = match.end()
                break


def _ibans(text: str, field: str) -> Iterator[Match]:
    """Words may follow the last group, so each group's end is tried."""
    for start in _IBAN_START.finditer(text):
        number, end = start[0].replace(" ", ""), start.end()
        while len(number) < _IBAN_LENGTHS.stop and (group := _IBAN_GROUP.match(text, end)):
            number, end = number + group[0].strip().lstrip("-"), group.end()
            if len(number) in _IBAN_LENGTHS and _is_iban(number):
                yield start.start(), end, number.upper()
                break


def _is_iban(number: str) -> bool:
    from stdnum import iban

    return iban.is_valid(number, check_country=False)


def _cards(text: str, field: str) -> Iterator[Match]:
    """A number passes Luhn's check or, mistyped, follows a word such as "card"."""
    done = 0
    for start in map(re.Match.start, _CARD_START.finditer(text)):
        if start < done:
            continue
        written = [match for layout in _CARD_LAYOUTS if (match := layout.match(text, start))]
        valid = [match for match in written if _is_card(digits_of(match[0]))]
        if valid or (written and _CARD_CUE.search(f"{field} {text[max(start - 30, 0) : start]}")):
            # One in ten numbers passes the check, so a shorter one that does may be part of a longer one.
            is_cut = not valid or len(digits_of(valid[0][0])) < 16
            match = next(each for each in written if is_cut or each is valid[0])
            done = match.end()
            yield start, done, digits_of(match[0])


def _is_card(number: str) -> bool:
    from stdnum import luhn

    is_timestamp = number[0] == "1" and len(number) != 15  # or a post's id; the cards with a 1 have 15 digits
    return not is_timestamp and len(set(number)) > 1 and luhn.is_valid(number)


def _ip_addresses(text: str, field: str) -> Iterator[Match]:
    for match in _IP4.finditer(text):
        unpadded = ".".join(str(int(part)) for part in match[0].split("."))
        if not match[0].endswith(".000") and (address := _ip_address(unpadded)):
            yield *match.span(), address
    if "::" in text or text.count(":") >= 7:
        for match in _IP6.finditer(text):
            # A label's colon may stand before it, and a sentence's after it.
            start = match.start() + (match[0].startswith(":") and not match[0].startswith("::"))
            end = match.end() - (match[0].endswith(":") and not match[0].endswith("::"))
            written = text[start:end]
            if len(written) > 6 and digits_of(written) and (address := _ip_address(written)):
                yield start, end, address


def _ip_address(written: str) -> str | None:
    try:
        return str(ipaddress.ip_address(written))
    except ValueError:
        return None
