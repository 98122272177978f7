"""Every decoder against enumeration of all paths, for every kind of model."""

import itertools
import math
import os
import subprocess
import sys

import numpy as np
import pytest

from chaintag.errors import ChaintagError
from chaintag.model import decoding
from chaintag.model.decoding import ChainScores, Transitions, trellis
from chaintag.model.decoding.pruning import pruned

KINDS = list(itertools.product([1, 2], [False, True], [False, True], [1.0, 150.0]))


class RandomModel:
    """Small enough to enumerate. State 0 is always legal; a large spread makes plain exp underflow."""

    def __init__(self, seed, order, local, sparse, spread):
        rng = np.random.default_rng(seed)
        self.count = count = int(rng.integers(1, 5))
        self.local, self.lengths = local, rng.integers(1, 5, size=3)
        table = (rng.normal(size=(count + 1 if order == 1 else 7, count + 1)) * spread).astype(np.float32)
        table[:, 1:count][rng.random((len(table), count - 1)) < 0.25] = -np.inf
        self.table = table
        self.rows = rng.integers(7, size=(count + 1, count + 1)) if order == 2 else None
        self.emissions = (rng.normal(size=(self.lengths.sum(), count)) * spread).astype(np.float32)
        transitions = Transitions(table, self.rows, local)
        self.scores = ChainScores.dense(self.emissions, self.lengths, transitions)
        if sparse:
            kept = rng.random(self.emissions.shape) < 0.6
            kept[:, 0] = True
            starts = [0, *np.cumsum(kept.sum(axis=1))]
            self.scores = ChainScores.sparse(
                starts, kept.nonzero()[1], self.emissions[kept], self.lengths, transitions
            )
            self.emissions = np.where(kept, self.emissions, -np.inf)
        self.firsts = np.cumsum(self.lengths) - self.lengths

    def row(self, prefix):
        before, previous = (self.count, self.count, *prefix)[-2:]
        return previous if self.rows is None else self.rows[before, previous]

    def score(self, sentence, path):
        total = 0.0
        for place, state in enumerate(path):
            steps = self.emissions[self.firsts[sentence] + place].astype(float)
            steps += self.table[self.row(path[:place]), :-1]
            total += steps[state] - (np.logaddexp.reduce(steps) if self.local else 0)
        return total + (float(self.table[self.row(path), -1]) if len(path) == self.lengths[sentence] else 0)

    def ranked(self, sentence, temperature=1.0):
        """All legal (path, score, probability), best first."""
        paths = itertools.product(range(self.count), repeat=self.lengths[sentence])
        legal = sorted(((self.score(sentence, path), path) for path in paths), reverse=True)
        legal = [(score, path) for score, path in legal if score > -np.inf]
        partition = np.logaddexp.reduce([score / temperature for score, _ in legal])
        return [(path, score, math.exp(score / temperature - partition)) for score, path in legal]

    def split(self, values):
        return np.split(values, self.firsts[1:])


@pytest.fixture(params=KINDS, ids=str)
def models(request, monkeypatch):
    monkeypatch.setattr(trellis, "_CHUNK_NODES", 12)
    return [RandomModel(seed, *request.param) for seed in range(8)]


def test_viterbi_and_nbest_find_the_best_paths(models):
    for model in models:
        best, lists = model.split(decoding.viterbi(model.scores)), decoding.nbest(model.scores, 6, 1.7)
        for sentence, found in enumerate(lists):
            truth = model.ranked(sentence, 1.7)
            assert model.score(sentence, tuple(best[sentence])) == pytest.approx(truth[0][1], abs=1e-3)
            truth = [entry for entry in truth[:6] if entry[1] > truth[0][1] - 1000]
            paths = [tuple(path.states) for path in found]
            assert len(set(paths)) == len(truth)
            assert [model.score(sentence, p) for p in paths] == pytest.approx([t[1] for t in truth], abs=1e-3)
            assert [path.probability for path in found] == pytest.approx([t[2] for t in truth], abs=1e-6)


@pytest.mark.parametrize("width", [1, 3])
def test_beam_keeps_the_best_prefixes(models, width):
    for model in models:
        found = decoding.greedy(model.scores) if width == 1 else decoding.beam(model.scores, width)
        for sentence, states in enumerate(model.split(found)):
            kept = [()]
            for _ in states:
                longer = [(*prefix, state) for prefix in kept for state in range(model.count)]
                kept = sorted(longer, key=lambda prefix: -model.score(sentence, prefix))[:width]
            assert model.score(sentence, tuple(states)) == pytest.approx(model.score(sentence, kept[0]))


@pytest.mark.parametrize("temperature", [1.0, 0.2])
def test_marginals_partitions_and_transition_counts(models, temperature):
    for model in models:
        shares, transition_counts, partitions = (
            np.zeros(model.emissions.shape),
            np.zeros(model.table.shape),
            [],
        )
        for sentence, first in enumerate(model.firsts):
            ranked = model.ranked(sentence, temperature)
            partitions.append(ranked[0][1] / temperature - math.log(ranked[0][2]))
            for path, _, probability in ranked:
                shares[first + np.arange(len(path)), path] += probability
                for place, state in enumerate((*path, model.count)):
                    transition_counts[model.row(path[:place]), state] += probability
        assert decoding.marginals(model.scores, temperature) == pytest.approx(shares, abs=1e-8)
        assert decoding.log_partitions(model.scores, temperature) == pytest.approx(partitions, abs=1e-8)
        found = np.ones(transition_counts.shape)
        decoding.expectations(model.scores, temperature, found)
        assert found == pytest.approx(transition_counts + 1, abs=1e-8)


def test_updated_transitions_equal_new_ones(models):
    rng = np.random.default_rng(0)
    for model in models:
        decoding.log_partitions(model.scores)
        places = np.flatnonzero(np.isfinite(model.table))[::2]
        model.scores.transitions.update(places, model.table.ravel()[places] * rng.normal(size=len(places)))
        model.table = model.scores.transitions.table
        bests = [model.ranked(sentence)[0] for sentence in range(3)]
        partitions = [score - math.log(probability) for _, score, probability in bests]
        assert decoding.log_partitions(model.scores) == pytest.approx(partitions, abs=1e-4)


def test_pruning_keeps_the_likeliest_candidates_and_the_best_path():
    for seed in range(30):
        model = RandomModel(seed, 1, False, True, 1.0)
        scores, shares = model.scores, decoding.marginals(model.scores)
        few = pruned(scores, scores.transitions, max_candidates=2, top_k=1)
        for token, best in enumerate(decoding.viterbi(scores)):
            before, after = (set(s.states[s.starts[token] : s.starts[token + 1]]) for s in (scores, few))
            assert after == (before if len(before) <= 2 else {best, shares[token].argmax()})


def test_segment_probabilities(models):
    rng = np.random.default_rng(0)
    for model in models:
        sets, starts, ends, set_ids, truth = rng.random((5, model.count)) < 0.7, [], [], [], []
        for sentence in (2, 0, 1):
            ranked = model.ranked(sentence, 1.3)
            for start, end in itertools.combinations(range(model.lengths[sentence] + 1), 2):
                ids = rng.integers(5, size=end - start)
                starts.append(model.firsts[sentence] + start)
                ends.append(model.firsts[sentence] + end)
                set_ids.extend(ids)
                truth.append(sum(share for path, _, share in ranked if sets[ids, path[start:end]].all()))
        found = decoding.segment_probabilities(model.scores, starts, ends, set_ids, sets, 1.3)
        assert found == pytest.approx(truth, abs=1e-8)


def test_path_scores(models):
    for model in models:
        states = np.random.default_rng(1).integers(model.count, size=model.lengths.sum())
        truth = [model.score(sentence, tuple(path)) for sentence, path in enumerate(model.split(states))]
        assert decoding.path_scores(model.scores, states) == pytest.approx(truth)


def unlinked(emissions, lengths):
    count = np.shape(emissions)[1]
    return ChainScores.first_order(emissions, lengths, np.zeros((count, count)), [0] * count, [0] * count)


@pytest.mark.parametrize(("tokens", "count"), [(20_000, 17), (12, 2000)])
def test_long_sentences_and_many_labels(tokens, count):
    emissions = (np.random.default_rng(2).normal(size=(tokens, count)) * 5 + 300).astype(np.float32)
    scores = unlinked(emissions, [tokens])
    softmax = np.exp(emissions - np.logaddexp.reduce(emissions.astype(float), axis=1, keepdims=True))
    assert np.array_equal(decoding.viterbi(scores), emissions.argmax(axis=1))
    np.testing.assert_allclose(decoding.marginals(scores), softmax, atol=1e-7)
    first, second = decoding.nbest(scores, 2)[0]
    assert (first.states != second.states).sum() == 1


def test_very_negative_scores_count_as_illegal():
    scores = ChainScores.first_order(np.zeros((2, 2)), [2], [[0, -1e4], [0, 0]], [0, -1e9], [0, 0])
    assert [(list(path.states), path.probability) for path in decoding.nbest(scores, 4)[0]] == [([0, 0], 1.0)]


def test_no_sentences_and_empty_sentences():
    nothing = unlinked(np.zeros((0, 3)), [])
    assert decoding.viterbi(nothing).shape == (0,)
    assert decoding.marginals(nothing).shape == (0, 3)
    assert decoding.nbest(nothing, 2) == []
    assert decoding.segment_probabilities(nothing, [], [], [], []).shape == (0,)
    assert list(decoding.viterbi(unlinked([[0, 1], [1, 0]], [0, 1, 0, 1, 0]))) == [1, 0]


def test_refusals():
    scores = unlinked(np.zeros((4, 2)), [2, 2])
    with pytest.raises(ChaintagError, match="1 to 1000"):
        decoding.nbest(scores, 10**9)
    with pytest.raises(ValueError, match="inside one sentence"):
        decoding.segment_probabilities(scores, [1], [3], [0, 0], [[True, True]])
    with pytest.raises(ValueError, match=r"\(5, 2\), got \(4, 2\)"):
        unlinked(np.zeros((4, 2)), [5])
    with pytest.raises(ValueError, match="no legal path"):
        decoding.viterbi(unlinked(np.full((1, 2), -np.inf), [1]))


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()  # files in the folders' places stop even root
    (tmp_path / "home").touch()
    script = tmp_path / "script.py"
    script.write_text(
        "from chaintag.model.decoding.compiling import compiled\nprint(compiled(lambda x: x + 1)(1))\n"
    )
    home = str(tmp_path / "home")
    places = {
        "HOME": home,
        "XDG_CACHE_HOME": home,
        "NUMBA_CACHE_DIR": "",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    assert subprocess.check_output([sys.executable, script], env=os.environ | places).strip() == b"2"


def test_the_score_format_needs_neither_numba_nor_scipy():
    program = (
        "import sys\nsys.modules.update(numba=None, scipy=None)\n"
        "from chaintag.model.decoding import MAX_PATHS, ChainScores, path_scores\n"
        "print(path_scores(ChainScores.first_order([[2.0]], [1], [[0.0]], [0.5], [0.25]), [0])[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "2.75"
