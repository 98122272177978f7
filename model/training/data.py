"""All that one model learns from, read and checked before any long work starts."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.text.conventions import Conventions
from chaintag.data_utils.text.learning import learn_tokenizer
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import ChaintagError
from chaintag.glove import SubwordVectors, Vectors, coverage, load_vectors
from chaintag.glove.subword_loading import load_subwords
from chaintag.model.core.families import abilities
from chaintag.model.core.job import TrainingJob
from chaintag.model.training import provenance
from chaintag.model.training.config import TrainingConfig
from chaintag.model.training.splits import read_given, read_splits

if TYPE_CHECKING:
    from chaintag.model.core.chain_model import ChainModel

log = logging.getLogger(__name__)

_LOW_COVERAGE = 0.7  # of the distinct words that have only letters


@dataclass(frozen=True)
class TrainingData:
    splits: dict[str, Corpus]  # all but train are scored
    records: dict[str, dict[str, Any]]  # for `ModelInfo.data`
    tokenizer: TokenizerConfig
    vectors: list[Vectors]
    provenance: dict[str, Any]  # for `ModelInfo.provenance`
    pseudo_labelled: Corpus | None = None

    @property
    def scored(self) -> dict[str, Corpus]:
        return {name: corpus for name, corpus in self.splits.items() if name != "train"}

    def with_provenance(self, **entries: Any) -> TrainingData:
        return replace(self, provenance=self.provenance | entries)


def read_labelled(config: TrainingConfig) -> TrainingData:
    """The data without its word vectors, which take longer to read."""
    options, base = config.options, config.base.for_shipping().text_tokenizer() if config.base else None
    if not config.has_labelled_train:
        default = TokenizerConfig(config.reading.tokenizer, Conventions().to_json())
        tokenizer = base if base and base.name == default.name else default
        return TrainingData(*read_given(**config.splits, options=config.reading), tokenizer, [], {})
    splits, records = read_splits(
        **config.splits,
        dataset=options.dataset,
        options=config.reading,
        seed=options.seed,
        base=config.kept_base,
    )
    tokenizer = learn_tokenizer(splits["train"], config.reading.tokenizer, base)
    if tokenizer.name == "default" and tokenizer.conventions is not None:
        log.info(Conventions.from_json(tokenizer.conventions).describe())
    return TrainingData(splits, records, tokenizer, [], {})


def with_resources(
    data: TrainingData, config: TrainingConfig, loaded: list[Vectors] | None = None
) -> TrainingData:
    """The data with the word vectors, and the checksums of the files and models that the options name."""
    if loaded is None:
        vectors = load_config_vectors(config)
        _report_coverage(vectors, data.splits, config)
    else:
        vectors = loaded[: len(config.vectors)]  # without the table that only a student gets
    names = [*config.vectors, *(each.name for each in vectors[len(config.vectors) :])]
    sources: dict[str, Any] = {
        "vectors": list(map(provenance.of_vectors, names, vectors)),
        "files": {name: list(map(provenance.of_file, files)) for name, files in config.files.items()},
    }
    if config.base is not None and config.options.init_from is not None:
        # The parent's own record stays true of the vectors and word lists that came with it.
        inherited = {"keeps_labels": not config.options.new_label_set, "provenance": config.base.provenance}
        sources["parent"] = provenance.of_model(config.options.init_from) | inherited
    elif encoder := config.settings.get("transformer"):
        sources["transformer"] = provenance.of_transformer(encoder)
    return replace(data, vectors=vectors).with_provenance(**sources)


def load_config_vectors(config: TrainingConfig) -> list[Vectors]:
    loaded = [load_vectors(name) for name in config.vectors]
    if config.encoder is not None and not any(isinstance(each, SubwordVectors) for each in loaded):
        try:
            loaded.append(load_subwords(*config.encoder, flag="The encoder"))
            log.info("The student gets its encoder's subword table as word vectors.")
        except ChaintagError as error:
            log.info(f"{error} The student goes without it.")
    if not loaded and abilities(config.options.tagger).vectors and config.base is None:
        log.info("No pretrained vectors: the word vectors are learned from nothing.")
    return loaded


def training_job(
    config: TrainingConfig, train: Corpus, dev: Corpus, vectors: list[Vectors], base: ChainModel | None
) -> TrainingJob:
    """A job that writes nothing."""
    options = config.options
    return TrainingJob(
        options.tagger,
        train,
        dev,
        config.settings,
        seed=options.seed,
        vectors=vectors,
        init_from=base,
        keeps_labels=not options.new_label_set,
        is_chief=config.is_chief,
    )


def _report_coverage(loaded: list[Vectors], splits: Mapping[str, Corpus], config: TrainingConfig) -> None:
    reads_subwords = config.settings.get("transformer") or any(
        isinstance(each, SubwordVectors) for each in loaded
    )
    for name, corpus in splits.items() if loaded else ():
        counts = Counter(token for sentence in corpus.sentences for token in sentence.tokens)
        for vectors in loaded:
            log.info(f"{coverage(vectors, counts)} of {name}.")
        if name == "train" and not reads_subwords:
            words = {word: count for word, count in counts.items() if word.isalpha()}
            if all(coverage(vectors, words).types < _LOW_COVERAGE for vectors in loaded):
                log.info(
                    "Many of these words have no vector. A transformer's subword table gives every word "
                    "one, in 100 languages: --vectors FacebookAI/xlm-roberta-base"
                )
