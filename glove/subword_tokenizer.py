"""A Hugging Face tokenizer (WordPiece, BPE or Unigram), restated as the tables of `SubwordVectors`."""

import json
import string
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from chaintag.glove.hub_files import ModelFiles
from chaintag.glove.lookup import normalized
from chaintag.glove.subwords import ATTACHED, DROPPED, MAX_SUBWORD_LENGTH, SEPARATE, WORD_START
from chaintag.installs import importing_for

# Accents, Hangul vowels and finals, and the voicing marks of kana.
_ATTACHED_POINTS = {*range(0x300, 0x370), *range(0x1160, 0x1200), 0x3099, 0x309A}
_CHARACTERS = range(0x20000)  # later ones are rare ideographs
_SECOND_FILES = {"vocab.txt": "tokenizer_config.json", "vocab.json": "merges.txt"}
# Byte-level BPE writes a printable byte as itself, and the others as U+0100, U+0101 and so on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_UNPRINTABLE = dict(enumerate((byte for byte in range(256) if byte not in _PRINTABLE), 0x100))


def tokenizer_files(model: ModelFiles) -> list[Path]:
    """`tokenizer.json`, or the files that earlier BERT and RoBERTa models have in its place."""
    if (first := model.find("tokenizer.json", *_SECOND_FILES)) is None:
        raise ValueError("it has no tokenizer.json, vocab.txt or vocab.json")
    second = model.find(_SECOND_FILES[first.name]) if first.name in _SECOND_FILES else None
    return [first, second] if second else [first]


class SubwordTokenizer:
    def __init__(self, files: Sequence[Path]) -> None:
        with importing_for("A subword table"):
            from tokenizers import Tokenizer

        self._spec: dict[str, Any] = _read_spec(*files) | {"padding": None, "truncation": None}
        try:
            tokenizer = Tokenizer.from_str(json.dumps(self._spec))
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from 1.0
        except Exception as error:  # the library raises no narrower type
            raise ValueError(f"its tokenizer does not load ({error})") from error

    def tables(self) -> tuple[dict[str, int], np.ndarray]:
        """Each subword's id in the tokenizer, and `SubwordVectors.characters`."""
        vocabulary = self._vocabulary()
        if not any(subword.startswith(WORD_START) for subword in vocabulary):
            raise ValueError("its vocabulary does not mark the subwords that start a word")
        characters = self._characters({each for subword in vocabulary for each in normalized(subword)})
        separate = {chr(point) for point, _, flags in characters.tolist() if flags & SEPARATE}
        ids: dict[str, int] = {}
        for subword, number in (*vocabulary.items(), *self._unmarked_starts(vocabulary).items()):
            mark = WORD_START * subword.startswith(WORD_START)
            written = subword.removeprefix(mark)
            text = normalized(written)
            is_reachable = WORD_START not in text and (len(text) == 1 or separate.isdisjoint(text))
            if 0 < len(text) <= MAX_SUBWORD_LENGTH and is_reachable:
                # Of `"` and a typographic quote, which are normalized alike, the plain one counts.
                ids[mark + text] = number if text == written else ids.get(mark + text, number)
        return ids, characters

    def _vocabulary(self) -> dict[str, int]:
        """As text, with `WORD_START`. Added tokens are left out, since they may be a user's own words."""
        model = self._spec["model"]
        listed = model["vocab"]
        ids = listed if isinstance(listed, dict) else {each: row for row, (each, _) in enumerate(listed)}
        added = {each["id"] for each in self._spec.get("added_tokens") or ()}
        ids = {each: number for each, number in ids.items() if number not in added}
        if prefix := model.get("continuing_subword_prefix"):
            return {
                each.removeprefix(prefix) if each.startswith(prefix) else WORD_START + each: number
                for each, number in ids.items()
            }
        if '"ByteLevel"' not in json.dumps(self._spec.get("pre_tokenizer")):
            return ids
        if model.get("end_of_word_suffix"):
            return {}
        decoded = {}
        for each, number in ids.items():
            with suppress(UnicodeError):  # a part of a character's bytes
                decoded[each.translate(_UNPRINTABLE).encode("latin-1").decode().replace(" ", WORD_START)] = (
                    number
                )
        return decoded

    def _unmarked_starts(self, vocabulary: dict[str, int]) -> dict[str, int]:
        """The inner subwords that also start words, after a mark that stands alone, as in Chinese."""
        inner = [
            each for each in vocabulary if each[:1] != WORD_START and WORD_START + each not in vocabulary
        ]
        return {
            WORD_START + each: vocabulary[each]
            for each, ids in zip(inner, self._encode(inner), strict=True)
            if len(each) == 1 or ids == [vocabulary.get(WORD_START), vocabulary[each]]
        }

    def _characters(self, alphabet: set[str]) -> np.ndarray:
        """What the tokenizer does to characters is found by trying it, whatever its normalizer is called."""
        plain, capital, accented, wide, hyphenated, spaced, ideographs, spaced_ideographs = self._encode(
            ["a", "A", "\xe1", "\uff41", "a-a", "a - a", "a\u4e2da", "a \u4e2d a"]
        )
        rows = []
        for point in _CHARACTERS:
            character = folded = chr(point)
            category = unicodedata.category(character)
            if wide == plain and len(compatible := unicodedata.normalize("NFKC", character)) == 1:
                folded = compatible
            if capital == plain:
                folded = folded.lower()[0]
            is_punctuation = category[0] == "P" or folded in string.punctuation
            is_separate = character.isspace() or (
                folded in alphabet
                and (
                    (hyphenated == spaced and is_punctuation)
                    or (ideographs == spaced_ideographs and unicodedata.name(folded, "").startswith("CJK "))
                )
            )
            is_dropped = (accented == plain and category == "Mn") or (
                category == "Cf" and folded not in alphabet
            )
            flags = DROPPED * is_dropped | SEPARATE * is_separate | ATTACHED * (point in _ATTACHED_POINTS)
            shift = ord(folded) - point if folded in alphabet else 0
            if flags or shift:
                rows.append((point, shift, flags))
        return np.array(rows, np.int32)

    def _encode(self, words: Sequence[str]) -> list[list[int]]:
        """Each as it stands in running text, after a space."""
        encoded = self._tokenizer.encode_batch([f" {word}" for word in words], add_special_tokens=False)
        return [each.ids for each in encoded]


def _read_spec(first: Path, second: Path | None = None) -> dict[str, Any]:
    """In the layout of `tokenizer.json`."""
    text, more = first.read_text("utf-8"), second.read_text("utf-8") if second else ""
    if first.name == "tokenizer.json":
        return dict(json.loads(text))
    if first.name == "vocab.json":
        if second is None:
            raise ValueError("it has vocab.json without merges.txt")
        merges = [line for line in more.split("\n") if line and not line.startswith("#version")]
        return {
            "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True},
            "model": {"type": "BPE", "vocab": json.loads(text), "merges": merges},
        }
    config = json.loads(more or "{}")
    return {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": config.get("tokenize_chinese_chars", True),
            "strip_accents": config.get("strip_accents"),
            "lowercase": config.get("do_lower_case", True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {
            "type": "WordPiece",
            "vocab": {each: row for row, each in enumerate(text.removesuffix("\n").split("\n"))},
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
