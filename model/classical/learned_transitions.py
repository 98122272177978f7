"""The transition weights of a CRF in training, such that a step never visits all K squared pairs."""

import numpy as np
from scipy.sparse import csr_array

from chaintag.model.classical.linear import MAX_DENSE_STATES, TrainingSet
from chaintag.model.classical.text import UNKNOWN
from chaintag.model.decoding import Transitions


class LearnedTransitions:
    """Among many states, only pairs in the data, or with the first state or the boundary, have a weight.

    The others stay at 0. `legal` and `initial` are [K + 1, K + 1], with the boundary last.
    """

    def __init__(self, data: TrainingSet, legal: np.ndarray, initial: np.ndarray) -> None:
        learned = np.full(legal.shape, len(legal) - 1 <= MAX_DENSE_STATES) | (initial != 0)
        learned[[0, -1]] = learned[:, [0, -1]] = True
        states = data.labels.states
        previous = data.text.shifted(states, 1, UNKNOWN)  # as an index, UNKNOWN is the boundary
        learned[previous, states] = True
        self._places = np.flatnonzero(learned & legal)
        self._transitions = Transitions(np.where(legal, initial, -np.inf))
        self.initial_weights = initial.ravel()[self._places]
        self.transition_counts = np.zeros(legal.shape)  # for the decoder to add to

    def at(self, weights: np.ndarray) -> Transitions:
        self._transitions.update(self._places, weights)
        return self._transitions

    def take_counts(self) -> np.ndarray:
        """How often each pair with a weight was expected since the last call."""
        flat = self.transition_counts.ravel()
        taken, flat[self._places] = flat[self._places], 0.0
        return taken

    def among(self, states: np.ndarray) -> np.ndarray:
        """For each pair with a weight, whether both are among the `states`, [K + 1] booleans."""
        previous, following = np.divmod(self._places, len(states))
        return states[previous] & states[following]

    def stored(self, weights: np.ndarray) -> csr_array:
        rows, columns = np.divmod(self._places, len(self.transition_counts))
        return csr_array((weights, (rows, columns)), shape=self.transition_counts.shape)
