"""Formats with one sentence a line: `word/TAG` items, or the words and their tags apart."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise, zip_longest

from chaintag.data_utils.formats.annotated_text import AnnotatedText, Place, RawSpan
from chaintag.data_utils.formats.annotations import joined_offsets
from chaintag.data_utils.formats.columns import sample_rows, split_on_blanks
from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.table import Table, interned
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.tag_spellings import looks_like_entity_tag
from chaintag.data_utils.text.word_edges import UNSPACED
from chaintag.errors import FileError
from chaintag.wording import counted, excerpt

_COMPOUND = re.compile(r"(?<!\S)\[((?:[^\s\[\]]+/\w+ +)+[^\s\[\]]+/\w+)\]/?[a-z]+(?!\S)")  # People's Daily


def find_separator(lines: list[str]) -> str | None:
    """The character that joins most words to their tags: `/`, or else `|` or `_`."""
    sample = sample_rows(lines, 50) or lines[:50]
    items = [item for line in sample for item in split_on_blanks(line[:10_000])]
    for separator in "/|_":
        if 3 * sum(separator in item[1:-1] for item in items) > 2 * len(items):
            return separator
    return None


def _read_slashed(data: DataFile, options: ReadOptions) -> RawCorpus:
    """The tag follows the last separator, so `1-1/2/cd` is the word `1-1/2`."""
    lines, file = data.lines, data.name
    if _COMPOUND.search(data.head):
        lines = [_COMPOUND.sub(r"\1", line) for line in lines]
    separator = find_separator(lines) or "/"
    is_comment = re.compile(rf"#[^ \t{re.escape(separator)}]*([ \t]|$)").match
    numbered = [
        (number, line) for number, line in enumerate(lines, 1) if line.strip() and not is_comment(line)
    ]
    title = numbered.pop(0)[1] if len(numbered) > 1 and _is_title(numbered[0][1], separator) else None
    first_items = [item for _, line in numbered[:200] for item in split_on_blanks(line)]
    # `word/POS/chunk` has more fields, in every item.
    ends_in_entities = all(looks_like_entity_tag(item.rpartition(separator)[2]) for item in first_items)
    is_sure = len(first_items) >= 10 or separator == "|" or (ends_in_entities and len(first_items) > 2)
    cuts = max(1, min((item.count(separator) for item in first_items), default=1)) if is_sure else 1
    table = Table(file, cuts + 1)
    cut = lru_cache(maxsize=200_000)(lambda item: interned(item.rsplit(separator, cuts)))
    for number, line in numbered:
        rows = list(map(cut, split_on_blanks(line)))
        if min(map(len, rows)) <= cuts:
            item = next(separator.join(row) for row in rows if len(row) <= cuts)
            fix = f"Write word{separator}TAG, or word{separator}? without one."
            message = f"the tag of {excerpt(item)} is missing. {fix}"
            raise FileError(file, number, message)
        table.add_sentence(rows, [number] * len(rows))
    _join_single_items(table.raw)
    if cuts == 1 and _are_chunks(*(column[:1000] for column in table.columns)):
        return _from_chunks(table)
    raw = table.select(options, default_tags=1 if cuts == 1 else None, default_words=0)
    if cuts == 1:
        raw.notes = [f"one sentence a line, as word{separator}TAG"]
    if title:
        raw.notes.append(f"took the top line for a heading: {excerpt(title)}")
    return raw


def _are_chunks(pieces: list[str], tags: list[str]) -> bool:
    """In MSRA's corpus, all that stands between two entities is one item with the tag `o`."""
    outside = [piece for piece, tag in zip(pieces, tags, strict=True) if tag in ("o", "O")]
    return len(UNSPACED.findall("".join(outside))) > 3 * len(outside) > 0


def _from_chunks(table: Table) -> RawCorpus:
    raw = RawCorpus(table.raw.file, notes=["an example a line, as chunks of text with their labels"])
    for first, after in table.raw.sentence_bounds():
        pieces, labels = (column[first:after] for column in table.columns)
        spans = [
            RawSpan(*edges, label) for edges, label in zip(joined_offsets(pieces, 0), labels, strict=True)
        ]
        place = Place(table.raw.lines[first])
        raw.texts.append(AnnotatedText("".join(pieces), spans, place, convention="characters"))
    return raw


def _is_title(line: str, separator: str) -> bool:
    items = split_on_blanks(line)
    return 3 * sum(separator in item for item in items) < len(items)


def _join_single_items(raw: RawCorpus) -> None:
    """With one item a line and empty lines between groups of them, the groups are the sentences."""
    if len(raw.sentence_ends) == len(raw.lines):
        ends = [end for end, (line, following) in enumerate(pairwise(raw.lines), 1) if following > line + 1]
        if ends:
            raw.sentence_ends = [*ends, len(raw.lines)]


def _read_parallel(words: DataFile, options: ReadOptions) -> RawCorpus:
    assert words.labels is not None
    raw = RawCorpus(words.labels.name, notes=["parallel files of words and tags"])
    return _add_pairs(raw, zip_longest(words.lines, words.labels.lines, fillvalue=""), f" of {words.name}")


def _has_tags_after_tab(file: DataFile) -> bool:
    halves = [[split_on_blanks(half) for half in row.split("\t")] for row in sample_rows(file.lines, 20)]
    tagged = [row[1] for row in halves if len(row) == 2 and len(row[0]) == len(row[1]) > 1]
    return 2 * sum(all(map(looks_like_entity_tag, tags)) for tags in tagged) > len(halves)


def _read_tags_after_tab(file: DataFile, options: ReadOptions) -> RawCorpus:
    raw = RawCorpus(file.name, notes=["one sentence a line, with its tags after a tab"])
    return _add_pairs(raw, (line.partition("\t")[::2] for line in file.lines), "")


def _add_pairs(raw: RawCorpus, pairs: Iterable[tuple[str, str]], where: str) -> RawCorpus:
    for number, pair in enumerate(pairs, 1):
        tokens, tags = map(split_on_blanks, pair)
        if len(tokens) != len(tags):
            message = f"{counted(len(tags), 'tag')} for the {counted(len(tokens), 'word')} on this line"
            raise FileError(raw.file, number, f"{message}{where}. Give each word one tag.")
        raw.add_sentence(tokens, tags, number)
    return raw


SLASH = Format("slash", lambda file: find_separator(file.lines), _read_slashed)
PARALLEL = Format(None, lambda file: file.labels, _read_parallel)
TAGS_AFTER_TAB = Format(None, _has_tags_after_tab, _read_tags_after_tab)
