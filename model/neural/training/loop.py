"""Trains the network through `model.fit`."""

import logging
import random
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import asdict
from typing import Any

import tensorflow as tf

from chaintag.data_utils.batches import dataset
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.job import TrainingInterrupted, TrainingJob
from chaintag.model.evaluation.evidence import can_choose_on
from chaintag.model.evaluation.scores import score_corpus
from chaintag.model.neural.layers.weights import backing_variable
from chaintag.model.neural.network import Network
from chaintag.model.neural.private_apis import keras_seed_source
from chaintag.model.neural.saved_model.encoder_model import EncoderModel
from chaintag.model.neural.saved_model.export import build_graph
from chaintag.model.neural.saved_model.graph_model import GraphModel
from chaintag.model.neural.settings import Architecture, Platform, part
from chaintag.model.neural.training.epochs import EpochCallback
from chaintag.model.neural.training.lexicons import warm_start
from chaintag.model.neural.training.optimizer import Adam
from chaintag.model.neural.training.placement import Placement, place
from chaintag.model.neural.training.planning import NetworkPlan, plan_network
from chaintag.model.neural.training.recall import raise_recall
from chaintag.model.neural.training.trainer import Example, Objective, Trainer
from chaintag.wording import counted

log = logging.getLogger(__name__)


def train_network(job: TrainingJob) -> GraphModel:
    placement = place(part(Platform, job.settings), part(Architecture, job.settings))
    with tf.device("CPU:0"):
        plan = plan_network(job)
    with closing(plan.features) if plan.features else nullcontext():
        return _train(job, plan, placement)


def _train(job: TrainingJob, plan: NetworkPlan, placement: Placement) -> GraphModel:
    spec, recipe, steps = plan.spec, plan.recipe, plan.batches.steps_per_epoch
    assert recipe.epochs is not None
    # The network that is scored and exported stays on the CPU, wherever its copy is trained.
    with tf.device("CPU:0"), _seeded(job.seed):
        exported = Network(spec)
        graph = build_graph(exported, spec)
    with placement.scope(), _seeded(job.seed):
        network = Network(spec)
        possible = plan.batches.corpus.possible
        objective = Objective(network, possible, recipe, placement.dtype, placement.on_gpu)
        kept_tags = (
            len(job.init_from.states) if isinstance(job.init_from, GraphModel) and job.kept_types else 0
        )
        entity_tags = spec.tags if job.train.has_entities else ()
        trainer = Trainer(objective, Adam(objective.weights, recipe, steps, entity_tags, kept_tags))
    if isinstance(job.init_from, GraphModel):
        warm_start(network, spec, job.init_from, job.keeps_labels)

    settings = job.settings | asdict(spec.architecture) | asdict(recipe)
    settings["transformer_precision"] = plan.encoder and plan.encoder.precision
    info = ModelInfo(job.tagger, [], job.train.has_entities, settings | {"precision": placement.precision})
    tagger = GraphModel(graph, info) if plan.encoder is None else EncoderModel(graph, info, plan.encoder)
    info.labels = list(dict.fromkeys(tagger.state_tags))

    def dev_score() -> float:
        return _mean_over_workers(score_corpus(tagger, job.dev).main, placement)

    epochs = EpochCallback(job, recipe, steps, trainer, exported.named_variables(), dev_score)
    tagger.info.history = epochs.history
    epochs.resume()
    log.info("Training on %s: up to %s.", placement, counted(recipe.epochs, "epoch"))
    try:
        if not epochs.is_finished:
            done = len(epochs.history)
            data = examples(plan, range(done, recipe.epochs), exported, placement)
            with closing(epochs), placement.device(), placement.arithmetic():
                trainer.fit(
                    data,
                    initial_epoch=done,
                    epochs=recipe.epochs,
                    steps_per_epoch=steps,
                    callbacks=[epochs],
                    shuffle=False,
                    verbose=0,
                )
        epochs.keep_best()
        tagger.chose_epoch = epochs.trusts_dev and len(epochs.history) > 1
        log.info("Keeping the weights of epoch %d.", epochs.best_epoch)
        if recipe.raise_recall and job.train.has_entities and can_choose_on(job.dev):
            best = epochs.history[epochs.best_epoch - 1]["dev_score"]
            raise_recall(backing_variable(exported.scores.bias), spec.tags, best, dev_score)
    except KeyboardInterrupt:
        if not epochs.history:
            raise
        epochs.keep_best()
        raise TrainingInterrupted(tagger) from None
    return tagger


def examples(plan: NetworkPlan, epochs: range, network: Network, placement: Placement) -> Any:
    """The dataset for `fit`. Under a strategy, each replica gets its shard of every batch."""

    def for_worker(context: tf.distribute.InputContext) -> tf.data.Dataset:
        local = context.num_replicas_in_sync // context.num_input_pipelines
        replicas = range(context.input_pipeline_id * local, (context.input_pipeline_id + 1) * local)
        with tf.device("CPU:0"):
            batches = dataset(plan.batches, epochs, replicas, context.num_replicas_in_sync)
            encode = tf.autograph.experimental.do_not_convert(
                lambda batch: Example.of(batch, network, plan.features)
            )
            return batches.map(encode).prefetch(4)

    if placement.is_distributed:
        return placement.strategy.distribute_datasets_from_function(for_worker)
    return for_worker(tf.distribute.InputContext())


def _mean_over_workers(score: float, placement: Placement) -> float:
    """One score for all workers, so that they stop at the same epoch even if their arithmetic differs."""
    if not placement.is_distributed:
        return score
    each = placement.strategy.run(lambda: tf.constant(score, tf.float64))
    return float(placement.strategy.reduce("MEAN", each, axis=None))


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Keras's initializers take their seeds from Python's generator, which the caller gets back."""
    state, source = random.getstate(), keras_seed_source()
    callers = source.pop("generator", None)
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(state)
        source["generator"] = callers
