"""Finds a corpus's conventions in its tokens.

Each one is a vote between the tokens that keep something whole and the rows of tokens that split it.
Where the corpus shows neither, the conventions that it starts from hold.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

import regex

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.rare_words import common_words
from chaintag.data_utils.text import conventions as shapes
from chaintag.data_utils.text import word_rules
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.tokens import TokenizerConfig

_MAX_WORDS = 150  # of each list, which becomes a pattern
_MAX_OPENERS = 40
_MAX_HARMLESS = 4  # letters of a rare word that is kept if it is no name, as `bzw.` and `dell'`
_WORD_LISTS = "abbreviations bare_abbreviations prefixes suffixes bound_prefixes links openers continuations"
_SPACED_MARKS = "-/&+"  # people type these between spaces too, so a token of one says less
_OUTER_MARKS = '.,:@"'  # between two words, these had a space beside them, so they say still less
_NEVER_AT_EDGES = "*_`~"  # markup

_CHARACTER_KINDS = {
    shapes.UNSPACED: regex.compile(rf"(?=\p{{L}}){word_rules.UNSPACED_LETTER}"),
    shapes.LETTERS: regex.compile(rf"(?=\p{{L}}){word_rules.LETTER}"),
    shapes.DIGITS: regex.compile(word_rules.DIGIT),
}
_LETTER, _DIGIT = regex.compile(word_rules.LETTER), regex.compile(word_rules.DIGIT)
_MARK = regex.compile(r"[\p{P}\p{S}]")
_PLAIN_MARKS = str.maketrans("\u2019\u2010\u2011", "'--")
_ADDRESS = regex.compile(r"://|^www\.|.@.*\.|&#?\w+;")
_WORD = rf"{word_rules.LETTER}+"
_IS_WORD = regex.compile(_WORD).fullmatch
_WORDS_IN = regex.compile(_WORD).findall
_SUFFIX = regex.compile(rf"n't|'{_WORD}|(?:-t)?-{_WORD}").fullmatch
_PREFIX = regex.compile(rf"{_WORD}['-]").fullmatch
_DOTTED = regex.compile(r"(?:\p{L}\p{L}?\.)+\p{L}\p{L}?").fullmatch


def learn_tokenizer(
    corpus: Corpus, name: str = "default", base: TokenizerConfig | None = None
) -> TokenizerConfig:
    """The tokenizer config for this corpus. `base` is that of the model that training starts from."""
    if name != "default":
        return TokenizerConfig(name, Conventions().to_json())
    if tokenized_by := corpus.tokenized_by:  # tokenize raw text as the corpus's own text was
        known = tokenized_by.conventions
        return TokenizerConfig(
            tokenized_by.name, None if known is None else Conventions.from_json(known).to_json()
        )
    known = base.conventions if base and base.name == name else None
    return TokenizerConfig(
        name, learn_conventions(corpus, Conventions.from_json(known) if known else None).to_json()
    )


def learn_conventions(corpus: Corpus, known: Conventions | None = None) -> Conventions:
    """`known` are those of the model that training starts from."""
    if known is None:  # a tagger cannot have learned what to do with a hyphen that it never saw alone
        known = replace(Conventions(), glued=(*Conventions().glued, "a-a"), prefixes=())
    rows = _Rows(corpus)
    characters = _single_characters(rows.counts, known)
    if shapes.LETTERS in characters:
        return replace(known, characters=characters)
    suffixes, prefixes = _clitics(rows, known)
    glued = _glued(rows, known, {*suffixes, *prefixes})
    abbreviations, bare = _abbreviations(rows, known)
    found = Conventions(
        glued=glued,
        characters=characters,
        abbreviations=abbreviations,
        bare_abbreviations=bare,
        prefixes=prefixes,
        suffixes=suffixes,
        bound_prefixes=() if "a-a" in glued else _bound_prefixes(rows, known),
        links=_links(rows, known),
        openers=_openers(corpus, known),
        continuations=known.continuations,
    )
    return _without_rare_words(replace(found, continuations=_continuations(corpus, found)), corpus, known)


def _without_rare_words(found: Conventions, corpus: Corpus, known: Conventions) -> Conventions:
    """A model spells its conventions, and is handed on."""
    common = common_words(corpus, _spelled_parts)
    outside_entities = {
        token
        for sentence in corpus.sentences
        for token, tag in zip(sentence.tokens, sentence.tags, strict=True)
        if tag[:2] not in ("B-", "I-")
    }
    for token in outside_entities:
        if token == token.lower():
            common.update(part for part in _spelled_parts(token) if len(part) <= _MAX_HARMLESS)
    listed = {word for name in _WORD_LISTS.split() for word in getattr(known, name)}
    kept = {
        name: tuple(
            word for word in getattr(found, name) if word in listed or common.issuperset(_spelled_parts(word))
        )
        for name in _WORD_LISTS.split()
    }
    return replace(found, **kept)


def _spelled_parts(token: str) -> list[str]:
    return [token.lower()] if token.isalpha() else _WORDS_IN(token.lower())


class _Rows:
    """Counts of tokens in lower case, and of the marks that stand alone, with their neighbours."""

    def __init__(self, corpus: Corpus) -> None:
        self.counts: Counter[str] = Counter()
        self.last: Counter[str] = Counter()
        self.marks: Counter[tuple[str, str, str]] = Counter()  # "" beyond the sentence
        self.in_entities: set[tuple[str, str, str]] = set()
        as_written = Counter(token for sentence in corpus.sentences for token in sentence.tokens)
        plain = {token: token.lower().translate(_PLAIN_MARKS) for token in as_written} | {"": ""}
        for token, count in as_written.items():
            self.counts[plain[token]] += count
        self.as_written = as_written
        marks = {token for token in as_written if _MARK.fullmatch(token)}
        for sentence in corpus.sentences:
            tokens = ["", *sentence.tokens, ""]
            self.last[plain[tokens[-2]]] += 1
            for at in (at for at, token in enumerate(tokens) if token in marks):
                row = plain[tokens[at - 1]], plain[tokens[at]], plain[tokens[at + 1]]
                self.marks[row] += 1
                if sentence.tags[at - 1].startswith("I-"):
                    self.in_entities.add(row)

    def in_lower_case(self, word: str) -> bool:
        return word in self.as_written or word.replace("'", "\u2019") in self.as_written


@lru_cache(maxsize=4096)
def _shape(character: str) -> str:
    """`a`, `0`, the mark itself, or a space for anything else."""
    if _MARK.match(character):
        return character
    return "a" if _LETTER.match(character) else "0" if _DIGIT.match(character) else " "


def _single_characters(counts: Counter[str], known: Conventions) -> tuple[str, ...]:
    alone: Counter[str] = Counter()
    together: Counter[str] = Counter()
    for token, count in counts.items():
        for kind, pattern in _CHARACTER_KINDS.items():
            if pattern.match(token):
                (together if pattern.search(token, 1) else alone)[kind] += count
    single = [kind for kind in _CHARACTER_KINDS if alone[kind] > 19 * together[kind]]
    unseen = [kind for kind in known.characters if not alone[kind] + together[kind]]
    # Single letters and digits are common in any text: they count where most tokens are single.
    if alone.total() <= 4 * together.total() or alone.total() == alone[shapes.DIGITS]:
        single = [kind for kind in single if kind == shapes.UNSPACED and alone[kind] >= 20]
    return tuple(kind for kind in _CHARACTER_KINDS if kind in single + unseen)


def _shapes_in(token: str) -> Iterator[str]:
    kinds = f" {''.join(map(_shape, token))} "
    for at in range(1, len(kinds) - 1):
        left, mark, right = kinds[at - 1], kinds[at], kinds[at + 1]
        if mark not in "a0 " and left in "a0 " and right in "a0 " and left + right != "  ":
            yield (left + mark + right).strip()


def _glued(rows: _Rows, known: Conventions, clitics: set[str]) -> tuple[str, ...]:
    """Distinct spellings vote, so that one common word, such as `e-mail`, makes no rule."""
    whole: Counter[str] = Counter()
    split: Counter[str] = Counter()
    for token in rows.counts:
        if token in clitics:
            whole.update(["a'a"] * rows.counts[token] * ("'" in token))
        elif not token.isalnum() and not _ADDRESS.search(token):
            whole.update(set(_shapes_in(token)))
            if token[-1] == ".":
                whole.update(_stop_shape(token[:-1]) * (rows.counts[token] - rows.last[token]))
    for row, count in rows.marks.items():
        before, mark, after = row
        left, right = _shape(before[-1:] or " "), _shape(after[:1] or " ")
        edges = [left + mark] * (left in "a0") + [mark + right] * (right in "a0")
        if len(edges) == 2:
            split[left + mark + right] += 3 if row in rows.in_entities and mark == "-" else 1
        split.update(edges)
        if mark == "." and (after or before.isdigit()):
            split.update(_stop_shape(before) * count)

    def is_glued(shape: str) -> bool:
        is_inner = len(shape) == 3
        if not is_inner and (set(shape) & set(_NEVER_AT_EDGES)):
            return False
        for_it = whole[shape] + 2 * (shape in known.glued)
        if is_inner and shape[1] in _SPACED_MARKS:
            for_it *= 3
        elif is_inner and shape[1] in _OUTER_MARKS and (shape in known.glued or for_it >= 5):
            for_it *= 10
        return (whole[shape] >= 2 or shape in known.glued) and for_it > split[shape]

    found = set(filter(is_glued, {*whole, *known.glued}))
    # Abbreviations and ordinals have rules of their own, and a corpus may lack any other full stop.
    if "a," not in found and split["a."] + split["a,"] + split["0."] + split["0,"] >= whole["a."] / 2:
        found -= {"a.", "0."}
    # What holds between letters is the best guess for `F-16` and `10-year`.
    if "a-a" in found:
        found |= {shape for shape in ("a-0", "0-a") if 3 * whole[shape] >= split[shape]}
    return tuple(sorted(found))


def _stop_shape(word: str) -> list[str]:
    """The shape, if any, that the word has with a full stop."""
    if len(word) <= 2 and word.isdigit():
        return [shapes.ORDINAL]
    return [shapes.INITIAL] if len(word) == 1 and word.isalpha() else [shapes.DOTTED] * bool(_DOTTED(word))


def _abbreviations(rows: _Rows, known: Conventions) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those that keep their full stop, and those that lose it."""
    split: Counter[str] = Counter()
    split_inside: Counter[str] = Counter()
    for (before, mark, after), count in rows.marks.items():
        if mark == ".":
            split[before] += count
            split_inside[before] += count * after[:1].isalnum()
    listed = {*known.abbreviations, *known.bare_abbreviations}
    kept, bare = Counter[str](), Counter[str]()
    for word in listed | {token[:-1] for token in rows.counts if token[-1] == "."} | set(+split_inside):
        whole = rows.counts[word + "."]
        if not _IS_WORD(word) or len(word) == 1:
            continue
        if word in listed:
            is_kept = whole + (word in known.abbreviations) / 2 > split[word] or whole > split_inside[word]
            (kept if is_kept else bare)[word] = rows.counts.total()
        elif whole > max(
            split[word], rows.last[word + "."], len(word) > 4, rows.counts[word] * len(word) / 4
        ):
            kept[word] = whole
        elif len(word) <= 4 and split_inside[word] > max(2, rows.counts[word] / 2):
            bare[word] = split_inside[word]
    # `Inc .` at the end of a sentence is no sign that the corpus splits it elsewhere.
    for word in [word for word in bare if word in known.abbreviations and not split_inside[word]]:
        kept[word] = bare.pop(word)
    return _commonest(kept), _commonest(bare)


def _clitics(rows: _Rows, known: Conventions) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Suffixes and prefixes that stand alone more often than they are part of a word."""
    attached: Counter[str] = Counter()
    for token, count in rows.counts.items():
        for mark in "'-":
            if mark in token[1:-1] and token != "n't":
                attached["n't" if token.endswith("n't") else token[token.rindex(mark) :]] += count
                attached[token[: token.index(mark) + 1]] += count
    for (before, mark, after), count in rows.marks.items():
        if mark in "'-":
            attached["n't" if (before[-1:], after) == ("n", "t") else mark + after] += count
            attached[before + mark] += count * (mark == "'")

    def standing_alone(is_clitic: regex.Pattern, listed: tuple[str, ...]) -> Counter[str]:
        found = Counter[str]()
        for clitic in {*filter(is_clitic, rows.counts), *listed} - {shapes.ANY_SUFFIX}:
            votes = rows.counts[clitic] + 2 * (clitic in listed)
            if clitic not in listed and clitic[0] == "'" and not rows.in_lower_case(clitic):
                continue  # the first word of a quotation
            # `pre-` and `-based` stand alone in any corpus now and then.
            if votes >= (5 if "-" in clitic and clitic not in listed else 2) and votes > attached[clitic]:
                found[clitic] = votes
        return found

    suffixes = standing_alone(_SUFFIX, known.suffixes)
    # Turkish has more endings after an apostrophe than a corpus shows.
    is_open = sum(suffix[0] == "'" for suffix in suffixes) > 15 or shapes.ANY_SUFFIX in known.suffixes
    return (
        _commonest(suffixes) + (shapes.ANY_SUFFIX,) * is_open,
        _commonest(standing_alone(_PREFIX, known.prefixes)),
    )


def _bound_prefixes(rows: _Rows, known: Conventions) -> tuple[str, ...]:
    votes = Counter(known.bound_prefixes)
    for token, count in rows.counts.items():
        first, _, rest = token.partition("-")
        if _IS_WORD(first) and _IS_WORD(rest):
            votes[first] += count
    for (before, mark, _), count in rows.marks.items():
        if mark == "-" and before in votes:
            votes[before] -= count
    return _commonest(Counter({w: n for w, n in votes.items() if n > (w not in known.bound_prefixes)}))


def _links(rows: _Rows, known: Conventions) -> tuple[str, ...]:
    """Common short words that hardly ever end a sentence or stand before a mark, as `of` and `the`."""
    closing = rows.last.copy()
    for (before, mark, _), count in rows.marks.items():
        closing[before] += count * (mark in ".,:;?!)")
    common = {word: count for word, count in rows.counts.most_common(60) if count >= 50 and len(word) <= 4}
    votes = Counter(common) + Counter({word: 50 + rows.counts[word] for word in known.links})
    sure = {word: count for word, count in votes.items() if word.islower() and count > 30 * closing[word]}
    return _commonest(Counter({word: count for word, count in sure.items() if word.isalpha()}))


def _openers(corpus: Corpus, known: Conventions) -> tuple[str, ...]:
    """Words whose capital letter, after another word, is a sure sign of a new sentence."""
    first = Counter(sentence.tokens[0] for sentence in corpus.sentences if sentence.tags[0][:2] != "B-")
    inside: Counter[str] = Counter()
    for sentence in corpus.sentences:
        for before, token in pairwise(sentence.tokens):
            inside[token] += before[-1].isalnum()
    votes = Counter(dict.fromkeys(known.openers, 2))
    votes.update(
        {word: n for word, n in first.items() if word.istitle() and word.isalpha() and len(word) > 1}
    )
    sure = {
        word: count
        for word, count in votes.items()
        if count > 5 * inside[word] and (word in known.openers or (count >= 3 and inside[word.lower()]))
    }
    return _commonest(Counter(sure), _MAX_OPENERS)


def _continuations(corpus: Corpus, conventions: Conventions) -> tuple[str, ...]:
    """Words that go on a name after an unlisted abbreviation, and seldom start a sentence."""
    is_listed = regex.compile(word_rules.abbreviation(conventions)).fullmatch
    votes = Counter(conventions.continuations)
    for sentence in corpus.sentences:
        tokens = sentence.tokens
        votes[tokens[0]] -= 1
        for at in (at for at, tag in enumerate(sentence.tags) if at and tag.startswith("I-")):
            before, word = tokens[at - 1], tokens[at]
            if before[-1] == "." and _IS_WORD(before[:-1]) and not is_listed(before[:-1]):
                votes[word] += 2 * word.isalpha()
    return _commonest(+votes, 2 * _MAX_WORDS)


def _commonest(counts: Counter[str], limit: int = _MAX_WORDS) -> tuple[str, ...]:
    return tuple(sorted(sorted(counts, key=lambda word: (-counts[word], word))[:limit]))
