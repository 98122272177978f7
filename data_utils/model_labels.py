"""Data that a model has labelled says so in each record, and every score on it repeats that."""

from collections import Counter

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.wording import excerpt

MODEL_FIELD = "model_labelled_by"
# Prodigy and Label Studio export a task's fields as they came, also once a person has gone over it.
_REVIEW_FIELDS = ("answer", "annotation_id")


def labelling_model(sentence: Sentence) -> str | None:
    fields = sentence.record.fields if sentence.record else {}
    name = fields.get(MODEL_FIELD)
    return name if name and isinstance(name, str) and not any(map(fields.get, _REVIEW_FIELDS)) else None


def model_labelled(corpus: Corpus) -> str | None:
    """As in `model-labelled by 'NAME'`, or `40% model-labelled by 'NAME'`. None if no record says so."""
    counts = Counter(filter(None, map(labelling_model, corpus.sentences)))
    if not counts:
        return None
    share = counts.total() / len(corpus.sentences)
    part = "" if share == 1 else f"{min(max(share, 0.01), 0.99):.0%} "
    names = ", ".join(excerpt(name, 80) for name, _ in counts.most_common(3))
    return f"{part}model-labelled by {names}{', ...' * (len(counts) > 3)}"


def agreement_note(labelled_by: str) -> str:
    """The words that go beside a score, from `model_labelled`."""
    return f"The data is {labelled_by}: this score is agreement with those labels, mistakes included."
