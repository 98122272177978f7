"""The words, entities and sentences of the training data, to tell known from unknown in an evaluation."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from functools import cached_property

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.scored_spans import gold_spans, mention


def sentence_key(tokens: Iterable[str]) -> str:
    """A short digest, the same for copies of a sentence in another letter case or tokenized differently."""
    import hashlib

    text = "".join(tokens).casefold().encode(errors="surrogatepass")
    return hashlib.blake2b(text, digest_size=6).hexdigest()


class Seen:
    """Words and entities are spelled exactly: `PARIS` is unknown if training had only `Paris`."""

    def __init__(self, words: Iterable[str], entities: Iterable[str], sentences: Iterable[str] = ()) -> None:
        self._parts = {
            "words": frozenset(words),
            "entities": frozenset(entities),
            "sentences": frozenset(sentences),
        }

    @property
    def words(self) -> frozenset[str]:
        return self._parts["words"]

    @property
    def entities(self) -> frozenset[str]:
        """The tokens of each, joined by spaces."""
        return self._parts["entities"]

    @property
    def sentences(self) -> frozenset[str]:
        """The `sentence_key` of each. Models of format 1 have none."""
        return self._parts["sentences"]

    @staticmethod
    def from_corpus(corpus: Corpus) -> Seen:
        sentences = corpus.sentences
        with_entities = sentences if corpus.has_entities else []
        return Seen(
            (word for sentence in sentences for word in sentence.tokens),
            (mention(each.tokens, span) for each in with_entities for span in gold_spans(each.tags)),
            (sentence_key(sentence.tokens) for sentence in sentences),
        )

    def __or__(self, other: Seen) -> Seen:
        return Seen(**{name: part | other._parts[name] for name, part in self._parts.items()})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Seen) and self._parts == other._parts

    def to_json(self) -> dict[str, list[str]]:
        return {name: sorted(part) for name, part in self._parts.items()}


class StoredSeen(Seen):
    """Parsed on first use, since tagging never needs it. It holds the bytes, as the folder may go."""

    def __init__(self, content: bytes, damaged: Exception, decrypt: Callable[[bytes], bytes] = bytes) -> None:
        self._content, self._damaged, self._decrypt = content, damaged, decrypt

    @cached_property
    def _parts(self) -> dict[str, frozenset[str]]:  # type: ignore[override]
        try:
            return Seen(**json.loads(self._decrypt(self._content)))._parts
        except (ValueError, TypeError) as error:
            raise self._damaged from error
