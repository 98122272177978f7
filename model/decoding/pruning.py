"""Coarse-to-fine pruning for a second-order model, whose step costs the cube of the number of candidates."""

import numpy as np

from chaintag.model.decoding.chain_scores import ChainScores, Transitions
from chaintag.model.decoding.probabilities import expectations
from chaintag.model.decoding.search import viterbi


def pruned(scores: ChainScores, first_order: Transitions, max_candidates: int, top_k: int) -> ChainScores:
    """Tokens with over `max_candidates` keep the `top_k` likeliest under a first-order model.

    That model's best path stays too, so there is still a legal one.
    """
    too_wide = np.flatnonzero(np.diff(scores.starts) > max_candidates)
    if not len(too_wide):
        return scores
    coarse = ChainScores(first_order, scores.lengths, scores.starts, scores.states, scores.emissions)
    best, posteriors = viterbi(coarse), expectations(coarse)[1]
    stays = np.ones(len(posteriors), bool)
    for token in too_wide.tolist():
        own = slice(scores.starts[token], scores.starts[token + 1])
        stays[own] = scores.states[own] == best[token]
        stays[own][np.argsort(-posteriors[own], kind="stable")[:top_k]] = True
    return scores.only(stays)
