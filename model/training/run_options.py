"""The options of a training run, as flags, a TOML file and Python keywords all give them."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from chaintag.data_utils.reading import ReadOptions
from chaintag.data_utils.sources import read_text
from chaintag.errors import ChaintagError, FileError
from chaintag.model.core.families import (
    DEFAULT_TAGGER,
    TAGGERS,
    file_settings,
    tagger_settings,
    taggers_by_setting,
)
from chaintag.model.core.setting_checks import checked, flag, setting, settings_of, suggestion

T = TypeVar("T")

SPLITS = ("train", "dev", "test")
NO_VECTORS = "none"
_PATHS = (*SPLITS, "output", "init_from", "tensorboard")
_TOO_DEEP = "lists or tables stand inside one another. An option is one value, or a list of values."
_NAMES_OR_PATHS = ("vectors", "labels", "teacher", "transformer")


@dataclass(frozen=True)
class RunOptions:
    """What every tagger's run takes. In Python, the three splits may also be sentences in memory."""

    train: str | None = setting(
        None, "tagged data: a file, a folder or - (default: the sample)", metavar="FILE"
    )
    dev: str | None = setting(None, "data to choose the epoch on (default: 10% of --train)", metavar="FILE")
    test: str | None = setting(None, "data to score at the end", metavar="FILE")
    dataset: str | None = setting(
        None, "download a public corpus: wikigold, wnut17 or ud-ewt", metavar="NAME"
    )
    vectors: tuple[str, ...] | None = setting(
        None,
        "word vectors, or a transformer for its subword table; repeatable (default: glove.6B.100d)",
        metavar="NAME|PATH|none",
    )
    tagger: str = setting(DEFAULT_TAGGER, "the kind of model", choices=tuple(TAGGERS))
    seed: int = setting(1, "the seed of all that is random", min=0, max=2**31 - 1, metavar="N")
    output: str = setting("saved", "the model's folder; a model there moves to DIR.1", metavar="DIR")
    overwrite: bool = setting(False, "drop the model in --output instead of moving it")
    resume: bool = setting(False, "go on with the unfinished run in DIR.partial")
    init_from: str | None = setting(None, "start from this model, and train it further", metavar="DIR")
    new_label_set: bool = setting(False, "with --init-from: drop the labels that the new data lacks")
    tensorboard: bool | str = setting(
        False, "write TensorBoard logs (default folder: DIR.logs)", metavar="LOGS"
    )


@dataclass(frozen=True)
class DistillationOptions:
    """Plain text, and the teacher that pseudo-labels it. In Python, the teacher may be a function."""

    unlabelled: tuple[str, ...] | None = setting(
        None,
        "plain text: files, folders or records; --transformer first trains a teacher, in DIR.teacher",
        metavar="TEXT",
    )
    teacher: str | None = setting(
        None,
        "a chaintag model, a Hugging Face token classifier or spacy:NAME, to tag the text",
        metavar="FOLDER|NAME",
    )
    teacher_labels: tuple[str, ...] | None = setting(
        None, "rename the teacher's labels, as in PER=PERSON; MISC=O drops one", metavar="OLD=NEW"
    )
    text_field: str | None = setting(
        None,
        "the field of the text in CSV, JSON, Excel or Parquet records (default: by name and content)",
        metavar="NAME",
    )
    max_unlabelled: int = setting(5_000_000, "read no more words of plain text than this", min=1)


_COMMON = (RunOptions, DistillationOptions, ReadOptions)


def read_config(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The options in a TOML file. Its paths count from its own folder."""
    file = Path(path).expanduser()
    try:
        table = tomllib.loads(read_text(file, "utf-8"))
    except tomllib.TOMLDecodeError as error:
        advice = "Write lines such as epochs = 10 and train = 'train.conll'."
        raise FileError(file, None, f"this is not TOML: {error}. {advice}") from None
    except RecursionError:
        raise FileError(file, None, _TOO_DEEP) from None
    except ValueError:  # Python's limit on the digits of a whole number
        raise FileError(file, None, "a number in it has thousands of digits. Shorten it.") from None
    given: dict[str, Any] = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if isinstance(value, dict):
            raise FileError(file, None, f"options stand at the top level. Remove the line [{key}].")
        if isinstance(value, list) and any(isinstance(item, list | dict) for item in value):
            raise FileError(file, None, _TOO_DEEP)
        if name in given:
            raise FileError(file, None, f"{name} is given twice. Remove one.")
        if in_memory({name: value}):
            raise FileError(file, None, f"{name} is the path of one file or folder, not {value!r}.")
        given[name] = value
    try:
        given = _normalized(given)
        _check_names(given)
        parsed(RunOptions, given)
        parsed(DistillationOptions, given)
    except ChaintagError as error:
        raise FileError(file, None, str(error)) from None
    return anchored(given, file.parent)


def gather(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The options that the user gave: those of the `config` file, and the others over them."""
    given = _normalized(keywords)
    if (config := given.pop("config", None)) is not None:
        if not isinstance(config, str):
            raise ChaintagError(f"config is the path of a TOML file, not {config!r}.")
        given = read_config(config) | given
    _check_names(given)
    return given


def anchored(given: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """The options with absolute paths, where relative ones count from `folder`."""
    from chaintag.glove.hub_files import is_hub_name  # it loads NumPy, which `--help` does without

    paths = (*_PATHS, "unlabelled", *file_settings())

    def anchor(name: str, value: Any) -> Any:
        if name in file_lists() and isinstance(value, list):
            return [anchor(name, item) for item in value]
        if not isinstance(value, str) or value in ("", "-") or (name, value) == ("vectors", NO_VECTORS):
            return value
        path = folder.absolute() / Path(value).expanduser()
        is_there = os.path.isdir(path) if name in ("teacher", "transformer") else os.path.isfile(path)
        # A vector file may lie inside an archive, so a folder in the value also marks a path.
        is_vector_path = os.path.isdir(path) or (os.sep in value and not is_hub_name(value, folder))
        is_path = name in paths or is_there or (name == "vectors" and is_vector_path)
        return str(path) if is_path else value

    return {
        name: anchor(name, value) if name in paths + _NAMES_OR_PATHS else value
        for name, value in given.items()
    }


def file_lists() -> tuple[str, ...]:
    """The options that take several files."""
    return ("vectors", "unlabelled", *file_settings())


def in_memory(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are Python objects, not paths or names."""
    return {name: given[name] for name in (*SPLITS, "teacher") if not isinstance(given.get(name, ""), str)}


def parsed(kind: type[T], given: Mapping[str, Any]) -> T:
    """One of the dataclasses of options, checked. What is `in_memory` is left out."""
    objects = in_memory(given)
    return checked(
        kind, {name: each for name, each in options_of(given, kind).items() if name not in objects}
    )


def options_of(given: Mapping[str, Any], kind: type) -> dict[str, Any]:
    own = settings_of(kind)
    return {name: value for name, value in given.items() if name in own}


def given_settings(given: Mapping[str, Any], tagger: str) -> dict[str, Any]:
    """The options that belong to the tagger. Another tagger's are refused, as they would do nothing."""
    common, own = settings_of(*_COMMON), tagger_settings(tagger)
    settings = {name: value for name, value in given.items() if name not in common}
    for name in settings:
        if name not in own:
            raise not_for_tagger(name, tagger, " or ".join(taggers_by_setting()[name]))
    return settings


def not_for_tagger(name: str, tagger: str, owners: str) -> ChaintagError:
    return ChaintagError(
        f"The {tagger} tagger takes no {flag(name)}. Leave it out, or give --tagger {owners}."
    )


def _normalized(given: Mapping[str, Any]) -> dict[str, Any]:
    """Paths as strings, one file as a list of files, and nothing for `None`."""

    def text(value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    options = {name: text(value) for name, value in given.items() if value is not None}
    for name in options.keys() & file_lists():
        value = options[name]
        options[name] = list(map(text, value)) if isinstance(value, list | tuple) else [value]
        if not all(isinstance(item, str) for item in options[name]):
            raise ChaintagError(f"{flag(name)} takes names or paths, not {value!r:.80}.")
    if options.get("unlabelled") == [] or "" in options.get("unlabelled", ()):
        raise ChaintagError("--unlabelled is empty. Give a path.")
    for name in (*_PATHS, "teacher", "config"):
        if isinstance(options.get(name), str) and not options[name]:
            raise ChaintagError(f"{flag(name)} is empty. Give a path.")
    return options


def _check_names(given: Mapping[str, Any]) -> None:
    known = [*settings_of(*_COMMON), *taggers_by_setting()]
    for name in given:
        if name not in known:
            hint = suggestion(name, known) or " `chaintag train --help-all` lists them."
            raise ChaintagError(f"There is no option {name!r}.{hint}")
