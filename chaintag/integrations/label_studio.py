"""Predictions as Label Studio takes them, under the names of a project's labelling configuration."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

from chaintag.errors import ChaintagError
from chaintag.model.tagging.annotation import Entity, TaggedSentence


class Control(NamedTuple):
    """A `<Labels>` tag, and the name of the `<Text>` that it labels. The defaults are the NER template's."""

    from_name: str = "label"
    to_name: str = "text"


class Target(NamedTuple):
    control: Control
    label: str  # as the project stores it


class TextField(NamedTuple):
    key: str  # in a task's `data`, with dots between the levels
    targets: dict[str, Target]  # by the model's type

    def text_of(self, data: Mapping[str, Any]) -> str | None:
        value: Any = data
        for key in [self.key] if self.key in data else self.key.split("."):
            value = value.get(key) if isinstance(value, Mapping) else None
        return value if isinstance(value, str) else None


def text_fields(configuration: str, types: Sequence[str]) -> list[TextField]:
    """Each text that the project labels, and where on it each of the model's types goes."""
    try:
        root = ElementTree.fromstring(configuration)
    except ElementTree.ParseError as error:
        raise ChaintagError(f"The labelling configuration is not XML: {error}.") from None
    fields = []
    for text in _tags(root, "text"):
        name, key = text.get("name", ""), re.fullmatch(r"\$([^\s$]+)", text.get("value", "").strip())
        controls = [each for each in _tags(root, "labels") if name in each.get("toname", "").split(",")]
        if key and controls and text.get("valuetype") != "url":  # a task's address is never fetched
            fields.append(TextField(key[1], _targets(controls, name, types)))
    if not fields:
        raise ChaintagError(
            'The labelling configuration has no <Labels> for a <Text value="$FIELD"> that is in the task '
            "itself. Start from the template Named Entity Recognition."
        )
    return fields


def _tags(parent: ElementTree.Element, name: str) -> Iterator[ElementTree.Element]:
    """With their attributes in lower case: Label Studio's editor takes names in any case."""
    for element in parent.iter():
        if element.tag.lower() == name:
            element.attrib = {key.lower(): value for key, value in element.attrib.items()}
            yield element


def _targets(controls: list[ElementTree.Element], to_name: str, types: Sequence[str]) -> dict[str, Target]:
    exact: dict[str, Target] = {}
    for control in controls:
        for label in _tags(control, "label"):
            value, alias = label.get("value", ""), label.get("alias", "")
            target = Target(Control(control.get("name", ""), to_name), alias or value)
            for name in (value, alias, *label.get("predicted_values", "").split(",")):
                exact.setdefault(name.strip(), target)
    folded = {name.casefold(): target for name, target in reversed(exact.items())}
    found = {name: exact.get(name) or folded.get(name.casefold()) for name in types}
    return {name: target for name, target in found.items() if target}


def prediction(
    spans: Sequence[tuple[Entity, Target]], sentences: Sequence[TaggedSentence], model_version: str
) -> dict[str, Any]:
    """Offsets count code points, as the editor's do. The task's score is the lowest confidence of a tag.

    A teacher gives no confidence, and then there are no scores.
    """
    confidences = [each for sentence in sentences for each in sentence.confidence]
    result = [
        {
            "id": f"entity{number}",
            **control._asdict(),
            "type": "labels",
            "value": {"start": span.start, "end": span.end, "text": span.text, "labels": [label]},
        }
        | ({"score": span.confidence} if confidences else {})
        for number, (span, (control, label)) in enumerate(spans, 1)
    ]
    score = {"score": min(confidences, default=1.0)} if confidences or not sentences else {}
    return {"model_version": model_version, **score, "result": result}
