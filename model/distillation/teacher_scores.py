"""`chaintag label --test`: a teacher's score on labelled sentences, and some of its errors."""

import logging
import random
from collections.abc import Iterator

from chaintag.data_utils.corpus import UNLABELLED, Corpus, Sentence
from chaintag.data_utils.model_labels import agreement_note, model_labelled
from chaintag.data_utils.schemes import to_spans
from chaintag.errors import ChaintagError
from chaintag.model.distillation.labelling import Labeller, in_passages
from chaintag.model.distillation.pseudo_labelling import as_plain_text
from chaintag.model.distillation.teacher_labels import fit_labels, renamed
from chaintag.model.evaluation.scores import LabelScores, score
from chaintag.model.evaluation.summary import text_table
from chaintag.wording import counted, excerpt

log = logging.getLogger(__name__)

MAX_PASSAGES = 200  # for an LLM
_ERRORS_SHOWN = 20


def score_teacher(labeller: Labeller, gold: Corpus, seed: int) -> str:
    def spellings() -> dict[str, str]:
        tags = [f"B-{name}" if labeller.has_entities else name for name in labeller.labels.values()]
        return fit_labels(tags, labeller.has_entities, (), {"test": gold}, None)

    names = spellings() if labeller.labels else None  # before anything is paid for
    asked = Corpus(_passages(labeller, gold, seed), gold.scheme)
    labels = labeller.label(as_plain_text(asked), "the test data")
    names = names or spellings()
    scored = Corpus([each for each, own in zip(asked.documents, labels, strict=True) if own], gold.scheme)
    predicted = [renamed(tags, names, gold.has_entities) for own in labels if own for tags in own.tags]

    scores = score(scored, predicted)
    rows = [[label, *_cells(row)] for label, row in scores.per_label.items()]
    blocks = [text_table(["type" if gold.has_entities else "tag", "precision", "recall", "F1", "gold"], rows)]
    if gold.has_entities and (errors := list(dict.fromkeys(_errors(scored, predicted)))):
        shown = [list(error) for error in errors[:_ERRORS_SHOWN]]
        blocks.append(text_table(["errors", "gold", "teacher"], shown, left=3))
    measure = "F1" if gold.has_entities else "accuracy"
    size = counted(scores.sentences, "sentence")
    blocks.append(f"teacher test  {measure} {100 * scores.main:.2f}, by {labeller.name} on {size}")
    labelled_by = model_labelled(scored)
    return "\n\n".join(blocks) + (f"\n{agreement_note(labelled_by)}" if labelled_by else "")


def _passages(labeller: Labeller, gold: Corpus, seed: int) -> list[list[Sentence]]:
    shown = {tuple(each.tokens) for each in labeller.examples.sentences} if labeller.examples else set()
    cut = ([each for each in passage if tuple(each.tokens) not in shown] for passage in in_passages(gold))
    passages = [passage for passage in cut if passage]
    if not passages:
        raise ChaintagError("Each sentence of --test is one of --examples. Test on other sentences.")
    if left_out := len(gold.sentences) - sum(map(len, passages)):
        log.info(f"Leaving out {counted(left_out, 'sentence')} of --test that the prompt has as examples.")
    if labeller.is_llm and len(passages) > MAX_PASSAGES:
        log.info(f"Testing on {MAX_PASSAGES} of the {len(passages):,} passages of --test, drawn by the seed.")
        return random.Random(seed).sample(passages, MAX_PASSAGES)
    return passages


def _errors(gold: Corpus, predicted: list[list[str]]) -> Iterator[tuple[str, str, str]]:
    """The text of each span on which the two differ, and the label that each gives it."""
    for sentence, tags in zip(gold.sentences, predicted, strict=True):
        right, given = ({span[:2]: span.label for span in to_spans(each)} for each in (sentence.tags, tags))
        for start, end in sorted({*right, *given}):
            labels = right.get((start, end), "-"), given.get((start, end), "-")
            if labels[0] != labels[1] and UNLABELLED not in sentence.tags[start:end]:
                yield excerpt(" ".join(sentence.tokens[start:end]), 50), *labels


def _cells(row: LabelScores) -> list[str]:
    return [*(f"{100 * value:.2f}" for value in (row.precision, row.recall, row.f1)), f"{row.support:,}"]
