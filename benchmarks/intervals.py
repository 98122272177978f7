"""Whether the scores that `audit` and `train` print on a small file hold on the corpus's unused documents.

Each draw takes whole documents at random, and is tried with its document marks and without them.
"""

import logging
import pickle
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import chaintag
from benchmarks.common import Table, existing, make_parser
from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.reading import read_corpus
from chaintag.model.evaluation.intervals import Interval, Jackknife
from chaintag.model.evaluation.scores import score_corpus, scores_of
from chaintag.model.evaluation.tally import Tally
from chaintag.model.tagging.annotation import best_tags
from chaintag.model.training.audit.auditing import CrossValidation, cross_validated
from chaintag.model.training.audit.folds import Fold
from chaintag.model.training.holding_out import hold_out, shuffled

CORPORA = [
    "conll2003/eng.train",
    "ncbi-disease/train.txt",
    "wikigold/wikigold.conll.txt",
    "uner-ewt/en_ewt-ud-test.iob2",
    "ud-ewt/en_ewt-ud-dev.conllu",
]
MOST_UNUSED = 4000  # sentences


class Predictions(NamedTuple):
    gold: Corpus
    tags: list[list[str]]
    folds: list[Fold]

    def printed(self) -> tuple[float, Interval]:
        tally = Tally(self.gold, self.tags)
        jackknife = cross_validated(self.gold, self.folds) if self.folds else Jackknife(self.gold)
        return scores_of(tally).main, jackknife.of_main(tally)


class Trial(NamedTuple):
    unused: float  # the score of the model that `train` gives
    audit: Predictions | None
    train: Predictions


def draw(corpus: Corpus, sentences: int, seed: int) -> Iterator[Corpus]:
    """The small corpus, and the unused documents."""
    documents = iter(shuffled(corpus.documents, seed))
    for size in (sentences, MOST_UNUSED):
        taken, count = [], 0
        while count < size and (document := next(documents, None)):
            taken.append(document)
            count += len(document)
        yield Corpus(taken, corpus.scheme)


def trial(small: Corpus, unused: Corpus, options: dict[str, Any], audits: bool) -> Trial:
    with TemporaryDirectory() as folder:
        model = chaintag.train(small, output=Path(folder, "saved"), **options).model
        dev = hold_out(small, model.info.seed)[1]
        on_dev = Predictions(dev, best_tags(model, dev.token_documents()), [])
        assert list(on_dev.printed()[1]) == model.info.scores["dev"]["interval"]
        on_unused = score_corpus(model, unused).main
    if not audits:
        return Trial(on_unused, None, on_dev)
    validation = CrossValidation(small, **options)  # an audit without its curve
    folds = validation.folds.splits
    tags: list[list[str]] = [[] for _ in small.sentences]
    for _, batch in validation.predictions([folds]):
        batch.fill_in(tags)
    return Trial(on_unused, Predictions(small, tags, folds), on_dev)


def report(trials: dict[str, list[Trial]]) -> None:
    for marks, own in trials.items():
        table = Table(f"{len(own)} training sets, {marks}")
        for command in ("audit", "train") if own[0].audit else ("train",):
            rows = [(*getattr(each, command).printed(), each.unused) for each in own]
            excess = 100 * fmean(score - unused for score, _, unused in rows)
            table.add(
                f"{command}: mean of printed minus unused", excess, at_most=3 if command == "audit" else None
            )
            held = sum(low <= unused <= high for _, (low, high), unused in rows)
            table.add(f"{command}: intervals that hold the unused score", held, at_least=0.8 * len(own))
            table.add(f"{command}: mean width", 100 * fmean(high - low for _, (low, high), _ in rows))
    pairs = [(one.audit, other.audit) for one, other in zip(*trials.values(), strict=True)]
    if gaps := [bare.printed()[0] - marked.printed()[0] for marked, bare in pairs if marked and bare]:
        table.add("audit: most above its figure with marks", 100 * max(gaps), at_most=6)


def main() -> None:
    parser = make_parser(__doc__)
    add = parser.add_argument
    add("--corpora", nargs="+", default=CORPORA, help="files under --data that mark their documents")
    add("--draws", type=int, default=4, help="from each corpus")
    add("--seed", type=int, default=21, help="of the first draw; the method was chosen on lower ones")
    add("--sentences", type=int, default=400, help="in a draw, at the least")
    add("--tagger", default="crf")
    add("--preset", help="of the neural tagger, which gets GloVe from --vectors")
    add("--no-audit", action="store_true", help="try only train")
    add("--keep", type=Path, help="a folder for the predictions, so that a second run trains nothing")
    args = parser.parse_args()
    logging.getLogger("chaintag").setLevel(logging.WARNING)
    options: dict[str, Any] = {"tagger": args.tagger}
    if args.tagger == "bilstm":
        vectors = str(existing(args.vectors / "glove.6B.100d.txt")) if args.vectors else "none"
        options |= {"preset": args.preset, "vectors": vectors}

    trials: dict[str, list[Trial]] = {"with marks": [], "without marks": []}
    for name in args.corpora:
        corpus = read_corpus(existing(args.data / name))
        for seed in range(args.seed, args.seed + args.draws):
            small, unused = draw(corpus, args.sentences, seed)
            bare = Corpus([[sentence] for sentence in small.sentences], small.scheme)
            for marks, each in zip(trials, (small, bare), strict=True):
                title = f"{Path(name).name} {args.tagger} {args.sentences} #{seed} {marks}"
                if args.keep and (args.keep / title).exists():
                    result = pickle.loads((args.keep / title).read_bytes())
                else:
                    result = trial(each, unused, options, not args.no_audit)
                    if args.keep:
                        args.keep.mkdir(parents=True, exist_ok=True)
                        (args.keep / title).write_bytes(pickle.dumps(result))
                trials[marks].append(result)
                figures = [one.printed() for one in (result.audit, result.train) if one]
                shown = "".join(f"  {score:6.1%} ({low:.1%} to {high:.1%})" for score, (low, high) in figures)
                print(f"{title:<50} unused {result.unused:.1%}{shown}", flush=True)
    report(trials)


if __name__ == "__main__":
    main()
