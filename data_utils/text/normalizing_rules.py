"""What the normalized view of a text changes, as regular expressions that `regex` and JavaScript both read.

Each rule runs over the result of the one before. Group N of a match is replaced by the rule's Nth
replacement: a text, or one of the decoders below.
"""

from enum import Enum
from typing import NamedTuple

from chaintag.data_utils.text.word_rules import LETTER, UNSPACED_LETTER


class Decoder(Enum):
    HTML = "html"  # &uuml; and &#252;
    JSON = "json"  # \n and \u00fc
    UTF8 = "utf-8"  # bytes in hexadecimal: =C3=BC, %C3%BC and \xc3\xbc
    NFKC = "nfkc"


class Rule(NamedTuple):
    pattern: str
    replacements: tuple[str | Decoder, ...]
    # For speed alone: a match needs one of these characters, followed by this. Both are for `re`.
    marks: str
    after_mark: str = ""


_HEX = "[0-9A-Fa-f]"
_BYTE = r"(?:\\x|[=%])"
_ALPHABETIC = r"[\p{Script=Latin}\p{Script=Greek}\p{Script=Cyrillic}0-9]"
_BREAK = r"[ \t]*(?:\r?\n|\r)[ \t>]*"  # with the next line's indent, or an e-mail's quotation marks
HYPHENS = "\\-\xad\u2010\u2011"

_ESCAPE_KEY = r"(?:\x1b|\\(?:x1[bB]|033|u001[bB]|e)|\^\[)"
TERMINAL_CODE = rf"{_ESCAPE_KEY}(?:\[[0-9;:?]*[A-Za-z]|\(B)"
_ZERO_WIDTH = "\xad\u034f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
_JOINERS = "\u200c\u200d"  # part of the spelling in Persian, in Indic scripts and in emoji
_INVISIBLE = (
    f"(?:{TERMINAL_CODE}|[{_ZERO_WIDTH}]|(?<={_ALPHABETIC})[{_JOINERS}]|[{_JOINERS}](?={_ALPHABETIC}))+"
)
_INVISIBLE_MARKS = rf"\x1b\\^{_ZERO_WIDTH}{_JOINERS}"
WORD_TAG = "</?(?:b|i|u|em|strong|mark|span|wbr)/?>"

# Ligatures, Arabic presentation forms, and mathematical, circled and squared letters.
_STYLED = (
    "\u0132\u0133\u2102\u210a-\u210e\u2110-\u2112\u2115\u2119-\u211d\u2124\u2128\u212c\u212d\u212f-\u2131"
    "\u2133\u2134\u24b6-\u24e9\ufb00-\ufb06\ufb50-\ufbff\ufe80-\ufefc"
    "\U0001d400-\U0001d7ff\U0001f130-\U0001f149"
)
_FULLWIDTH = "\uff01-\uff5e"
_WIDE_ALNUM = "\uff10-\uff19\uff21-\uff3a\uff41-\uff5a"
_CJK = rf"{UNSPACED_LETTER}|[\p{{Script=Hangul}}\u3001-\u303f]"
SUPERSCRIPTS = "\xb9\xb2\xb3\u2070\u2074-\u2079"

_IN_PATH = r"""(?<=(?:\b[A-Za-z]:|\\[^nrtux"'/\s]|\\\\)\S{0,100})|(?<=\p{Lu}\p{Lu})"""
_CAPITALISED = r"\p{Lu}(?:\p{Ll}|['\u2019]\p{L})\p{L}{0,40}"

# These give back the characters that the writer meant.
DECODING = (
    Rule(
        rf"(&(?:amp;)?(?:[A-Za-z][A-Za-z0-9]{{1,31}}|#[0-9]{{1,7}}|#[xX]{_HEX}{{1,6}});)",
        (Decoder.HTML,),
        "&",
        "[#A-Za-z][A-Za-z0-9]{1,31};",
    ),
    Rule(
        rf"({_BYTE}[c-fC-F]{_HEX}(?:{_BYTE}[89abAB]{_HEX}){{1,3}})",
        (Decoder.UTF8,),
        r"\\=%",
        rf"x?[c-fC-F]{_HEX}[\\=%]",
    ),
    # In C:\temp and CORP\tom, a backslash is no escape.
    Rule(
        rf"""(\\{{1,2}}(?:u[dD][89abAB]{_HEX}{{2}}\\{{1,2}}u[dD]{_HEX}{{3}}|u{_HEX}{{4}}|[nrt](?!\p{{Ll}})|["/])"""
        rf"|(?!{_IN_PATH})\\[nrt])",
        (Decoder.JSON,),
        r"\\",
    ),
    Rule(f"([{_STYLED}])", (Decoder.NFKC,), _STYLED),
    # Beside Chinese, Japanese and Korean, fullwidth forms are the usual ones, and their corpora keep them.
    Rule(
        f"(?<!{_CJK}|[{_FULLWIDTH}])(?=[{_FULLWIDTH}]{{0,3}}[{_WIDE_ALNUM}])"
        f"([{_FULLWIDTH}]+)(?!{_CJK}|[{_FULLWIDTH}])",
        (Decoder.NFKC,),
        _WIDE_ALNUM,
    ),
    # A word is broken at a line's end. The line break moves behind it, so that lines keep their width.
    Rule(
        rf"(?:((?<=\p{{L}}\p{{Ll}})[{HYPHENS}]{_BREAK}(?=\p{{Ll}})"
        rf"|(?<=\p{{Lu}}\p{{Lu}})[{HYPHENS}]{_BREAK}(?=\p{{Lu}}\p{{Lu}})"
        r"|(?<=\p{L})=\r?\n(?=\p{Ll}))"  # quoted-printable
        rf"|(?<=\p{{L}}\p{{L}})[{HYPHENS}]({_BREAK})(?=\p{{Lu}}\p{{Ll}}))"
        r"(?=(?:\S{1,40}( )\S)?)",
        ("", "", "\n"),
        f"={HYPHENS}",
        r"[ \t]*[\r\n]",
    ),
    # What is invisible parts two words, and is nothing anywhere else.
    Rule(
        rf"(?<=\p{{Ll}})({_INVISIBLE})(?=\p{{Lu}})|(?<=[\p{{L}}\p{{N}}])({_INVISIBLE})(?=\p{{Lu}}\p{{Ll}})"
        rf"|(?<={UNSPACED_LETTER})(\u200b+)|({_INVISIBLE})",
        (" ", " ", " ", ""),
        _INVISIBLE_MARKS,
    ),
    Rule(rf"(?<={LETTER})((?:{WORD_TAG})+)(?=\p{{Ll}})", ("",), ">", r"[^\W\dA-Z]"),
)

# These put in the spaces that the writer left out.
SPACING = (
    Rule(r"(?:\p{L}[.,:!?]+|\p{N}[.,!?]+)()(?=https?://|www\.)", (" ",), ".,:!?", r"(?:http|www\.)"),
    Rule(r"(?<=[\p{L}\p{N}])()(?=https?://)", (" ",), ":", r"//(?:(?<=\whttp://)|(?<=\whttps://))"),
    # After a stop, but not in an address, a file's path or a program's names.
    Rule(
        r"(?:[.!?](?<=(?:\p{L}\p{L}|[\p{N})\u201d]).)|[,;](?<=://\S{1,300}))()"
        rf"(?={_CAPITALISED}(?![\p{{L}}\p{{N}}_/(=]|\.[\p{{Ll}}\p{{N}}]|\S{{0,64}}@))",
        (" ",),
        ".!?,;",
        r"[^\W\da-z](?:[^\W\dA-Z]|['\u2019])",
    ),
    # Before a footnote's number, but not in m².
    Rule(rf"(?<=\p{{L}}{{3}}[.,]?)()(?=[{SUPERSCRIPTS}])", (" ",), SUPERSCRIPTS),
)

RULES = DECODING + SPACING

# An end of a text that more text could give another view.
OPEN_END = rf"(?:[={HYPHENS}][ \t\r\n>]*|\\\S{{0,12}})$"

# What a search for addresses, numbers and known names decodes too.
SEARCHING = (
    *DECODING,
    Rule(f"([{_FULLWIDTH}]+)", (Decoder.NFKC,), _FULLWIDTH),
    Rule(f"(%[2-7]{_HEX}|=(?:20|2E|40)(?=[A-Za-z]))", (Decoder.UTF8,), "%=", f"[2-7]{_HEX}"),
)
