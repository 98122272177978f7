"""The train, dev and test data of a run, and the record by which `evaluate` finds them again."""

import hashlib
import json
import logging
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import chaintag.data_utils
from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED, Corpus
from chaintag.data_utils.reading import ReadOptions, fingerprint, read_corpus
from chaintag.data_utils.schemes import split_tag, tag_inventory, to_spans
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.data_utils.trainable import require_trainable
from chaintag.errors import ChaintagError
from chaintag.model.core.info import ModelInfo
from chaintag.model.evaluation.evidence import answer_count, can_choose_on, enough_answers
from chaintag.model.training.holding_out import dev_numbers, part_of, parted
from chaintag.model.training.output import shown
from chaintag.model.training.released_splits import format_1_dev, format_2_dev
from chaintag.wording import counted

log = logging.getLogger(__name__)

SAMPLE = Path(chaintag.data_utils.__file__).resolve().parent / "sample"


def read_splits(
    train: Any = None,
    dev: Any = None,
    test: Any = None,
    *,
    dataset: str | None = None,
    options: ReadOptions | None = None,
    seed: int = 1,
    base: ModelInfo | None = None,
) -> tuple[dict[str, Corpus], dict[str, dict[str, Any]]]:
    """The corpus and the record of each split; with no `train` and no `dataset`, of the sample.

    Without `dev`, a part of `train` is held out. `base` is a model that training starts from.
    """
    sources = _sources({"train": train, "dev": dev, "test": test}, dataset)
    corpora, records = read_given(**sources, options=options, base=base)
    check_labels(corpora, base)
    if "dev" not in corpora:
        count = len(corpora["train"].sentences)
        numbers = dev_numbers(corpora["train"], seed)
        corpora["train"], corpora["dev"] = parted(corpora["train"], numbers)
        held_out = {"of": count, "ranges": _ranges(numbers)}
        records["dev"] = records["train"] | {"held_out_with_seed": seed, "held_out": held_out}
        held = len(numbers)
        log.info(
            f"No --dev given: held out {counted(held, 'sentence')} of train as dev "
            f"({held / count:.0%}, seed {seed}), which leaves {count - held:,}."
        )
    note_small_dev(corpora["dev"])
    return {name: corpora[name] for name in ("train", "dev", "test") if name in corpora}, records


def read_given(
    train: Any = None,
    dev: Any = None,
    test: Any = None,
    *,
    options: ReadOptions | None = None,
    base: ModelInfo | None = None,
) -> tuple[dict[str, Corpus], dict[str, dict[str, Any]]]:
    """The corpus and the record of each split that is given. Train leaves out the files of dev and test.

    Text with spans is cut into tokens as `base` cuts it.
    """
    options = options or ReadOptions()
    tokenized_by = base.text_tokenizer() if base and base.tokenizer == options.tokenizer else None
    corpora, records = {}, {}
    for name, source, others in (("train", train, [dev, test]), ("dev", dev, [test]), ("test", test, [])):
        if source is not None:
            corpora[name], records[name] = read_split(name, source, options, others, tokenized_by)
    return corpora, records


def note_small_dev(dev: Corpus) -> None:
    if not can_choose_on(dev):
        unit = "entities" if dev.has_entities else "labelled tokens"
        log.info(
            f"Dev has too few {unit} to choose on ({answer_count(dev)}, under "
            f"{enough_answers(dev.has_entities)}): training runs to its end, confidence is not calibrated, "
            "and the dev score is rough. `chaintag audit` scores on all of the data."
        )


def content_digest(corpus: Corpus) -> str:
    """The same for the same documents, tokens and tags, wherever they came from."""
    digest = hashlib.sha256()
    for document in corpus.documents:
        digest.update(json.dumps([(sentence.tokens, sentence.tags) for sentence in document]).encode())
    return digest.hexdigest()


def recorded_options(info: ModelInfo) -> ReadOptions:
    """How the model's training run read its files."""
    record: dict[str, Any] = next(iter(info.data.values()), {})  # a run with a teacher may have no train
    return ReadOptions(**record.get("options", {}))


def recorded_split(info: ModelInfo, split: str | None = None) -> tuple[Corpus, str]:
    """A split of the model's training run (test, else dev), and a phrase that says which it is."""
    split = split or ("test" if "test" in info.data else "dev")
    record = info.data.get(split, {})
    path = SAMPLE / f"{split}.conll" if record.get("sample") else record.get("path")
    if path is None:
        raise ChaintagError(
            f"This model is an export, or its {split} data was not in a file. Give --test FILE."
        )
    place = "the built-in sample" if record.get("sample") else shown(path)
    seed = record.get("held_out_with_seed")
    what = f"the {split} data of the training run, {'' if seed is None else 'held out of '}{place}"
    if not os.path.exists(path):
        raise ChaintagError(f"Cannot score {what}: it has moved or is gone. Give --test FILE.")
    without = record.get("without", ())
    if fingerprint(path, without) != record["fingerprint"]:
        raise ChaintagError(f"Cannot score {what}: it has changed since. Give --test FILE.")
    options = recorded_options(info)
    corpus = read_corpus(
        path, options, without, TokenizerConfig(options.tokenizer, record.get("conventions"))
    )
    if seed is None:
        return corpus, what
    if held_out := record.get("held_out"):
        numbers = {number for start, end in held_out["ranges"] for number in range(start, end)}
        is_same = held_out["of"] == len(corpus.sentences)
    else:
        numbers = (format_2_dev if record.get("copies_kept_together") else format_1_dev)(corpus, seed)
        is_same = len(numbers) == info.scores.get(split, {}).get("sentences", len(numbers))
    if not is_same:
        raise ChaintagError(f"Cannot score {what}: this version reads it otherwise. Give --test FILE.")
    return part_of(corpus, numbers), what


def _ranges(numbers: set[int]) -> list[list[int]]:
    """Each unbroken run as its start and its end, which is excluded."""
    starts = sorted(number for number in numbers if number - 1 not in numbers)
    ends = sorted(number + 1 for number in numbers if number + 1 not in numbers)
    return [[start, end] for start, end in zip(starts, ends, strict=True)]


def _sources(given: dict[str, Any], dataset: str | None) -> dict[str, Any]:
    given = {name: source for name, source in given.items() if source is not None}
    if sum(isinstance(source, str) and source == "-" for source in given.values()) > 1:
        raise ChaintagError("Only one of --train, --dev and --test can be stdin. Give the others as files.")
    if dataset is not None:
        from chaintag.data_utils.datasets import fetch_dataset

        if "train" in given:
            raise ChaintagError("--train and --dataset both name the training data. Give one of them.")
        return dict(fetch_dataset(dataset)) | given
    if not given:
        return {name: SAMPLE / f"{name}.conll" for name in ("train", "dev", "test")}
    if "train" not in given:
        refuse_without_data(given)
    return given


def refuse_without_data(options: Iterable[str]) -> None:
    """An option about data shows that the user has some, and does not mean the built-in sample."""
    for name in options:
        raise ChaintagError(f"--{name.replace('_', '-')} needs training data beside it. Give --train FILE.")


def read_split(
    name: str,
    source: Any,
    options: ReadOptions,
    others: Iterable[Any] = (),
    tokenized_by: TokenizerConfig | None = None,
) -> tuple[Corpus, dict[str, Any]]:
    """The corpus and its record. A folder is read without the files of the `others`, which are scored."""
    paths = [Path(other).expanduser() for other in others if isinstance(other, str | os.PathLike)]
    without = [os.path.abspath(path) for path in paths if path.is_file() or path.is_dir()]
    tokenized_by = tokenized_by or TokenizerConfig(options.tokenizer, {})
    corpus = read_corpus(source, options, without, tokenized_by)
    record: dict[str, Any] = {"options": asdict(options), "conventions": tokenized_by.conventions}
    place = "memory"
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        place = "stdin" if source == "-" else shown(path)
        if path.resolve().parent == SAMPLE and path.name == f"{name}.conll" and isinstance(source, Path):
            place, record = "the built-in sample", record | {"sample": True, "fingerprint": fingerprint(path)}
        elif source != "-" and (path.is_file() or path.is_dir()):  # a pipe cannot be read again
            record |= {"path": os.path.abspath(path), "fingerprint": fingerprint(path, without)}
            record |= {"without": without} if without and path.is_dir() else {}
    documents = f" in {len(corpus.documents):,} documents" if corpus.has_context else ""
    log.info(
        f"{name}: {len(corpus.sentences):,} sentences{documents}, {corpus.token_count:,} tokens ({place})"
    )
    for note in corpus.notes:
        log.info(f"  {note}")
    return corpus, record


def check_labels(corpora: dict[str, Corpus], base: ModelInfo | None) -> None:
    """Refuse splits that cannot be learned from or scored, and name the labels that train lacks."""
    train = corpora["train"]
    _require_labelled("train", train)
    require_trainable(train)
    if base is not None and base.has_entities != train.has_entities:
        raise _mixed_kinds("the model of --init-from", base.has_entities, "the train data")
    tags = {*tag_inventory(train), *(base.labels if base else ())}
    known = {split_tag(tag)[1] for tag in tags} if train.has_entities else tags
    for name, corpus in corpora.items():
        used = _require_labelled(name, corpus)
        if corpus.has_entities != train.has_entities:
            if used != {OUTSIDE}:
                raise _mixed_kinds("the train data", train.has_entities, f"the {name} data")
            corpus.scheme = train.scheme  # nothing but O fits either kind
        if corpus is not train and (unseen := _unseen_labels(corpus, used, known)):
            listed = ", ".join(f"{label} ({count})" for label, count in unseen.most_common(10))
            more = f" and {len(unseen) - 10} more" if len(unseen) > 10 else ""
            log.info(f"Labels of {name} that train lacks count as errors of the model: {listed}{more}.")


def _require_labelled(name: str, corpus: Corpus) -> set[str]:
    """The tags that the corpus uses."""
    used = {tag for sentence in corpus.sentences for tag in sentence.tags} - {UNLABELLED}
    if not used:
        raise ChaintagError(f"Every tag of the {name} data is `?`. Label some, or give other --{name}.")
    return used


def _mixed_kinds(first: str, first_has_entities: bool, second: str) -> ChaintagError:
    with_entities, with_plain = (first, second) if first_has_entities else (second, first)
    return ChaintagError(
        f"There are entity tags in {with_entities}, and plain tags in {with_plain}. "
        "Give data of one kind, or choose its tags with --column."
    )


def _unseen_labels(corpus: Corpus, used: set[str], known: set[str]) -> Counter[str]:
    if corpus.has_entities:
        labels = (span.label for sentence in corpus.sentences for span in to_spans(sentence.tags))
    else:
        labels = (tag for sentence in corpus.sentences for tag in sentence.tags if tag in used)
    return Counter(label for label in labels if label not in known)
