"""Cross-validate labelled data: its score, its learning curve and its likely errors.

It takes the options of `chaintag train`, and is about the model that they would train. It saves no model.

  chaintag audit labelled.conll --html audit.html
  chaintag audit labelled/ --tagger crf --json
"""

import argparse
import json
import logging
from pathlib import Path

from chaintag.cli.train import MODEL_OPTIONS, add_training_options
from chaintag.data_utils.output_guard import AUDIT_PAGE, check_outputs, check_stdout
from chaintag.data_utils.sources import display_name, write_files
from chaintag.model.training.audit import NOT_FOR_AUDITS

log = logging.getLogger(__name__)

COMMON_OPTIONS = {"data": ("file", "--folds"), **MODEL_OPTIONS, "output": ("--json", "--html", "--force")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [--json] [--html FILE] [the options of train]"
    add = parser.add_argument
    add("file", metavar="FILE", help="labelled data: a file, a folder, or - for stdin")
    add("--json", action="store_true", help="print the score, the curve and all likely errors as JSON")
    add("--html", metavar="FILE", help="write them as one page, with each error in its sentence")
    add("--force", action="store_true", help="let --html replace a file that is no earlier audit")
    add("--folds", type=int, metavar="N", help="cross-validation folds (default: 3 or 4 for bilstm, else 5)")
    add_training_options(parser, leave_out=NOT_FOR_AUDITS)


def run(args: argparse.Namespace) -> None:
    from chaintag.model.training.audit.auditing import audit
    from chaintag.model.training.audit.summary import summarize

    options = {
        name: value for name, value in vars(args).items() if name not in ("file", "json", "html", "force")
    }
    check_outputs([(args.html, AUDIT_PAGE)], [args.file], force=args.force)
    check_stdout([args.file])
    findings = audit(args.file, **options)
    if args.html:
        from chaintag.model.training.audit.page import render_audit

        title = display_name(Path(args.file)) if args.file == "-" else Path(args.file).resolve().name
        write_files({Path(args.html).expanduser(): render_audit(findings, title)})
        log.info(f"Wrote {args.html}.")
    print(json.dumps(findings.to_json(), indent=2) if args.json else summarize(findings))
