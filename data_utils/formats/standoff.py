"""Spans that stand apart from their text: brat's NAME.ann beside NAME.txt, and PubTator."""

import re
from itertools import accumulate, pairwise
from pathlib import PurePath

from chaintag.data_utils.corpus import UNLABELLED
from chaintag.data_utils.formats.annotated_text import AnnotatedText, Place, RawSpan
from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.options import ReadOptions
from chaintag.errors import FileError
from chaintag.wording import excerpt

_TEXT_BOUND = re.compile(
    r"T\S+\s+(\S+)[ \t]([0-9]{1,12} [0-9]{1,12}(?:; ?[0-9]{1,12} [0-9]{1,12})*)(?:[\t ](.*))?"
)
_OTHER_ANNOTATION = re.compile(r"[REAMN]\d\S*\s|[#*]|\s*$")  # relations, events, attributes and notes
_LINE_END = re.compile(r"\r*\n|\r")
_PASSAGE = re.compile(r"^([^|\s]+)\|([a-z][a-z_0-9]*)\|(.*)", re.MULTILINE)
_MENTION = re.compile(r"\S+\t([0-9]{1,12})\t([0-9]{1,12})\t([^\t]*)(?:\t([^\t]*).*)?")
_RELATION = re.compile(r"\S+\t[A-Za-z][^\t]*\t")


def _is_brat(file: DataFile) -> bool:
    return file.labels is not None and file.labels.name.endswith(".ann")


def _read_brat(file: DataFile, options: ReadOptions) -> RawCorpus:
    if file.labels is None:
        raise FileError(file.name, None, "brat's files come in pairs. Give NAME.txt beside NAME.ann.")
    raw = RawCorpus(file.name, notes=["brat standoff"])
    bound = []
    for number, line in enumerate(file.labels.lines, 1):
        if match := _TEXT_BOUND.fullmatch(line.strip("\ufeff \t")):
            edges = list(map(int, re.findall("[0-9]+", match[2])))
            bound.append((match[1], edges, match[3] or None, (file.labels.name, number)))
        elif not _OTHER_ANNOTATION.match(line):
            message = (
                f"{excerpt(line)} is no annotation of brat. Write T1, a tab, PER 0 3, a tab, and the text."
            )
            raise FileError(file.labels.name, number, message)
    text = file.text
    # brat counts a byte order mark, unless an editor added it afterwards.
    if file.has_byte_order_mark and any(text[edges[0] - 1 : edges[1] - 1] == q for _, edges, q, _ in bound):
        text = "\ufeff" + text
    spans, dropped = [], []
    for label, edges, quote, origin in bound:
        # It also breaks a span at each line end, which leaves only white space between the fragments.
        if not any(text[end:start].strip() for end, start in list(pairwise(edges))[1::2]):
            spans.append(RawSpan(edges[0], edges[-1], label, quote, origin=origin))
            continue
        spans += [RawSpan(a, b, UNLABELLED, origin=origin) for a, b in list(pairwise(edges))[::2]]
        dropped.append(edges[0])
        raw.tally("discontinuous span", "read as not labelled", Place(1), example=f"{label} {excerpt(quote)}")
    starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
    lines = [(start, number) for number, start in enumerate(starts, 1)]
    fields = {"id": PurePath(file.name).stem}
    raw.texts.append(AnnotatedText(text, spans, Place(1), fields, lines, dropped=dropped))
    raw.tally("text", "with no span in its .ann read as free of entities", Place(1), not spans)
    return raw


def _is_pubtator(file: DataFile) -> bool:
    """A title; but not `today|t|O`, a word with two tags, whose next line starts with another word."""
    first, _, rest = file.head.lstrip().partition("\n")
    title = _PASSAGE.match(first)
    if title is None or title[2] != "t":
        return False
    return rest.lstrip().startswith((f"{title[1]}|a|", f"{title[1]}\t")) or (
        " " in title[3] and "|" not in title[3]
    )


def _read_pubtator(file: DataFile, options: ReadOptions) -> RawCorpus:
    raw = RawCorpus(file.name, notes=["PubTator"])
    articles: list[tuple[str, list[tuple[str, int]], list[RawSpan]]] = []
    for number, line in enumerate(file.lines, 1):
        if passage := _PASSAGE.fullmatch(line.rstrip("\t")):
            if passage[2] == "t" or not articles:
                articles.append((passage[1], [], []))
            articles[-1][1].append((passage[3], number))
        elif articles and (mention := _MENTION.fullmatch(line)):
            start, end, quote, label = mention.groups("")
            span = RawSpan(
                int(start), int(end), label.strip() or None, quote or None, origin=(file.name, number)
            )
            articles[-1][2].append(span)
        elif line.strip() and not (articles and _RELATION.match(line)):
            message = "is neither ID|t|title, ID|a|abstract, nor ID, start, end, text and type between tabs."
            raise FileError(file.name, number, f"{excerpt(line)} {message} Mend or remove it.")
    for name, passages, spans in articles:
        texts, numbers = [text for text, _ in passages], [number for _, number in passages]
        if len(texts) > 1 and _has_added_blanks(texts, spans):
            texts = [text.rstrip() for text in texts]
        starts = list(accumulate((len(text) + 1 for text in texts[:-1]), initial=0))
        lines = list(zip(starts, numbers, strict=True))
        article = AnnotatedText(" ".join(texts), spans, Place(numbers[0]), {"id": name}, lines)
        article.sentence_starts = starts
        raw.texts.append(article)
    return raw


def _has_added_blanks(passages: list[str], spans: list[RawSpan]) -> bool:
    """Whether blanks after the title came later than the offsets, which count one character there."""
    texts = " ".join(passages), " ".join(passage.rstrip() for passage in passages)
    as_it_is, trimmed = (sum(text[span.start : span.end] == span.quote for span in spans) for text in texts)
    return trimmed > as_it_is


BRAT = Format("brat", _is_brat, _read_brat)
PUBTATOR = Format("pubtator", _is_pubtator, _read_pubtator)
