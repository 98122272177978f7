"""`Tagger.evaluate`: finds the gold data, tags it, and writes the files asked for."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chaintag.atomic import private_outputs
from chaintag.data_utils.corpus import OUTSIDE, PLAIN, UNLABELLED, Corpus
from chaintag.data_utils.output_guard import (
    EVALUATION_PAGE,
    PREDICTIONS,
    Target,
    check_outputs,
    remember_output,
)
from chaintag.data_utils.reading import ReadOptions, read_corpus
from chaintag.data_utils.schemes import split_tag
from chaintag.data_utils.sources import display_name, write_files
from chaintag.data_utils.writing import prediction_lines
from chaintag.errors import ChaintagError
from chaintag.model.core.setting_checks import checked
from chaintag.model.evaluation.analysis import Evaluation, evaluate_predictions
from chaintag.model.evaluation.tradeoff import tags_by_threshold, with_tradeoff
from chaintag.model.tagging.annotation import TaggedSentence, annotate, best_tags
from chaintag.model.tagging.inputs import readable
from chaintag.model.tagging.threshold import with_threshold
from chaintag.model.tagging.tokenized import TokenizedSentence
from chaintag.model.training.splits import recorded_options, recorded_split

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel
    from chaintag.model.core.info import ModelInfo

log = logging.getLogger(__name__)

# These say what the model's tags and tokens are. How a file is stored is its own affair.
_INHERITED = ("column", "word_column", "labels", "tokenizer", "tags_as", "tagset")


@private_outputs()
def evaluate_tagger(
    model: ChainModel,
    source: Any,
    read_options: dict[str, Any],
    strict: bool,
    context: bool,
    predictions: Target,
    html: Target,
    *,
    threshold: float | None = None,
    force: bool = False,
) -> Evaluation:
    info = model.info
    if strict and not info.has_entities:
        raise ChaintagError("--strict is for entity tags, and this model gives plain tags.")
    decoder = with_threshold(model, threshold)
    inputs = [source, *(record.get("path") for record in info.data.values())]
    check_outputs([(predictions, PREDICTIONS), (html, EVALUATION_PAGE)], inputs, force=force)
    gold, name = _read_gold(info, source, read_options)
    documents = gold.token_documents() if context else [[sentence.tokens] for sentence in gold.sentences]
    by_threshold: dict[float | None, list[list[str]]]
    if threshold is None:
        by_threshold = {} if html else {None: best_tags(model, documents)}
    else:
        by_threshold = tags_by_threshold(model, documents, threshold := float(threshold))
    tagged = []
    if html:
        tokenized = [list(map(TokenizedSentence.joined, document)) for document in documents]
        tagged = list(chain.from_iterable(annotate(decoder, tokenized)))
        by_threshold[threshold] = [sentence.tags for sentence in tagged]
    if source is None:
        _drop_unscored_types(info, chain.from_iterable(by_threshold.values()), tagged)
    tags = by_threshold[threshold]
    evaluation = evaluate_predictions(gold, tags, model.seen, strict, info.labels)
    if source is None and info.scores.get(_recorded_name(info), {}).get("chose_epoch"):
        evaluation = replace(evaluation, chose_epoch=True)
    if threshold is not None:
        evaluation = with_tradeoff(evaluation, threshold, by_threshold)

    if predictions:
        _write(predictions, "".join(f"{line}\n" for line in prediction_lines(gold, tags)))
        remember_output(predictions)
    if html:
        from chaintag.model.evaluation.report import render_report

        (title,) = readable(
            [name + ", without context" * (not context) + f", at the threshold {threshold}" * bool(threshold)]
        )
        _write(html, render_report(evaluation, tagged, info, title))
    return evaluation


def _recorded_name(info: ModelInfo) -> str:
    return "test" if "test" in info.data else "dev"


def _drop_unscored_types(
    info: ModelInfo, predicted: Iterable[list[str]], tagged: list[TaggedSentence]
) -> None:
    """As the run scored: a type that the model knew before, and that its data does not label, is no error."""
    if unscored := info.scores.get(_recorded_name(info), {}).get("unscored_types"):
        log.info(f"Not scored, since the data labels none: {', '.join(unscored)}.")
        for tags in predicted:
            tags[:] = [OUTSIDE if split_tag(tag)[1] in unscored else tag for tag in tags]
        for sentence in tagged:
            sentence.entities = [entity for entity in sentence.entities if entity.label not in unscored]


def _read_gold(info: ModelInfo, source: Any, given: dict[str, Any]) -> tuple[Corpus, str]:
    """The corpus, and a name for it that gives away no folder."""
    if source is None:
        for option in given:
            raise ChaintagError(f"--{option.replace('_', '-')} says how to read --test FILE. Give that too.")
        gold, description = recorded_split(info)
        log.info(f"Scoring {description}.")
        split = _recorded_name(info)
        name = f"the {split} data from {Path(info.data[split].get('path', 'the built-in sample')).name}"
    else:
        is_file = isinstance(source, str | os.PathLike)
        name = Path(display_name(Path(source))).name if is_file else "the given sentences"
        options = checked(ReadOptions, _inherited_options(info, given, is_file) | given)
        gold = read_corpus(source, options, tokenized_by=info.text_tokenizer(given.get("tokenizer")))
        for note in gold.notes:
            log.info(f"{name}: {note}")

    used = {tag for sentence in gold.sentences for tag in sentence.tags} - {UNLABELLED}
    if not used:
        raise ChaintagError(f"Nothing in {name} is labelled, so there is nothing to score.")
    if gold.has_entities == info.has_entities:
        return gold, name
    if used == {OUTSIDE}:  # which fits either kind
        return Corpus(gold.documents, "iob2" if info.has_entities else PLAIN), name
    kinds = ("plain tags", "entity tags")
    raise ChaintagError(
        f"The model gives {kinds[info.has_entities]}, and {name} has {kinds[gold.has_entities]} such as "
        f"{min(used - {OUTSIDE})}. Choose the tags with --column, or give another --test."
    )


def _inherited_options(info: ModelInfo, given: dict[str, Any], is_file: bool) -> dict[str, Any]:
    defaults = asdict(ReadOptions())
    options = {
        option: value
        for option, value in asdict(recorded_options(info)).items()
        if option in _INHERITED and option not in given and value != defaults[option]
    }
    if options and is_file:
        flags = " ".join(f"--{option.replace('_', '-')} {value}" for option, value in options.items())
        log.info(f"Reading as in training, with {flags}.")
    return options


def _write(target: str | os.PathLike[str], text: str) -> None:
    write_files({Path(target).expanduser(): text})
    log.info(f"Wrote {target}.")
