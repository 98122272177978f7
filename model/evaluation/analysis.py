"""What an evaluation says beyond the scores: which words, entities and labels go wrong."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.corpus import UNLABELLED, Corpus
from chaintag.model.evaluation.bootstrap import Interval, intervals
from chaintag.model.evaluation.mistakes import Mistake, find_mistakes
from chaintag.model.evaluation.scores import LabelScores, Scores, ratio, score, tag_pairs
from chaintag.model.evaluation.spans import is_right, mention, span_pair

if TYPE_CHECKING:
    from chaintag.model.seen import Seen

COMMONEST = 10


@dataclass(frozen=True)
class WordScores:
    accuracy: float
    tokens: int


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    tokens: int


@dataclass(frozen=True, repr=False)
class Evaluation(Scores):
    """Figures that need the training data's words are None where those are not given."""

    strict: bool
    interval: Interval  # 95%, of the main score
    label_intervals: dict[str, Interval]  # of each label's F1
    known: WordScores | None
    unknown: WordScores | None
    seen_entities: LabelScores | None
    unseen_entities: LabelScores | None
    confusions: list[Confusion]  # the commonest
    unseen_labels: dict[str, int]  # gold labels that the model cannot give, with their support
    unlabelled_tokens: int
    mistakes: list[Mistake]
    gold: Corpus = field(compare=False)
    predictions: list[list[str]]

    def __repr__(self) -> str:
        from chaintag.model.evaluation.summary import summarize

        return summarize(self)

    def mistake_counts(self) -> dict[str, int]:
        return dict(Counter(mistake.kind for mistake in self.mistakes).most_common())

    def to_json(self) -> dict[str, Any]:
        groups = {
            name: getattr(self, name) for name in ("known", "unknown", "seen_entities", "unseen_entities")
        }
        record = super().to_json()
        for label, interval in self.label_intervals.items():
            record["per_label"][label]["interval"] = list(interval)
        return record | {
            "interval": list(self.interval),
            "strict": self.strict,
            **{name: scores and asdict(scores) for name, scores in groups.items()},
            "errors": self.mistake_counts(),
            "confusions": [asdict(confusion) for confusion in self.confusions],
            "unseen_labels": self.unseen_labels,
            "unlabelled_tokens": self.unlabelled_tokens,
        }


def evaluate_predictions(
    gold: Corpus,
    predicted: list[list[str]],
    seen: Seen | None = None,
    strict: bool = False,
    model_tags: Collection[str] | None = None,
) -> Evaluation:
    """`model_tags` are the tags that the model can give."""
    scores = score(gold, predicted, strict)
    pairs = tag_pairs(gold, predicted)
    wrong = [Confusion(*pair, count) for pair, count in pairs.most_common() if not is_right(*pair)]
    interval, label_intervals = intervals(gold, predicted, strict)
    known, unknown = _by_word(gold, predicted, seen) if seen else (None, None)
    by_entity = _by_entity(gold, predicted, seen, strict) if seen and gold.has_entities else (None, None)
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
        confusions=wrong[:COMMONEST],
        unseen_labels={label: row.support for label, row in scores.per_label.items() if label not in labels},
        unlabelled_tokens=gold.token_count - pairs.total(),
        mistakes=list(find_mistakes(gold, predicted, strict)),
        gold=gold,
        predictions=predicted,
    )


def _by_word(gold: Corpus, predicted: list[list[str]], seen: Seen) -> list[WordScores]:
    """For known words, and for unknown ones."""
    counts = Counter(
        (word in seen.words, is_right(gold_tag, tag))
        for sentence, tags in zip(gold.sentences, predicted, strict=True)
        for word, gold_tag, tag in zip(sentence.tokens, sentence.tags, tags, strict=True)
        if gold_tag != UNLABELLED
    )
    totals = {known: counts[known, True] + counts[known, False] for known in (True, False)}
    return [WordScores(ratio(counts[known, True], total), total) for known, total in totals.items()]


def _by_entity(gold: Corpus, predicted: list[list[str]], seen: Seen, strict: bool) -> list[LabelScores]:
    """For spans whose words were an entity in training, and for the others."""
    counts = {True: [0, 0, 0], False: [0, 0, 0]}
    for sentence, tags in zip(gold.sentences, predicted, strict=True):
        expected, found = span_pair(sentence.tags, tags, strict)
        for kind, spans in enumerate((set(expected).intersection(found), found, expected)):
            for span in spans:
                counts[mention(sentence.tokens, span) in seen.entities][kind] += 1
    return [LabelScores.from_counts(*row) for row in counts.values()]
