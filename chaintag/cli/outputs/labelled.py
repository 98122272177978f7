"""The file that `chaintag label` writes: labelled records, or tasks for a labelling tool."""

import io
import math
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import pairwise

from chaintag.cli.outputs import pre_annotations
from chaintag.cli.outputs.base import Passage, Request
from chaintag.data_utils.model_labels import MODEL_FIELD
from chaintag.data_utils.records.origin import Fields
from chaintag.data_utils.records.passing import to_json
from chaintag.model.core.windows import split_like
from chaintag.model.distillation.labelling import Labels
from chaintag.model.distillation.passages import TextPassage
from chaintag.model.tagging.annotation import Entity, TaggedSentence


class _Spans(pre_annotations.Tasks):
    # With these, a reader would take the record for one that a person has skipped or gone over.
    reserved = frozenset({"status", "was_cancelled", "annotation_id"})

    def task(self, passage: Passage, fields: Fields) -> str:
        spans = [
            {"start": start, "end": end, "label": label, "text": text}
            for text, label, start, end, _ in passage.entities()
        ]
        return f"{to_json(fields | {'spans': spans})}\n"


class _Tags(pre_annotations.Tasks):
    """Plain tags, a sentence a line."""

    reserved = _Spans.reserved | {"tags", "document"}

    def task(self, passage: Passage, fields: Fields) -> str:
        lines = []
        for sentence in passage.sentences:
            start, end = sentence.offsets[0][0], sentence.offsets[-1][1]
            own = {"text": passage.text[start - passage.start : end - passage.start], "offset": start}
            tagged = {"tokens": sentence.tokens, "tags": sentence.tags, "document": self.written + 1}
            lines.append(f"{to_json(fields | own | tagged)}\n")
        return "".join(lines)


_TOOLS: dict[str, type[pre_annotations.Tasks]] = {
    "doccano": pre_annotations.Doccano,
    "prodigy": pre_annotations.Prodigy,
    "label-studio": pre_annotations.LabelStudio,
}


def labelled_text(
    labelled: Iterable[tuple[TextPassage, Labels]], output_format: str, model: str, request: Request
) -> str:
    output = _TOOLS.get(output_format, _Spans if request.has_entities else _Tags)(request)
    with redirect_stdout(io.StringIO()) as written:
        for passage, labels in labelled:
            origin = replace(passage.origin, fields={**(passage.origin.fields or {}), MODEL_FIELD: model})
            sentences = (
                [_as_one_sentence(passage, labels)] if request.has_entities else _sentences(passage, labels)
            )
            output.write_passage(Passage(origin, passage.window.text, passage.start, sentences))
        output.close()
    return written.getvalue()


def _as_one_sentence(passage: TextPassage, labels: Labels) -> TaggedSentence:
    """Only entities and offsets. A token is split where an entity begins or ends inside it."""
    text, shift = passage.window.text, passage.start
    edges = {edge for entity in labels.entities for edge in entity[:2]}
    offsets = [
        piece
        for start, end in passage.window.offsets.tolist()
        for piece in pairwise(
            [start + shift, *(at + shift for at in range(start + 1, end) if at in edges), end + shift]
        )
    ]
    entities = [
        Entity(text[start:end], label, start + shift, end + shift, math.nan)
        for start, end, label in labels.entities
    ]
    return TaggedSentence([], [], entities=entities, offsets=offsets)


def _sentences(passage: TextPassage, labels: Labels) -> list[TaggedSentence]:
    sentences = passage.window.sentences
    offsets = split_like(
        ((start + passage.start, end + passage.start) for start, end in passage.window.offsets.tolist()),
        sentences,
    )
    return [
        TaggedSentence(tokens, tags, offsets=own)
        for tokens, tags, own in zip(sentences, labels.tags, offsets, strict=True)
    ]
