"""`doccano`, `prodigy` and `label-studio`: tasks with the model's entities, for a person to correct."""

import logging
import re
import sys
from abc import abstractmethod
from bisect import bisect_left

from chaintag.cli.outputs.base import Fields, Passage, PassageOutput, Request, other_fields, to_json
from chaintag.wording import counted

log = logging.getLogger(__name__)

# A record's field of one of these names would be taken for part of the task: by a tool, or in training.
_TASK_FIELDS = frozenset(
    {"text", "data", "label", "labels", "spans", "entities", "ents", "tokens", "words", "sents", "answer"}
    | {"annotations", "completions", "predictions", "relations"}
)
_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")


class Tasks(PassageOutput):
    reserved: frozenset[str] = frozenset()

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.written = self._empty = 0

    @abstractmethod
    def task(self, passage: Passage, fields: Fields) -> str:
        """`fields` are the text, the record's other fields, and its place."""

    def write_passage(self, passage: Passage) -> None:
        if not passage.sentences:
            self._empty += 1
            return
        others, place = other_fields(passage.origin), self.place(passage)
        if passage.origin.text_path[:-1] == ("data",):  # the record is a task of Label Studio
            others = others | others.pop("data")
        kept = self.kept_apart(others, {*_TASK_FIELDS, *self.reserved, *place})
        sys.stdout.write(self.task(passage, {"text": passage.text} | kept | place))
        self.written += 1

    def close(self) -> None:
        if self._empty:
            log.info(f"{counted(self._empty, 'empty text')} left out: there is nothing to label.")


class Doccano(Tasks):
    """Its editor counts UTF-16 units. It guesses a file's encoding, so the file is ASCII."""

    reserved = frozenset({"filename", "upload_name", "example_uuid", "Comments"})

    def task(self, passage: Passage, fields: Fields) -> str:
        wide = [match.start() for match in _TWO_UNITS.finditer(passage.text)]
        spans = [
            [start + bisect_left(wide, start), end + bisect_left(wide, end), label]
            for _, label, start, end, _ in passage.entities()
        ]
        return f"{to_json(fields | {'label': spans}, in_ascii=True)}\n"


class Prodigy(Tasks):
    """With the model's own tokens, since Prodigy refuses a span that ends inside one of spaCy's."""

    reserved = frozenset({"html", "image", "_input_hash", "_task_hash", "_view_id", "_session_id"})

    def task(self, passage: Passage, fields: Fields) -> str:
        tokens = _spacy_tokens(passage)
        starts = [token["start"] for token in tokens]
        spans = [
            {
                "start": start,
                "end": end,
                "token_start": bisect_left(starts, start),
                "token_end": bisect_left(starts, end) - 1,  # the last token, not the one after it
                "label": label,
            }
            for _, label, start, end, _ in passage.entities()
        ]
        return f"{to_json(fields | {'tokens': tokens, 'spans': spans})}\n"


def _spacy_tokens(passage: Passage) -> list[Fields]:
    """A token owns one space after it. Any other gap is a token too, so that the tokens spell the text."""
    text, shift = passage.text, passage.start
    tokens: list[Fields] = []
    position = 0

    def add(end: int) -> int:
        space = text.startswith(" ", end)
        tokens.append(
            {"text": text[position:end], "start": position, "end": end, "id": len(tokens), "ws": space}
        )
        return end + space

    for sentence in passage.sentences:
        for start, end in sentence.offsets:
            if position < start - shift:
                position = add(start - shift)
            position = add(end - shift)
    if position < len(text):
        add(len(text))
    return tokens


class LabelStudio(Tasks):
    """One JSON array. The names `label` and `text` are those of its template for named entities."""

    def task(self, passage: Passage, fields: Fields) -> str:
        entities = passage.entities()
        # A teacher's labels have none.
        confidences = [each for sentence in passage.sentences for each in sentence.confidence]
        result = [
            {
                "id": f"entity{number}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {"start": start, "end": end, "text": text, "labels": [label]},
            }
            | ({"score": confidence} if confidences else {})
            for number, (text, label, start, end, confidence) in enumerate(entities, 1)
        ]
        score = {"score": min(confidences)} if confidences else {}
        prediction = {"model_version": "chaintag", **score, "result": result}
        return (",\n" if self.written else "[\n") + to_json({"data": fields, "predictions": [prediction]})

    def close(self) -> None:
        sys.stdout.write("\n]\n" if self.written else "[]\n")
        super().close()
