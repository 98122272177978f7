"""The signature `tag_text`: the rules of `data_utils.text` in TensorFlow's own operations.

Tokens of all texts lie in flat tensors, and only the outputs are padded.
"""

from collections.abc import Callable
from itertools import product
from typing import Any, NamedTuple

import tensorflow as tf

from chaintag.data_utils.text import sentence_rules as rules
from chaintag.data_utils.text import word_rules as words
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.model.core.windows import WINDOW_TOKENS

_CALL_TOKENS = 4 * WINDOW_TOKENS  # the network pads sentences, so it gets few at a time

Outputs = dict[str, tf.Tensor]


class Tokens(NamedTuple):
    """Each is `[tokens]`."""

    strings: tf.Tensor
    texts: tf.Tensor  # the number of each one's text
    starts: tf.Tensor
    ends: tf.Tensor
    lines: tf.Tensor  # line breaks before it
    kinds: tf.Tensor  # places in `token_kinds`


def text_signature(tag_documents: Callable[..., Outputs], tokenizer: TokenizerConfig) -> Any:
    """A function from strings `[batch]` to tagged tokens `[batch, time]`. Each text is a document."""

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="text")], autograph=False)
    def tag_text(text: tf.Tensor) -> Outputs:
        tokens, begins = tokenize_texts(text, tokenizer)
        tags, confidence = _tag(tag_documents, tokens, begins)
        sentences = tf.cumsum(tf.cast(begins, tf.int32))

        def padded(values: tf.Tensor, padding: Any = None) -> tf.Tensor:
            return _ragged(values, tokens.texts, tf.size(text)).to_tensor(padding)

        return {
            "tokens": padded(tokens.strings),
            "tags": padded(tags),
            "confidence": padded(confidence),
            "offsets": padded(tf.stack([tokens.starts, tokens.ends], 1)),
            "sentence_ids": padded(sentences - _first_of(sentences, tokens.texts), -1),
        }

    return tag_text


def tokenize_texts(texts: tf.Tensor, tokenizer: TokenizerConfig) -> tuple[Tokens, tf.Tensor]:
    """The tokens, and whether each begins a sentence."""
    conventions = Conventions.from_json(tokenizer.conventions or {})
    kinds = rules.token_kinds(conventions)
    tokens = _tokens(texts, words.word_rules(tokenizer.name, conventions, has_dictionary=False), kinds)
    if conventions.continuations:
        tokens = _keep_stops_in_names(tokens, list(kinds), conventions.continuations)
    after_greek = _earlier(tf.strings.regex_full_match(tokens.strings, f".*{rules.GREEK_LETTER}"))
    asks = (tokens.strings == ";") & _touches(tokens) & after_greek
    tokens = tokens._replace(kinds=tf.where(asks, list(kinds).index(rules.STOP), tokens.kinds))
    gaps = _gaps(tokens, list(kinds), joins_lines=tokenizer.name == "default")
    other = list(kinds).index(rules.OTHER)
    place = _places(tokens.texts)
    last_three = [tf.where(place >= back, _earlier(tokens.kinds, back), other) for back in (3, 2, 1)]
    last_touches = tf.cast(_earlier(_touches(tokens)), tf.int32)
    ends = _look_up(
        lambda *key: rules.ending("".join(key[:3]), key[3]),
        [kinds, kinds, kinds, (False, True)],
        [*last_three, last_touches],
    )
    begins = _look_up(rules.starts_sentence, [rules.ENDINGS, rules.GAPS, kinds], [ends, gaps, tokens.kinds])
    return tokens, _places(_numbered(begins > 0)) % rules.LONGEST_SENTENCE == 0


def _tokens(texts: tf.Tensor, word_rules: words.WordRules, kinds: dict[str, str]) -> Tokens:
    runs, run_texts, run_starts, run_lines = _runs(texts, word_rules.skips_markup)
    distinct, run_ids = tf.unique(runs)
    spaced = tf.strings.regex_replace(distinct, word_rules.piece, r" \0 ")
    for pattern, replacement, _ in word_rules.rewrites:
        spaced = tf.strings.regex_replace(spaced, pattern, replacement)
    split = tf.strings.split(spaced, " ")  # with no separator, what counts as a space depends on the locale
    pieces, owners = _kept(split.values != "", split.values, tf.cast(split.value_rowids(), tf.int32))
    lengths = _length(pieces)
    inner_starts = _sum_before(lengths, owners)
    if word_rules.skips_markup:
        is_whole = lengths == tf.gather(_length(distinct), owners)
        is_token = is_whole | ~tf.strings.regex_full_match(pieces, words.EMPHASIS)
        pieces, owners, lengths, inner_starts = _kept(is_token, pieces, owners, lengths, inner_starts)
    piece_kinds = tf.zeros_like(owners)
    for number, pattern in reversed(list(enumerate(kinds.values()))):
        piece_kinds = tf.where(tf.strings.regex_full_match(pieces, pattern), number, piece_kinds)

    by_run = _ragged(pieces, owners, tf.size(distinct))
    used = tf.ragged.range(tf.gather(by_run.row_starts(), run_ids), tf.gather(by_run.row_limits(), run_ids))
    piece, run = used.values, used.value_rowids()
    starts = tf.gather(run_starts, run) + tf.gather(inner_starts, piece)
    return Tokens(
        tf.gather(pieces, piece),
        tf.gather(run_texts, run),
        starts,
        starts + tf.gather(lengths, piece),
        tf.gather(run_lines, run),
        tf.gather(piece_kinds, piece),
    )


def _runs(texts: tf.Tensor, skips_markup: bool) -> list[tf.Tensor]:
    """What stands between gaps, with its text's number, its start and its line."""
    texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8")  # U+FFFD for bytes that are not UTF-8
    texts = tf.strings.regex_replace(texts, "\x01", "\x02")  # frees a separator; both are blanks
    markup = f"{words.QUOTED_LINE}|{words.BLOCK_TAG}|{words.INLINE_TAG}|" * skips_markup
    split = tf.strings.split(
        tf.strings.regex_replace(texts, f"(?:{markup}[ {words.BLANKS}])+", "\x01\\0\x01"), "\x01"
    )
    parts, owners = split.values, tf.cast(split.value_rowids(), tf.int32)
    is_gap = _places(owners) % 2 == 1
    gaps, gap_ids = tf.unique(tf.where(is_gap, parts, ""))
    for pattern, replacement in ((words.BLOCK_TAG, "\f\f"), (words.LINE_BREAK, "\n"), ("[^\n]", "")):
        gaps = tf.strings.regex_replace(gaps, pattern, replacement)
    lines = tf.cumsum(tf.gather(_length(gaps), gap_ids))
    return _kept(~is_gap & (parts != ""), parts, owners, _sum_before(_length(parts), owners), lines)


def _keep_stops_in_names(tokens: Tokens, kinds: list[str], continuations: tuple[str, ...]) -> Tokens:
    """With each full stop before a continuation joined to its word."""
    is_stop = (
        (tokens.strings == ".")
        & _touches(tokens)
        & _earlier(_is_of(tokens, kinds, rules.CAPITAL))
        & _later(
            tf.strings.regex_full_match(tokens.strings, words.any_of(continuations)) & ~_starts_line(tokens)
        )
    )
    grows = _later(is_stop)
    joined = tokens._replace(
        strings=tf.where(grows, tokens.strings + ".", tokens.strings),
        ends=tokens.ends + tf.cast(grows, tf.int32),
        kinds=tf.where(grows, kinds.index(rules.ABBREVIATION), tokens.kinds),
    )
    return Tokens(*_kept(~is_stop, *joined))


def _gaps(tokens: Tokens, kinds: list[str], joins_lines: bool) -> tf.Tensor:
    """The gap before each token."""
    starts_line, touches = _starts_line(tokens), _touches(tokens)
    line = _numbered(starts_line)

    def line_has(is_counted: tf.Tensor) -> tf.Tensor:
        """For the first token of a line, how many of them the line before has."""
        return _earlier(tf.gather(tf.math.segment_sum(tf.cast(is_counted, tf.int32), line), line))

    widths = tf.gather(tf.math.segment_max(tokens.ends, line), line) - _first_of(tokens.starts, line)
    at_break = rules.line_gap(
        _earlier(widths),
        line_has(_is_of(tokens, kinds, rules.PROSE)),
        line_has(starts_line & _is_of(tokens, kinds, rules.LOWER_CASE)) > 0,
        tokens.ends - tokens.starts,
        widths,
        tf.where,
    )
    is_item_mark = touches & _is_of(tokens, kinds, rules.STOP + rules.CLOSER) & _later(~starts_line)
    is_item = starts_line & _is_of(tokens, kinds, rules.SMALL_NUMBER) & _later(is_item_mark)
    is_apart = (
        (_places(tokens.texts) == 0)
        | (tokens.lines - _earlier(tokens.lines) > 1)
        | (line_has(starts_line & _is_of(tokens, kinds, rules.HEADING)) > 0)
        | is_item
        | (not joins_lines)
    )
    in_line = tf.where(touches | _earlier(is_item, 2), rules.TOUCHING, rules.SPACE)
    return tf.where(starts_line, tf.where(is_apart, rules.PARAGRAPH, at_break), in_line)


def _is_of(tokens: Tokens, kinds: list[str], wanted: str) -> tf.Tensor:
    return tf.gather([kind in wanted for kind in kinds], tokens.kinds)


def _starts_line(tokens: Tokens) -> tf.Tensor:
    return (_places(tokens.texts) == 0) | (tokens.lines > _earlier(tokens.lines))


def _touches(tokens: Tokens) -> tf.Tensor:
    return (_places(tokens.texts) > 0) & (tokens.starts == _earlier(tokens.ends))


def _tag(tag_documents: Callable[..., Outputs], tokens: Tokens, begins: tf.Tensor) -> tuple[tf.Tensor, ...]:
    """Tags and confidence `[tokens]`. Windows are those of `model.core.windows`, and no call parts one."""
    sentences, places = _numbered(begins), _places(tokens.texts)
    window_in_text = _first_of(places, sentences) // WINDOW_TOKENS
    windows = _numbered((places == 0) | (window_in_text != _earlier(window_in_text)))
    calls = tf.unique(_first_of(tf.range(tf.size(windows)), windows) // _CALL_TOKENS).idx
    edges = tf.concat([tf.math.segment_min(tf.range(tf.size(calls)), calls), [tf.size(calls)]], 0)
    count = tf.size(edges) - 1

    def call(number: tf.Tensor, tags: tf.TensorArray, confidence: tf.TensorArray) -> tuple[Any, ...]:
        part = slice(edges[number], edges[number + 1])
        rows = _numbered(begins[part])
        outputs = tag_documents(
            _ragged(tokens.strings[part], rows, rows[-1] + 1).to_tensor(),
            tf.math.segment_min(windows[part], rows),
        )
        cells = tf.stack([rows, _places(rows)], 1)
        return (
            number + 1,
            tags.write(number, tf.gather_nd(outputs["tags"], cells)),
            confidence.write(number, tf.gather_nd(outputs["confidence"], cells)),
        )

    # An array ends with an empty part, so that there is something to join even without tokens.
    arrays = [
        tf.TensorArray(dtype, count + 1, infer_shape=False, element_shape=[None]).write(
            count, tf.zeros([0], dtype)
        )
        for dtype in (tf.string, tf.float32)
    ]
    _, *arrays = tf.while_loop(lambda number, *_: number < count, call, [0, *arrays], parallel_iterations=1)
    return tuple(array.concat() for array in arrays)


def _look_up(rule: Callable[..., int], domains: list[Any], places: list[tf.Tensor]) -> tf.Tensor:
    """A Python function of a few small arguments, as a table. `places` are those in each domain."""
    table = tf.constant([int(rule(*key)) for key in product(*domains)], tf.int8, list(map(len, domains)))
    return tf.gather_nd(tf.cast(table, tf.int32), tf.stack(places, 1))


def _length(strings: tf.Tensor) -> tf.Tensor:
    return tf.strings.length(strings, unit="UTF8_CHAR")


def _kept(mask: tf.Tensor, *tensors: tf.Tensor) -> list[tf.Tensor]:
    places = tf.where(mask)[:, 0]
    return [tf.gather(tensor, places) for tensor in tensors]


def _earlier(values: tf.Tensor, steps: int = 1) -> tf.Tensor:
    """Each value's neighbour to the left, and 0 at the start."""
    return tf.concat([tf.zeros([steps], values.dtype), values], 0)[:-steps]


def _later(values: tf.Tensor) -> tf.Tensor:
    return tf.concat([values, tf.zeros([1], values.dtype)], 0)[1:]


def _numbered(begins: tf.Tensor) -> tf.Tensor:
    """Group numbers from 0, given where groups begin."""
    return tf.cumsum(tf.cast(begins, tf.int32)) - 1


def _first_of(rising: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    return tf.gather(tf.math.segment_min(rising, groups), groups)


def _sum_before(values: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    sums = tf.cumsum(values, exclusive=True)
    return sums - _first_of(sums, groups)


def _places(groups: tf.Tensor) -> tf.Tensor:
    """Each member's place in its group, from 0."""
    return _sum_before(tf.ones_like(groups), groups)


def _ragged(values: tf.Tensor, rows: tf.Tensor, count: tf.Tensor) -> tf.RaggedTensor:
    return tf.RaggedTensor.from_value_rowids(values, rows, count, validate=False)
