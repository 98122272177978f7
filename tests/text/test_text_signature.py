"""TensorFlow tokenizes text as Python does, but for the normalized view."""

from itertools import pairwise

import pytest
import tensorflow as tf

from chaintag.data_utils.tokenizing import tokenize_text
from chaintag.model.core.windows import windows
from chaintag.model.neural.saved_model.raw_text import text_signature, tokenize_texts
from tests.text.texts import TOKENIZERS, random_texts


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_tokens_offsets_and_sentences_equal_pythons(tokenizer):
    texts = [*random_texts(300), "", "a " * 2100]
    tokens, begins = tokenize_texts(tf.constant(texts), tokenizer)
    found = [[] for _ in texts]
    columns = (
        each.numpy().tolist() for each in (tokens.texts, tokens.strings, tokens.starts, tokens.ends, begins)
    )
    for number, string, *rest in zip(*columns, strict=True):
        found[number].append((string.decode(), *rest))
    for text, theirs in zip(texts, found, strict=True):
        strings, starts, ends, firsts = tokenize_text(text, tokenizer)
        begins = [at in firsts for at in range(len(strings))]
        assert theirs == list(zip(strings, starts, ends, begins, strict=True)), text


def window_sizes(tokens, document_ids):
    """Stands in for a network: a token's tag is itself, and its confidence the size of its window."""
    counts = tf.reduce_sum(tf.cast(tokens != "", tf.float32), 1)
    sizes = tf.gather(tf.math.segment_sum(counts, document_ids), document_ids)
    return {"tags": tokens, "confidence": sizes[:, None] + tf.zeros(tf.shape(tokens))}


@pytest.fixture(scope="module")
def tag_text():
    return text_signature(window_sizes, TOKENIZERS[0])


def test_each_token_is_tagged_in_its_window(tag_text):
    texts = ["Ada left. So did Bob.", "", " ".join(random_texts(600)), "<b>Köln</b>"]
    outputs = {name: values.numpy().tolist() for name, values in tag_text(tf.constant(texts)).items()}
    assert outputs["tags"] == outputs["tokens"]
    time = len(outputs["tags"][0])
    assert time > 15_000
    for row, text in enumerate(texts):
        _, starts, ends, firsts = tokenize_text(text, TOKENIZERS[0])
        offsets = list(map(list, zip(starts, ends, strict=True)))
        sentences = [offsets[first:after] for first, after in pairwise([*firsts, len(offsets)])]
        sizes = [
            size for window in windows(sentences) for size in [sum(map(len, window))] for _ in range(size)
        ]
        padding = time - len(sizes)
        assert outputs["confidence"][row] == sizes + [0] * padding
        assert outputs["offsets"][row] == offsets + [[0, 0]] * padding
        assert (
            outputs["sentence_ids"][row] == [n for n, s in enumerate(sentences) for _ in s] + [-1] * padding
        )


@pytest.mark.parametrize("texts", [[], [""], [" \n", "<br>"]])
def test_texts_without_tokens(tag_text, texts):
    outputs = tag_text(tf.constant(texts, tf.string))
    assert (outputs["tags"].shape, outputs["offsets"].shape) == ((len(texts), 0), (len(texts), 0, 2))


def test_bytes_that_are_not_utf8_become_replacement_characters(tag_text):
    tokens = tag_text(tf.constant([b"caf\xe9 in Rome"]))["tokens"].numpy()[0]
    assert [token.decode() for token in tokens] == ["caf", "\ufffd", "in", "Rome"]
