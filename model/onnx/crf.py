"""The best legal path and its confidence.

For confidence, the forward-backward algorithm runs first, on probabilities in float64. Its marginals
settle most sentences, and leave only the others to Viterbi's algorithm.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from chaintag.data_utils.corpus import OUTSIDE
from chaintag.model.onnx.builder import Tensor, cond, constant, nodes, op, scan, zeros
from chaintag.model.onnx.layout import Group, Sequences, for_each_item
from chaintag.model.onnx.trained_network import TrainedNetwork
from chaintag.model.onnx.viterbi import FEW_STATES, Viterbi

_MAX_ERROR_MASS = 0.49  # a half, less room for rounding


class Decoded(NamedTuple):
    """Without confidence, the last three have no rows."""

    states: Tensor  # [tokens]
    confidence: Tensor  # [tokens]
    entity_confidence: Tensor  # [tokens]
    marginals: Tensor  # [tokens, states]


def decode(trained: TrainedNetwork, scores: Tensor, sentences: Sequences, with_confidence: Tensor) -> Decoded:
    table = trained.transitions
    transitions, begin, end = table[:-1, :-1], table[-1, :-1], table[:-1, -1]
    edges = constant(np.stack([0 * begin, begin, end, begin + end]))
    scores += edges[sentences.is_first.cast(np.int64) + op.Where(sentences.is_last, 2, 0)]
    viterbi = Viterbi(transitions)

    def confident() -> Decoded:
        chain = _ForwardBackward(scores, transitions, trained.temperature, sentences)
        states = _best_states(viterbi, scores, chain.marginals, sentences)
        token_confidence, entity_confidence = _confidence(trained, chain, states, sentences)
        return Decoded(states, token_confidence, entity_confidence, chain.marginals)

    def plain() -> Decoded:
        states = viterbi.best_states(scores, sentences, sentences.lengths)
        none = constant([], np.float32)
        return Decoded(states, none, none, constant(np.zeros((0, len(begin)))))

    return Decoded(*cond(with_confidence, confident, plain))


class _ForwardBackward:
    """`beta` is the scaled weight of all paths from a state to the end; `onward` includes the state's own."""

    def __init__(
        self, scores: Tensor, transitions: np.ndarray, temperature: float, sentences: Sequences
    ) -> None:
        self.factors, size = np.exp(transitions.astype(np.float64) / temperature), len(transitions)
        product = _product_with(self.factors)
        # Softmax is much faster in float32, whose range an eighth of the scores stays within.
        weights = op.Softmax(scores * (1 / (8 * temperature)), axis=1).cast(np.float64)
        for _ in range(3):
            weights *= weights

        def step(arriving: Tensor, own: Tensor) -> list[Tensor]:
            return [product(_normalized(arriving * own)), arriving]

        def sweep(group: Group) -> list[Tensor]:
            items = op.Concat(group.items.with_axis(1), group.items_backwards.with_axis(1), axis=1)
            start = zeros(op.Concat([2], group.lengths.rows(), [size], axis=0), np.float64, 1)
            both = scan(step, [start], [weights[items]], ranks=(3, 3))
            alpha, beta = (op.Gather(both, direction, axis=1) for direction in (0, 1))
            return [each.reshape(-1, size) for each in (alpha, group.reversed(beta))]

        alpha, self.beta = for_each_item(sentences, sweep, max(2**16 // size, 512), 0.6)
        self.onward = weights * self.beta
        self.marginals = _normalized(alpha * self.onward)


def _product_with(factors: np.ndarray) -> Callable[[Tensor], Tensor]:
    """One step for probabilities `[2, sentences, states]`: forwards, and backwards."""
    if len(factors) <= FEW_STATES or not 1e-10 < factors.min() <= factors.max() < 1e10:
        both = constant(np.stack([factors, factors.T]))
        return lambda probabilities: op.MatMul(probabilities, both)
    # Where any state leads to any other, tiny probabilities never matter. Float32 is then much faster.
    matrices = [constant(each, np.float32) for each in (factors, factors.T)]

    def product(probabilities: Tensor) -> Tensor:
        halves = nodes(
            "Split", probabilities.cast(np.float32) + 1e-27, dtypes=[np.float32] * 2, num_outputs=2
        )
        return op.Concat(*map(op.MatMul, halves, matrices), axis=0).cast(np.float64)

    return product


def _best_states(viterbi: Viterbi, scores: Tensor, marginals: Tensor, sentences: Sequences) -> Tensor:
    """If the likeliest states' error probabilities sum to less than a half, their path is the best."""
    likeliest = op.ArgMax(marginals, axis=1, keepdims=0)
    error_mass = sentences.sum(1 - _pick(marginals, likeliest))

    def search() -> list[Tensor]:
        is_unsure = error_mass >= _MAX_ERROR_MASS
        found = viterbi.best_states(scores, sentences, op.Where(is_unsure, sentences.lengths, 0))
        return [op.Where(is_unsure.at(sentences.segment_ids), found, likeliest)]

    return cond(op.ReduceMax(error_mass) >= _MAX_ERROR_MASS, search, lambda: [likeliest])[0]


def _confidence(
    trained: TrainedNetwork, chain: _ForwardBackward, states: Tensor, sentences: Sequences
) -> list[Tensor]:
    """Of each token's tag, and of the entity that it is in."""
    tags, own = trained.state_tags, _pick(chain.marginals, states)
    if not trained.has_entities:
        return [own.cast(np.float32).at_most(1), zeros(sentences.total, np.float32)]
    # In IOBES, two states come out as one tag: B and S, or I and E.
    twins = [
        len(tags) - 1 - tags[::-1].index(tag) + tags.index(tag) - state for state, tag in enumerate(tags)
    ]
    has_twin = constant([twin != state for state, twin in enumerate(twins)], np.float64)
    token_confidence = own + _pick(chain.marginals, constant(twins).at(states)) * has_twin.at(states)

    # An entity's is the probability of its first state, of each next one given the last, and that it stops.
    size, following = len(tags), (sentences.items + 1) % sentences.total
    is_inside, has_next = constant([tag.startswith("I-") for tag in tags]).at(states), ~sentences.is_last
    goes_on = is_inside.at(following) & has_next
    # In IOB2, one state would continue an entity. In IOBES, none may follow the end of one.
    continuations = constant([tags.index(f"I{tag[1:]}") if f"I{tag[1:]}" in tags else -1 for tag in tags]).at(
        states
    )
    target = op.Where(goes_on, states.at(following), continuations.at_least(0))
    step = constant(chain.factors.ravel()).at(states * size + target) / _pick(chain.beta, states)
    step *= _normalized(chain.onward).reshape(-1).at(following * size + target)
    stops = op.Where((continuations >= 0) & has_next, 1 - step, 1.0)
    probabilities = op.Where(is_inside, 1.0, own) * op.Where(goes_on, step, stops)
    runs = op.CumSum((~is_inside).cast(np.int64), 0)
    products = op.ScatterElements(
        zeros(sentences.total + 1, np.float64, 1), runs, probabilities, reduction="mul"
    )
    entity_confidence = products.at(runs) * constant([tag != OUTSIDE for tag in tags], np.float64).at(states)
    return [each.cast(np.float32).at_most(1) for each in (token_confidence, entity_confidence)]


def _normalized(weights: Tensor) -> Tensor:
    return op.LpNormalization(weights, axis=-1, p=1)


def _pick(rows: Tensor, columns: Tensor) -> Tensor:
    return op.GatherElements(rows, columns.with_axis(1), axis=1).reshape(-1)
