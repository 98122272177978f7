"""What a teacher adds to the student's training data: its pseudo-labels, under the student's names."""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from chaintag.data_utils.corpus import Corpus
from chaintag.errors import ChaintagError
from chaintag.model.distillation.config import PipelineConfig
from chaintag.model.distillation.pseudo_labelling import as_plain_text, pseudo_label
from chaintag.model.distillation.teacher_labels import NO_ENTITY, fit_labels, renamed
from chaintag.model.distillation.teachers import ModelTeacher, Teacher, TextWindow, teacher_provenance
from chaintag.model.evaluation.analysis import evaluate_predictions
from chaintag.model.saving.storage import read_info
from chaintag.model.training.data import TrainingData
from chaintag.model.training.holding_out import hold_out
from chaintag.model.training.results import AGREEMENT
from chaintag.model.training.splits import note_small_dev

log = logging.getLogger(__name__)

PLAIN_TEXT = "plain text"


def with_teacher(data: TrainingData, teacher: Teacher, config: PipelineConfig) -> TrainingData:
    """A teacher that would mislead is refused. Without train data, a model's tokenizer is the student's."""
    student, _, given = config.model
    if "train" not in data.splits and student.base is None and isinstance(teacher, ModelTeacher):
        is_wanted = given.get("tokenizer", teacher.tokenizer.name) == teacher.tokenizer.name
        data = replace(data, tokenizer=teacher.tokenizer) if is_wanted else data
    names = teacher.labels and _label_names(teacher.labels, teacher, data, config)
    return data.with_provenance(teacher=teacher_provenance(teacher) | {"labels": names})


def with_pseudo_labels(
    data: TrainingData, teacher: Teacher, text: Sequence[TextWindow], config: PipelineConfig
) -> TrainingData:
    """The teacher tags dev and test too, for its own scores. Without train data, the text is split in two."""
    student, folder, _ = config.model
    texts = {name: as_plain_text(corpus) for name, corpus in data.scored.items()} | {PLAIN_TEXT: text}
    files = {name: folder.checkpoints / f"{name}.jsonl" for name in texts if student.is_chief}
    tagged = {name: pseudo_label(teacher, each, files.get(name), name) for name, each in texts.items()}
    try:
        found = {tag for corpus in tagged.values() for sentence in corpus.sentences for tag in sentence.tags}
        names = data.provenance["teacher"]["labels"] or _label_names(found, teacher, data, config)
        for sentence in (sentence for corpus in tagged.values() for sentence in corpus.sentences):
            sentence.tags = list(map(sys.intern, renamed(sentence.tags, names, teacher.has_entities)))
        _report(pseudo_labelled := tagged.pop(PLAIN_TEXT), is_all="train" not in data.splits)
    except ChaintagError:
        for file in files.values():
            file.unlink(missing_ok=True)  # there is nothing to resume
        raise
    scores = {
        name: evaluate_predictions(data.splits[name], [each.tags for each in corpus.sentences]).score_record()
        for name, corpus in tagged.items()
    }
    if config.teacher and read_info(config.teacher.folder.path).scores["dev"].get("chose_epoch"):
        scores["dev"]["chose_epoch"] = True
    data = data.with_provenance(teacher=data.provenance["teacher"] | {"labels": names, "scores": scores})
    if "train" in data.splits:
        return replace(data, pseudo_labelled=pseudo_labelled)
    train, held_out = hold_out(pseudo_labelled, student.options.seed)
    note_small_dev(data.splits.get("dev") or held_out)
    return replace(data, splits=data.splits | {"train": train, AGREEMENT: held_out})


def _label_names(
    tags: Iterable[str], teacher: Teacher, data: TrainingData, config: PipelineConfig
) -> dict[str, str]:
    renames = config.distillation.teacher_labels or ()
    return fit_labels(tags, teacher.has_entities, renames, data.splits, config.model.config.kept_base)


def _report(pseudo_labelled: Corpus, is_all: bool) -> None:
    if not pseudo_labelled.has_entities:
        return
    counts = Counter(tag[2:] for each in pseudo_labelled.sentences for tag in each.tags if tag[0] == "B")
    if not counts and is_all:
        raise ChaintagError(NO_ENTITY)
    found = ", ".join(f"{label} {count:,}" for label, count in counts.most_common(12))
    log.info(f"The teacher's entities in the plain text: {found or 'none'}{', ...' * (len(counts) > 12)}")
