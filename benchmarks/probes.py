"""Single timings of chaintag, each for a fresh process: `python -m benchmarks.probes NAME ARGUMENT...`."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import chaintag
from benchmarks.common import peak_memory_mb, timed
from benchmarks.peers import Sentences, time_tagger


def python(model: str, *texts: str) -> dict[str, float]:
    """`tag` in bulk. A single sentence comes with its confidence and entities."""
    tagger = chaintag.load(model)
    return time_tagger(tagger.tag, lambda sentences: tagger.annotate([sentences]), *texts)


def annotating(model: str, *texts: str) -> dict[str, float]:
    """With confidence, entities and offsets, 2,000 sentences a call."""
    tagger = chaintag.load(model)

    def annotate(sentences: Sentences) -> None:
        for start in range(0, len(sentences), 2000):
            tagger.annotate([[sentence] for sentence in sentences[start : start + 2000]])

    return time_tagger(annotate, annotate, *texts)


def savedmodel(model: str, *texts: str) -> dict[str, float]:
    """With TensorFlow's own settings, in unsorted batches of 256. Padding the lists is part of the time."""
    import tensorflow as tf

    loaded = tf.saved_model.load(model)
    signature = loaded.signatures["serving_default"]

    def tag(sentences: Sentences) -> None:
        for start in range(0, len(sentences), 256):
            rows = sentences[start : start + 256]
            width = max(map(len, rows))
            signature(tokens=tf.constant([row + [""] * (width - len(row)) for row in rows]))

    return time_tagger(tag, tag, *texts)


def http(model: str, *texts: str) -> dict[str, float]:
    """One client on the server's cores, with 256 sentences a request."""
    from benchmarks.serving import Client, running_server

    with running_server(Path(model)) as port:
        client = Client(port)

        def tag(sentences: Sentences) -> None:
            for start in range(0, len(sentences), 256):
                if client.tag(tokens=sentences[start : start + 256]) is None:
                    sys.exit("A request failed.")

        figures = time_tagger(tag, tag, *texts)
    return figures | {"memory": peak_memory_mb(children=True)}


def matmul() -> dict[str, float]:
    """GFLOP/s of a large product."""
    import tensorflow as tf

    multiply, rates = tf.function(lambda square: tf.matmul(square, square)), {}
    for dtype in (tf.float32, tf.bfloat16):
        square = tf.ones([1536, 1536], dtype)
        rates[dtype.name] = 2 * 1536**3 / timed(lambda square=square: multiply(square), 6)[0] / 1e9
    return rates


def training(train: str, dev: str, vectors: str, settings: str, copies: str = "1") -> dict[str, Any]:
    """Each copy of the corpus past the first has words of its own, as a larger corpus would."""
    from chaintag.data_utils.corpus import Corpus, Sentence
    from chaintag.data_utils.reading import read_corpus
    from chaintag.glove import load_vectors
    from chaintag.model.core.job import TrainingJob
    from chaintag.model.neural import family as neural
    from chaintag.model.neural.startup import own_process

    own_process()
    began, corpus = time.perf_counter(), read_corpus(train)
    documents = list(corpus.documents)
    for copy in range(1, int(copies)):
        renamed = {word: word + "abcdefghij"[copy] for each in corpus.sentences for word in each.tokens}
        documents += [
            [Sentence([renamed[word] for word in each.tokens], each.tags) for each in document]
            for document in corpus.documents
        ]
    corpus = Corpus(documents, corpus.scheme)
    resolved = neural.resolve_settings("bilstm", json.loads(settings))
    tagger = neural.train(
        TrainingJob("bilstm", corpus, read_corpus(dev), resolved, 1, [load_vectors(vectors)])
    )
    history = tagger.info.history
    return {
        "rate": corpus.token_count / history[-1]["training_seconds"],
        "seconds": time.perf_counter() - began,
        "memory": peak_memory_mb(),
    }


if __name__ == "__main__":
    probes = {probe.__name__: probe for probe in (python, annotating, savedmodel, http, matmul, training)}
    print(json.dumps(probes[sys.argv[1]](*sys.argv[2:])))
