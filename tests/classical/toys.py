from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.reading import read_corpus
from chaintag.model.classical import family as classical
from chaintag.model.core.job import TrainingJob
from chaintag.model.saving import storage
from chaintag.tagger import Tagger

TAGGERS = ["baseline", "hmm", "hmm3", "memm", "crf"]


def tagged(*lines):
    """(tokens, tags) pairs from lines of word/TAG."""
    return [
        tuple(map(list, zip(*(item.rsplit("/", 1) for item in line.split()), strict=True))) for line in lines
    ]


def train(tagger, pairs, init_from=None, seed=1, job=None, **given):
    """The training data is also the dev data. `job` holds further fields of the `TrainingJob`."""
    corpus = pairs if isinstance(pairs, Corpus) else read_corpus(pairs)
    settings = classical.resolve_settings(tagger, given, init_from and init_from.info.settings)
    fields = {"dev": corpus, "init_from": init_from and init_from.model} | (job or {})
    return Tagger(classical.train(TrainingJob(tagger, corpus, settings=settings, seed=seed, **fields)))


def saved_and_loaded(tagger, folder):
    storage.write(tagger.model, folder)
    return Tagger(storage.load(folder))
