"""What raw text costs: F1 lost when a corpus is typed out, recall lost to markup, and time.

    python -m benchmarks.raw_text --data DIR --model FOLDER [--corpus NAME] [--split dev]

Any model is also run on the real text of Universal NER English-EWT, in Python and by the SavedModel.
"""

from __future__ import annotations

import gc
import os
import tempfile
from bisect import bisect_left, bisect_right
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

from benchmarks.common import CORPORA, Table, corpus_paths, make_parser, pin_to_cores, timed

if TYPE_CHECKING:
    from chaintag.data_utils.corpus import Corpus, Sentence
    from chaintag.data_utils.text.detokenizing import DetokenizedText
    from chaintag.model.core.chain_model import ChainModel

# What stands between sentences, and the F1 that may be lost to it on CoNLL-2003.
LAYOUTS = {
    "an empty line between sentences": ("\n\n", 0.5),
    "a sentence a line": ("\n", 1.5),
    "run on": (" ", 2.5),
}
MARKUP = {"**name**": ("**", "**"), "_name_": ("_", "_"), "<b>name</b>": ("<b>", "</b>")}
_PARAGRAPH = 10  # sentences that are typed out together, where a corpus marks no documents


def raw_text_rows(model: ChainModel, corpus: Corpus) -> dict[str, float]:
    """Per cent: F1 on the corpus's tokens and in each of `LAYOUTS`, and recall without and with `MARKUP`."""
    from chaintag.data_utils.corpus import Corpus
    from chaintag.model.evaluation.scores import score_corpus
    from chaintag.model.evaluation.typed_out import score_typed_out

    if not corpus.has_context:
        starts = range(0, len(corpus.sentences), _PARAGRAPH)
        corpus = Corpus([corpus.sentences[start : start + _PARAGRAPH] for start in starts], corpus.scheme)
    typed = {name: score_typed_out(model, corpus, between) for name, (between, _) in LAYOUTS.items()}
    rows = {"tokens": score_corpus(model, corpus).main} | {name: scores.f1 for name, scores in typed.items()}
    rows["recall"] = next(iter(typed.values())).recall
    for name, marks in MARKUP.items():
        rows[name] = score_typed_out(model, corpus, edit=partial(marked_up, *marks)).recall
    return {name: 100 * value for name, value in rows.items()}


def marked_up(
    opening: str, closing: str, typed: DetokenizedText, document: list[Sentence]
) -> DetokenizedText:
    """With markup round every entity."""
    from chaintag.data_utils.schemes import to_spans

    spans = [
        (places[first][0], places[after - 1][1])
        for sentence, places in zip(document, typed.offsets, strict=True)
        for first, after, _ in to_spans(sentence.tags)
    ]
    starts, ends = [start for start, _ in spans], [end for _, end in spans]
    text = typed.text
    for start, end in reversed(spans):
        text = text[:start] + opening + text[start:end] + closing + text[end:]

    def moved(start: int, end: int) -> tuple[int, int]:
        shift = len(opening) * bisect_right(starts, start) + len(closing) * bisect_left(ends, end)
        return start + shift, end + shift

    return typed._replace(text=text, offsets=[[moved(*each) for each in places] for places in typed.offsets])


def measure_typed_out(model: ChainModel, corpus: Corpus, name: str) -> None:
    rows = raw_text_rows(model, corpus)
    table = Table(f"{name}, typed out as raw text")
    table.add("F1 on the corpus's tokens", rows["tokens"])
    for layout, (_, most) in LAYOUTS.items():
        table.add(
            f"F1 lost, {layout}", rows["tokens"] - rows[layout], at_most=most if name == "conll2003" else None
        )
    table.add("recall without markup", rows["recall"])
    for markup in MARKUP:
        table.add(f"recall lost to {markup}", rows["recall"] - rows[markup], at_most=3)


def measure_real_text(folder: Path, path: Path) -> None:
    """Each `# text` line is tagged alone, and scored by character offsets."""
    import chaintag
    from chaintag.data_utils.reading import read_corpus

    tagger, sentences = chaintag.load(folder), read_corpus(path).sentences
    lines = path.read_text("utf-8").split("\n")
    texts = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    offsets = [_offsets(text, sentence.tokens) for text, sentence in zip(texts, sentences, strict=True)]
    gold = list(map(_entities, (sentence.tags for sentence in sentences), offsets))
    of_tokens = list(map(_entities, tagger.tag(sentence.tokens for sentence in sentences), offsets))
    of_text = [
        {(each.start, each.end, each.label) for part in tagged for each in part.entities}
        for tagged in tagger.tag_texts(texts)
    ]
    table = Table("The real text of Universal NER English-EWT")
    table.add("F1 on the corpus's tokens", _f1(gold, of_tokens))
    table.add("F1 on its text", _f1(gold, of_text))
    if (folder / "saved_model.pb").exists() and tagger.info.conventions is not None:
        import tensorflow as tf

        model = tf.saved_model.load(str(folder))
        outputs = model.signatures["tag_text"](text=tf.constant(texts))
        rows = zip(outputs["tags"].numpy(), outputs["offsets"].numpy().tolist(), strict=True)
        found = [_entities([tag.decode() for tag in tags if tag], places) for tags, places in rows]
        same = sum(mine == theirs for mine, theirs in zip(found, of_text, strict=True))
        table.add("texts where `tag_text` finds Python's entities", 100 * same / len(texts), "%", at_least=99)


def _offsets(text: str, tokens: list[str]) -> list[tuple[int, int]]:
    offsets, end = [], 0
    for token in tokens:
        start = text.index(token, end)
        end = start + len(token)
        offsets.append((start, end))
    return offsets


def _entities(tags: list[str], offsets: list[tuple[int, int]]) -> set[tuple[int, int, str]]:
    from chaintag.data_utils.schemes import to_spans

    return {(offsets[first][0], offsets[after - 1][1], label) for first, after, label in to_spans(tags)}


def _f1(gold: list[set], found: list[set]) -> float:
    return (
        200
        * sum(len(mine & theirs) for mine, theirs in zip(found, gold, strict=True))
        / sum(map(len, gold + found))
    )


def measure_overhead(ewt_train: Path, scratch: Path) -> None:
    """With a quick tagger, so that noise in the tagger's own time does not drown the rest."""
    import chaintag
    from chaintag.cli.main import main as command
    from chaintag.model.saving import storage
    from chaintag.model.tagging.tokenized import tokenize_sentences

    lines = ewt_train.read_text("utf-8").split("\n")
    text = "\n".join(line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
    (scratch / "text.txt").write_text(text, "utf-8")
    tagger = chaintag.train(tagger="hmm", output=scratch / "hmm")
    model = storage.load(scratch / "hmm")
    gc.disable()  # the two parts at their best, so that all collecting counts against the command
    splitting, sentences = timed(lambda: tokenize_sentences(text, tagger.info.text_tokenizer()), 3)
    document = [sentence.tokens for sentence in sentences]
    tagging, _ = timed(lambda: tagger.tag_documents([document]), 3)
    count = sum(map(len, document))
    del sentences
    gc.enable()

    table = Table(f"Microseconds a token for {count:,} tokens of raw text, on one core")
    table.add("tokenizer, on words that it has seen", 1e6 * splitting / count)
    table.add("tagger", 1e6 * tagging / count)
    for output_format in ("aligned", "conll", "jsonl"):
        arguments = ["tag", str(scratch / "text.txt"), "--output-format", output_format]
        with (
            open(os.devnull, "w") as sink,
            redirect_stdout(sink),
            mock.patch("chaintag.model.saving.storage.load", return_value=model),
        ):
            seconds, status = timed(lambda arguments=arguments: command(arguments), 3)
        assert status == 0
        table.add(
            f"all else in `chaintag tag`, {output_format}",
            1e6 * (seconds - splitting - tagging) / count,
            at_most=3,
        )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--model", type=Path, help="a model of the corpus; without it, only time is measured")
    parser.add_argument("--corpus", choices=CORPORA, default="conll2003")
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    args = parser.parse_args()
    pin_to_cores(1)
    from chaintag.data_utils.reading import read_corpus
    from chaintag.model.saving import storage

    if args.model:
        corpus = read_corpus(corpus_paths(args.data, args.corpus)[args.split])
        measure_typed_out(storage.load(args.model), corpus, args.corpus)
        measure_real_text(args.model, corpus_paths(args.data, "uner-ewt")[args.split])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            measure_overhead(corpus_paths(args.data, "ud-ewt")["train"], Path(scratch))


if __name__ == "__main__":
    main()
