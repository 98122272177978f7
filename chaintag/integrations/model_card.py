"""The `README.md` of an export, which the Hugging Face hub shows as its model card.

It is made of the types and of numbers alone, so that it holds no path and none of the training text.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from chaintag.model.core.info import ModelInfo
from chaintag.version import __version__

CARD_FILE = "README.md"

_HEAD = """\
---
library_name: chaintag
pipeline_tag: token-classification
tags:
- chaintag
- {tag}
---

# {title}

A `{tagger}` tagger, exported by chaintag {version}. Its {kind} are {types}.

## Usage

Install chaintag, and put this repository's name in place of `OWNER/NAME`, or give the path of this folder.

```python
import chaintag

tagger = chaintag.load("hf://OWNER/NAME")
for sentence in tagger.tag_text("Your text goes here."):
    print({printed})
```

```sh
echo "Your text goes here." | chaintag tag --model hf://OWNER/NAME
```

## Scores

"""
_MEASURES = {"precision": "precision", "recall": "recall", "f1": "F1"}


def model_card(info: ModelInfo) -> str:
    head = _HEAD.format(
        tag="named-entity-recognition" if info.has_entities else "sequence-tagging",
        title="Named-entity recogniser" if info.has_entities else "Sequence tagger",
        tagger=info.tagger,
        version=__version__,
        kind="types" if info.has_entities else "tags",
        types=", ".join(map(_as_text, info.types)),
        printed="sentence.entities" if info.has_entities else "sentence.tokens, sentence.tags",
    )
    return head + "\n".join(_scores(info)) + "\n"


def _scores(info: ModelInfo) -> Iterator[str]:
    splits = {name: info.scores[name] for name in ("dev", "test") if name in info.scores}
    if not splits:
        yield "This model has no stored scores. `chaintag evaluate --test FILE` scores it on your data."
        return
    yield "In percent, on the data that the training run scored. Expect less on other kinds of text."
    if "dev" in splits:
        yield "Training may have used dev to choose its epoch, which flatters that score."
    measures = _MEASURES if info.has_entities else {"accuracy": "accuracy"}
    yield from _table(
        ["split", "sentences", *measures.values()],
        [[name, f"{each['sentences']:,}", *_percents(each, measures)] for name, each in splits.items()],
    )
    name, last = list(splits.items())[-1]
    if by_type := last.get("per_label"):
        yield from _table(
            ["type" if info.has_entities else "tag", f"in {name}", *_MEASURES.values()],
            [
                [_as_text(key), f"{row['support']:,}", *_percents(row, _MEASURES)]
                for key, row in by_type.items()
            ],
        )


def _percents(scores: dict[str, Any], measures: dict[str, str]) -> list[str]:
    return [f"{100 * scores[name]:.1f}" for name in measures]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    yield ""
    for row in (header, ["---", *["---:"] * (len(header) - 1)], *rows):
        yield f"| {' | '.join(row)} |"


def _as_text(label: str) -> str:
    """A label stays text: in Markdown, a backslash takes any ASCII punctuation mark literally."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(label.split()))
