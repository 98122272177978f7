"""Rows of cells, one token a row: which column holds the words, and which the tags?"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from operator import itemgetter
from sys import intern

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED
from chaintag.data_utils.formats.entity_layers import Layer, which_layer
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.limits import MAX_COLUMNS
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.records.names import plain_name
from chaintag.data_utils.schemes import split_tag
from chaintag.data_utils.tag_spellings import UNTYPED, entity_spellings
from chaintag.data_utils.trainable import sentence_as_token
from chaintag.errors import FileError
from chaintag.wording import excerpt

WORD_NAME = re.compile(r"(word|token|form|text|char|character)s?")
_TAG_NAME = re.compile(
    r"(ner|ne|pos|bio|iob2?|gold|entity)?(tag|label)s?|ner|ne|[ux]?pos|bio|iob2?|entity|class"
)
_INDEX = re.compile(r"\d+([-.]\d+)?")
_NUMBER = re.compile(r"-?[0-9]+([.,:/T-][0-9]+)*")
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_LANGUAGE_PREFIX = re.compile(r"[a-z]{2,3}(-[a-z]+)*:")
_CHUNK_TYPES = {"NP", "VP", "PP", "NC", "VC", "PC"}
_CHARACTER_AND_PLACE = re.compile(r"(.{1,2}?)[0-9]{1,2}")
_ENDS_SENTENCE = re.compile("EndOfSentence|PySBDSegment")


def is_header(cells: Sequence[str]) -> bool:
    names = [plain_name(cell) for cell in cells]
    return any(map(WORD_NAME.fullmatch, names)) and any(map(_TAG_NAME.fullmatch, names))


def interned(cells: Iterable[str]) -> tuple[str, ...]:
    """A row whose strings are stored once, however often they occur."""
    return tuple(map(intern, cells))


def _filled_down(above: str, cell: str) -> str:
    return cell or above


def _spellings(cells: list[str]) -> dict[str, str] | None:
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        counts[cell.strip(" ")] += count
    return entity_spellings(counts) if any(counts) else None


class Table:
    def __init__(self, file: str, width: int, names: Sequence[str] = ()) -> None:
        if width > MAX_COLUMNS:
            raise FileError(file, 1, f"over the limit of {MAX_COLUMNS} columns. Write one token a line.")
        self.raw = RawCorpus(file)
        self.names = [name.strip(' "') for name in names]
        self.width = width
        self.is_ragged = False  # only the tokens of nested entities have further columns
        self._rows: list[Sequence[str]] = []

    def add_sentence(self, rows: Sequence[Sequence[str]], lines: Sequence[int]) -> None:
        self.raw.end_sentence(lines)
        self._rows += rows

    @cached_property
    def columns(self) -> list[list[str]]:
        """The cells by column, once every sentence has been added."""
        rows, self._rows = self._rows, []
        if self.is_ragged:
            self.width = max(map(len, rows))
            rows = [(*row, *[OUTSIDE] * (self.width - len(row))) for row in rows]
        return [list(map(itemgetter(index), rows)) for index in range(self.width)]

    def unquote(self) -> None:
        """Undo a spreadsheet's quoting, where it is certain: elsewhere `"` is a token."""
        for column in self.columns:
            cells = set(column)
            quoted = {cell: _QUOTED.fullmatch(cell) for cell in cells if cell[:1] == '"'}
            if all(quoted.values()) and ('""""' in cells or len(quoted) == len(cells - {""}) > 1):
                bare = {cell: match[1].replace('""', '"') for cell, match in quoted.items() if match}
                column[:] = [bare.get(cell, cell) for cell in column]

    def select(
        self, options: ReadOptions, default_tags: int | None = None, default_words: int | None = None
    ) -> RawCorpus:
        """Choose the two columns, and say which."""
        raw = self.raw
        if not raw.lines:
            return raw
        words = (
            default_words if options.word_column is None else self.find(options.word_column, "--word-column")
        )
        tags = default_tags if options.column is None else self.find(options.column, "--column")
        if tags is None:
            tags = self._tag_column(words)
        if words is None:
            words = self._word_column(tags)
        if words == tags:
            message = f"{self.describe(tags)} cannot be both words and tags. See --column and --word-column."
            raise FileError(raw.file, None, message)
        if not any(self.columns[words]):
            raise raw.error_at(0, f"{self.describe(words)} has no words. Choose another with --word-column.")
        raw.tokens, raw.tags = self.columns[words], self.columns[tags]
        if options.column is None and options.word_column is None:
            self._refuse_swapped(words, tags)
            self._refuse_whole_sentences()
            raw.is_guess = tags not in self._named(_TAG_NAME)
        raw.notes.insert(0, f"words from {self.describe(words)}, tags from {self.describe(tags)}")
        self._strip_language_prefix()
        self._strip_places_in_words()
        return raw

    def split_by_numbers(self) -> None:
        """Where nothing else parts the sentences, follow a first column that numbers them or their tokens."""
        first = self.columns[0]
        if self.width < 3 or len(self.raw.sentence_ends) != 1:
            return
        if not all(re.fullmatch("[0-9]{0,12}", cell) for cell in first) or not first[0]:
            return
        numbers: list[str] = list(accumulate(first, _filled_down))
        steps = [int(following) - int(number) for number, following in pairwise(numbers)]
        step_inside = 0 if 2 * steps.count(0) >= len(steps) else 1
        if 2 * steps.count(step_inside) >= len(steps):
            ends = [end for end, step in enumerate(steps, 1) if (step < 1 if step_inside else step)]
            self.raw.sentence_ends = [*ends, len(first)]

    def split_by_flags(self) -> None:
        """HIPE's empty lines part documents, and a flag in its MISC column ends a sentence."""
        if self.names[-1:] != ["MISC"]:
            return
        flags = set(filter(_ENDS_SENTENCE.search, set(self.columns[-1])))
        if flags:
            raw = self.raw
            raw.document_starts.update(start for start, _ in raw.sentence_bounds())
            ends = (end for end, cell in enumerate(self.columns[-1], 1) if cell in flags)
            raw.suggested_ends.update(ends)

    def describe(self, index: int) -> str:
        return f"column {index + 1}" + (
            f" ({self.names[index]})" if any(self.names[index : index + 1]) else ""
        )

    def find(self, choice: int | str, option: str) -> int:
        """The index of the column that a user chose."""
        numbers = [str(number + 1) for number in range(self.width)]
        if str(choice) in numbers:
            return int(choice) - 1
        if choice in self.names:
            return self.names.index(str(choice))
        names = [plain_name(name) for name in self.names]
        if plain_name(str(choice)) in names and not str(choice).lstrip("-").isdigit():
            return names.index(plain_name(str(choice)))
        offer = f"a number from 1 to {len(numbers)}" + (
            f", or one of {', '.join(self.names)}" if names else ""
        )
        raise FileError(self.raw.file, None, f"{option} {choice} is no column of this file. Give {offer}.")

    def _named(self, pattern: re.Pattern[str]) -> list[int]:
        return [index for index, name in enumerate(self.names) if pattern.fullmatch(plain_name(name))]

    def _entity_types(self, index: int) -> set[str] | None:
        """The types in a column, or `None` if it holds no entity tags."""
        head = self.columns[index][:1000]
        if len(set(head)) > 20 and _spellings(head) is None:
            return None  # words and features are not worth counting to the end
        spellings = _spellings(self.columns[index])
        return None if spellings is None else {split_tag(tag)[1] for tag in spellings.values()} - {""}

    def _tag_column(self, words: int | None) -> int:
        candidates = [index for index in range(self.width) if index != words]
        types = {index: found for index in candidates if (found := self._entity_types(index)) is not None}
        if len(types) > 1 or not types.get(0):
            types.pop(0, None)  # tags come first only where no other column can be them
        if not types:
            named = [index for index in self._named(_TAG_NAME) if index != words]
            return (named or [index for index in candidates if any(self.columns[index])] or candidates)[-1]
        # Chunks, and bare B and I as for word breaks, are features of the layers that follow them.
        last = max(types)
        layers = [
            at for at in types if at == last or not (types[at] & _CHUNK_TYPES or types[at] == {UNTYPED})
        ]
        filled = [at for at in layers if types[at]]
        if len(filled) < 2:
            return (filled or layers)[-1]
        offered = {at: self._layer(at, types[at]) for at in layers}
        largest = max(filled, key=lambda at: offered[at].size)
        is_apart = not any(types[at] & types[largest] for at in filled if at != largest)
        if is_apart and [at for at in self._named(_TAG_NAME) if at in filled] == [largest]:
            return largest
        raise which_layer(self.raw.file, offered.values())

    def _layer(self, index: int, types: set[str]) -> Layer:
        spellings = _spellings(self.columns[index]) or {}
        tagged = sum(
            spellings.get(cell.strip(" ")) not in (OUTSIDE, UNLABELLED)
            for cell in self.columns[index]
            if cell
        )
        return Layer(str(index + 1), tagged, types, "".join(self.names[index : index + 1]))

    def _word_column(self, tags: int) -> int:
        candidates = [index for index in range(self.width) if index != tags]
        named = sorted(self._named(WORD_NAME), key=lambda index: plain_name(self.names[index]) == "text")
        for index in named:
            if index != tags:
                return index
        words = next((index for index in candidates if not self._is_index(index)), candidates[0])
        if not re.search("[0-9]", self.columns[words][0]):
            return words
        cells = set(self.columns[words]) - {""}
        are_ids = self._is_index(words) and all(re.search("[0-9]", cell) for cell in cells)
        if len(cells) > 1 and (are_ids or all(map(_NUMBER.fullmatch, cells))):
            message = f"no column holds words: {self.describe(words)} has ids, such as {excerpt(min(cells))}."
            raise self.raw.error_at(0, f"{message} Add the words, or name their column with --word-column.")
        return words

    def _is_index(self, index: int) -> bool:
        """Whether a column numbers the tokens, or names their sentence or document."""
        column = self.columns[index]
        if all(_INDEX.fullmatch(cell.strip(" ")) for cell in column[:9]) and all(
            _INDEX.fullmatch(cell.strip(" ")) for cell in set(column)
        ):
            return len(column) >= 5 or column[0].strip(" ") in ("0", "1")
        return len(column) >= len(self.raw.sentence_ends) + 3 and all(
            set(column[start:end]) <= {column[start], ""} for start, end in self.raw.sentence_bounds()
        )

    def _refuse_swapped(self, words: int, tags: int) -> None:
        tag_count = len(set(self.raw.tags))
        if tag_count > 30 and tag_count > 2 * len(set(self.raw.tokens)) and not self._entity_types(tags):
            message = (
                f"{self.describe(tags)} has {tag_count:,} different values, "
                f"and looks more like words than {self.describe(words)} does. "
                "Say which is which with --word-column and --column."
            )
            raise self.raw.error_at(0, message)

    def _refuse_whole_sentences(self) -> None:
        sample = self.raw.tokens[:100]
        are_spaced = 2 * sum(token.strip(" ").count(" ") > 1 for token in sample) > len(sample) > 1
        # Short texts with a class each: nothing parts sentences, and no tag marks an entity.
        if len(self.raw.sentence_ends) == 1 and _spellings(self.raw.tags[:100]) is None:
            are_spaced |= 2 * sum(" " in token.strip(" ") for token in sample) > len(sample) > 2
        if example := sample[0] if are_spaced else sentence_as_token(self.raw.tokens):
            message = (
                f"{excerpt(example)} is a sentence, not a token. Write one token a row, with its tag. "
                "If a labelling tool wrote this, give its JSON export instead: it has the exact spans."
            )
            raise self.raw.error_at(self.raw.tokens.index(example), message)

    def _strip_language_prefix(self) -> None:
        """WikiANN writes `en:Paris`."""
        tokens = self.raw.tokens
        match = _LANGUAGE_PREFIX.match(tokens[0])
        if match and len(tokens) > 2 and all(token.startswith(match[0]) for token in tokens):
            tokens[:] = [intern(token[match.end() :]) for token in tokens]
            self.raw.notes.append(f"dropped the language prefix {match[0]!r} from every word")

    def _strip_places_in_words(self) -> None:
        """Weibo NER writes each character with its place in the word, from 0."""
        tokens = self.raw.tokens
        if not tokens[0].endswith("0") or len(tokens) < 2:
            return
        matches = {token: _CHARACTER_AND_PLACE.fullmatch(token) for token in set(tokens)}
        bare = {token: intern(match[1]) for token, match in matches.items() if match}
        if len(bare) > 0.98 * len(matches) and 2 * sum(map(str.isascii, bare)) < len(bare):
            tokens[:] = map(bare.get, tokens, tokens)
            self.raw.notes.append("dropped from every character the number of its place in the word")
