"""What `evaluate` costs beyond tagging: scores with intervals, and the report, in CPU time.

No model runs. The predictions are the gold tags, with one entity or plain tag in twenty given a wrong label.
"""

import random
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks.common import Table, corpus_paths, make_parser
from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.schemes import to_spans, to_tags
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.seen import Seen
from chaintag.model.evaluation import evaluate_predictions
from chaintag.model.evaluation.report import render_report
from chaintag.model.tagging.annotation import Entity, TaggedSentence

WRONG = 0.05


def relabelled(corpus: Corpus, change: Callable[[str], str]) -> list[list[str]]:
    if not corpus.has_entities:
        return [list(map(change, sentence.tags)) for sentence in corpus.sentences]
    return [
        to_tags([span._replace(label=change(span.label)) for span in to_spans(s.tags)], len(s.tags), "iob2")
        for s in corpus.sentences
    ]


def with_many_types(corpus: Corpus, count: int) -> Corpus:
    rng = random.Random(0)
    tags = relabelled(corpus, lambda _: f"T{rng.randrange(count)}")
    return Corpus([[replace(s, tags=row)] for s, row in zip(corpus.sentences, tags, strict=True)], "iob2")


def measure(table: Table, name: str, gold: Corpus) -> None:
    rng = random.Random(0)
    tags = sorted({tag for sentence in gold.sentences for tag in sentence.tags})
    labels = sorted({tag[2:] for tag in tags} - {""}) if gold.has_entities else tags
    predicted = relabelled(gold, lambda label: rng.choice(labels) if rng.random() < WRONG else label)
    tagged = []
    for sentence, row in zip(gold.sentences, predicted, strict=True):
        spans = to_spans(row) if gold.has_entities else []
        entities = [Entity("", label, start, end, rng.random()) for start, end, label in spans]
        tagged.append(TaggedSentence(sentence.tokens, row, [rng.random() for _ in row], entities))
    seen = Seen.from_corpus(Corpus([gold.sentences[::100]], gold.scheme))
    add = partial(table.add, unit="tokens/s")
    name = f"{name}, {gold.token_count:,} tokens, {len(labels):,} labels"

    start = time.process_time()
    evaluation = evaluate_predictions(gold, predicted, seen)
    add(f"{name}: scores", gold.token_count / (time.process_time() - start))
    start = time.process_time()
    page = render_report(evaluation, tagged, ModelInfo("none", tags, gold.has_entities, {}), name)
    add(f"{name}: report", gold.token_count / (time.process_time() - start))
    table.add(f"  the page, with {len(evaluation.mistakes):,} errors", len(page.encode()) / 1e6, "MB")


def main() -> None:
    data = make_parser(__doc__).parse_args().data
    table = Table("Evaluation without the tagging")
    conll = read_corpus(corpus_paths(data, "conll2003")["train"])
    measure(table, "CoNLL-2003", conll)
    measure(table, "with random types", with_many_types(conll, 2000))
    measure(table, "Brown", read_corpus(corpus_paths(data, "brown")["train"]))


if __name__ == "__main__":
    main()
