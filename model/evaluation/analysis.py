"""What an evaluation says beyond the scores: which words, entities and labels go wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from itertools import chain
from typing import TYPE_CHECKING

from chaintag.data_utils.corpus import UNLABELLED, Corpus, Span
from chaintag.data_utils.scored_spans import is_right, mention
from chaintag.model.evaluation.bootstrap import intervals_of
from chaintag.model.evaluation.findings import Confusion, Findings, WordScores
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
) -> Evaluation:
    """`model_tags` are the tags that the model can give."""
    tally = Tally(gold, predicted, strict)
    scores, pairs = scores_of(tally), tally.tag_pairs
    wrong = [Confusion(*pair, count) for pair, count in pairs.most_common() if not is_right(*pair)]
    interval, label_intervals = intervals_of(tally)
    known, unknown = _by_word(tally, seen) if seen else (None, None)
    by_entity = _by_entity(tally, seen) if seen and gold.has_entities else (None, None)
    labels = (
        scores.per_label if model_tags is None else {t[2:] if gold.has_entities else t for t in model_tags}
    )
    return Evaluation(
        **vars(scores),
        strict=strict,
        interval=interval,
        label_intervals=label_intervals,
        known=known,
        unknown=unknown,
        seen_entities=by_entity[0],
        unseen_entities=by_entity[1],
        in_train=find_overlap(gold, predicted, seen, strict),
        confusions=wrong[:COMMONEST],
        unseen_labels={label: row.support for label, row in scores.per_label.items() if label not in labels},
        unlabelled_tokens=gold.token_count - pairs.total(),
        mistakes=list(find_mistakes(gold, predicted, strict)),
        gold=gold,
        predictions=predicted,
    )


def _by_word(tally: Tally, seen: Seen) -> list[WordScores]:
    """For known words, and for unknown ones."""
    words = chain.from_iterable(sentence.tokens for sentence in tally.gold.sentences)
    cases = Counter(
        zip(map(seen.words.__contains__, words), tally.gold_tags, tally.predicted_tags, strict=True)
    )
    counts: Counter[tuple[bool, bool]] = Counter()
    for (known, gold_tag, tag), count in cases.items():
        if gold_tag != UNLABELLED:
            counts[known, is_right(gold_tag, tag)] += count
    totals = {known: counts[known, True] + counts[known, False] for known in (True, False)}
    return [WordScores(ratio(counts[known, True], total), total) for known, total in totals.items()]


def _by_entity(tally: Tally, seen: Seen) -> list[LabelScores]:
    """For spans whose words were an entity in training, and for the others."""
    counts = {True: [0, 0, 0], False: [0, 0, 0]}
    sentences = tally.gold.sentences
    entries = zip(tally.sentence.tolist(), tally.starts, tally.ends, tally.kind.tolist(), strict=True)
    for number, start, end, kind in entries:
        counts[mention(sentences[number].tokens, Span(start, end, "")) in seen.entities][kind] += 1
    return [LabelScores.from_counts(*row) for row in counts.values()]
