"""The word representation: each feature's columns, in the order that the trained weights expect."""

from functools import partial

import numpy as np

from chaintag.glove import lookup
from chaintag.model.onnx.builder import Tensor, constant, op
from chaintag.model.onnx.layers import character_cnn, character_lstm, linear
from chaintag.model.onnx.layout import Sequences
from chaintag.model.onnx.lookups import ids_of
from chaintag.model.onnx.spelling import Spellings, first_known, scrambled
from chaintag.model.onnx.subwords import subword_vectors
from chaintag.model.onnx.trained_network import TrainedNetwork

_SLICE_BYTES = 8_500_000


def word_representation(
    trained: TrainedNetwork, spellings: Spellings, sentences: Sequences
) -> tuple[Tensor, Tensor]:
    """A table, and each token's row in it."""
    settings = trained.settings
    vectors = [frozen_vectors(trained, lexicon, spellings) for lexicon in trained.lexicons("vectors")]
    values = [each for each, _ in vectors]
    if settings["word_vectors"] != "frozen":
        learned = constant(trained.arrays["learned/table"])[ids_of(trained.keys("learned"), spellings.folded)]
        is_tuned = settings["word_vectors"] == "trained"
        values = [op.Concat(*values, axis=1) + learned] if is_tuned else [*values, learned]
    if settings["chars"] != "none":
        reader = character_lstm if settings["chars"] == "bilstm" else character_cnn
        values.append(reader(trained, ids_of(trained.keys("characters"), spellings.points), spellings.words))
    if "affixes/table" in trained.arrays:
        values.append(_affixes(trained, spellings))
    if settings["casing"]:
        flags = [
            spellings.has_capital,
            spellings.is_all_caps,
            spellings.has_digit,
            *(each for _, each in vectors),
        ]
        values.append(op.Concat(*(each.with_axis(1) for each in flags), axis=1).cast(np.float32))
    table, rows = op.Concat(*values, axis=1), spellings.of_token

    listed = [_word_list(trained, lexicon, spellings, sentences) for lexicon in trained.lexicons("list")]
    if settings["projection"]:
        kernel, bias = trained.linear("projection")
        of_words = len(kernel) - 3 * len(listed)
        table = linear(table, kernel[:of_words], bias)
        if listed:
            return table[rows] + op.MatMul(op.Concat(*listed, axis=1), kernel[of_words:]), sentences.items
    return (op.Concat(table[rows], *listed, axis=1), sentences.items) if listed else (table, rows)


def frozen_vectors(trained: TrainedNetwork, lexicon: str, spellings: Spellings) -> tuple[Tensor, Tensor]:
    """Each word's vector, and whether it has none."""
    vectors_of = partial(_dequantized, trained, lexicon)
    if f"{lexicon}/rows" in trained.arrays:
        return subword_vectors(trained, lexicon, spellings, vectors_of)
    ids = first_known(ids_of(trained.keys(lexicon), spellings.forms))
    return vectors_of(ids), ids.equals(0)


def _dequantized(trained: TrainedNetwork, lexicon: str, rows: Tensor) -> Tensor:
    table, scales = (trained.arrays[f"{lexicon}/{name}"] for name in ("table", "steps"))
    # In slices, since the runtime holds each constant twice for a moment as it loads the file.
    slices = np.array_split(table, min(1 + table.nbytes // _SLICE_BYTES, table.shape[1]), axis=1)
    quantized = op.Concat(*(constant(each)[rows] for each in slices), axis=1).cast(np.float32)
    return quantized * constant(scales)[rows].cast(np.float32)


def _affixes(trained: TrainedNetwork, spellings: Spellings) -> Tensor:
    words = spellings.words
    table = constant(
        np.pad(trained.arrays["affixes/table"][1:], [(1, 0), (0, 0)])
    )  # an unknown one adds nothing
    terms = scrambled(spellings.folded_points)
    keys = [
        (words.sum(terms * constant(factors).at(places)) * 2 + side).with_axis(1)
        for side, places in enumerate((words.time, words.remaining))
        for factors in lookup.affix_factors().T
    ]
    ids = ids_of(trained.keys("affixes"), op.Concat(*keys, axis=1).reshape(-1))
    return op.ReduceSum(table[ids.reshape(-1, len(keys))], [1], keepdims=0)


def _word_list(trained: TrainedNetwork, lexicon: str, spellings: Spellings, sentences: Sequences) -> Tensor:
    """`[tokens, 3]`: whether the token starts an entry, is in one, and ends one."""
    primes, factors, flag_scale = trained.phrases
    later, items = np.arange(len(factors)), sentences.items.with_axis(1)
    runs = spellings.lower[spellings.of_token][(items + later) % sentences.total]
    high, low = (op.CumSum(runs % prime * factors, 1) % prime for prime in primes)
    is_entry = ids_of(trained.keys(lexicon), (high * 2**31 + low).reshape(-1)).reshape(-1, len(factors)) > 0
    by_length = (is_entry & (sentences.remaining.with_axis(1) >= later)).cast(np.float32)
    reaching = op.CumSum(by_length, 1, reverse=1)
    earlier = (items - later) % sentences.total
    inside, ending = (op.ReduceSum(op.GatherElements(each, earlier), [1]) for each in (reaching, by_length))
    return op.Concat(reaching.part(0, 1, axis=1), inside, ending, axis=1).at_most(1) * flag_scale
