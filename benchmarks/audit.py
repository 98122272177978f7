"""How many planted label errors `chaintag audit` ranks first, beside cleanlab on the same probabilities.

With N planted errors, each side lists N suspects. One that points at a real error of the corpus is a miss.
"""

import logging
import pickle
import resource
import subprocess
import sys
from argparse import Namespace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from benchmarks.common import Table, existing, make_parser
from benchmarks.planting import ALL_FAULTS, USUAL_FAULTS, Planted, corrupted, excerpt
from chaintag.data_utils.corpus import OUTSIDE, Corpus
from chaintag.data_utils.reading import read_corpus
from chaintag.model.training.audit.auditing import CrossValidation
from chaintag.model.training.audit.predictions import HeldOutBatch, Opinion
from chaintag.model.training.audit.signals import SIGNALS, edit_of, signals
from chaintag.model.training.audit.suspects import phrase_votes, rank_suspects
from chaintag.model.training.audit.votes import Relabelling, disagreements

# What the weights are fitted on: a file, how many of its sentences, and the seeds.
FITTED = [
    ("wikigold/wikigold.conll.txt", 500, (11, 12)),
    ("wikigold/wikigold.conll.txt", 2000, (13,)),
    ("ncbi-disease/train.txt", 400, (11, 12)),
    ("ncbi-disease/train.txt", 2000, (13,)),
    ("btc/f.conll", 600, (11, 12)),
    ("btc/f.conll", 2000, (13,)),
    ("uner-ewt/en_ewt-ud-test.iob2", 600, (11,)),
    ("uner-ewt/en_ewt-ud-dev.iob2", 2100, (13,)),
    ("crossner/ai.test.txt", 500, (11,)),
    ("crossner/literature.test.txt", 500, (11,)),
    ("wnut17/wnut17train.conll", 2000, (13,)),
]
MENDS = {
    "type": "retype",
    "drop": "add",
    "cut": "lengthen",
    "cut first": "lengthen",
    "extend": "shorten",
    "invent": "remove",
}


class Trial(NamedTuple):
    corpus: Corpus
    planted: list[Planted]
    batches: list[HeldOutBatch]

    def opinions(self) -> dict[Relabelling, Opinion]:
        voted = disagreements(self.corpus)
        return {
            change: opinion
            for batch in self.batches
            for change, opinion in batch.opinions(self.corpus, voted).items()
        }

    def errors_by_token(self) -> dict[tuple[int, int], Planted]:
        return {(each.sentence, at): each for each in self.planted for at in range(each.start, each.end)}

    def share_found(self, places: list[tuple[int, int]]) -> float:
        """The errors, each counted once, in which one of the top suspects starts."""
        found = set(map(self.errors_by_token().get, places[: len(self.planted)])) - {None}
        return 100 * len(found) / len(self.planted)


def run_trial(args: Namespace, name: str, sentences: int, seed: int, options: dict[str, Any]) -> Trial:
    share, faults = (0.07, ALL_FAULTS) if args.fit else (0.05, USUAL_FAULTS)
    title = " ".join(map(str, [name, sentences, seed, share, *options.values()])).replace("/", "_")
    if args.keep and (args.keep / title).exists():
        return Trial(*pickle.loads((args.keep / title).read_bytes()))
    corpus, planted = corrupted(
        excerpt(read_corpus(existing(args.data / name)), sentences, seed), seed, share, faults
    )
    validation = CrossValidation(corpus, **options)
    trial = Trial(corpus, planted, [batch for _, batch in validation.predictions([validation.folds.splits])])
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)
        (args.keep / title).write_bytes(pickle.dumps(tuple(trial)))
    return trial


def by_cleanlab(trial: Trial, method: str, by_type: bool) -> list[tuple[int, int]]:
    """Its tokens, the worst first. One beside a listed token is passed over, as part of the same suspect."""
    from cleanlab.token_classification.rank import get_label_quality_scores

    def named(tag: str) -> str:
        return tag[2:] or OUTSIDE if by_type else tag

    sentences = trial.corpus.sentences
    classes = sorted(
        {named(tag) for sentence in sentences for tag in sentence.tags}
        | {named(tag) for batch in trial.batches for tag in batch.state_tags}
    )
    probabilities = [np.zeros((len(sentence.tags), len(classes))) for sentence in sentences]
    for batch in trial.batches:
        names, marginals = batch.marginals(list(map(named, batch.state_tags)))
        for number, own in zip(
            batch.numbers, np.split(marginals, batch.scores.sentence_starts[1:-1]), strict=True
        ):
            probabilities[number][:, list(map(classes.index, names))] = np.minimum(own, 1)
    labels = [[classes.index(named(tag)) for tag in sentence.tags] for sentence in sentences]
    _, scores = get_label_quality_scores(labels, probabilities, token_score_method=method)
    tokens = sorted((score, n, at) for n, own in enumerate(scores) for at, score in enumerate(own.tolist()))
    places, seen = [], set()
    for _, number, at in tokens[: 20 * len(trial.planted)]:
        if seen.isdisjoint([(number, at - 1), (number, at + 1)]):
            places.append((number, at))
        seen.add((number, at))
    return places


def fit(trials: list[Trial]) -> dict[str, float]:
    """A relabelling is right if it touches a planted error and is the edit that mends it."""
    from sklearn.linear_model import LogisticRegression

    rows, is_right = [], []
    for trial in trials:
        opinions, errors = trial.opinions(), trial.errors_by_token()
        rows.append(signals(trial.corpus, opinions, phrase_votes(trial.corpus, opinions)))
        for number, start, end, tags in opinions:
            mends = {MENDS[errors[number, at].fault] for at in range(start, end) if (number, at) in errors}
            is_right.append(edit_of(trial.corpus.sentences[number].tags[start:end], tags, True) in mends)
    model = LogisticRegression(fit_intercept=False, solver="newton-cholesky").fit(np.vstack(rows), is_right)
    return dict(zip(SIGNALS, model.coef_[0].round(2).tolist(), strict=True))


def cpu_seconds(*arguments: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        [sys.executable, "-m", "chaintag", *map(str, arguments)], check=True, stdout=subprocess.DEVNULL
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = make_parser(__doc__)
    add = parser.add_argument
    add("--corpus", default="conll2003-500/train.conll", help="a file under --data")
    add("--sentences", type=int, default=sys.maxsize, help="take only so many of it")
    add("--seeds", type=int, nargs="+", default=[1], help="of the errors")
    add("--tagger", default="crf", help="bilstm gets GloVe from --vectors")
    add("--transformer", help="for bilstm")
    add("--preset", help="of bilstm")
    add("--folds", type=int)
    add("--keep", type=Path, help="a folder for the probabilities, so that a second run trains nothing")
    add(
        "--fit",
        action="store_true",
        help="print the ranking's weights, fitted on other corpora than the default",
    )
    add("--time", action="store_true", help="time the whole command against a training instead")
    args = parser.parse_args()
    logging.getLogger("chaintag").setLevel(logging.WARNING)
    options = {
        name: value for name in ("tagger", "transformer", "preset", "folds") if (value := getattr(args, name))
    }
    if args.tagger == "bilstm":
        options["vectors"] = str(existing(args.vectors / "glove.6B.100d.txt")) if args.vectors else "none"

    if args.fit:
        print(
            fit(
                [run_trial(args, name, size, seed, options) for name, size, seeds in FITTED for seed in seeds]
            )
        )
        return
    table = Table(f"The audit of {args.corpus} by {args.transformer or args.tagger}")
    if args.time:
        file, flags = args.data / args.corpus, [f"--{name}={value}" for name, value in options.items()]
        table.add("audit, CPU time", seconds := cpu_seconds("audit", file, *flags), "s")
        with TemporaryDirectory() as folder:
            training = cpu_seconds("train", "--train", file, "--output", Path(folder, "saved"), *flags)
        table.add("audit, in trainings", seconds / training, at_most=4 if args.tagger == "bilstm" else None)
        return
    trials = [run_trial(args, args.corpus, args.sentences, seed, options) for seed in args.seeds]
    table.add("planted errors", sum(len(trial.planted) for trial in trials))
    peer = max(
        fmean(trial.share_found(by_cleanlab(trial, method, by_type)) for trial in trials)
        for method in ("self_confidence", "normalized_margin", "confidence_weighted_entropy")
        for by_type in (False, True)
    )
    ours = fmean(
        trial.share_found(
            [(each.number, each.start) for each in rank_suspects(trial.corpus, trial.opinions())]
        )
        for trial in trials
    )
    table.add("found at the top", ours, "%", at_least=70)
    table.add("by cleanlab, in the best of its six settings", peer, "%", at_most=ours)


if __name__ == "__main__":
    main()
