"""Training and loading from Python."""

import logging
import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from numbers import Integral
from typing import Any

from chaintag.atomic import private_outputs
from chaintag.data_utils.corpus import Corpus
from chaintag.environment import variables
from chaintag.errors import ChaintagError
from chaintag.integrations import hub
from chaintag.model.saving import storage
from chaintag.notes import notes_to_stderr, root_logger_kept
from chaintag.tagger import Tagger

Data = str | os.PathLike[str] | Corpus | Iterable[tuple[Sequence[str], Sequence[str]]]


def load(folder: str | os.PathLike[str], threads: int | None = None) -> Tagger:
    """The tagger in a model folder, or in `hf://OWNER/NAME` on the Hugging Face hub.

    One call to it uses at most `threads` cores; by default, all.
    """
    if threads is not None and (
        isinstance(threads, bool) or not isinstance(threads, Integral) or threads < 1
    ):
        raise ChaintagError(f"threads is a whole number from 1, not {threads!r}.")
    # For a model that runs in TensorFlow or PyTorch, which size their own pools as they start.
    pools = ("TF_NUM_INTEROP_THREADS", "TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS") if threads else ()
    with root_logger_kept(), variables(**dict.fromkeys(pools, str(threads))):
        model = storage.load(*hub.fetch(str(folder))) if hub.is_uri(folder) else storage.load(folder)
    model.threads = threads and int(threads)
    return Tagger(model)


@private_outputs()
def train(
    train: Data | None = None, dev: Data | None = None, test: Data | None = None, **options: Any
) -> Tagger:
    """Train a tagger as `chaintag train` does, save it in the folder `output`, and return it as `load` would.

    Each split is a path, or `(tokens, tags)` pairs. Every flag of the command is a keyword:

        tagger = chaintag.train("train.conll", vectors="none", epochs=10, output="saved")
        tagger.info.scores["dev"]["f1"]

    `teacher` may also be a `Tagger`, a `chaintag.Teacher`, or a function from a text to its entities as
    `(start, end, label)`.

    A mistake raises `ChaintagError`. Notes go to stderr, unless the `chaintag` logger has been given
    a level or a handler.
    """
    from chaintag.model.distillation.pipeline import train_and_save
    from chaintag.model.distillation.teachers import ModelTeacher

    if isinstance(teacher := options.get("teacher"), Tagger):
        options["teacher"] = ModelTeacher(teacher.model)
    logger = logging.getLogger("chaintag")
    with root_logger_kept(), nullcontext() if logger.level or logger.handlers else notes_to_stderr():
        model, config = train_and_save({"train": train, "dev": dev, "test": test, **options})
    return load(config.options.output) if config.is_chief else Tagger(model)
