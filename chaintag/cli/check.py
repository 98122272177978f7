"""Show how corpora are read, and what is odd in them.

With several files, the first is taken for the training data and the others are compared with it.
"""

import argparse
import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from chaintag.cli.read_options import add_read_options, read_options
from chaintag.data_utils.corpus import Corpus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a corpus: a file, a folder, or - for stdin")
    parser.add_argument(
        "--vectors", action="append", default=[], metavar="NAME|PATH", help="show how many words these cover"
    )
    parser.add_argument("--json", action="store_true", help="print JSON; further files are under other_files")
    add_read_options(parser)


def run(args: argparse.Namespace) -> None:
    from chaintag.data_utils import statistics
    from chaintag.data_utils.reading import read_with_parts

    corpora: list[Corpus] = []
    reports = []
    for file in args.files:
        corpus, parts = read_with_parts(file, read_options(args))
        report = {"file": file, **statistics.describe(corpus, parts), "notes": corpus.notes}
        reports.append(report | (statistics.compare(corpora[0], corpus) if corpora else {}))
        corpora.append(corpus)
    for name in (name for name in args.vectors if name != "none"):
        from chaintag.glove import coverage, load_vectors

        vectors = load_vectors(name)
        for corpus, report in zip(corpora, reports, strict=True):
            report.setdefault("coverage", []).append(
                asdict(coverage(vectors, statistics.token_counts(corpus)))
            )
    if args.json:
        print(json.dumps(reports[0] | ({"other_files": reports[1:]} if reports[1:] else {}), indent=2))
    else:
        print("\n\n".join("\n".join(_lines(report, args.files[0])) for report in reports))


def _lines(report: dict[str, Any], first_file: str) -> Iterator[str]:
    yield report["file"]
    for name, value in _rows(report, first_file):
        yield textwrap.fill(
            value, 110, initial_indent=f"  {name:<21}", subsequent_indent=" " * 23, break_on_hyphens=False
        )
    if rows := report.get("ambiguity"):
        types, tokens = (sum(row[key] for row in rows) for key in ("types", "tokens"))
        yield f"\n  {'tags a word has':>15}{'word types':>20}{'tokens':>20}"
        for row in rows:
            yield f"  {row['tags']:>15}{_share(row['types'], types):>20}{_share(row['tokens'], tokens):>20}"


def _rows(report: dict[str, Any], first_file: str) -> Iterator[tuple[str, str]]:
    for index, note in enumerate(report["notes"]):
        yield "" if index else "read as", note
    for key in ("documents", "sentences", "tokens", "distinct_words"):
        yield key.replace("_", " "), f"{report[key]:,}"
    if report["unlabelled_tokens"]:
        yield "not labelled (?)", _share(report["unlabelled_tokens"], report["tokens"])
    is_plain = report["scheme"] == "plain"
    yield "scheme", "plain tags" if is_plain else report["scheme"].upper()
    yield f"labels ({len(report['labels']):,})", _listed(report["labels"])
    yield "longest sentence", f"{report['longest_sentence']:,} tokens"
    yield "longest token", f"{report['longest_token']:,} characters"
    if not is_plain:
        yield "illegal transitions", f"{report['illegal_transitions']:,}"
        for example in report["illegal_examples"]:
            yield "", "{file}, line {line}: {previous} then {tag}".format(**example)
    conflicts = f"; {report['conflicting_duplicates']:,} tagged in more than one way"
    yield (
        "duplicate sentences",
        f"{report['duplicate_sentences']:,}{conflicts * bool(report['duplicate_sentences'])}",
    )
    if "unseen_labels" in report:
        yield (
            "overlap",
            f"{_share(report['overlapping_sentences'], report['sentences'])} sentences are in {first_file}",
        )
        yield "unknown tokens", _share(report["unknown_tokens"], report["tokens"])
        yield "unseen labels", _listed(report["unseen_labels"])
    for covered in report.get("coverage", []):
        missing = f"; commonest without a vector: {' '.join(covered['missing'])}" * bool(covered["missing"])
        yield (
            "vector coverage",
            "{name}: {tokens:.1%} of tokens, {types:.1%} of words".format(**covered) + missing,
        )


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{label} {count:,}" for label, count in counts.items()) or "none"


def _share(count: int, total: int) -> str:
    return f"{count:,} ({count / total:.1%})"
