"""What an evaluation says beyond the scores: which words, entities and labels go wrong."""

from __future__ import annotations

from collections.abc import Collection
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from chaintag.data_utils.corpus import UNLABELLED, Corpus, Span
from chaintag.data_utils.model_labels import model_labelled
from chaintag.data_utils.scored_spans import is_right, mention
from chaintag.model.evaluation.caveats import with_dropped
from chaintag.model.evaluation.findings import Confusion, Findings, WordScores
from chaintag.model.evaluation.intervals import Counts, Jackknife, measure_counts
from chaintag.model.evaluation.mistakes import find_mistakes
from chaintag.model.evaluation.overlap import find_overlap
from chaintag.model.evaluation.scores import LabelScores, ratio, scores_of
from chaintag.model.evaluation.tally import Tally

if TYPE_CHECKING:
    from chaintag.model.core.seen import Seen

COMMONEST = 10


class Evaluation(Findings):
    """Findings that print as the summary of `chaintag evaluate`."""

    def __repr__(self) -> str:
        from chaintag.model.evaluation.summary import summarize

        return summarize(self)


def evaluate_predictions(
    gold: Corpus,
    predicted: list[list[str]],
    seen: Seen | None = None,
    strict: bool = False,
    model_tags: Collection[str] | None = None,
    jackknife: Jackknife | None = None,
) -> Evaluation:
    """`model_tags` are the tags that the model can give."""
    tally = Tally(gold, predicted, strict)
    scores, pairs = scores_of(tally), tally.tag_pairs
    wrong = [Confusion(*pair, count) for pair, count in pairs.most_common() if not is_right(*pair)]
    jackknife = jackknife or Jackknife(gold)
    of_entries, counts = measure_counts(tally.sentence, tally.kind), {"accuracy": _token_counts(tally)}
    if gold.has_entities:
        counts |= {
            name: measure_counts(tally.sentence, tally.kind, name) for name in ("f1", "precision", "recall")
        }
    words: dict[str, WordScores] = {}
    for name, chosen in _by_word(tally, seen).items() if seen else ():
        _, right, tried = counts[name] = counts["accuracy"].where(chosen)
        words[name] = WordScores(ratio(int(right.sum()), int(tried.sum())), int(tried.sum()))
    entities: dict[str, LabelScores] = {}
    for name, chosen in _by_entity(tally, seen).items() if seen and gold.has_entities else ():
        counts[name] = of_entries.where(chosen)
        entities[name] = LabelScores.from_counts(*np.bincount(tally.kind[chosen], minlength=3).tolist())
    intervals = {name: jackknife.interval(each) for name, each in counts.items()}
    by_label = jackknife.intervals(of_entries, tally.label, len(tally.labels))
    labels = (
        scores.per_label if model_tags is None else {t[2:] if gold.has_entities else t for t in model_tags}
    )
    return Evaluation(
        **vars(scores),
        strict=strict,
        interval=intervals["f1" if gold.has_entities else "accuracy"],
        intervals=intervals,
        label_intervals=dict(zip(tally.labels, by_label, strict=True)),
        known=words.get("known"),
        unknown=words.get("unknown"),
        seen_entities=entities.get("seen_entities"),
        unseen_entities=entities.get("unseen_entities"),
        dropped=with_dropped(tally, jackknife),
        model_labelled=model_labelled(gold),
        in_train=find_overlap(gold, predicted, seen, strict),
        confusions=wrong[:COMMONEST],
        unseen_labels={label: row.support for label, row in scores.per_label.items() if label not in labels},
        unlabelled_tokens=gold.token_count - pairs.total(),
        mistakes=list(find_mistakes(gold, predicted, strict)),
        gold=gold,
        predictions=predicted,
    )


def _token_counts(tally: Tally) -> Counts:
    lengths = [len(sentence.tags) for sentence in tally.gold.sentences]
    labelled = np.fromiter(map(UNLABELLED.__ne__, tally.gold_tags), bool)
    right = np.fromiter(map(is_right, tally.gold_tags, tally.predicted_tags), bool)
    return Counts(np.repeat(np.arange(len(lengths)), lengths), right & labelled, labelled)


def _by_word(tally: Tally, seen: Seen) -> dict[str, np.ndarray]:
    """Which tokens are words of the training data, and which are not."""
    words = chain.from_iterable(sentence.tokens for sentence in tally.gold.sentences)
    known = np.fromiter(map(seen.words.__contains__, words), bool)
    return {"known": known, "unknown": ~known}


def _by_entity(tally: Tally, seen: Seen) -> dict[str, np.ndarray]:
    """Which of the tally's entries have words that were an entity in training, and which have not."""
    sentences = tally.gold.sentences
    spans = zip(tally.sentence.tolist(), tally.starts, tally.ends, strict=True)
    mentions = (mention(sentences[number].tokens, Span(start, end, "")) for number, start, end in spans)
    is_seen = np.fromiter(map(seen.entities.__contains__, mentions), bool)
    return {"seen_entities": is_seen, "unseen_entities": ~is_seen}
