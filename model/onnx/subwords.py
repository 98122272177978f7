"""The split of `glove.subwords` in ONNX, and the mean of each word's subword vectors."""

from collections.abc import Callable

import numpy as np

from chaintag.glove import lookup, subwords
from chaintag.glove.subwords import MAX_SUBWORD_LENGTH, MAX_SUBWORDS
from chaintag.glove.vectors import VECTOR_LENGTH
from chaintag.model.onnx.builder import Tensor, constant, op, zeros
from chaintag.model.onnx.layout import Sequences, places_of, running_sums
from chaintag.model.onnx.lookups import ids_of
from chaintag.model.onnx.spelling import Spellings, scrambled
from chaintag.model.onnx.trained_network import TrainedNetwork

_IDS = 2**32  # a match is held as one number: its length times this, plus its id


def subword_vectors(
    trained: TrainedNetwork, lexicon: str, spellings: Spellings, vectors_of: Callable[[Tensor], Tensor]
) -> tuple[Tensor, Tensor]:
    """Each word's vector, and whether it has none. `vectors_of` reads rows of the table."""
    points, flags, words = _folded(trained.arrays[f"{lexicon}/characters"], spellings)
    ids, lengths = _longest_matches(trained.keys(lexicon), points, flags, words)
    # Pointer doubling. After a word's last subword comes `total`, which has id 0 and leads to itself.
    following = op.Where(lengths > words.remaining, words.total, words.items + lengths)
    following, starts = op.Concat(following, words.total, axis=0), words.starts.with_axis(1)
    for _ in range(MAX_SUBWORDS.bit_length() - 1):
        starts, following = op.Concat(starts, following[starts], axis=1), following.at(following)
    ids = op.Concat(ids, [0], axis=0).at(starts.reshape(-1))

    is_found = ids > 0
    counts = op.ReduceSum(is_found.cast(np.int64).reshape(-1, MAX_SUBWORDS), [1], keepdims=0)
    found = op.Concat(ids.at(places_of(is_found)), [0], axis=0)  # one more, for the last word's end
    before = running_sums(vectors_of(constant(trained.arrays[f"{lexicon}/rows"]).at(found)))
    ends = op.CumSum(counts, 0)
    sums = (before[ends] - before[ends - counts]).cast(np.float32)
    norms = op.Sqrt(op.ReduceSumSquare(sums, [1]).at_least(1e-12))
    return sums * (op.Reciprocal(norms) * VECTOR_LENGTH), counts.equals(0)


def _folded(characters: np.ndarray, spellings: Spellings) -> tuple[Tensor, Tensor, Sequences]:
    points, words = spellings.points, spellings.words
    follows_letter = op.Concat([0], points.part(0, -1), axis=0) >= subwords.FIRST_LETTER
    is_lowered = spellings.is_shouted.at(words.segment_ids) & follows_letter
    points = op.Where(is_lowered, spellings.title_points, points)
    rows = ids_of(characters[:, 0], points)
    shift, flags = (constant(np.append(0, column), np.int64).at(rows) for column in characters.T[1:])
    is_kept = ~_has(flags, subwords.DROPPED) | words.is_first
    kept = places_of(is_kept)
    return (points + shift).at(kept), flags.at(kept), Sequences(words.sum(is_kept.cast(np.int64)))


def _longest_matches(keys: np.ndarray, points: Tensor, flags: Tensor, words: Sequences) -> list[Tensor]:
    """The id and length of the longest subword that starts at each character; for none, 0 and 1."""
    # The candidates are laid out flat: for each character, the runs that start there and fit the word.
    runs = Sequences((words.remaining + 1).at_most(MAX_SUBWORD_LENGTH))
    lasts = runs.segment_ids + runs.time
    terms = scrambled(points).at(lasts) * constant(lookup.KEY_FACTORS).at(runs.time)
    is_separate = _has(flags, subwords.SEPARATE)
    starts_word = words.is_first | is_separate | op.Concat([False], is_separate.part(0, -1), axis=0)
    # Each run's first term also takes back the sum of the run before, so that one CumSum never overflows.
    marks = starts_word.cast(np.int64) * subwords.WORD_START_KEY
    totals = op.Concat([0], (runs.sum(terms) + marks).part(0, -1), axis=0)
    wanted = op.CumSum(op.ScatterElements(terms, runs.starts, marks - totals, reduction="add"), 0)

    ids = ids_of(keys, wanted)
    is_attached = _has(flags, subwords.ATTACHED) & ~words.is_first
    is_boundary = ~op.Concat(is_attached.part(1), [False], axis=0)
    matches = (runs.time * _IDS + ids) * ((ids > 0) & is_boundary.at(lasts)).cast(np.int64)
    longest = op.ScatterElements(zeros(words.total, np.int64), runs.segment_ids, matches, reduction="max")
    return [longest % _IDS, longest // _IDS + 1]


def _has(flags: Tensor, flag: int) -> Tensor:
    return op.BitwiseAnd(flags, flag) > 0
