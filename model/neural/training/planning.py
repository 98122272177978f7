"""Works out from a job what to build and how to train it: tags, vocabulary, schedule and batches."""

import logging
from dataclasses import replace
from typing import NamedTuple

from chaintag.data_utils.batch_plan import BatchPlan
from chaintag.data_utils.corpus import PLAIN, Corpus, Sentence
from chaintag.data_utils.encoded import EncodedCorpus
from chaintag.data_utils.recasing import with_recased_copies
from chaintag.data_utils.schemes import tag_inventory
from chaintag.data_utils.word_lists import read_word_lists
from chaintag.errors import ChaintagError
from chaintag.model.core.job import TrainingJob
from chaintag.model.core.windows import windows
from chaintag.model.neural.features.word_lists import with_lists
from chaintag.model.neural.saved_model.encoder_model import EncoderModel
from chaintag.model.neural.saved_model.graph_model import GraphModel
from chaintag.model.neural.settings import Architecture, Recipe, part
from chaintag.model.neural.spec import ModelSpec
from chaintag.model.neural.training.lexicons import plan_lexicons
from chaintag.model.transformer.encoder import Encoder
from chaintag.model.transformer.feature_file import FeatureFile, fill_cache

log = logging.getLogger(__name__)

MAX_TAGS = 1000  # inside the network: the CRF's cost grows with their square
_GOLD_ONLY_PASSES = 4  # passes over the gold data alone that end a student's training


class NetworkPlan(NamedTuple):
    spec: ModelSpec
    recipe: Recipe  # with nothing left open
    batches: BatchPlan
    encoder: Encoder | None = None
    features: FeatureFile | None = None  # the encoder's, for all tokens of `batches.corpus`


def plan_network(job: TrainingJob) -> NetworkPlan:
    old = job.init_from if isinstance(job.init_from, GraphModel) else None
    gold, pseudo_labelled = job.train, job.pseudo_labelled or Corpus([], job.train.scheme)
    every = Corpus([*gold.documents, *pseudo_labelled.documents], gold.scheme)
    architecture, requested = part(Architecture, job.settings), part(Recipe, job.settings)
    if old is None:
        architecture = _fitted(architecture, job, every)
    scheme = architecture.inner_scheme if gold.has_entities else PLAIN
    tags = _tags(every, scheme, old if job.keeps_labels else None)
    recipe = requested.fitted_to(len(every.sentences), every.token_count, architecture)
    assert recipe.batch_size is not None and recipe.epochs is not None and recipe.recase is not None

    recase, encoder, features, statistics = recipe.recase, None, None, None
    if architecture.transformer:  # it reads each text only once, so the recased ones are fixed
        gold, recase = with_recased_copies(gold, recase), 0.0
        name = old.encoder.name if isinstance(old, EncoderModel) else architecture.transformer
        encoder = Encoder(name, job.settings["precision"])
        log.info(f"The transformer runs in {encoder.precision}.")
        encoder.enable_cache()
        features = FeatureFile(
            encoder, [*gold.token_documents(), *pseudo_labelled.token_documents()], "train"
        )
        fill_cache(encoder, job.dev.token_documents(), "dev")  # each epoch is scored on it
        statistics = old.graph.arrays["transformer/scale"].numpy() if old else features.statistics()

    has_context = architecture.context_units > 0
    corpus = EncodedCorpus(_groups(gold, has_context), _groups(pseudo_labelled, has_context), tags, scheme)
    vocabulary, frozen, counts = plan_lexicons(
        every, *corpus.word_counts(recase), job.vectors, architecture, old
    )
    if architecture.word_lists:
        vocabulary = with_lists(vocabulary, read_word_lists(architecture.word_lists, corpus.words).values())
    spec = ModelSpec(
        architecture, vocabulary, frozen, counts, tags, scheme, job.settings["crf_ops"], statistics
    )
    batches = BatchPlan(
        corpus, recipe.batch_size, job.seed, recipe.epochs, recipe.context_dropout, recase, recipe.run_on
    )
    if pseudo_labelled.documents:  # the gold data is seen about as often as it would be alone
        batches.gold_last = _GOLD_ONLY_PASSES
        alone = requested.fitted_to(len(job.train.sentences), job.train.token_count, architecture)
        assert alone.epochs is not None
        batches.gold_repeats = max((alone.epochs - _GOLD_ONLY_PASSES) // recipe.epochs, 1)
    return NetworkPlan(spec, recipe, batches, encoder, features)


def _fitted(architecture: Architecture, job: TrainingJob, corpus: Corpus) -> Architecture:
    if not job.vectors:
        architecture = replace(architecture, word_vectors="learned")
    if architecture.context_units and not job.train.has_context:
        log.info("The training data marks no documents, so each sentence is read by itself.")
        architecture = replace(architecture, context_units=0)
    if corpus.has_entities and len(tag_inventory(corpus, architecture.inner_scheme)) > MAX_TAGS:
        architecture = replace(architecture, inner_scheme="iob2")  # half as many
    return architecture


def _tags(corpus: Corpus, scheme: str, old: GraphModel | None) -> list[str]:
    """An earlier model's tags keep their places."""
    tags = list(dict.fromkeys([*(old.states if old else []), *tag_inventory(corpus, scheme)]))
    if len(tags) > MAX_TAGS:
        raise ChaintagError(
            f"This data needs {len(tags):,} tags, over the neural tagger's limit of {MAX_TAGS:,} "
            f"({(MAX_TAGS - 1) // 2} entity types). Merge rare labels, or give --tagger crf."
        )
    return tags


def _groups(corpus: Corpus, has_context: bool) -> list[list[Sentence]]:
    if not has_context:
        return [[sentence] for sentence in corpus.sentences]
    sentences = iter(corpus.sentences)
    in_windows = (window for document in corpus.token_documents() for window in windows(document))
    return [[next(sentences) for _ in window] for window in in_windows]
