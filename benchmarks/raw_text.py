"""What raw text costs: F1 lost to the tokenizer on Universal NER English-EWT, and the time of `chaintag tag`.

The model is trained on that corpus's dev data. Its test sentences are tagged from gold tokens and from
their `# text` lines, and both are scored by character offsets.
"""

import gc
import os
import tempfile
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

from benchmarks.common import Table, corpus_paths, existing, make_parser, pin_to_cores, timed

Found = set[tuple[int, int, int, str]]  # sentence, first character, end character, label


def placed_entities(number: int, text: str, tokens: list[str], tags: list[str]) -> Found:
    from chaintag.data_utils.schemes import to_spans

    offsets, end = [], 0
    for token in tokens:
        start = text.index(token, end)
        end = start + len(token)
        offsets.append((start, end))
    return {
        (number, offsets[first][0], offsets[after - 1][1], label) for first, after, label in to_spans(tags)
    }


def f1(gold: Found, found: Found) -> float:
    return 200 * len(gold & found) / (len(gold) + len(found))


def measure_accuracy(model: Path, test_path: Path) -> None:
    import chaintag
    from chaintag.data_utils.reading import read_corpus

    tagger, test = chaintag.load(model), read_corpus(test_path)
    lines = test_path.read_text("utf-8").split("\n")
    texts = [line.removeprefix("# text = ") for line in lines if line.startswith("# text = ")]
    from_tokens = tagger.tag(sentence.tokens for sentence in test.sentences)
    gold, of_tokens, of_text = Found(), Found(), Found()
    for number, (text, sentence, tags, tagged) in enumerate(
        zip(texts, test.sentences, from_tokens, tagger.tag_texts(texts), strict=True)
    ):
        gold |= placed_entities(number, text, sentence.tokens, sentence.tags)
        of_tokens |= placed_entities(number, text, sentence.tokens, tags)
        of_text |= {(number, e.start, e.end, e.label) for part in tagged for e in part.entities}
    table = Table(f"Raw text against gold tokens, with {tagger.info.tagger}, each line alone")
    table.add("F1 from gold tokens", f1(gold, of_tokens))
    table.add("F1 from raw text", f1(gold, of_text))
    table.add("F1 lost", f1(gold, of_tokens) - f1(gold, of_text), at_most=1)


def measure_overhead(ewt_train: Path, scratch: Path) -> None:
    """With a quick tagger, so that noise in the tagger's own time does not drown the rest."""
    import chaintag
    from chaintag.cli.main import main as command
    from chaintag.data_utils.tokenizing import split_sentences

    lines = ewt_train.read_text("utf-8").split("\n")
    text = "\n".join(line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
    (scratch / "text.txt").write_text(text, "utf-8")
    tagger = chaintag.train(tagger="hmm", output=scratch / "hmm")
    gc.disable()  # the two parts at their best, so that all collecting counts against the command
    splitting, sentences = timed(lambda: split_sentences(text), 3)
    document = [[token.text for token in sentence] for sentence in sentences]
    tagging, _ = timed(lambda: tagger.tag_documents([document]), 3)
    count = sum(map(len, document))
    del sentences
    gc.enable()

    table = Table(f"Microseconds a token for {count:,} tokens of raw text, on one core")
    table.add("tokenizer", 1e6 * splitting / count)
    table.add("tagger", 1e6 * tagging / count)
    for output_format in ("aligned", "conll", "jsonl"):
        arguments = ["tag", str(scratch / "text.txt"), "--output-format", output_format]
        with (
            open(os.devnull, "w") as sink,
            redirect_stdout(sink),
            mock.patch("chaintag.model.storage.load", return_value=tagger),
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
    parser.add_argument("--model", type=Path, help="a model trained on uner-ewt dev, instead of training one")
    parser.add_argument("--only", choices=("accuracy", "time"))
    args = parser.parse_args()
    pin_to_cores(1)
    import chaintag

    paths = corpus_paths(args.data, "uner-ewt")
    with tempfile.TemporaryDirectory() as scratch:
        if args.only != "accuracy":
            measure_overhead(corpus_paths(args.data, "ud-ewt")["train"], Path(scratch))
        if args.only != "time":
            model = args.model or Path(scratch) / "ewt"
            if not args.model:
                vectors = existing(args.vectors / "glove.6B.100d.txt") if args.vectors else "none"
                chaintag.train(paths["dev"], vectors=[str(vectors)], epochs=20, output=model)
            measure_accuracy(model, paths["test"])


if __name__ == "__main__":
    main()
