"""The styles of inline markup, such as `[Oslo](city)` and `<LOC>Oslo</LOC>`, and their parser."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from chaintag.data_utils.formats.annotated_text import RawSpan
from chaintag.wording import excerpt

_LABEL = r"(?P<label>[^\W\d][\w.$/-]{0,40}+(?: [^\W\d]\w{0,20}+){0,2})"
_NAME = r"(?P<label>[A-Z][A-Z_.-]{1,40}+)"
_CONTENT = r"(?P<text>(?!</)[^<]*(?:<(?![^\W\d]|/)[^<]*)*)"  # early Python 3.11 mistakes possessive groups
_TYPE = re.compile(
    r"""\b(?i:(?:entity_?)?type|label|categ\w*|entity|tag|class)\s*=\s*["']?([^"'<>]+?)(?:["']|\s|$)"""
)
_QUOTED_TYPE = re.compile(
    r"""\b(?i:(?:entity_?)?type|label|categ\w*|entity|tag|class(?=..(?-i:[A-Z]{2})))\s*=\s*(["'])(.+?)\1"""
)
_LAYOUT = re.compile(
    r"(?i)[abipqsu]|h[1-6r]|t[dhr]|[ou]l|li|div|span|em|strong|su[bp]|font|pre|code|sent(ence)?|text|doc"
)
_JSON_LABEL = re.compile(r"""["']entity["']\s*:\s*["']([^"']+)["']""")
_LINK = re.compile(r"\]\((\w+://|mailto:|[^()]*[/#][^():]*\)|[^()]*\.(md|html?|txt|pdf|png|svg|jpe?g|py)\))")
_REFERENCE = re.compile(r"&#?\w{1,10};")
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"  # noncharacters, which stand in for the markup while it is parsed
_EDGE = re.compile(f"{_OPEN}([0-9]+){_OPEN}|{_CLOSE}")
_MAX_NESTING = 5


class Style(NamedTuple):
    example: str
    pattern: str  # of an entity with none inside it

    def labels(self, match: re.Match[str]) -> list[str] | None:
        """Empty for markup that is no entity, such as `<b>`. None for what is no markup, such as a link."""
        if self is MARKDOWN:
            if match["json"]:
                return _JSON_LABEL.findall(match["json"]) or None
            return None if _LINK.match(match.string, match.end("text")) else [match["label"].strip()]
        if self is not XML:
            return [match["label"]] if match["label"] else []
        name, attributes = match["label"], match["attributes"]
        if attributes.startswith("="):  # the first release of the NCBI disease corpus
            return [attributes.strip("=\"' ")]
        if quoted := _QUOTED_TYPE.search(attributes):
            return [quoted[2]]
        if _LAYOUT.fullmatch(name):
            return []
        return [bare[1] if (bare := _TYPE.search(attributes)) else name]

    def found(self, texts: list[str]) -> Counter[str]:
        matches = re.compile(self.pattern).finditer("\n".join(texts))
        return Counter(label for match in matches for label in self.labels(match) or ())


# Rasa's label may have a normal form after it, `(city:New York)`, or stand in JSON, `{"entity": "city"}`.
MARKDOWN = Style(
    "[text](label)",
    r"\[(?P<text>[^\[\]]+)\](?:\((?P<label>[^():]+)(?::[^()]*)?\)|(?P<json>\{[^{}]*\}|\[\s*\{[^\[\]]*\}\s*\]))",
)
XML = Style(
    "<label>text</label>",
    rf"<(?P<label>[^\W\d][\w.-]*+)(?P<attributes>[\s=][^<>]*+|)>{_CONTENT}</(?i:(?P=label))>",
)


def _bracketed(opening: str, closing: str, separators: str) -> Iterator[Style]:
    """A label and a text between brackets, in either order: the usual one first."""
    start, end, brackets = map(re.escape, (opening, closing, opening[0] + closing[0]))
    for each in separators:
        mark, text = re.escape(each), rf"(?P<text>[^{brackets}\n{'|' * (each == '|')}]+)"
        role = r"(?:\|\w+)?" * (each == "|")  # MindMeld's
        orders = [
            Style(f"{opening}label{each}text{closing}", f"{start} ?@?{_LABEL} ?{mark} ?{text}{end}"),
            Style(f"{opening}text{each}label{closing}", f"{start}{text}{mark} ?{_LABEL}{role} ?{end}"),
        ]
        yield from orders[::-1] if each == "|" or opening == "<" else orders


_SURE_STYLES = (
    MARKDOWN,
    XML,
    Style("<START:label> text <END>", rf"<START:(?P<label>[^\s<>]+)>{_CONTENT}<END>"),  # OpenNLP
    Style("[@text#label*]", r"\[[@$](?P<text>[^\[\]\n]+)#(?P<label>[^\[\]#*\n]+)\*\]"),  # YEDDA
    Style("[SL:label text]", r"\[(?:SL:(?P<label>\w+)|IN:\w+) (?P<text>[^\[\]\n]+)\]"),  # TOP's slots
)
_STYLES = (
    *_SURE_STYLES,
    *_bracketed("{{", "}}", ":|"),  # BosonNLP
    *_bracketed("[[", "]]", ":|"),
    *_bracketed("[", "]", ":|"),  # MASSIVE, SLURP, TANL
    *_bracketed("{", "}", ":|="),  # Alexa, LUIS
    *_bracketed("<", ">", ":"),  # KLUE
    Style("[LABEL text]", rf"\[{_NAME} (?P<text>[^\[\]\n]+)\]"),
    Style("[text]LABEL", rf"\[(?P<text>[^\[\]\n]+)\][_/]?{_NAME}\b"),
    Style("[text][LABEL]", rf"\[(?P<text>[^\[\]\n]+)\]\[{_NAME}\]"),
)


class Markup:
    """One file's style."""

    def __init__(self, style: Style, labels: Counter[str]) -> None:
        self.style, self._pattern = style, re.compile(style.pattern)
        known = "|".join(re.escape(label) for label, _ in labels.most_common(200)) or "(?!)"
        opening, closing = map(re.escape, (style.example[0], style.example[-1]))
        stray = [rf"{opening}/?(START:)?({known}) ?[:|=>]", rf"[:|#] ?({known})\*? ?{closing}"]
        stray += [r"(?i:</?(ENAMEX|TIMEX|NUMEX|END)\b)"] + [r"\{\{|\}\}"] * style.example.startswith("{{")
        self._stray = re.compile("|".join(stray) if style is not MARKDOWN else r"\]\{[^{}]*\}|\]\( *\)")

    def parse(self, marked: str) -> tuple[str, list[RawSpan], str]:
        """The text without its markup, its spans, and what is wrong with it, if anything."""
        labels: list[list[str]] = []

        def replaced(match: re.Match[str]) -> str:
            if (its_labels := self.style.labels(match)) is None:
                return match[0]
            labels.append(its_labels)
            return f"{_OPEN}{len(labels) - 1}{_OPEN}{match['text']}{_CLOSE}"

        marked = marked.replace(_OPEN, "").replace(_CLOSE, "")
        for _ in range(_MAX_NESTING):
            if marked == (marked := self._pattern.sub(replaced, marked)):
                break
        text, spans, stack = "", [], []
        pieces = _EDGE.split(marked)
        for piece, number in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
            text += (
                _REFERENCE.sub(lambda found: html.unescape(found[0]), piece) if self.style is XML else piece
            )
            if number:
                stack.append((len(text), labels[int(number)]))
            elif number is None and stack:
                start, its_labels = stack.pop()
                spans += [RawSpan(start, len(text), label or None) for label in its_labels]
        if stray := self._stray.search(marked):
            shown = excerpt(_EDGE.sub("", marked[stray.start() : stray.start() + 60]), 40)
            return text, spans, f"the markup at {shown} is broken. Write it as {self.style.example}."
        return text, spans, ""


def find_markup(texts: list[str]) -> Markup | None:
    """The style that marks entities in more than a tenth of these texts."""
    sample = "\n".join(texts)
    signs = {
        sign for sign in "[{<" if sign in sample and sum(sign in text for text in texts) > len(texts) / 10
    }
    counts = {style: style.found(texts) for style in _STYLES if style.example[0] in signs}
    most = max((labels.total() for labels in counts.values()), default=0)
    if not most:
        return None

    def doubt(style: Style) -> tuple[float, int]:
        """Labels repeat and texts do not, and a label is seldom capitalised as a name is."""
        labels = counts[style]
        return len(labels) / labels.total(), sum(label.istitle() or not label.isascii() for label in labels)

    fitting = [style for style, labels in counts.items() if labels.total() > 0.8 * most]
    best = next((style for style in fitting if style in _SURE_STYLES), None) or min(fitting, key=doubt)
    variety, odd = doubt(best)
    is_common = 10 * sum(bool(best.found([text])) for text in texts) > len(texts)
    are_labels = best in _SURE_STYLES or variety <= 0.5 or (not odd and len(counts[best]) < 20)
    return Markup(best, counts[best]) if is_common and are_labels else None
