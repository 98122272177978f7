"""What each part of the recipe is worth with few labels: `fast` with one change, on dev data alone.

Epochs are chosen on a third of dev, and the score is that of the rest. The 500 CoNLL sentences choose on
their own dev file, and are scored on the whole corpus's. Finished runs are kept in --results.
"""

import json
from itertools import product
from typing import Any

from benchmarks.common import corpus_paths, existing, make_parser
from benchmarks.runs import GLOVE, SEEDS, add_results_option, claimed, spread
from benchmarks.subsets import benchmark_paths
from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.reading import read_corpus
from chaintag.glove import load_vectors
from chaintag.model.core.job import TrainingJob
from chaintag.model.evaluation.scores import score_corpus
from chaintag.model.neural import family
from chaintag.model.neural.startup import own_process, start_tensorflow

CORPORA: dict[str, dict[str, Any]] = {
    "news": {"epochs": 30},
    "crossner": {},
    "wnut17": {"epochs": 10},
}
BASE = {"preset": "fast", "name_dropout": 0.25, "casing": True, "recase": 0.3, "patience": 10}
CHANGES: dict[str, dict[str, Any]] = {
    "base": {},
    "no-name-dropout": {"name_dropout": 0.0},
    "no-casing": {"casing": False},
}


def main() -> None:
    parser = make_parser(__doc__, vectors=True)
    add_results_option(parser)
    args = parser.parse_args()
    own_process()
    start_tensorflow()
    from chaintag.model.neural.training.loop import train_network
    from chaintag.model.neural.training.recall import raise_recall

    vectors = [load_vectors(existing(args.vectors / GLOVE))]
    for corpus, seed, change in product(CORPORA, SEEDS, CHANGES):
        with claimed(path := args.results / f"ablation-{corpus}-{change}-{seed}.json") as is_open:
            if not is_open:
                continue
            train, choosing, scored = _splits(args, corpus)
            given = BASE | CORPORA[corpus] | CHANGES[change] | {"raise_recall": False}
            settings = family.resolve_settings("bilstm", given)
            model = train_network(TrainingJob("bilstm", train, choosing, settings, seed, vectors))
            result = {change: score_corpus(model, scored).main}
            if change == "base":  # the bonus comes after training, so it needs no run of its own

                def dev_score(model: Any = model, dev: Corpus = choosing) -> float:
                    return score_corpus(model, dev).main

                raise_recall(model.graph.arrays["scores/bias"], model.states, dev_score(), dev_score)
                result["recall-bonus"] = score_corpus(model, scored).main
            path.write_text(json.dumps(result), "utf-8")

    print(f"{'dev F1':<18}", *(f"{corpus:>16}" for corpus in CORPORA))
    for change in (*CHANGES, "recall-bonus"):
        cells = []
        for corpus in CORPORA:
            results = [
                json.loads(path.read_bytes()) for path in args.results.glob(f"ablation-{corpus}-*.json")
            ]
            scores = [100 * result[change] for result in results if change in result]
            cells.append(spread(scores) if scores else "")
        print(f"{change:<18}", *(f"{cell:>16}" for cell in cells))


def _splits(args: Any, corpus: str) -> tuple[Corpus, Corpus, Corpus]:
    paths = benchmark_paths(args, corpus)
    train, dev = read_corpus(paths["train"]), read_corpus(paths["dev"])
    if corpus == "news":
        return train, dev, read_corpus(corpus_paths(args.data, "conll2003")["dev"])
    rest = [document for number, document in enumerate(dev.documents) if number % 3]
    return train, Corpus(dev.documents[::3], dev.scheme), Corpus(rest, dev.scheme)


if __name__ == "__main__":
    main()
