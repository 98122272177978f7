"""A function for each of the network's layers, on flat tokens."""

from collections.abc import Callable

import numpy as np

from chaintag.model.onnx.builder import Tensor, cond, constant, nodes, op
from chaintag.model.onnx.layout import (
    Group,
    Runs,
    Sequences,
    for_each_item,
    for_each_sequence,
    places_of,
    running_sums,
    sums,
)
from chaintag.model.onnx.recurrence import Recurrent
from chaintag.model.onnx.trained_network import TrainedNetwork

_CELLS = 4096  # of a padded group: enough for large products, and few enough for the cache
_SHORT_SENTENCE = 128  # tokens, all pairs of which are quickly compared
_PRIOR_WEIGHT = 0.5


def linear(inputs: Tensor, kernel: np.ndarray, bias: np.ndarray) -> Tensor:
    return op.Gemm(inputs, kernel, bias)


def character_lstm(trained: TrainedNetwork, ids: Tensor, words: Sequences) -> Tensor:
    """The last outputs of both directions, `[words, 2 * units]`."""
    lstm = Recurrent(trained, "characters", constant(trained.arrays["characters/table"]), ids)
    return for_each_sequence(words, lambda group: [lstm.last_outputs(group)], _CELLS, 0.85)[0]


def character_cnn(trained: TrainedNetwork, ids: Tensor, words: Sequences) -> Tensor:
    """A convolution of width 3, max-pooled: `[words, filters]`."""
    kernel, bias = trained.linear("characters")
    # Each character's part in each filter, as the one before, the own and the one after. Row 0 is an edge.
    responses = np.pad(trained.arrays["characters/table"] @ kernel + bias, [(1, 0), (0, 0)])
    tables = list(map(constant, np.split(responses, 3, axis=1)))
    rows = ids + 1
    before = op.Where(words.is_first, 0, op.Pad(rows, [1, -1]))
    after = op.Where(words.is_last, 0, op.Pad(rows, [-1, 1]))

    def read(group: Group) -> list[Tensor]:
        first, second, third = (
            table[each[group.items]] for table, each in zip(tables, (before, rows, after), strict=True)
        )
        return [op.ReduceMax(first + second + third, [0], keepdims=0)]

    return op.Tanh(*for_each_sequence(words, read, _CELLS // 4, 0.8))


def sentence_scores(
    trained: TrainedNetwork, table: Tensor, rows: Tensor, sentences: Sequences
) -> list[Tensor]:
    """The word LSTM over the `rows [tokens]` of `table`: the scores, and what the document context reads."""
    encoder = Recurrent(trained, "encoder", table, rows, rows_repeat=rows is not sentences.items)
    units, heads = trained.settings["context_units"], [trained.linear("scores")]
    if units:
        heads.append(trained.linear("document/summary"))
    kernel, bias = (np.concatenate(each, axis=-1) for each in zip(*heads, strict=True))
    summary_kernel = trained.arrays["document/mixer/kernel"][:units] if units else None

    def read(group: Group) -> list[Tensor]:
        # All that concerns one token is done here, while its outputs are in the cache.
        both = linear(op.Flatten(encoder.outputs(group), axis=2), kernel, bias)
        if not units:
            return [both]
        scores, summary, salience = nodes(
            "Split", both, [len(trained.state_tags), units, 1], dtypes=[np.float32] * 3, axis=1
        )
        summary, weight = op.Tanh(summary), op.Exp(3 * op.Tanh(salience))
        return [scores, op.Concat(weight * summary, weight, axis=1), op.MatMul(summary, summary_kernel)]

    return for_each_item(sentences, read, _CELLS, 0.88)


def document_context(
    trained: TrainedNetwork,
    weighted: Tensor,
    own_part: Tensor,
    words: Tensor,
    windows: Callable[[], Tensor],
    sentences: Sequences,
) -> Tensor:
    """Corrections `[tokens, states]`, from numbers for each token's word and each sentence's window.

    `weighted` has the weighted summaries beside their weights; `own_part` is their term in the mixer.
    """
    units, states = trained.settings["context_units"], len(trained.state_tags)
    kernel, bias = trained.linear("document/mixer")
    _, elsewhere_kernel, topic_kernel = np.split(kernel, [units, 2 * units + 1])

    def topic(whole: Tensor) -> Tensor:
        return linear(whole.part(0, units, axis=1) / whole.part(units, axis=1), topic_kernel, bias)

    def elsewhere(others: Tensor) -> Tensor:
        return op.MatMul(others / (others.part(units, axis=1) + _PRIOR_WEIGHT), elsewhere_kernel)

    def of_one_sentence() -> list[Tensor]:
        is_other = words.with_axis(1).equals(words) & ~sentences.items.with_axis(1).equals(sentences.items)
        others = op.MatMul(is_other.cast(np.float32), weighted)
        return [elsewhere(others) + topic(op.ReduceSum(weighted, [0]))]

    def of_any_batch() -> list[Tensor]:
        # Sorted by window and then by word, both kinds of sums are differences of one running sum.
        window_of_token = windows().at(sentences.segment_ids)
        mentions = Runs(window_of_token * 2**32 + words)
        running = running_sums(weighted[op.Concat(mentions.order, [0], axis=0)])

        def between(starts: Tensor, ends: Tensor) -> Tensor:
            return (running[ends] - running[starts]).cast(np.float32)

        sizes = sums(op.Expand([1], sentences.total), window_of_token, window_of_token.part(-1) + 1)
        ends = op.CumSum(sizes, 0)
        topics = topic(between(ends - sizes, ends))[window_of_token]

        # A word that occurs once in its window has nothing elsewhere, and gets the first row's zeros.
        ends = op.Concat(mentions.starts.part(1), sentences.total, axis=0)
        is_repeated = (ends - mentions.starts > 1).at(mentions.of_key)
        repeated = places_of(is_repeated)
        run = mentions.of_key.at(repeated)
        others = between(mentions.starts.at(run), ends.at(run)) - weighted[repeated]
        found = op.Concat(np.zeros((1, units), np.float32), elsewhere(others), axis=0)
        return [found[op.Where(is_repeated, op.CumSum(is_repeated.cast(np.int64), 0), 0)] + topics]

    (context,) = cond(
        sentences.is_alone & (sentences.total <= _SHORT_SENTENCE), of_one_sentence, of_any_batch
    )
    mixed = op.Relu(own_part + context)

    # Each token has three rows: its scores for the next token, for itself and for the previous.
    kernel, bias = (
        np.concatenate([each[..., row::3] for row in range(3)], axis=-1)
        for each in trained.linear("document/scores")
    )
    found, own = linear(mixed, kernel, bias).reshape(-1, states), 3 * sentences.items + 1
    from_previous = found[(own - 4).at_least(0)] * (~sentences.is_first).cast(np.float32).with_axis(1)
    from_next = found[(own + 4) % (3 * sentences.total)] * (~sentences.is_last).cast(np.float32).with_axis(1)
    return from_previous + found[own] + from_next
