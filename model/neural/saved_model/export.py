"""The graph that tags: what a SavedModel holds, and what Python calls too."""

from typing import Any

import tensorflow as tf

from chaintag.data_utils.corpus import PLAIN
from chaintag.data_utils.schemes import to_iob2_tag
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.windows import WINDOW_TOKENS
from chaintag.model.neural.crf import CRF
from chaintag.model.neural.crf_ops import flat_decode, flat_marginals, with_edges
from chaintag.model.neural.features.spelling import word_keys
from chaintag.model.neural.kernels.mode import Mode
from chaintag.model.neural.kernels.packing import Sequences
from chaintag.model.neural.layers.weights import backing_variable
from chaintag.model.neural.network import Network
from chaintag.model.neural.saved_model.raw_text import text_signature
from chaintag.model.neural.spec import ModelSpec

_TOKENS = tf.TensorSpec([None, None], tf.string, name="tokens")
_DOCUMENT_IDS = tf.TensorSpec([None], tf.int32, name="document_ids")
_FLAT_TOKENS = tf.TensorSpec([None], tf.string, name="tokens")
_LENGTHS = tf.TensorSpec([None], tf.int32, name="lengths")
# Flat tokens, the length of each sentence (never 0), and the number of its window, from 0.
_FLAT = [tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.int32), tf.TensorSpec([None], tf.int32)]
_MAX_ERROR_MASS = 0.49  # a half, less room for rounding
_MAX_PADDING = 16  # cells for each token


def build_graph(network: Network, spec: ModelSpec) -> tf.Module:
    """A module of plain variables and functions. It holds no Keras object, so any TensorFlow loads it."""
    vocabulary, decoder = spec.vocabulary, network.decoder
    state_tags = spec.tags if spec.scheme == PLAIN else list(map(to_iob2_tag, spec.tags))
    graph = tf.Module()
    graph.temperature = tf.Variable(1.0, trainable=False)
    graph.has_portable_keys = tf.Variable(vocabulary.keys_of is word_keys, trainable=False)
    graph.states = tf.Variable(spec.tags, trainable=False)
    graph.state_tags = tf.Variable(state_tags, trainable=False)
    graph.arrays = {
        **network.named_variables(),
        **{f"keys/{name}": keys for name, keys in vocabulary.keys.items()},
        **{
            f"{each.lexicon}/{name}": backing_variable(array)
            for each in spec.frozen
            for name, array in each.arrays.items()
        },
        "word_counts": tf.Variable(spec.word_counts, trainable=False),
    }

    @_traced(_FLAT + network.precomputed_specs)
    def score(
        tokens: tf.Tensor, lengths: tf.Tensor, windows: tf.Tensor, *precomputed: tf.Tensor
    ) -> tf.Tensor:
        sentences = Sequences(lengths)
        words = network.encode(tokens, sentences, *precomputed)
        return network(words, sentences=sentences, documents=windows, mode=Mode()).scores

    @_traced(_FLAT + network.precomputed_specs)
    def decode(tokens: tf.Tensor, lengths: tf.Tensor, *rest: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The best states `[tokens]` and the scores `[tokens, states]`."""
        scores = score(tokens, lengths, *rest)
        return _best_states(decoder, scores, Sequences(lengths)), scores

    graph.decode, graph.chain = decode, _traced([])(lambda: decoder.chain())
    if network.precomputed_specs:  # strings alone are not enough for it
        return graph

    @_traced(_FLAT)
    def tag_windows(tokens: tf.Tensor, lengths: tf.Tensor, windows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def tag() -> tuple[tf.Tensor, tf.Tensor]:
            scores = score(tokens, lengths, tf.unique(windows).idx)
            states, marginals = _states_and_marginals(decoder, scores, Sequences(lengths), graph.temperature)
            tag_ids = tf.constant([state_tags.index(tag) for tag in state_tags])
            is_chosen = tf.cast(tf.gather(tag_ids, states)[:, None] == tag_ids, tf.float32)
            return states, tf.minimum(tf.reduce_sum(marginals * is_chosen, 1), 1.0)

        return tf.cond(tf.size(tokens) > 0, tag, lambda: (tf.zeros([0], tf.int32), tf.zeros([0])))

    def tag_rows(tokens: tf.Tensor, windows: tf.Tensor) -> dict[str, tf.Tensor]:
        places, shape = tf.where(tokens != ""), tf.shape(tokens, tf.int64)
        rows, _, lengths = tf.unique_with_counts(places[:, 0])  # empty rows drop out here
        states, confidence = tag_windows(tf.gather_nd(tokens, places), lengths, tf.gather(windows, rows))
        return {
            "tags": tf.gather(["", *state_tags], tf.scatter_nd(places, states + 1, shape)),
            "confidence": tf.scatter_nd(places, confidence, shape),
        }

    @_traced([_TOKENS])
    def tag(tokens: tf.Tensor) -> dict[str, tf.Tensor]:
        return tag_rows(tokens, tf.range(tf.shape(tokens)[0]))

    @_traced([_TOKENS, _DOCUMENT_IDS])
    def tag_documents(tokens: tf.Tensor, document_ids: tf.Tensor) -> dict[str, tf.Tensor]:
        with tf.control_dependencies([_one_id_each(document_ids, tokens)]):
            lengths = tf.reduce_sum(tf.cast(tokens != "", tf.int32), 1)
        return tag_rows(tokens, window_ids(document_ids, lengths))

    @_traced([_FLAT_TOKENS, _LENGTHS, _DOCUMENT_IDS])
    def tag_flat(tokens: tf.Tensor, lengths: tf.Tensor, document_ids: tf.Tensor) -> dict[str, tf.Tensor]:
        fits = (tf.reduce_sum(tf.cast(lengths, tf.int64)) == tf.size(tokens, tf.int64)) & tf.reduce_all(
            lengths >= 0
        )
        add_up = tf.Assert(
            fits & tf.reduce_all(tokens != ""), ["lengths must add up to the tokens, none empty."]
        )
        with tf.control_dependencies([_one_id_each(document_ids, lengths), add_up]):
            rows = tf.where(lengths > 0)
        states, confidence = tag_windows(
            tokens, tf.gather_nd(lengths, rows), tf.gather_nd(window_ids(document_ids, lengths), rows)
        )
        return {"tags": tf.gather(state_tags, states), "confidence": confidence}

    graph.tag, graph.tag_documents, graph.tag_flat = tag, tag_documents, tag_flat
    return graph


def signatures_of(graph: Any, info: ModelInfo) -> dict[str, Any]:
    """A network with a transformer has none."""
    if not hasattr(graph, "tag"):
        return {}
    signatures = {
        "serving_default": graph.tag,
        "tag_documents": graph.tag_documents,
        "tag_flat": graph.tag_flat,
    }
    if info.conventions is not None:  # a model of format 1 tokenizes text with ICU
        signatures["tag_text"] = text_signature(graph.tag_documents, info.text_tokenizer())
    return signatures


def _best_states(decoder: CRF, scores: tf.Tensor, sentences: Sequences) -> tf.Tensor:
    def own() -> tf.Tensor:
        begin, transitions, end = decoder.chain()
        folded = with_edges(scores, begin, end, sentences)
        folded -= tf.reduce_max(folded, 1, keepdims=True)  # so that a long sentence's sums stay exact
        return flat_decode(folded, transitions, sentences)[0]

    if decoder.ops == "own":
        return own()
    # tensorflow-addons needs padding, so it gets only batches in which that costs little.
    is_even = sentences.longest <= (_MAX_PADDING * tf.shape(scores)[0]) // sentences.count
    return tf.cond(
        is_even, lambda: sentences.flatten(decoder.decode(sentences.pad(scores), sentences.lengths)), own
    )


def _states_and_marginals(
    decoder: CRF, scores: tf.Tensor, sentences: Sequences, temperature: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """If the error probabilities of the tokens' likeliest states sum to less than a half, the path of those
    states has more than half of the probability (the union bound). It is then the best, so
    Viterbi is skipped."""
    begin, transitions, end = decoder.chain(temperature)
    marginals = flat_marginals(
        with_edges(scores / temperature, begin, end, sentences), transitions, sentences
    )
    likeliest = tf.argmax(marginals, 1, tf.int32)
    is_unsure = sentences.sum(1 - tf.reduce_max(marginals, 1)) >= _MAX_ERROR_MASS

    def search() -> tf.Tensor:
        places = tf.where(tf.gather(is_unsure, sentences.segment_ids))
        unsure = Sequences(tf.gather_nd(sentences.lengths, tf.where(is_unsure)))
        return tf.tensor_scatter_nd_update(
            likeliest, places, _best_states(decoder, tf.gather_nd(scores, places), unsure)
        )

    return tf.cond(tf.reduce_any(is_unsure), search, lambda: likeliest), marginals


def _one_id_each(document_ids: tf.Tensor, rows: tf.Tensor) -> Any:
    message = "document_ids needs one id for each row."
    return tf.debugging.assert_equal(tf.size(document_ids), tf.shape(rows)[0], message=message)


def window_ids(document_ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """A number for each row's window, as in `model.core.windows`. A document's rows may lie apart."""
    order = tf.argsort(document_ids, stable=True)
    documents = tf.unique(tf.gather(document_ids, order)).idx
    before = tf.cumsum(tf.gather(lengths, order), exclusive=True)
    before -= tf.gather(tf.math.segment_min(before, documents), documents)
    pairs = tf.cast(documents, tf.int64) * 2**32 + tf.cast(before // WINDOW_TOKENS, tf.int64)
    return tf.gather(tf.unique(pairs).idx, tf.math.invert_permutation(order))


def _traced(signature: list[tf.TensorSpec]) -> Any:
    return tf.function(input_signature=signature, autograph=False)
