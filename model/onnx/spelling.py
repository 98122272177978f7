"""The spellings and keys of `glove.lookup` in ONNX."""

import numpy as np

from chaintag.glove import lookup
from chaintag.glove.lookup import MAX_CHARACTERS, Table
from chaintag.model.onnx.builder import Tensor, cond, constant, nodes, op
from chaintag.model.onnx.layout import Runs, Sequences, places_of, sums, up_to
from chaintag.model.onnx.lookups import ids_of

_FEW_TOKENS = 64  # among which it does not pay to look for repeats
_FIRST_COMPOSED = 0xC0  # no earlier character has a decomposition or a combining class


class Spellings:
    """The words of some tokens: their normalized characters, their shapes and their keys."""

    def __init__(self, points: Tensor, lengths: Tensor) -> None:
        is_odd = (op.ReduceMax(points) >= _FIRST_COMPOSED) | (op.ReduceMax(lengths) > MAX_CHARACTERS)
        points, lengths, self.of_token = cond(
            op.Size(lengths) > _FEW_TOKENS,
            lambda: _distinct(points, Sequences(lengths)),
            lambda: [points, lengths, up_to(lengths.rows())],
        )
        points, lengths = cond(
            is_odd, lambda: _shortened(*_decomposed(points, Sequences(lengths))), lambda: [points, lengths]
        )
        self.points, self.words = points, words = points, Sequences(lengths)

        case = lookup.case_table()
        rows = ids_of(case.points, points)
        shift, is_small = (constant(np.roll(column, 1), np.int64).at(rows) for column in case.rows.T)
        is_final_sigma = points.equals(ord(lookup.CAPITAL_SIGMA)) & words.is_last & ~words.is_first
        lower = op.Where(is_final_sigma, ord(lookup.FINAL_SIGMA), points + shift)
        is_digit = (points >= ord("0")) & (points <= ord("9"))
        self.has_capital, has_small, self.has_digit = (
            words.sum(each) > 0 for each in (op.Abs(shift), is_small, is_digit.cast(np.int64))
        )
        self.is_all_caps = self.has_capital & ~has_small

        factors = _factors(words.time)
        spellings = (
            op.Where(words.is_first, points, lower),
            points,
            lower,
            op.Where(is_digit, ord("0"), lower),
        )
        self.folded_points = spellings[-1]
        title, exact, self.lower, self.folded = (_keys(each, words, factors) for each in spellings)
        self.is_shouted = self.is_all_caps & (lengths >= lookup.SHORTEST_SHOUTED_WORD)
        first, self.title_points = op.Where(self.is_shouted, title, exact), spellings[0]
        self.forms = op.Concat(first, exact, self.lower, self.folded, axis=0)  # flat, form after form


def first_known(ids: Tensor) -> Tensor:
    """Of the ids of `Spellings.forms`, each word's first that is not 0."""
    *earlier, chosen = nodes("Split", ids, dtypes=[np.int64] * 4, num_outputs=4)
    for form in reversed(earlier):
        chosen = op.Where(form > 0, form, chosen)
    return chosen


def scrambled(points: Tensor) -> Tensor:
    return (points + 1) * lookup.KEY_SCRAMBLER % lookup.KEY_MODULUS


def _factors(time: Tensor) -> Tensor:
    return constant([*lookup.KEY_FACTORS, 0]).at(time)


def _keys(points: Tensor, words: Sequences, factors: Tensor) -> Tensor:
    return words.sum(scrambled(points) * factors)


def _distinct(points: Tensor, tokens: Sequences) -> list[Tensor]:
    """The code points and lengths of the distinct words, and which of them each token is."""
    keys = _keys(points, tokens, _factors(tokens.time.at_most(MAX_CHARACTERS)))
    # A key holds only a short token whole, so each long one counts as a word of its own.
    same = Runs(op.Where(tokens.lengths > MAX_CHARACTERS, -1 - tokens.starts, keys))
    first_tokens = same.order.at(same.starts)
    words = Sequences(tokens.lengths.at(first_tokens))
    return [
        points.at(tokens.starts.at(first_tokens).at(words.segment_ids) + words.time),
        words.lengths,
        same.of_key,
    ]


def _decomposed(points: Tensor, words: Sequences) -> tuple[Tensor, Sequences]:
    pieces = _looked_up(lookup.decomposition_table(), points)
    first = pieces.part(0, 1, axis=1)
    pieces = op.Concat(
        op.Where(first < 0, points.with_axis(1), first), pieces.part(1, axis=1), axis=1
    ).reshape(-1)
    places = places_of(pieces >= 0)
    points, segment_ids = pieces.at(places), words.segment_ids.at(places // 4)
    classes = _looked_up(lookup.combining_table(), points)
    ranks = (op.CumSum(classes.equals(0).cast(np.int64), 0) + segment_ids) * 256 + classes

    def sort() -> list[Tensor]:
        return [points[nodes("TopK", ranks, ranks.rows(), dtypes=[np.int64] * 2, largest=0)[1]]]

    is_disordered = op.Size(op.NonZero(ranks.part(1) < ranks.part(0, -1))) > 0
    lengths = sums(op.Expand([1], segment_ids.rows()), segment_ids, words.count)
    return cond(is_disordered, sort, lambda: [points])[0], Sequences(lengths)


def _shortened(points: Tensor, words: Sequences) -> list[Tensor]:
    is_kept = words.time.at_most(words.remaining) < MAX_CHARACTERS // 2
    return [points.at(places_of(is_kept)), words.lengths.at_most(MAX_CHARACTERS)]


def _looked_up(table: Table, points: Tensor) -> Tensor:
    return constant(np.roll(table.rows, 1, axis=0))[ids_of(table.points, points)].cast(np.int64)
