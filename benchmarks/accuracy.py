"""The accuracy of the neural tagger: presets, letter case, raw text, other corpora and partial labels.

Finished runs are kept in --results. Several processes may share that folder, one for each core.
"""

from dataclasses import replace
from pathlib import Path

from benchmarks.runs import GLOVE, SEEDS, SPACY, Run, Target, run_all
from chaintag import Tagger
from chaintag.data_utils.corpus import Corpus
from chaintag.data_utils.reading import read_corpus
from chaintag.model.evaluation.scores import score_corpus
from chaintag.model.evaluation.typed_out import score_typed_out

CASES = {"lower": str.lower, "capitals": str.upper, "title": str.title}
# What stands between two sentences, and the F1 that it may cost.
BREAKS = {"empty-lines": ("\n\n", 0.5), "lines": ("\n", 1.5), "spaces": (" ", 2.5)}


def as_users_write(tagger: Tagger, path: Path) -> dict[str, float]:
    test = read_corpus(path)
    scores = {"lone": tagger.evaluate(test, context=False).main}
    for name, recase in CASES.items():
        documents = [
            [replace(s, tokens=list(map(recase, s.tokens))) for s in each] for each in test.documents
        ]
        scores[name] = score_corpus(tagger.model, Corpus(documents, test.scheme)).main
    return scores | {name: score_typed_out(tagger.model, test, gap).f1 for name, (gap, _) in BREAKS.items()}


BLOG, FAST = {"preset": "blog"}, {"preset": "fast"}
ROBERTA, XLMR = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
RUNS = [
    Run("default", seeds=SEEDS, more_scores=as_users_write),
    Run("fast", FAST, seeds=SEEDS, more_scores=as_users_write),
    Run("blog", BLOG, seeds=SEEDS),
    Run("two-sets", vectors=(GLOVE, SPACY)),
    Run("subwords", vectors=(GLOVE, ROBERTA)),
    Run("500-spanish", corpus="conll2002-es", vectors=(), sentences=500),
    Run("500-spanish-subwords", corpus="conll2002-es", vectors=(XLMR,), sentences=500),
    Run("ud-ewt", corpus="ud-ewt"),
    Run("conll2000", corpus="conll2000"),
    Run("spanish", corpus="conll2002-es", vectors=(), more_scores=as_users_write),
    Run("200-wnut17", corpus="wnut17", sentences=200),
    Run("200-wnut17-tuned", {"new_label_set": True}, corpus="wnut17", sentences=200, init_from="default"),
    Run("half-labelled", unlabelled=0.5),
]
TARGETS: list[Target] = [
    ("default test", None, 91.7),
    ("fast test", None, 91.0),
    ("blog test", None, 89.5),
    ("subwords test", None, 92.2),
    *((f"default {case}", None, 87) for case in CASES),
    *((f"fast {case}", None, 86) for case in CASES),
    *((f"default {name}", "default test", -cost) for name, (_, cost) in BREAKS.items()),
    *((f"fast {name}", "fast test", -cost - 1) for name, (_, cost) in BREAKS.items()),
    ("spanish empty-lines", "spanish test", -1),
    ("ud-ewt test", None, 95.8),
    ("conll2000 test", None, 94.5),
    ("200-wnut17-tuned test", "200-wnut17 test", 0),
    ("half-labelled test", "default test", -2),
]

if __name__ == "__main__":
    run_all(__doc__, RUNS, TARGETS)
