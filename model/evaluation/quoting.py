"""Where a sentence is and how it is spelled, so that a user can find it in their own file."""

from chaintag.data_utils.corpus import Sentence
from chaintag.data_utils.records.names import plain_name
from chaintag.data_utils.writing import document_text

_ID_FIELDS = ("id", "uid", "uuid", "docid", "documentid", "recordid")
_LONGEST_ID = 60


def as_written(sentence: Sentence, start: int, end: int) -> str:
    """These tokens as their record's text has them. Without a text, they are joined by spaces."""
    text, offsets = document_text([sentence])
    return text[offsets[start][0] : offsets[end - 1][1]]


def unspaced(sentence: Sentence) -> list[int]:
    """The tokens that have no space before them in the record's text."""
    if sentence.record is None:
        return []
    _, offsets = document_text([sentence])
    return [at for at in range(1, len(offsets)) if offsets[at][0] == offsets[at - 1][1]]


def record_id(sentence: Sentence) -> str | None:
    fields = (
        {plain_name(name): value for name, value in sentence.record.fields.items()} if sentence.record else {}
    )
    return next((str(fields[name]) for name in _ID_FIELDS if fields.get(name) not in (None, "")), None)


def place_in_file(sentence: Sentence, number: int, token: int) -> str:
    """Such as `line 12`, or `record 7, id 1043` where records share a line. `number` is from 0."""
    if sentence.record_number:
        place = f"record {sentence.record_number}"
    else:
        place = f"line {line}" if (line := sentence.line(token)) else f"sentence {number + 1:,}"
    return place if (name := record_id(sentence)) is None else f"{place}, id {name[:_LONGEST_ID]}"
