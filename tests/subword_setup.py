"""Folders of tiny Hugging Face models with only a tokenizer and an embedding table, made without PyTorch."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

WIDTH = 12
STARTS = ["the", "of", "Par", "Paris", "par", "London", "london", "café", "cafe", "Jos", "Jean", "하", "中"]
INNER = ["is", "ian", "ing", "ab", "abab", "é", "Paul", "国", "中国", "한", "x" * 16, "y" * 17]
LETTERS = list(string.ascii_letters + string.digits + string.punctuation)
KINDS = ("wordpiece", "uncased", "bpe", "unigram")
_BYTES = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTES = {byte: chr(byte) for byte in _BYTES} | {
    byte: chr(256 + index) for index, byte in enumerate(sorted(set(range(256)) - set(_BYTES)))
}


def subword_model(folder, kind="unigram", dtype="float32"):
    """Writes one of `KINDS`. The last row is that of the added token `Zyxwood`."""
    spec = {"bpe": _bpe, "unigram": _unigram}.get(kind, lambda: _wordpiece(kind == "uncased"))()
    count = len(spec["model"]["vocab"])
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)
    spec["added_tokens"] = [{"id": count, "content": "Zyxwood", **flags}]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.json").write_text("{}")
    (folder / "tokenizer.json").write_text(json.dumps(spec))
    table = np.random.default_rng(0).normal(0.3, 1, (count + 1, WIDTH)).astype(dtype)
    save_file({"encoder.embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    return folder


def _wordpiece(lowercase):
    subwords = ["[UNK]", *STARTS, "国", *LETTERS, *(f"##{each}" for each in INNER + LETTERS)]
    normalizer = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None}
    return {
        "normalizer": {"type": "BertNormalizer", "lowercase": lowercase, **normalizer},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": _numbered(subwords),
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }


def _bpe():
    whole = [*INNER, *(f" {each}" for each in STARTS + LETTERS)]
    written = ["".join(_BYTES[byte] for byte in each.encode()) for each in whole]
    merges = {(each[:end], each[end]): None for each in written for end in range(1, len(each))}
    return {
        "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True},
        "model": {
            "type": "BPE",
            "vocab": _numbered([*_BYTES.values(), *map("".join, merges)]),
            "merges": list(map(" ".join, merges)),
        },
    }


def _unigram():
    subwords = ["<unk>", "\u2581", *(f"\u2581{each}" for each in STARTS), *INNER, *LETTERS]
    return {
        "normalizer": {"type": "NFKC"},
        "pre_tokenizer": {"type": "Metaspace", "replacement": "\u2581", "prepend_scheme": "always"},
        "model": {"type": "Unigram", "unk_id": 0, "vocab": [[each, -1.0] for each in subwords]},
    }


def _numbered(items):
    return {item: number for number, item in enumerate(dict.fromkeys(items))}
