"""From tokens and tags as files have them to a corpus: checked, and with entity tags in IOB2."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache, partial
from itertools import islice, pairwise

from chaintag.data_utils.corpus import OUTSIDE, PLAIN, UNLABELLED, Corpus, Sentence
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.limits import MAX_LABELS, MAX_TOKEN_CHARACTERS
from chaintag.data_utils.numbered_tags import names_for_numbers
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.schemes import convert, may_follow, split_tag
from chaintag.data_utils.tag_spellings import entity_spellings, holds_several_tags
from chaintag.wording import counted, excerpt

EMPTY_TOKEN = "<empty>"  # "" is padding
QUESTION_MARK_TAG = "<?>"  # `?` where a plain tag set, such as CLAWS, gives it to question marks
_DECIMAL = re.compile(r"-?[0-9]*[.,][0-9]+(e-?[0-9]+)?")
# A number, a date, the end of a sentence, a file's name or an address; a name; a long word.
_NO_TAG = re.compile(
    r"[0-9.,:/e+-]*[0-9]|.*[a-z][.!?,;]|.*\w\.[a-z]{2,4}|[A-Z][a-z]{3,}( \w+)*|[a-z]{6,}|[^\0-\x7f]{4,}"
)
_SURROGATE = re.compile("[\ud800-\udfff]")


def standardize(parts: list[RawCorpus], options: ReadOptions) -> str:
    """Check the parts and bring their tokens and tags to standard spelling. Returns their scheme."""
    counts: Counter[str] = Counter()
    for part in parts:
        _clean_tokens(part)
        counts.update(_clean_tags(part, options))
    kind = options.tags_as or next(part.known_kind for part in parts if part.tokens)
    spellings = None if kind == PLAIN else entity_spellings(counts, insist=kind == "entities")
    if spellings is None:
        _check_label_count(parts, {tag: tag for tag in counts})
        _check_plain_tags(parts, counts)
        if options.tags_as is None and all(part.is_guess for part in parts if part.tokens):
            _require_tag_set(parts, counts)
        _keep_question_mark_tag(parts)
        return PLAIN
    for part in parts:
        _respell(part, spellings)
    _check_label_count(parts, {tag: split_tag(tag)[1] for tag in spellings.values()})
    pairs = [_tag_pairs(part) for part in parts]
    scheme = _detect_scheme(sum(pairs, Counter()))
    for part, its_pairs in zip(parts, pairs, strict=True):
        if illegal := sum(count for pair, count in its_pairs.items() if not may_follow(*pair, scheme)):
            line, previous, tag = next(illegal_transitions(part, scheme))
            part.notes.append(
                f"{counted(illegal, 'transition')} illegal in {scheme.upper()}, read as conlleval does; "
                f"the first is {previous} then {tag}" + (f" on line {line}" if line else "")
            )
    return scheme


def assemble(parts: list[RawCorpus], scheme: str) -> Corpus:
    to_iob2 = cache(partial(_iob2_tag, scheme))
    # Whatever stands before them, these tags are IOB2 as they are.
    tags_used = set().union(*(part.tags for part in parts if scheme != PLAIN))
    stays = {tag for tag in tags_used if tag == OUTSIDE or tag.startswith("B-")}
    documents: list[list[Sentence]] = []
    for part in parts:
        file = part.file if any(part.lines[:1]) else ""
        has_origins = bool(part.records or part.record_numbers or part.dropped)
        for start, end in part.sentence_bounds():
            if start == 0 or not part.document_starts or start in part.document_starts:
                documents.append([])
            tags = part.tags[start:end]
            if scheme != PLAIN and not stays.issuperset(tags):
                tags = list(map(to_iob2, [OUTSIDE, *tags], tags))
            lines = part.lines[start:end] if file else ()
            documents[-1].append(sentence := Sentence(part.tokens[start:end], tags, file, lines))
            if has_origins:
                sentence.record, sentence.dropped = part.records.get(start), part.dropped.get(start, 0)
                sentence.record_number = part.record_numbers.get(start, 0)
    return Corpus(documents, scheme, gather_notes(parts))


def illegal_transitions(part: RawCorpus, scheme: str) -> Iterator[tuple[int, str, str]]:
    """The line and the two tags of each transition that `scheme` forbids."""
    is_legal = cache(lambda pair: may_follow(pair[0], pair[1], scheme))
    for start, end in part.sentence_bounds():
        for position, pair in enumerate(pairwise([OUTSIDE, *part.tags[start:end], OUTSIDE]), start):
            if not is_legal(pair):
                yield part.lines[min(position, end - 1)], *pair


def _replace(values: list[str], replacements: dict[str, str]) -> None:
    if any(old != new for old, new in replacements.items()):
        values[:] = map(replacements.get, values, values)


def _clean_tokens(part: RawCorpus) -> None:
    distinct = dict.fromkeys(part.tokens)
    longest = max(distinct, key=len, default="")
    if len(longest) > MAX_TOKEN_CHARACTERS:
        message = f"{excerpt(longest)} is over the limit of {MAX_TOKEN_CHARACTERS:,} characters a token."
        raise part.error_at(part.tokens.index(longest), f"{message} Shorten or remove it.")
    _refuse_surrogates(part, part.tokens, distinct)
    if "" not in distinct and " " not in "".join(distinct):
        return
    cleaned = {
        token: token.strip(" ") or EMPTY_TOKEN for token in distinct if token.strip(" ") != token or not token
    }
    _replace(part.tokens, cleaned)
    if EMPTY_TOKEN in cleaned.values():
        part.notes.append(f"read {counted(part.tokens.count(EMPTY_TOKEN), 'empty token')} as {EMPTY_TOKEN}")


def _refuse_surrogates(part: RawCorpus, values: list[str], distinct: Collection[str]) -> None:
    if _SURROGATE.search("".join(distinct)):
        broken = next(filter(_SURROGATE.search, distinct))
        message = f"{excerpt(broken)} holds half of a UTF-16 character. Mend or remove it."
        raise part.error_at(values.index(broken), message)


def _clean_tags(part: RawCorpus, options: ReadOptions) -> Counter[str]:
    """Strip the tags and name those that are numbers. Returns how often each stands."""
    distinct = Counter(part.tags)
    stripped = {tag: tag.strip() for tag in distinct}
    _replace(part.tags, stripped)
    names = names_for_numbers(part, stripped.values(), options)
    _replace(part.tags, names)
    if names or any(tag != bare for tag, bare in stripped.items()):
        distinct = Counter(part.tags)
    _refuse_surrogates(part, part.tags, distinct)
    if "" in distinct:
        position = part.tags.index("")
        message = f"the tag of {excerpt(part.tokens[position])} is missing."
        raise part.error_at(position, f"{message} Add it, or write ? for a token that is not labelled.")
    return distinct


def _check_label_count(parts: list[RawCorpus], labels: dict[str, str]) -> None:
    if len(set(labels.values()) - {""}) <= MAX_LABELS:
        return
    seen = {""}
    for part in parts:
        for position, tag in enumerate(part.tags):
            seen.add(labels[tag])
            if len(seen) > MAX_LABELS + 1:
                message = f"{excerpt(tag)} is over the limit of {MAX_LABELS:,} different labels."
                raise part.error_at(
                    position, f"{message} Are these really the tags? Choose them with --column."
                )


def _check_plain_tags(parts: list[RawCorpus], counts: Counter[str]) -> None:
    lists = {tag for tag in counts if holds_several_tags(tag) or tag.count(" ") > 2 or tag.startswith("['")}
    if 2 * sum(counts[tag] for tag in lists) > counts.total():
        part, position = next((p, i) for p in parts for i, tag in enumerate(p.tags) if tag in lists)
        message = f"{excerpt(part.tags[position])} is a list of tags. Write one token a row, or JSON Lines"
        raise part.error_at(position, f'{message} with "tokens" and "tags".')


def _require_tag_set(parts: list[RawCorpus], counts: Counter[str]) -> None:
    """Any text has a last column. It holds tags only if they repeat, or look like tags."""
    total, sentences = counts.total(), sum(len(part.sentence_ends) for part in parts)
    odd = [tag for tag in counts if _NO_TAG.fullmatch(tag)]
    are_words = 2 * sum(counts[tag] for tag in odd) > total
    are_all_different = len(counts) > 0.7 * total and total > (1 if are_words else 200)
    are_numbers = 2 * sum(counts[tag] for tag in odd if _DECIMAL.fullmatch(tag)) > total
    if are_all_different or are_numbers or (are_words and sentences == len(parts) and total > 30 * sentences):
        part = next(part for part in parts if part.tokens)
        shown = ", ".join(excerpt(tag, 20) for tag in (odd or list(counts))[:3])
        message = (
            f"this is no corpus of words with tags: where the tags would stand are {shown}, as in plain "
            "text or a table of other data. If these are tags all the same, give --tags-as plain."
        )
        raise part.error_at(0, message)


def _keep_question_mark_tag(parts: list[RawCorpus]) -> None:
    """`?` is a real tag where question marks, and nothing else, have it."""
    if not any(UNLABELLED in part.tags for part in parts):
        return
    pairs = {
        pair for part in parts for pair in zip(part.tokens, part.tags, strict=True) if UNLABELLED in pair
    }
    if all(tag == UNLABELLED and "?" in token and not token.strip("?!") for token, tag in pairs):
        for part in parts:
            _replace(part.tags, {UNLABELLED: QUESTION_MARK_TAG})
        parts[0].notes.append(f"? is the tag of question marks here, and is called {QUESTION_MARK_TAG}")


def _respell(part: RawCorpus, spellings: dict[str, str]) -> None:
    distinct = dict.fromkeys(part.tags)
    if "I" in distinct and "I" not in spellings:  # as in KMOU's corpus, only B has the type
        for at, previous in enumerate(islice(part.tags, len(part.tags) - 1), 1):
            if part.tags[at] == "I" and (label := split_tag(spellings.get(previous, previous))[1]):
                part.tags[at] = spellings[f"I-{label}"] = f"I-{label}"
        distinct = dict.fromkeys(part.tags)
    for tag in distinct:
        if tag not in spellings:
            message = (
                "it holds several tags, as in nested annotation, and a tagger learns one. Keep one a token."
                if holds_several_tags(tag)
                else "entity tags are O, or a prefix and a type as in B-PER. "
                "Correct it, or give --tags-as plain if these tags mark no entities."
            )
            raise part.error_at(part.tags.index(tag), f"{excerpt(tag)} is malformed: {message}")
    if changed := {tag: spellings[tag] for tag in distinct if spellings[tag] != tag}:
        _replace(part.tags, changed)
        shown = ", ".join(f"{old} as {new}" for old, new in list(changed.items())[:3])
        part.notes.append(f"read {shown}" + (", and so on" if len(changed) > 3 else ""))


def _tag_pairs(part: RawCorpus) -> Counter[tuple[str, str]]:
    chain = [OUTSIDE]
    for start, end in part.sentence_bounds():
        chain += part.tags[start:end]
        chain.append(OUTSIDE)
    return Counter(pairwise(chain))


def _detect_scheme(pairs: Counter[tuple[str, str]]) -> str:
    """The scheme that has the file's prefixes and that it breaks least often."""
    prefixes = {tag[0] for _, tag in pairs}
    if prefixes & set("LU"):
        return "bilou"
    if prefixes & set("MES"):
        return "bmes" if "M" in prefixes else "iobes"
    if "I" in prefixes and "B" not in prefixes:
        return "io"
    return min(
        ("iob2", "iob1"), key=lambda s: sum(n for pair, n in pairs.items() if not may_follow(*pair, s))
    )


def _iob2_tag(scheme: str, previous: str, tag: str) -> str:
    """In every scheme, a tag and the one before it settle its IOB2 form."""
    if scheme in ("io", "iob1") and previous == UNLABELLED and tag[0] == "I":
        return UNLABELLED + tag[1:]
    return convert([previous, tag], "iob2")[1]


def gather_notes(parts: list[RawCorpus]) -> list[str]:
    """Each note once. In a folder, one that does not hold for every file names its file."""
    files: dict[str, list[str]] = {}
    counts: Counter[tuple[str, str]] = Counter()
    firsts: dict[tuple[str, str], str] = {}
    for part in parts:
        for note in part.notes:
            files.setdefault(note, []).append(part.file)
        for event, tally in sorted(part.tallies.items(), key=lambda item: item[1].first):
            counts[event] += tally.count
            place = f"{part.file}, {tally.first}" if len(parts) > 1 else str(tally.first)
            firsts.setdefault(event, place + (tally.example and f": {tally.example}"))
    notes = [
        note if len(names) == len(parts) else f"{note} (in {names[0]}{' and others' if names[1:] else ''})"
        for note, names in files.items()
    ]
    return notes + [
        f"{counted(counts[noun, what], noun)} {what} (first at {first})"
        for (noun, what), first in firsts.items()
    ]
