"""The classical taggers beside NLTK and python-crfsuite, on one core: scores, training time, memory, speed.

Each tagger trains in a process of its own. With --store, finished trainings are kept and not run again;
empty that folder after a change to the taggers. Tagging speeds are measured anew in every run.
"""

import functools
import gc
import json
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from benchmarks.classical_peers import PEERS, Tag
from benchmarks.common import Table, corpus_paths, make_parser, peak_memory_mb, pin_to_cores, timed
from chaintag.tagger import Tagger

if TYPE_CHECKING:
    from chaintag.data_utils.corpus import Corpus

LADDER = ["baseline", "hmm", "hmm3", "memm", "crf"]
AS_WRITTEN = {"recase": 0.0}  # as the peers are trained
VARIANTS: dict[str, dict[str, Any]] = {
    "memm": AS_WRITTEN,
    "crf": AS_WRITTEN,
    "memm-0": AS_WRITTEN | {"previous_tags": 0},
    "memm-1": AS_WRITTEN | {"previous_tags": 1},
}
CORPUS_PEERS = {"ud-ewt": list(PEERS), "conll2003": ["crfsuite"], "brown": ["nltk-frequent", "nltk-tnt"]}
MIN_SCORES = {
    "ud-ewt": {"hmm": 91.5, "hmm3": 92.6, "memm": 94.3, "crf": 94.8},
    "conll2003": {"crf": 84.0},
    "brown": {"hmm3": 95.0},
}
RIVALS = {"hmm3": ("nltk-tnt", 5), "memm": ("nltk-perceptron", 5), "crf": ("crfsuite", 2)}


@functools.cache
def read(data: Path, corpus: str, split: str) -> "Corpus":
    from chaintag.data_utils.reading import read_corpus

    return read_corpus(corpus_paths(data, corpus)[split])


def peer(data: Path, corpus: str, name: str, folder: Path) -> Tag:
    sentences = read(data, corpus, "train").sentences
    return PEERS[name]([list(zip(s.tokens, s.tags, strict=True)) for s in sentences], folder)


def train(data: Path, corpus: str, name: str, folder: Path) -> None:
    """Train and score one tagger, and write `result.json` last."""
    from chaintag.model.classical import family as classical
    from chaintag.model.core.job import TrainingJob
    from chaintag.model.core.seen import Seen
    from chaintag.model.evaluation import evaluate_predictions
    from chaintag.model.saving import storage

    folder.mkdir(parents=True, exist_ok=True)
    for unfinished in folder.iterdir():
        unfinished.unlink()
    training, dev, test = (read(data, corpus, split) for split in ("train", "dev", "test"))
    sentences, result = [sentence.tokens for sentence in test.sentences], {}
    if name in PEERS:
        import nltk  # noqa: F401  (its start-up is no part of training)

        started = time.process_time()
        tag = peer(data, corpus, name, folder)
    else:
        kind = name.partition("-")[0]
        settings = classical.resolve_settings(kind, VARIANTS.get(name, {}))
        started = time.process_time()
        tagger = classical.train(TrainingJob(kind, training, dev, settings))
        tag = Tagger(tagger).tag
    result["seconds"] = time.process_time() - started
    evaluation = evaluate_predictions(test, tag(sentences), Seen.from_corpus(training))
    assert evaluation.unknown is not None
    result |= {"score": 100 * evaluation.main, "unknown": 100 * evaluation.unknown.accuracy}
    result["memory"] = peak_memory_mb()
    if name not in PEERS:
        storage.write(tagger, folder)
    (folder / "result.json").write_text(json.dumps(result))


def trained(data: Path, corpus: str, name: str, store: Path) -> dict[str, Any]:
    folder = store / corpus / name
    if not (folder / "result.json").exists():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(train, data, corpus, name, folder).result()
    return json.loads((folder / "result.json").read_text())


def report_scores(data: Path, corpus: str, store: Path) -> None:
    table, results = Table(f"{corpus}: test score (F1 for entities, else accuracy) and training"), {}
    for name in [*LADDER, *CORPUS_PEERS[corpus]]:
        result = results[name] = trained(data, corpus, name, store)
        table.add(f"{name}: score", result["score"], at_least=MIN_SCORES[corpus].get(name))
        table.add(f"{name}: accuracy on unknown words", result["unknown"])
        table.add(f"{name}: training, processor time", result["seconds"], "s")
        limit = 1000 if (corpus, name) == ("brown", "hmm3") else None
        table.add(f"{name}: peak memory, corpus included", result["memory"], "MB", at_most=limit)
    if corpus == "ud-ewt":
        gap = results["baseline"]["score"] - results["nltk-frequent"]["score"]
        table.add("baseline minus nltk-frequent", gap, at_least=-0.2, at_most=0.2)


def report_claims(data: Path, corpus: str, store: Path) -> None:
    from chaintag.model.evaluation import paired_interval, score
    from chaintag.model.saving import storage

    test, table = read(data, corpus, "test"), Table(f"{corpus}: what Viterbi and earlier tags add")

    @functools.cache
    def predict(name: str, decoder: str = "viterbi") -> list[list[str]]:
        trained(data, corpus, name, store)
        tagger = Tagger(storage.load(store / corpus / name))
        tagger.info.settings["decoder"] = decoder
        return tagger.tag([sentence.tokens for sentence in test.sentences])

    def add(figure: str, tags: list[list[str]], other: list[list[str]]) -> None:
        low, high = (100 * bound for bound in paired_interval(test, tags, other))
        difference = 100 * (score(test, tags).main - score(test, other).main)
        table.add(f"{figure} (95%: {low:+.2f} to {high:+.2f})", round(difference, 2))

    for name in ("hmm3", "memm", "crf"):
        for decoder in ("greedy", "beam"):
            add(f"{name}: {decoder} minus Viterbi", predict(name, decoder), predict(name))
    if corpus == "brown":  # two more trainings of minutes each
        return
    add("memm: 1 previous tag minus none", predict("memm-1"), predict("memm-0"))
    add("memm: 2 previous tags minus none", predict("memm"), predict("memm-0"))


def report_casings(data: Path, corpus: str, store: Path) -> None:
    from chaintag.model.evaluation import score
    from chaintag.model.saving import storage

    if corpus != "conll2003":
        return
    test, table = read(data, corpus, "test"), Table(f"{corpus}: test F1 in other letter cases")
    casings = {"as it is": str, "lower": str.lower, "capitals": str.upper, "title case": str.capitalize}
    for name in ("memm", "memm-recased", "crf", "crf-recased"):
        table.add(f"{name}: training, processor time", trained(data, corpus, name, store)["seconds"], "s")
        tagger = Tagger(storage.load(store / corpus / name))
        for casing, recase in casings.items():
            tags = tagger.tag([list(map(recase, sentence.tokens)) for sentence in test.sentences])
            table.add(f"{name}: {casing}", 100 * score(test, tags).main)


def report_speeds(data: Path, corpus: str, store: Path) -> None:
    from chaintag.model.saving import storage

    test, table = read(data, corpus, "test"), Table(f"{corpus}: tagging the test set, from strings")
    sentences, speeds = [sentence.tokens for sentence in test.sentences], {}
    for name in [*LADDER, *CORPUS_PEERS[corpus]]:
        trained(data, corpus, name, store)
        folder = store / corpus / name
        tag = peer(data, corpus, name, folder) if name in PEERS else Tagger(storage.load(folder)).tag
        tag(sentences[:5])
        gc.collect()
        gc.freeze()  # or the collector's walks through the corpora would count against the tagger
        speeds[name] = test.token_count / timed(functools.partial(tag, sentences), repeats=3)[0]
        table.add(name, speeds[name], "tokens/s")
    for name, (rival, least) in RIVALS.items():
        if rival in speeds:
            table.add(f"{name} against {rival}", speeds[name] / speeds[rival], "x", at_least=least)


def report_tagsets(maps: Path) -> None:
    from chaintag.data_utils.tagsets import brown_to_universal, penn_to_universal

    table = Table("Universal tags against NLTK's maps")
    for file, convert in (("en-brown.map", brown_to_universal), ("en-ptb.map", penn_to_universal)):
        theirs = dict(line.split() for line in (maps / file).read_text().splitlines())
        differing = [tag for tag, universal in theirs.items() if convert(tag) != universal]
        table.add(f"{file}: of {len(theirs)} tags, differing {' '.join(differing)}", len(differing))


def main() -> None:
    reports = {
        "scores": report_scores,
        "claims": report_claims,
        "casings": report_casings,
        "speeds": report_speeds,
    }
    parser = make_parser(__doc__)
    parser.add_argument("--store", type=Path, help="a folder that keeps finished trainings")
    parser.add_argument("--corpora", nargs="+", choices=list(CORPUS_PEERS), default=list(CORPUS_PEERS))
    parser.add_argument("--parts", nargs="+", choices=list(reports), default=list(reports))
    parser.add_argument("--maps", type=Path, help="NLTK's taggers/universal_tagset folder, to check --tagset")
    args = parser.parse_args()
    pin_to_cores(1)
    if args.maps:
        report_tagsets(args.maps)
    with tempfile.TemporaryDirectory() as scratch:
        for part in args.parts:
            for corpus in args.corpora:
                reports[part](args.data, corpus, args.store or Path(scratch))


if __name__ == "__main__":
    main()
