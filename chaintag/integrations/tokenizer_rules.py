"""A model's tokenizer as data, which `examples/node/` applies: patterns for JavaScript, and tables.

The rules themselves are in `data_utils.text`. Nothing here states one again.
"""

from __future__ import annotations

import html
import html.entities
import re
from collections.abc import Callable
from itertools import product
from typing import Any

from chaintag.data_utils.limits import MAX_TOKEN_CHARACTERS
from chaintag.data_utils.text import normalizing_rules
from chaintag.data_utils.text import sentence_rules as rules
from chaintag.data_utils.text import word_rules as words
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.tokens import TokenizerConfig

RULES_FILE = "tokenizer_rules.json"  # the hub would take tokenizer.json for a transformer's
_VERSION = 1
_WORD = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}]"
# JavaScript refuses a needless backslash, has other white space, and knows only ASCII words.
_ESCAPES = {mark: mark for mark in "&~\"'"} | {
    "s": r"\p{White_Space}",
    "S": r"\P{White_Space}",
    "b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
}
# What the steps of tokenizing refer to by name.
_KINDS = ("STOP", "CLOSER", "HEADING", "CAPITAL", "ABBREVIATION", "SMALL_NUMBER", "OTHER")
_NAMED = (*_KINDS, "LOWER_CASE", "PROSE", "TOUCHING", "SPACE", "PARAGRAPH")


def tokenizer_rules(tokenizer: TokenizerConfig) -> dict[str, Any]:
    conventions = Conventions.from_json(tokenizer.conventions or {})
    word_rules, kinds = words.word_rules(tokenizer.name, conventions), rules.token_kinds(conventions)
    is_default = tokenizer.name == "default"
    markup = {"quoted_line": words.QUOTED_LINE, "block_tag": words.BLOCK_TAG, "inline_tag": words.INLINE_TAG}
    endings = product(kinds, kinds, kinds, (False, True))
    measures = ("width", "prose_words", "starts_lower", "next_word", "next_width")
    line = {name: _Expression(name) for name in measures}
    return {
        "version": _VERSION,
        "normalizing": [
            [_pattern(rule.pattern), [_replacement(each) for each in rule.replacements]]
            for rule in normalizing_rules.RULES
            if is_default
        ],
        "html_entities": _html_entities() if is_default else {},
        "markup": markup | {"emphasis": words.EMPHASIS} if word_rules.skips_markup else None,
        "run": f"[^ {words.BLANKS}]+",
        "line_break": words.LINE_BREAK,
        "piece": _pattern(word_rules.piece),
        "rewrites": [
            [_pattern(each.pattern), each.replacement.replace("\\", "$")] for each in word_rules.rewrites
        ],
        "needs_dictionary": _pattern(words.UNSPACED_LETTER) if word_rules.needs_dictionary else None,
        "longest_token": MAX_TOKEN_CHARACTERS,
        "kinds": [[kind, _pattern(pattern)] for kind, pattern in kinds.items()],
        "continuations": conventions.continuations,
        "stops_by_context": list(map(_pattern, rules.STOPS_BY_CONTEXT)),
        "joins_lines": is_default,
        "line_gap": rules.line_gap(**line, where=_operation("where")).tree,
        # A digit for each combination of the arguments, of which the last changes fastest.
        "ending": "".join(str(rules.ending("".join(key[:3]), key[3])) for key in endings),
        "starts_sentence": "".join(
            str(int(rules.starts_sentence(*key))) for key in product(rules.ENDINGS, rules.GAPS, kinds)
        ),
        "gaps": len(rules.GAPS),
        "longest_sentence": rules.LONGEST_SENTENCE,
        "named": {name: getattr(rules, name) for name in _NAMED},
    }


def _pattern(pattern: str) -> str:
    """For JavaScript's flag `u`, which wants `Script=` before a script."""
    pattern = re.sub(r"\\p\{(?=[A-Z][a-z]{2,}\})", r"\\p{Script=", pattern)
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), pattern)


def _replacement(replacement: str | normalizing_rules.Decoder) -> str | dict[str, str]:
    return replacement if isinstance(replacement, str) else {"decoder": replacement.value}


def _html_entities() -> dict[str, str]:
    """The names, and the numbers that HTML does not take as they are."""
    named = {f"&{name}": text for name, text in html.entities.html5.items() if name.endswith(";")}
    return named | {f"&#{number};": html.unescape(f"&#{number};") for number in range(160)}


def _operation(name: str) -> Callable[..., _Expression]:
    return lambda *operands: _Expression([name, *(getattr(each, "tree", each) for each in operands)])


class _Expression:
    """Records the arithmetic that is done with it, as `[operator, operand, ...]`."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree

    __add__, __rmul__, __and__, __or__, __ge__, __le__ = map(_operation, ("+", "*", "&", "|", ">=", "<="))
