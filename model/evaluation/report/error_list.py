"""Errors or suspects with their sentences, as the data from which `error_list.js` lists and searches them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.schemes import to_spans
from chaintag.model.evaluation.mistakes import Mistake
from chaintag.model.evaluation.quoting import place_in_file, unspaced
from chaintag.model.tagging.inputs import readable


def error_list(
    gold: Corpus, predictions: list[list[str]], noted: Iterable[tuple[Mistake, str]]
) -> dict[str, list[Any]]:
    """Each error comes with a note. A sentence is stored once, and rows are lists, to keep the page small.

    `sentences`: [tokens, those with no space before, gold and predicted entities, an index into `files`].
    `errors`: [kind, an index into `sentences`, place, note, gold spans, predicted spans].
    """
    names = short_names(sentence.file for sentence in gold.sentences)
    file_ids = {file: number for number, file in enumerate(names)}
    rows: dict[int, int] = {}
    sentences, errors = [], []
    for mistake, note in noted:
        sentence = gold.sentences[number := mistake.sentence]
        if number not in rows:
            rows[number] = len(rows)
            entities = [
                to_spans(tags) if gold.has_entities else [] for tags in (sentence.tags, predictions[number])
            ]
            sentences.append(
                [readable(sentence.tokens), unspaced(sentence), *entities, file_ids[sentence.file]]
            )
        (place,) = readable([place_in_file(sentence, number, mistake.extent[0])])
        errors.append([mistake.kind, rows[number], place, note, mistake.gold, mistake.predicted])
    return {"files": list(readable(list(names.values()))), "sentences": sentences, "errors": errors}


def short_names(files: Iterable[str]) -> dict[str, str]:
    """Each file's name, with only as many of its folders as tell it from the others."""
    parts = {file: PurePath(file).parts for file in dict.fromkeys(files)}
    endings = Counter(path[at:] for path in set(parts.values()) for at in range(len(path)))
    names = {}
    for file, path in parts.items():
        unique = (path[at:] for at in reversed(range(len(path))) if endings[path[at:]] == 1)
        names[file] = "/".join(next(unique, path))
    return names
