"""The options of one model's training, checked and complete. Nothing here reads data or loads TensorFlow."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from chaintag.data_utils.reading import ReadOptions
from chaintag.errors import ChaintagError
from chaintag.glove import DEFAULT_VECTORS
from chaintag.model.core.families import abilities, family, file_settings, tagger_settings, taggers_with
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.setting_checks import flag
from chaintag.model.saving import storage
from chaintag.model.training.cluster import is_chief
from chaintag.model.training.output import OutputFolder, shown
from chaintag.model.training.run_options import (
    NO_VECTORS,
    SPLITS,
    RunOptions,
    anchored,
    file_lists,
    given_settings,
    not_for_tagger,
    parsed,
)


class NamedEncoder(NamedTuple):
    source: str  # a folder, or a name on the hub
    name: str | None = None  # if the source does not tell it


@dataclass(frozen=True)
class TrainingConfig:
    splits: Mapping[str, Any]  # those that were given: paths, or sentences in memory
    options: RunOptions
    reading: ReadOptions
    settings: dict[str, Any]  # the tagger's, complete
    base: ModelInfo | None  # the model of --init-from
    vectors: list[str]  # to load
    is_sample: bool
    is_chief: bool
    encoder: NamedEncoder | None = (
        None  # a teacher's, whose subword table stands beside `vectors` if it can be read
    )

    @property
    def has_labelled_train(self) -> bool:
        """Without it, pseudo-labels are all that there is to learn from."""
        return self.is_sample or "train" in self.splits or self.options.dataset is not None

    @property
    def kept_base(self) -> ModelInfo | None:
        """The model whose labels stay."""
        return None if self.options.new_label_set else self.base

    @property
    def deciding_settings(self) -> dict[str, Any]:
        """All that decides the model, beside the contents of files."""
        own = {name: each for name, each in self.settings.items() if name not in (*self.files, "transformer")}
        common = {name: getattr(self.options, name) for name in ("tagger", "seed", "new_label_set")}
        return common | {"tokenizer": self.reading.tokenizer} | own

    @property
    def files(self) -> dict[str, list[str]]:
        """The files that the tagger's settings name."""
        return {name: self.settings[name] or [] for name in file_settings() if name in self.settings}


def training_config(
    given: Mapping[str, Any], has_pseudo_labels: bool = False, optional: Collection[str] = ()
) -> TrainingConfig:
    """An option that the tagger has no use for is refused, unless it is among the `optional` ones."""
    options, reading = parsed(RunOptions, given), parsed(ReadOptions, given)
    is_sample = "train" not in given and options.dataset is None and not has_pseudo_labels
    base = _base_model(options, is_sample)
    if base is not None:
        if given.get("tagger", base.tagger) != base.tagger:
            raise ChaintagError(
                f"The model of --init-from is a {base.tagger} tagger, not {options.tagger}. "
                "Leave out --tagger, or --init-from."
            )
        options = replace(options, tagger=base.tagger)
        reading = replace(reading, tokenizer=given.get("tokenizer", base.tokenizer))
    if options.tensorboard:
        options = replace(options, tensorboard=_tensorboard_folder(options))
    inherited = {} if base is None else {"base": base.settings}
    if "vectors" in optional and not abilities(options.tagger).vectors:
        options = replace(options, vectors=None)
    unused = set(optional) - set(tagger_settings(options.tagger))
    chosen = given_settings(
        {name: each for name, each in given.items() if name not in unused}, options.tagger
    )
    settings = family(options.tagger).resolve_settings(options.tagger, chosen, **inherited)
    return TrainingConfig(
        {name: given[name] for name in SPLITS if name in given},
        options,
        reading,
        settings,
        base,
        vectors_to_load(options, settings, base, is_sample),
        is_sample,
        is_chief=not settings.get("distribute") or is_chief(),
    )


def _base_model(options: RunOptions, is_sample: bool) -> ModelInfo | None:
    if options.init_from is None:
        if options.new_label_set:
            raise ChaintagError("--new-label-set is for a run with --init-from. Leave it out.")
        return None
    if is_sample:
        raise ChaintagError("--init-from needs data to go on training with. Give --train FILE.")
    return storage.read_info(Path(options.init_from).expanduser())


def vectors_to_load(
    options: RunOptions, settings: Mapping[str, Any], base: ModelInfo | None, is_sample: bool
) -> list[str]:
    learns_its_own = settings.get("word_vectors") == "learned"
    if options.vectors is None:
        needs_none = not abilities(options.tagger).vectors or learns_its_own or is_sample or base is not None
        return [] if needs_none else [DEFAULT_VECTORS]
    names = [name for name in options.vectors if name.lower() != NO_VECTORS]
    if not names:
        return []
    if len(names) < len(options.vectors):
        raise ChaintagError("--vectors none cannot stand beside other --vectors. Give one or the other.")
    _require("vectors", options.tagger)
    if base is not None:
        if vector_names(names) == base.vectors[: len(names)]:  # a student's last may be its encoder's
            return []
        raise ChaintagError("The model of --init-from keeps its own word vectors. Leave out --vectors.")
    if learns_its_own:
        raise ChaintagError("--word-vectors learned uses no vector file. Leave out --vectors.")
    return names


def vector_names(names_or_paths: list[str]) -> list[str]:
    return [Path(each).name for each in names_or_paths]


def _require(ability: str, tagger: str) -> None:
    """An ability has the name of the option that needs it."""
    if not getattr(abilities(tagger), ability):
        raise not_for_tagger(ability, tagger, taggers_with(ability))


def _tensorboard_folder(options: RunOptions) -> str:
    _require("tensorboard", options.tagger)
    if find_spec("tensorboard") is None:
        raise ChaintagError('--tensorboard needs the extra of that name: pip install ".[tensorboard]".')
    if isinstance(options.tensorboard, str):
        return options.tensorboard
    # TensorBoard draws the logs of one folder as one run.
    logs = Path(f"{OutputFolder(options.output).path}.logs")
    return str(logs / datetime.now().strftime("%Y-%m-%d_%H-%M-%S"))


def check_outside(given: Mapping[str, Any], names: Iterable[str], folder: OutputFolder) -> None:
    """A run moves its two folders with all that is inside, so these options must not point there."""
    for name, value in anchored({name: given.get(name) for name in names}, Path.cwd()).items():
        for path in value if name in file_lists() and value else [value]:
            is_path = isinstance(path, str) and os.path.isabs(path)
            for moved in (folder.path, folder.partial) if is_path else ():
                if Path(path).resolve().is_relative_to(moved):
                    raise ChaintagError(
                        f"{flag(name)} {shown(path)} lies inside {shown(moved)}/, which this run replaces. "
                        "Move it out, or give another --output."
                    )
