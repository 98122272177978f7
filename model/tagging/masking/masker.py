"""Masks documents: first all of a document's names are learned, and then its texts are rewritten."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.data_utils.schemes import to_spans
from chaintag.data_utils.text.normalizing import Normalizer
from chaintag.data_utils.text.normalizing_rules import SEARCHING
from chaintag.errors import ChaintagError
from chaintag.model.core.chain_model import ChainModel
from chaintag.model.core.windows import split_like
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.tagging.masking.names import Key, Names, words_of
from chaintag.model.tagging.masking.patterns import Patterns, PatternSource
from chaintag.model.tagging.masking.rules import RULE_TYPES, rule_matches
from chaintag.model.tagging.masking.spans import MODEL, Found, pieces, union
from chaintag.model.tagging.threshold import with_threshold
from chaintag.model.tagging.tokenized import TokenizedSentence

_CACHE_SIZE = 100_000  # words
_USUAL_NAMES = ("maria", "peter", "garcia", "johnson", "ahmed")

Tokenize = Callable[[str], list[TokenizedSentence]]


class Name(NamedTuple):
    """An entity that the model has found."""

    start: int
    end: int
    label: str
    words: list[str]


class Document:
    """What the texts of one document share."""

    def __init__(self) -> None:
        self.names = Names()
        self._pseudonyms: dict[str, dict[Key, int]] = {}

    def pseudonym(self, span: Found) -> str:
        label, key = self.names.entity(span.key, span.label) if span.source >= MODEL else span[2:4]
        numbers = self._pseudonyms.setdefault(label, {})
        return f"{label}_{numbers.setdefault(key, len(numbers) + 1)}"


class Masker:
    """The options of one run, and its count of what it has masked."""

    def __init__(
        self,
        model: ChainModel,
        tokenize: Tokenize,
        threshold: float | None = None,
        types: Iterable[str] | None = None,
        pseudonyms: bool = False,
        patterns: PatternSource | None = None,
    ) -> None:
        if not model.info.has_entities:
            raise ChaintagError("Masking is for entity tags, and this model gives plain tags.")
        self._model, self._thresholded = model, with_threshold(model, threshold)
        self._tokenize, self._pseudonyms, self._patterns = tokenize, pseudonyms, Patterns(patterns)
        of_model = set(model.info.types)
        self._types = _checked_types(types, {*of_model, *RULE_TYPES, *self._patterns.types})
        self._needs_model = not self._types.isdisjoint(of_model)
        self._needs_rules = not self._types.isdisjoint(RULE_TYPES)
        self._common: dict[str, bool] = {}
        self.counts: Counter[str] = Counter()

    def mask_texts(self, texts: Sequence[str]) -> list[str]:
        """Each text is a document."""
        masked = []
        for text, names in zip(texts, self.names_in_texts(texts), strict=True):
            document = Document()
            masked.append(self.mask(text, self.learn(names, document), document))
        return masked

    def names_in_texts(self, texts: Sequence[str]) -> list[list[Name]]:
        return self.names_in([self._tokenize(text) if self._needs_model else [] for text in texts])

    def names_in(self, windows: Sequence[Sequence[TokenizedSentence]]) -> list[list[Name]]:
        """The model's entities of the wanted types. Give many windows at once, for speed."""
        if not self._needs_model:
            return [[] for _ in windows]
        tags = best_tags(self._thresholded, [[sentence.tokens for sentence in each] for each in windows])
        found = [
            [
                _name(sentence, *span)
                for sentence, its_tags in zip(window, window_tags, strict=True)
                if its_tags.count(OUTSIDE) < len(its_tags)
                for span in to_spans(its_tags)
                if span.label in self._types
            ]
            for window, window_tags in zip(windows, split_like(tags, windows), strict=True)
        ]
        self._find_common(name for names in found for name in names)
        return found

    def _find_common(self, names: Iterable[Name]) -> None:
        """A word is common if the model takes it for no name when it stands alone, in lower case."""
        if len(self._common) > _CACHE_SIZE:
            self._common.clear()
        words = {word.lower() for name in names for word in name.words}
        unknown = sorted({*words, *_USUAL_NAMES} - self._common.keys()) if words else []
        tags = best_tags(self._model, [[[word]] for word in unknown])
        self._common |= {word: tag == OUTSIDE for word, (tag,) in zip(unknown, tags, strict=True)}

    def learn(self, names: Iterable[Name], document: Document) -> list[Found]:
        """Adds names from the latest call of `names_in` to a document, and gives their spans."""
        return [
            Found(start, end, label, document.names.add(words, label, self._is_common), MODEL)
            for start, end, label, words in names
        ]

    def _is_common(self, word: str, of_person: bool) -> bool:
        """A model that finds no names in lower case would call every surname common."""
        if of_person and 2 * sum(map(self._common.__getitem__, _USUAL_NAMES)) > len(_USUAL_NAMES):
            return False
        return self._common.get(word.lower(), False)

    def mask(self, text: str, entities: list[Found], document: Document, field: str = "") -> str:
        return self.replaced(text, self.spans(text, entities, document, field), document)

    def spans(self, text: str, entities: list[Found], document: Document, field: str = "") -> list[Found]:
        """All that is masked in a text: the model's entities, their mentions, and the rules' matches."""
        view = _normalizer()(text)
        found = self._patterns.matches(view.text) if self._patterns.types else []
        if self._needs_rules:
            found += rule_matches(view.text, field)
        found = [span for span in found if span.label in self._types]
        if document.names:
            found += document.names.mentions(view.text)
        if view.steps:
            starts, ends = (
                view.starts([span.start for span in found]),
                view.ends([span.end for span in found]),
            )
            found = [
                Found(start, end, *span[2:]) for start, end, span in zip(starts, ends, found, strict=True)
            ]
        places = {span[:2] for span in entities}
        found = [span for span in found if span.source < MODEL or span[:2] not in places]
        return union(piece for span in entities + found for piece in pieces(text, span))

    def replaced(self, text: str, spans: list[Found], document: Document, start: int = 0) -> str:
        """The text from `start` on, with a placeholder for each span."""
        parts: list[str] = []
        for span in spans:
            name = document.pseudonym(span) if self._pseudonyms else span.label
            parts += text[start : span.start], f"[{name}]"
            start = span.end
            self.counts[name.rpartition("_")[0] if self._pseudonyms else name] += not span.continues
        return "".join(parts) + text[start:]


@cache
def _normalizer() -> Normalizer:
    return Normalizer(SEARCHING)


def _name(sentence: TokenizedSentence, first: int, after: int, label: str) -> Name:
    text = _normalizer()(" ".join(sentence.tokens[first:after])).text
    words = [text] if "://" in text else words_of(text)  # the parts of a URL are in every other one
    return Name(sentence.offsets[first][0], sentence.offsets[after - 1][1], label, words)


def _checked_types(types: Iterable[str] | None, known: set[str]) -> set[str]:
    if types is None:
        return known
    wanted = [types] if isinstance(types, str) else list(types)
    listed = f"The types are {', '.join(sorted(known))}."
    if not wanted:
        raise ChaintagError(f"No type is given, so nothing would be masked. {listed}")
    for name in wanted:
        if not isinstance(name, str) or name not in known:
            raise ChaintagError(f"Unknown type {name!r:.60}. {listed}")
    return set(wanted)
