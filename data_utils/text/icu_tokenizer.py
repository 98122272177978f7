"""The tokenizer of models that have no conventions, as those of format 1. What it gives must not change.

ICU finds the word and sentence boundaries of Unicode's rules, for any script. The patterns here
move them to where tagged corpora have them: `do n't`, `U.S.`, a URL in one piece.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

from icu4py.breakers import CharacterBreaker, SentenceBreaker, WordBreaker

from chaintag.data_utils.limits import MAX_TOKEN_CHARACTERS
from chaintag.data_utils.tokens import Token

_MAX_SENTENCE_TOKENS = 1000  # tokens; text that runs on is cut here
_WRAPPED_LINE = 40  # characters of an unfinished sentence that make a line break a mere wrap
_LOCALE = "en"

_ABBREVIATIONS = (
    "Mr Mrs Ms Messrs Dr Prof Rev Fr Sr Jr St Mt Ft Gen Col Maj Capt Lt Sgt Adm Gov Sen Rep Pres Hon "
    "Inc Corp Co Ltd Bros Dept Univ Ave Blvd Rd Jan Feb Apr Aug Sep Sept Oct Nov Dec Calif Fla "
    "vs etc approx cf Fig Vol Ph.D Sra Mme"
)
_ABBREVIATION = "|".join(map(re.escape, _ABBREVIATIONS.split()))
_RUN = re.compile(rf"[^\s\ufeff\u200b\x00-\x1f]{{1,{MAX_TOKEN_CHARACTERS}}}")
_ONE_TOKEN = re.compile(
    rf"""
      (?:\bhttps?://|\bwww\.)[!#-;=?-~]*[A-Za-z0-9/=#]
    | (?<![\w.+-])[\w.+-]{{1,64}}@\w[\w.-]{{0,200}}\w
    | (?<!\w)[@#][A-Za-z_][A-Za-z0-9_]*\b
    | (?<![\w.])(?:(?:[A-Za-z]\.){{2,}}|[A-HJ-Z]\.|(?:{_ABBREVIATION})\.)(?!\w)
    | \b[A-Z]{{1,3}}&[A-Z]{{1,3}}\b
    | (?<!\d)\d+(?:[:/]\d+)+ | \b(?:\d{{3}}-)?\d{{3}}-\d{{4}}\b
    | ^[:;]-?[()DP]$ | [.!?]{{2,}} | ([-*=+~<>$])\1+ | \b[eE]-mail
    """,
    re.VERBOSE,
)
_EXTRA_BOUNDARY = re.compile(
    r"""
      (?<=\w)(?=(?i:n['\u2019]t|['\u2019](?:s|m|d|re|ve|ll))\b)
    | (?<=^[dl]['\u2019])(?=\w)
    | (?<=[a-z]{2})(?=\.[A-Z][a-z]) | (?<=[a-z]{2}\.)(?=[A-Z][a-z])
    """,
    re.VERBOSE,
)
_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")


def split_by_icu(text: str, tokenizer: str) -> list[list[Token]]:
    """The sentences of `text`. Splitting again from the start of any of them gives the same ones."""
    unicode_starts = _sentence_starts(text)
    sentences: list[list[Token]] = []
    sentence: list[Token] = []
    previous_end = 0
    for token in _tokens(text, _SPLITTERS[tokenizer]):
        start = token[1]
        gap = text[previous_end:start]
        begins = gap not in ("", " ") and _line_ends_sentence(gap, sentence, token, tokenizer)
        if not begins and start in unicode_starts and sentence:
            begins = _may_end_sentence(sentence[-1].text, gap, tokenizer)
        if begins or len(sentence) == _MAX_SENTENCE_TOKENS:
            sentences.append(sentence)
            sentence = []
        sentence.append(token)
        previous_end = token[2]
    return [*sentences, sentence] if sentence else sentences


def _tokens(text: str, split_run: Callable[[str], tuple[str, ...]]) -> Iterator[Token]:
    new = tuple.__new__  # twice as fast as Token(...)
    for run in _RUN.finditer(text):
        start = run.start()
        for piece in split_run(run[0]):
            end = start + len(piece)
            yield new(Token, (piece, start, end))
            start = end


def _words(run: str) -> tuple[str, ...]:
    if run.isascii() and run.isalnum():
        return (run,)
    return _tokenize_short_run(run) if len(run) < 40 else _tokenize_run(run)


def _tokenize_run(run: str) -> tuple[str, ...]:
    # Lengths of ICU's pieces, since its own offsets count UTF-16 units.
    boundaries = {0, *accumulate(map(len, WordBreaker(run, _LOCALE)))}
    boundaries.update(match.start() for match in _EXTRA_BOUNDARY.finditer(run))
    for match in _ONE_TOKEN.finditer(run):
        boundaries.difference_update(range(match.start() + 1, match.end()))
    return tuple(run[start:end] for start, end in pairwise(sorted(boundaries)))


_tokenize_short_run = lru_cache(maxsize=50_000)(_tokenize_run)


def _characters(run: str) -> tuple[str, ...]:
    """A letter keeps its accents, and an emoji its parts."""
    return tuple(run if run.isascii() else CharacterBreaker(run, _LOCALE))


_SPLITTERS: dict[str, Callable[[str], tuple[str, ...]]] = {
    "default": _words,
    "whitespace": lambda run: (run,),
    "characters": _characters,
}


def _sentence_starts(text: str) -> set[int]:
    """Unicode's sentence boundaries, with line breaks hidden: it would end a sentence at each."""
    unbroken = _LINE_BREAK.sub(lambda match: " " * len(match[0]), text)
    return set(accumulate(map(len, SentenceBreaker(unbroken, _LOCALE))))


def _may_end_sentence(last: str, gap: str, tokenizer: str) -> bool:
    if not gap:
        return not last.isascii()  # Chinese and Japanese put no space after a full stop
    if tokenizer == "whitespace":
        last = _words(last)[-1]
    return not (last[-1] == "." and last[0].isalpha())  # an abbreviation


def _line_ends_sentence(gap: str, sentence: list[Token], following: Token, tokenizer: str) -> bool:
    """An empty line ends a sentence. So does a single line break, unless the line looks wrapped."""
    breaks = len(_LINE_BREAK.findall(gap))
    if not breaks or not sentence:
        return False
    last = sentence[-1]
    if breaks > 1 or tokenizer != "default" or (last.text[-1] in ".!?" and not last.text[0].isalpha()):
        return True
    return not (
        following.text[0].islower() or last.text == "," or last.end - sentence[0].start >= _WRAPPED_LINE
    )
