"""`chaintag label --test`: a teacher's score on labelled sentences, and some of its errors."""

import logging
import random
from itertools import islice

from chaintag.data_utils.corpus import Corpus, Sentence, Span
from chaintag.errors import ChaintagError
from chaintag.model.distillation.labelling import Labeller, in_passages
from chaintag.model.distillation.pseudo_labelling import as_plain_text
from chaintag.model.distillation.teacher_labels import fit_labels, renamed
from chaintag.model.evaluation.analysis import evaluate_predictions
from chaintag.model.evaluation.summary import summarize, text_table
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

    result = evaluate_predictions(scored, predicted)
    errors = dict.fromkeys(
        tuple(
            _shown(spans, scored.sentences[mistake.sentence]) for spans in (mistake.gold, mistake.predicted)
        )
        for mistake in result.mistakes
    )
    rows = [list(error) for error in islice(errors, _ERRORS_SHOWN)]
    some_errors = [f"Some errors\n{text_table(['gold', 'teacher'], rows, left=2)}"] if rows else []
    return "\n\n".join([f"The teacher, {labeller.name}, on the test data", *some_errors, summarize(result)])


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


def _shown(spans: list[Span], sentence: Sentence) -> str:
    shown = (f"{label} {excerpt(' '.join(sentence.tokens[start:end]), 40)}" for start, end, label in spans)
    return ", ".join(shown) or "-"
