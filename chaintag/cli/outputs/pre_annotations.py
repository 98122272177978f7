"""`doccano`, `prodigy` and `label-studio`: tasks with the model's entities, for a person to correct."""

import logging
import math
import re
import sys
import tempfile
from abc import abstractmethod
from bisect import bisect_left

from chaintag.cli.outputs.base import Passage, PassageOutput, Request
from chaintag.data_utils.formats.docbin import spacy_tokens
from chaintag.data_utils.records.origin import Fields
from chaintag.data_utils.records.passing import other_fields, to_json
from chaintag.integrations.label_studio import Control, Target, prediction
from chaintag.wording import counted

log = logging.getLogger(__name__)

# A record's field of one of these names would be taken for part of the task: by a tool, or in training.
_TASK_FIELDS = frozenset(
    {"text", "data", "label", "labels", "spans", "entities", "ents", "tokens", "words", "sents", "answer"}
    | {"annotations", "completions", "predictions", "relations"}
)
# Label Studio's JSON-MIN export writes its own values over a task's fields of these names.
_JSON_MIN_FIELDS = frozenset(
    {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}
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
    """Its editor counts UTF-16 units. It guesses a file's encoding, so the file is ASCII.

    Its import makes one table of the tasks, and cannot store the NaN that a null or missing field becomes
    there. So each task gets every field, and waits in a temporary file until all fields are known.
    """

    reserved = frozenset({"filename", "upload_name", "example_uuid", "Comments"})

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._waiting = tempfile.TemporaryFile("w+", encoding="ascii")  # noqa: SIM115  `close` closes it
        self._layouts: dict[tuple[str, ...], int] = {}  # a number for each list of field names

    def task(self, passage: Passage, fields: Fields) -> str:
        wide = [match.start() for match in _TWO_UNITS.finditer(passage.text)]
        spans = [
            [start + bisect_left(wide, start), end + bisect_left(wide, end), label]
            for _, label, start, end, _ in passage.entities()
        ]
        fields = {name: "" if _is_null(value) else value for name, value in fields.items()}
        layout = self._layouts.setdefault(tuple(fields), len(self._layouts))
        self._waiting.write(f"{layout} {to_json(fields | {'label': spans}, in_ascii=True)}\n")
        return ""

    def close(self) -> None:
        names = dict.fromkeys(name for layout in self._layouts for name in layout)
        lacking = [
            "".join(f', {to_json(name, in_ascii=True)}: ""' for name in names if name not in layout)
            for layout in self._layouts
        ]
        with self._waiting as lines:
            lines.seek(0)
            for layout, _, task in (line.partition(" ") for line in lines):
                sys.stdout.write(f"{task[:-2]}{lacking[int(layout)]}}}\n")
        super().close()


def _is_null(value: object) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


class Prodigy(Tasks):
    """With the model's own tokens, since Prodigy refuses a span that ends inside one of spaCy's."""

    reserved = frozenset({"html", "image", "_input_hash", "_task_hash", "_view_id", "_session_id"})

    def task(self, passage: Passage, fields: Fields) -> str:
        text, shift = passage.text, passage.start
        offsets = [(start - shift, end - shift) for each in passage.sentences for start, end in each.offsets]
        tokens: list[Fields] = [
            {"text": text[start:end], "start": start, "end": end, "id": number, "ws": has_space}
            for number, (start, end, has_space) in enumerate(spacy_tokens(text, offsets))
        ]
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


class LabelStudio(Tasks):
    """One JSON array, with the names of its template for named entities."""

    def task(self, passage: Passage, fields: Fields) -> str:
        copies = self.kept_apart(fields, _JSON_MIN_FIELDS)  # beside the fields themselves, for a JSON export
        spans = [(entity, Target(Control(), entity.label)) for entity in passage.entities()]
        task = {"data": fields | copies, "predictions": [prediction(spans, passage.sentences, "chaintag")]}
        return (",\n" if self.written else "[\n") + to_json(task)

    def close(self) -> None:
        sys.stdout.write("\n]\n" if self.written else "[]\n")
        super().close()
