"""Have an LLM or another model label plain text, and write a labelled file.

  chaintag label texts/ --teacher http://localhost:8080/v1 --teacher-model NAME --types types.txt \\
      --sample 1000 --output labelled.jsonl
  chaintag train --train labelled.jsonl --transformer FacebookAI/roberta-base --unlabelled texts/

An LLM's answers are kept beside the output, so nothing is asked twice. For a server with a key,
set OPENAI_API_KEY, and unless the server is OpenAI's, set OPENAI_BASE_URL to its URL.
"""

from __future__ import annotations

import argparse
import hashlib
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from chaintag.cli.read_options import add_read_options, read_options
from chaintag.cli.tag import positive
from chaintag.data_utils.compression import uncompressed_name
from chaintag.data_utils.output_guard import check_outputs, check_stdout
from chaintag.data_utils.sources import STDIN, read_bytes, write_files
from chaintag.data_utils.tokens import TokenizerConfig
from chaintag.errors import ChaintagError
from chaintag.wording import counted

if TYPE_CHECKING:
    from chaintag.model.distillation.answer_store import AnswerStore
    from chaintag.model.distillation.labelling import Labeller
    from chaintag.model.distillation.passages import TextPassage

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s TEXT... --teacher TEACHER [--types FILE] [--sample N] --output FILE [options]"
    add = parser.add_argument
    add("text", nargs="*", metavar="TEXT", help="plain text: files, folders, records, or - for stdin")
    add(
        "--teacher",
        required=True,
        help="the URL of an OpenAI-compatible server, spacy:NAME, a Hugging Face token classifier, "
        "or a chaintag model",
    )
    add("--types", metavar="FILE", help="the entity types to label; a line is `TYPE: description`")
    add("--sample", type=positive, metavar="N", help="label N varied passages (default: all the text)")
    add("--seed", type=int, default=1, metavar="N", help="of the sample (default: 1)")
    add("--test", metavar="GOLD", help="first score the teacher on labelled data; without TEXT, only that")
    add("--output", metavar="FILE", help="the labelled file, in JSON Lines")
    add(
        "--output-format",
        choices=("jsonl", "doccano", "prodigy", "label-studio"),
        default="jsonl",
        help="labelled records (the default), or tasks to correct in a labelling tool",
    )
    add("--force", action="store_true", help="replace a file that is not as an earlier run wrote it")
    add("--text-field", metavar="NAME", help="the field of a record's text (default: found by its name)")
    add(
        "--teacher-labels",
        nargs="+",
        action="extend",
        default=[],
        metavar="OLD=NEW",
        help="rename a model's labels, as in PERSON=PER; MISC=O drops one",
    )
    add = parser.add_argument_group("an LLM").add_argument
    add("--teacher-model", metavar="NAME", help="the model that the server is to run")
    add("--examples", metavar="FILE", help="a few labelled sentences to show in the prompt")
    add("--parallel", type=positive, default=8, metavar="N", help="requests at once (default: 8)")
    add_read_options(parser)


def run(args: argparse.Namespace) -> None:
    """All is read and checked before the first request."""
    from chaintag.model.distillation.answer_store import AnswerStore
    from chaintag.model.distillation.entity_types import read_types
    from chaintag.model.distillation.labelling import Labeller, TeacherOptions
    from chaintag.model.distillation.teacher_scores import score_teacher
    from chaintag.model.training.splits import read_split
    from chaintag.progress import reporting_progress

    _check_options(args)
    reading, output = read_options(args), Path(args.output or "").expanduser()
    store = AnswerStore(output.resolve().parent if output.is_file() or not output.exists() else Path())
    _check_output(args, output, store)
    types = read_types(args.types, reading.encoding) if args.types else {}
    examples = read_split("examples", args.examples, reading)[0] if args.examples else None
    with reporting_progress():
        labeller = Labeller(
            TeacherOptions(
                args.teacher, args.teacher_model, types, args.teacher_labels, examples, args.parallel
            ),
            store,
        )
        if args.output_format != "jsonl" and not labeller.has_entities:
            raise ChaintagError(
                f"{args.output_format} is for entities, and {labeller.name} gives plain tags."
            )
        if args.tokenizer not in (None, labeller.tokenizer.name):
            labeller.tokenizer = TokenizerConfig(args.tokenizer, {})
        gold = read_split("test", args.test, reading, (), labeller.tokenizer)[0] if args.test else None
        passages = _read_passages(args, labeller, reading.encoding) if args.text else []
        if gold:
            print(score_teacher(labeller, gold, args.seed), flush=True)
        if passages:
            _write(args, output, passages, labeller, store)


def _check_options(args: argparse.Namespace) -> None:
    if not args.text and (args.output or not args.test):
        raise ChaintagError(
            "Give the text to label. To only score the teacher, give --test without --output."
        )
    if args.text and not args.output:
        raise ChaintagError("Give --output FILE, such as labelled.jsonl.")
    if [*args.text, args.types, args.test, args.examples].count(STDIN) > 1:
        raise ChaintagError("Only one input can be stdin. Give the others as files.")
    if uncompressed_name(Path(args.output or "-")).suffix.lower() not in ("", ".jsonl", ".ndjson", ".json"):
        raise ChaintagError(
            "--output is JSON Lines. Name it NAME.jsonl; `chaintag convert` writes other formats."
        )


def _check_output(args: argparse.Namespace, output: Path, store: AnswerStore) -> None:
    """An earlier output is replaced only if nobody has corrected it since."""
    inputs, is_earlier_output = [*args.text, args.types, args.test, args.examples], False
    if output.is_file():
        with suppress(ChaintagError):
            is_earlier_output = _checksum(read_bytes(output)) in store.values
    check_outputs([(args.output, None)], inputs, force=args.force or is_earlier_output)
    check_stdout(inputs)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_passages(args: argparse.Namespace, labeller: Labeller, encoding: str) -> list[TextPassage]:
    from chaintag.model.distillation.passages import read_passages, sample
    from chaintag.model.tagging.documents import read_windows
    from chaintag.progress import progress_bar

    windows = read_windows(args.text, labeller.tokenizer, args.text_field, encoding)
    count = 0
    with progress_bar("Reading", unit=" passages", unit_scale=True, delay=2) as bar:

        def all_passages() -> Iterator[TextPassage]:
            nonlocal count
            for passage in read_passages(windows):
                count += 1
                bar.update()
                yield passage

        passages = sample(all_passages(), args.sample, args.seed) if args.sample else list(all_passages())
    if not passages:
        raise ChaintagError("The input holds no text. Give text like that which you will tag.")
    drawn = f"; drew {len(passages):,} different ones (seed {args.seed})" * bool(args.sample)
    log.info(f"plain text: {counted(count, 'passage')}{drawn}")
    return passages


def _write(
    args: argparse.Namespace,
    output: Path,
    passages: list[TextPassage],
    labeller: Labeller,
    store: AnswerStore,
) -> None:
    from chaintag.cli.outputs.base import Request
    from chaintag.cli.outputs.labelled import labelled_text

    store.create()
    labels = labeller.label([passage.window for passage in passages], "plain text")
    labelled = [(passage, own) for passage, own in zip(passages, labels, strict=True) if own]
    names_files = len(args.text) > 1 or Path(args.text[0]).expanduser().is_dir()
    request = Request(names_files, picked=True, has_entities=labeller.has_entities)
    text = labelled_text(labelled, args.output_format, labeller.name, request)
    _check_output(args, output, store)  # again, since it may have been corrected in the meantime
    if (key := _checksum(text.encode())) not in store.values:
        store.keep(key, "output")
    write_files({output: text})
    log.info(
        f"Wrote {counted(len(labelled), 'passage')} to {args.output}, model-labelled by {labeller.name}."
    )
    if labeller.has_entities:
        counts = Counter(label for _, own in labelled for _, _, label in own.entities)
        counts.update(dict.fromkeys(labeller.labels.values(), 0))
        found = ", ".join(f"{label} {count:,}" for label, count in counts.most_common(30))
        log.info(f"Entities: {found or 'none'}{', ...' * (len(counts) > 30)}")
