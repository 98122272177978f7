"""Splits documents into passages that fit a transformer, and runs them in batches. No word is left out."""

from __future__ import annotations

import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, NamedTuple

from chaintag.model.core.chain_model import Document
from chaintag.model.transformer.precision import convert, fastest_precision

if TYPE_CHECKING:
    import torch

MAX_SUBWORDS = 512  # of a passage, with the special tokens
_MAX_WORD_SUBWORDS = 32  # a longer word is truncated
_BATCH_SUBWORDS = {"cpu": 1024, "cuda": 16_384}


class Passage(NamedTuple):
    """Words that the transformer reads together."""

    subwords: list[int]  # without the special tokens
    counts: list[int]  # of each word's subwords, never 0


class PassageReader:
    def __init__(self, tokenizer: Any, model: Any) -> None:
        self._tokenizer, self._device = tokenizer, model.device
        marked = tokenizer("a", return_special_tokens_mask=True)
        ids, is_special = marked["input_ids"], marked["special_tokens_mask"]
        self._prefix = ids[: is_special.index(0)]
        self._suffix = ids[len(ids) - is_special[::-1].index(0) :]
        # RoBERTa's first two positions are not for text.
        positions = getattr(model.config, "max_position_embeddings", None) or -1
        positions = MAX_SUBWORDS + 2 if positions < 0 else positions  # XLNet's -1 is for no limit
        limit = tokenizer.model_max_length if tokenizer.model_max_length <= positions else positions - 2
        self._max_length = min(limit, MAX_SUBWORDS) - sum(is_special)

    def speed_up(self, model: Any, precision: str) -> str:
        """Convert the model to that precision, or with auto to the fastest, and return its name."""
        import torch

        def calibrate() -> None:
            """The early entries of a vocabulary are its commonest. No user's text is involved."""
            draw = random.Random(0)
            subwords = draw.choices(range(min(len(self._tokenizer), 5000)), k=min(self._max_length, 256))
            with torch.no_grad():
                model(**next(self.batches([Passage(subwords, [1] * len(subwords))]))[1])

        precision = fastest_precision(model) if precision == "auto" else precision
        convert(model, precision, calibrate)
        return precision

    def passages(self, document: Document) -> list[Passage]:
        """The document in passages of like size, split between sentences where one fits."""
        tokenized = self._tokenized(list(chain.from_iterable(document)))
        before = [0, *accumulate(map(len, tokenized))]
        sentence_ends = set(accumulate(map(len, document)))
        passages, start = [], 0
        while start < len(tokenized):
            left = before[-1] - before[start]
            wanted = before[start] + left / -(-left // self._max_length)
            ends = range(start + 1, bisect(before, before[start] + self._max_length))
            whole = [end for end in ends if end in sentence_ends]
            end = min(whole or ends, key=lambda end: abs(before[end] - wanted))
            words = tokenized[start:end]
            passages.append(Passage(list(chain.from_iterable(words)), list(map(len, words))))
            start = end
        return passages

    def batches(self, passages: Sequence[Passage]) -> Iterator[tuple[list[int], dict[str, torch.Tensor]]]:
        """The numbers of passages of like length, and the model's inputs for them."""
        import torch

        waiting = sorted(range(len(passages)), key=lambda index: len(passages[index].subwords))
        while waiting:
            width = len(self._prefix) + len(passages[waiting[-1]].subwords) + len(self._suffix)
            rows = min(max(_BATCH_SUBWORDS[self._device.type] // width, 1), len(waiting))
            batch = [waiting.pop()]
            # Padding costs as much as text does.
            while len(batch) < rows and 4 * len(passages[waiting[-1]].subwords) + 40 > 3 * width:
                batch.append(waiting.pop())
            ids = torch.full((len(batch), width), self._tokenizer.pad_token_id or 0)
            mask = torch.zeros_like(ids)
            for row, index in enumerate(batch):
                subwords = self._prefix + passages[index].subwords + self._suffix
                ids[row, : len(subwords)], mask[row, : len(subwords)] = torch.tensor(subwords), 1
            yield batch, {"input_ids": ids.to(self._device), "attention_mask": mask.to(self._device)}

    def subword_outputs(self, row: torch.Tensor, passage: Passage) -> torch.Tensor:
        """Of the outputs `[width, ...]` for one passage, those of its words' subwords."""
        return row[len(self._prefix) : len(self._prefix) + len(passage.subwords)]

    def _tokenized(self, words: list[str]) -> list[list[int]]:
        distinct = list(dict.fromkeys(words))
        found = self._tokenizer(
            [f" {word}" for word in distinct],  # by the space, a byte-level tokenizer sees a word's start
            add_special_tokens=False,
            split_special_tokens=True,  # "[SEP]" in a user's text is text
            return_attention_mask=False,
            verbose=False,
        )["input_ids"]
        unknown, most = [self._tokenizer.unk_token_id or 0], min(_MAX_WORD_SUBWORDS, self._max_length)
        subwords = {word: each[:most] or unknown for word, each in zip(distinct, found, strict=True)}
        return [subwords[word] for word in words]
