"""NLTK's taggers and python-crfsuite, as their documentation sets them up.

Each function trains on (word, tag) sentences, and returns a function from token lists to tag lists.
The slow two keep their model in `folder`, and load it if it is there.
"""

import json
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

Tagged = list[list[tuple[str, str]]]
Tag = Callable[[list[list[str]]], list[list[str]]]


def most_frequent(train: Tagged, folder: Path) -> Tag:
    from nltk.tag import UnigramTagger

    return _tags_of(UnigramTagger(train, backoff=_commonest_tag(train)))


def tnt(train: Tagged, folder: Path) -> Tag:
    from nltk.tag import TnT

    tagger = TnT()
    tagger.train(train)
    return _tags_of(tagger)


def perceptron(train: Tagged, folder: Path) -> Tag:
    from nltk.tag import PerceptronTagger

    file, tagger = folder / "perceptron.json", PerceptronTagger(load=False)
    if not file.exists():
        random.seed(1)
        tagger.train(list(train))
        file.write_text(json.dumps(tagger.encode_json_obj()))
    return _tags_of(PerceptronTagger.decode_json_obj(json.loads(file.read_text())))


def crfsuite(train: Tagged, folder: Path) -> Tag:
    import pycrfsuite

    file = folder / "model.crfsuite"
    if not file.exists():
        trainer = pycrfsuite.Trainer(params={"c1": 0.1, "c2": 0.1, "max_iterations": 100}, verbose=False)
        for sentence in train:
            trainer.append(_window_features([word for word, _ in sentence]), [tag for _, tag in sentence])
        trainer.train(str(file))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(file))
    return lambda sentences: [tagger.tag(_window_features(tokens)) for tokens in sentences]


PEERS = {"nltk-frequent": most_frequent, "nltk-tnt": tnt, "nltk-perceptron": perceptron, "crfsuite": crfsuite}


def _window_features(tokens: list[str]) -> list[list[str]]:
    """Sixteen features a token, under half of what chaintag's default templates make."""
    lower = ["<s>", "<s>", *(token.lower() for token in tokens), "</s>", "</s>"]
    kinds = ["", *(f"{token.istitle():d}{token.isupper():d}{token.isdigit():d}" for token in tokens), ""]
    return [
        [
            "bias", "w=" + token, "l=" + word, "p2=" + word[:2], "p3=" + word[:3],
            "s1=" + word[-1:], "s2=" + word[-2:], "s3=" + word[-3:], "s4=" + word[-4:],
            "-2=" + lower[i], "-1=" + lower[i + 1], "+1=" + lower[i + 3], "+2=" + lower[i + 4],
            "k-1=" + kinds[i], "k=" + kinds[i + 1], "k+1=" + kinds[i + 2],
        ]
        for i, (token, word) in enumerate(zip(tokens, lower[2:], strict=False))
    ]  # fmt: skip


def _commonest_tag(train: Tagged) -> Any:
    from nltk.tag import DefaultTagger

    return DefaultTagger(Counter(tag for sentence in train for _, tag in sentence).most_common(1)[0][0])


def _tags_of(tagger: Any) -> Tag:
    return lambda sentences: [[tag for _, tag in tagger.tag(tokens)] for tokens in sentences]
