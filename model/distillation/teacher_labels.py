"""Brings a teacher's labels in line with the labelled data's, or refuses a teacher that would mislead."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, Corpus, Span
from chaintag.data_utils.schemes import to_spans, to_tags
from chaintag.errors import ChaintagError
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.setting_checks import suggestion
from chaintag.model.training.label_sets import labels_in, labels_of, listed

log = logging.getLogger(__name__)

_RARE_TAGS = 0.01  # the share of tokens whose plain tags a teacher may lack
NO_ENTITY = "The teacher finds no entity in the plain text. Give other text, or another teacher."


def fit_labels(
    tags: Iterable[str],
    has_entities: bool,
    renames: Sequence[str],
    labelled: Mapping[str, Corpus],
    base: ModelInfo | None,
) -> dict[str, str]:
    """The student's name for each label of the teacher's `tags` that it learns. `base` keeps its own."""
    _check_kinds(has_entities, labelled, base)
    gold = set().union(*map(labels_of, labelled.values()))
    old = labels_in(base.labels, base.has_entities) if base else set()
    spellings = {label.casefold(): label for label in sorted(gold | old)}
    own = labels_in(tags, has_entities)
    if not own:
        raise ChaintagError(NO_ENTITY)
    names = {
        label: label if label in gold | old else spellings.get(label.casefold(), label)
        for label in sorted(own)
    }
    names |= _parsed(renames, own)
    if has_entities:
        names = {label: name for label, name in names.items() if name != OUTSIDE}
    given = set(names.values())
    if not given:
        raise ChaintagError("--teacher-labels drops every type of the teacher. Keep at least one.")
    if "train" not in labelled:
        _check_against_scored(given, gold)
        return names
    wanted = labels_of(labelled["train"])
    _check_against_train(given, wanted, labelled["train"])
    if has_entities and (dropped := given - wanted - old):
        log.info(f"Leaving out the teacher's {listed(dropped)}, which the train data does not label.")
        names = {label: name for label, name in names.items() if name not in dropped}
    return names


def renamed(tags: list[str], names: Mapping[str, str], has_entities: bool) -> list[str]:
    if not has_entities:
        return [names[tag] for tag in tags]
    spans = (Span(start, end, names[label]) for start, end, label in to_spans(tags) if label in names)
    return to_tags(spans, len(tags), "iob2")


def _parsed(renames: Sequence[str], own: set[str]) -> dict[str, str]:
    names = {}
    for pair in renames:
        old, _, new = (part.strip() for part in str(pair).partition("="))
        if not old or not new or "=" in new or new == UNLABELLED:
            raise ChaintagError(f"--teacher-labels takes pairs such as PER=PERSON MISC=O, not {pair!r:.60}.")
        if old not in own:
            hint = suggestion(old, own) or f" It has {listed(own)}."
            raise ChaintagError(f"--teacher-labels: the teacher has no label {old!r:.60}.{hint}")
        names[old] = new
    return names


def _check_kinds(of_teacher: bool, labelled: Mapping[str, Corpus], base: ModelInfo | None) -> None:
    kinds = {f"the {name} data": corpus.has_entities for name, corpus in labelled.items()}
    if base is not None:
        kinds["the model of --init-from"] = base.has_entities
    for what, has_entities in kinds.items():
        if has_entities != of_teacher:
            own, other = ("entity", "plain") if of_teacher else ("plain", "entity")
            raise ChaintagError(
                f"The teacher gives {own} tags, and {what} has {other} tags. Give another teacher."
            )


def _check_against_train(given: set[str], wanted: set[str], train: Corpus) -> None:
    """A teacher that lacks a type would teach, all through the plain text, that there is no such thing."""
    lacking = wanted - given
    if lacking and not train.has_entities:
        counts = Counter(tag for sentence in train.sentences for tag in sentence.tags)
        if sum(counts[tag] for tag in lacking) <= _RARE_TAGS * train.token_count:
            return
    if lacking:
        raise ChaintagError(
            f"The teacher lacks {listed(lacking)} of the train data; it has {listed(given)}. "
            "If only the names differ, give --teacher-labels OLD=NEW. Else train a teacher on your data: "
            "--transformer NAME in place of --teacher."
        )


def _check_against_scored(given: set[str], gold: set[str]) -> None:
    if gold and not gold & given:
        raise ChaintagError(
            f"The teacher has {listed(given)}, and the data to score on has {listed(gold)}. "
            "Match their names with --teacher-labels OLD=NEW."
        )
    if gold - given:
        log.info(f"The teacher lacks {listed(gold - given)}, which will count as errors.")
    if gold and (extra := given - gold):
        log.info(
            f"The data to score on lacks the teacher's {listed(extra)}, which will count as errors. "
            f"--teacher-labels {min(extra)}=O drops a type."
        )
