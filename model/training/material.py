"""All that a run learns from, read and checked before any long work starts."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.text.learning import learn_tokenizer
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import ChaintagError
from chaintag.glove import Vectors, coverage, load_vectors
from chaintag.model.core.families import abilities
from chaintag.model.core.job import TrainingJob
from chaintag.model.saving import storage
from chaintag.model.training import provenance
from chaintag.model.training.plain_text import PlainText, read_plain_text
from chaintag.model.training.plan import Plan
from chaintag.model.training.run_options import SPLITS
from chaintag.model.training.splits import read_given, read_splits
from chaintag.model.training.teacher_labels import fit_labels
from chaintag.model.training.teachers import Teacher, open_teacher

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

log = logging.getLogger(__name__)


@dataclass
class Material:
    labelled: dict[str, Corpus]  # by split; a run with a teacher may have any or none
    records: dict[str, dict[str, Any]]  # for `ModelInfo.data`
    tokenizer: TokenizerConfig
    text: PlainText | None = None
    teacher: Teacher | None = None
    label_names: dict[str, str] = field(default_factory=dict)  # the student's, by the teacher's
    vectors: list[Vectors] = field(default_factory=list)
    sources: dict[str, Any] = field(default_factory=dict)  # for `ModelInfo.provenance`

    @property
    def scored(self) -> dict[str, Corpus]:
        return {name: corpus for name, corpus in self.labelled.items() if name != "train"}

    def take_teacher(self, teacher: Teacher, plan: Plan) -> None:
        self.teacher = teacher
        self.label_names = fit_labels(
            teacher, plan.teaching.teacher_labels or (), self.labelled, plan.kept_base
        )


def read_material(plan: Plan) -> Material:
    """What is quick to read comes first, so that a mistake in it costs no wait."""
    material = Material(*_read_labelled(plan), TokenizerConfig(plan.reading.tokenizer))
    if plan.teaching.teacher is not None:
        material.take_teacher(open_teacher(plan.teaching.teacher), plan)
    material.tokenizer = _tokenizer(plan, material)
    if plan.teaching.unlabelled:
        material.text = read_plain_text(
            plan.teaching, plan.reading.encoding, material.tokenizer, material.labelled.values()
        )
        if not plan.has_labelled_train and sum(map(len, material.text.windows)) < 2:
            raise ChaintagError("--unlabelled has one sentence, and the run has no --train. Give more text.")
    material.vectors = _covered_vectors(plan, material.labelled)
    material.sources = _sources(plan, material)
    return material


def teachers_material(plan: Plan, students: Material) -> Material:
    """For the run that trains `plan`'s teacher. The data is not read again: it may have come from a pipe."""
    assert plan.teacher is not None
    material = Material(students.labelled, students.records, students.tokenizer, vectors=students.vectors)
    if plan.teacher.vectors != plan.vectors:
        material.vectors = _covered_vectors(plan.teacher, material.labelled)
    material.sources = _sources(plan.teacher, material)
    return material


def training_job(
    plan: Plan, train: Corpus, dev: Corpus, vectors: list[Vectors], base: ChainModel | None
) -> TrainingJob:
    """A job that writes nothing."""
    options = plan.options
    return TrainingJob(
        options.tagger,
        train,
        dev,
        plan.settings,
        seed=options.seed,
        vectors=vectors,
        init_from=base,
        keeps_labels=not options.new_label_set,
        is_chief=plan.is_chief,
    )


def load_plan_vectors(plan: Plan) -> list[Vectors]:
    if not plan.vectors and abilities(plan.options.tagger).vectors and plan.base is None:
        log.info("No pretrained vectors: the word vectors are learned from nothing.")
    return [load_vectors(name) for name in plan.vectors]


def load_base(plan: Plan) -> ChainModel | None:
    return None if plan.options.init_from is None else storage.load(plan.options.init_from)


def _read_labelled(plan: Plan) -> tuple[dict[str, Corpus], dict[str, dict[str, Any]]]:
    train, dev, test = (plan.given.get(name) for name in SPLITS)
    if not plan.has_labelled_train:
        return read_given(dev=dev, test=test, options=plan.reading)
    options = plan.options
    splits = read_splits(
        train,
        dev,
        test,
        dataset=options.dataset,
        options=plan.reading,
        seed=options.seed,
        base=plan.kept_base,
    )
    return splits.by_name(), splits.records


def _tokenizer(plan: Plan, material: Material) -> TokenizerConfig:
    """How the model will cut raw text, and so how its plain text is cut."""
    name, base = plan.reading.tokenizer, plan.base.text_tokenizer() if plan.base else None
    if "train" not in material.labelled:
        for known in (base, material.teacher and material.teacher.tokenizer):
            if known and plan.given.get("tokenizer", known.name) == known.name:
                return known
        return TokenizerConfig(name, Conventions().to_json())
    learned = learn_tokenizer(material.labelled["train"], name, base)
    if learned.name == "default" and learned.conventions is not None:
        log.info(Conventions.from_json(learned.conventions).describe())
    return learned


def _covered_vectors(plan: Plan, labelled: Mapping[str, Corpus]) -> list[Vectors]:
    loaded = load_plan_vectors(plan)
    for name, corpus in labelled.items() if loaded else ():
        counts = Counter(token for sentence in corpus.sentences for token in sentence.tokens)
        for vectors in loaded:
            log.info(f"{coverage(vectors, counts)} of {name}.")
    return loaded


def _sources(plan: Plan, material: Material) -> dict[str, Any]:
    sources: dict[str, Any] = {
        "vectors": list(map(provenance.of_vectors, plan.vectors, material.vectors)),
        "files": {name: list(map(provenance.of_file, files)) for name, files in plan.files.items()},
    }
    if plan.base is not None and plan.options.init_from is not None:
        # The parent's own record stays true of the vectors and word lists that came with it.
        inherited = {"keeps_labels": not plan.options.new_label_set, "provenance": plan.base.provenance}
        sources["parent"] = provenance.of_model(plan.options.init_from) | inherited
    if (planned := plan.teacher or plan).base is None and (encoder := planned.settings.get("transformer")):
        sources["transformer"] = provenance.of_transformer(encoder)
    if material.teacher is not None:
        sources["teacher"] = material.teacher.source
    if material.text is not None:
        sources["unlabelled"] = {
            "names": list(map(provenance.short_name, plan.teaching.unlabelled or ())),
            "text_field": plan.teaching.text_field,
            "tokens": material.text.tokens,
            "sha256": material.text.digest,
        }
    return sources
