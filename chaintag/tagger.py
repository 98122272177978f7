"""What a user calls on a trained model, whichever family it is of."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, tee
from os import PathLike
from typing import TYPE_CHECKING, Any

from chaintag.errors import ChaintagError
from chaintag.model.core.chain_model import ChainModel, Document, Tokens
from chaintag.model.core.info import ModelInfo
from chaintag.model.core.windows import split_like, window_batches
from chaintag.model.tagging import annotation
from chaintag.model.tagging.annotation import TaggedSentence, best_tags
from chaintag.model.tagging.inputs import checked_documents, checked_sentences, checked_texts, listed
from chaintag.model.tagging.threshold import with_threshold
from chaintag.model.tagging.tokenized import TokenizedSentence, tokenize_sentences
from chaintag.wording import excerpts_withheld

if TYPE_CHECKING:
    from chaintag.model.evaluation import Evaluation
    from chaintag.model.tagging.masking.patterns import PatternSource


class Tagger:
    """As `chaintag.load` and `chaintag.train` return it.

    With a `threshold`, entities also take in each token whose probability of being in one reaches it.
    The lower it is, the fewer are missed, and the more are false alarms.
    """

    def __init__(self, model: ChainModel) -> None:
        self.model = model

    @property
    def info(self) -> ModelInfo:
        """The model's labels, settings, scores and training history."""
        return self.model.info

    def tag(self, sentences: Iterable[Tokens], *, threshold: float | None = None) -> list[list[str]]:
        """A tag for each token. The sentences are unrelated: none is context for another."""
        return best_tags(
            with_threshold(self.model, threshold), [[sentence] for sentence in checked_sentences(sentences)]
        )

    def tag_documents(
        self, documents: Iterable[Document], *, threshold: float | None = None
    ) -> list[list[list[str]]]:
        """A tag for each token. A document is a list of sentences, which are context for one another."""
        checked = checked_documents(documents)
        return split_like(best_tags(with_threshold(self.model, threshold), checked), checked)

    def annotate(
        self, documents: Iterable[Document], nbest: int = 0, *, threshold: float | None = None
    ) -> list[list[TaggedSentence]]:
        """`tag_documents` with confidence and entities. Offsets count in each `" ".join(tokens)`."""
        tokenized = [
            list(map(TokenizedSentence.joined, document)) for document in checked_documents(documents)
        ]
        return annotation.annotate(with_threshold(self.model, threshold, nbest), tokenized, nbest)

    def tag_text(
        self, text: str, nbest: int = 0, tokenizer: str | None = None, *, threshold: float | None = None
    ) -> list[TaggedSentence]:
        """The sentences of one raw text, with offsets into it. The tokenizer defaults to the model's."""
        return self.tag_texts([text], nbest, tokenizer, threshold=threshold)[0]

    def tag_texts(
        self,
        texts: Iterable[str],
        nbest: int = 0,
        tokenizer: str | None = None,
        *,
        threshold: float | None = None,
    ) -> list[list[TaggedSentence]]:
        """`tag_text` for many texts, each a document of its own. Much faster than one at a time."""
        config = self.info.text_tokenizer(tokenizer)
        tokenized = [tokenize_sentences(text, config) for text in checked_texts(texts)]
        return annotation.annotate(with_threshold(self.model, threshold, nbest), tokenized, nbest)

    def mask(
        self,
        text: str,
        *,
        threshold: float | None = None,
        tokenizer: str | None = None,
        types: Iterable[str] | None = None,
        pseudonyms: bool = False,
        patterns: PatternSource | None = None,
    ) -> str:
        """The text with its entities, e-mail addresses and the like replaced, as in `[PER] flew to [LOC].`

        Args:
            types: mask only these, such as `["PER", "EMAIL"]`.
            pseudonyms: number the placeholders, so that one entity is `[PER_1]` throughout.
            patterns: more to mask: a file of `TYPE: regular expression` lines, or a mapping of the same.
        """
        return self.mask_texts(
            [text],
            threshold=threshold,
            tokenizer=tokenizer,
            types=types,
            pseudonyms=pseudonyms,
            patterns=patterns,
        )[0]

    def mask_texts(
        self,
        texts: Iterable[str],
        *,
        threshold: float | None = None,
        tokenizer: str | None = None,
        types: Iterable[str] | None = None,
        pseudonyms: bool = False,
        patterns: PatternSource | None = None,
    ) -> list[str]:
        """`mask` for many texts, each a document of its own. Much faster than one at a time."""
        from chaintag.model.tagging.masking.masker import Masker

        tokenize = partial(tokenize_sentences, tokenizer=self.info.text_tokenizer(tokenizer))
        masker = Masker(self.model, tokenize, threshold, types, pseudonyms, patterns)
        with excerpts_withheld():
            return masker.mask_texts(checked_texts(texts, for_one="mask"))

    def tag_file(
        self,
        path: str | PathLike[str] | Iterable[str | PathLike[str]],
        *,
        tokenized: bool = False,
        nbest: int = 0,
        tokenizer: str | None = None,
        encoding: str = "utf-8",
        text_field: str | None = None,
        input_format: str | None = None,
        threshold: float | None = None,
    ) -> Iterator[TaggedSentence]:
        """The sentences of files, folders or records, in flat memory and as `chaintag tag` reads them."""
        from chaintag.model.tagging.documents import TextOptions, input_files, read_batches
        from chaintag.model.tagging.tagged_windows import tag_batch

        model, config = with_threshold(self.model, threshold, nbest), self.info.text_tokenizer(tokenizer)
        options = TextOptions(
            config, text_field, encoding, input_format, tokenized, needs_windows=model.uses_context
        )
        for batch in read_batches(input_files(path), options):
            for window, sentences in tag_batch(model, batch, True, nbest):
                for sentence in sentences:
                    sentence.document = window.document
                    yield sentence

    def uncertain(self, documents: Iterable[str | Document], count: int) -> list[TaggedSentence]:
        """The `count` sentences most worth labelling, from raw texts or documents of token lists.

        Each one's `document` is the position of its document among those given.
        """
        from chaintag.model.tagging.selection import most_uncertain

        config = self.info.text_tokenizer()
        tokenized, counted = tee(
            tokenize_sentences(document, config)
            if isinstance(document, str)
            else list(map(TokenizedSentence.joined, filter(None, checked_documents([document])[0])))
            for document in listed(documents, "a list of documents", "Put one text in a list.")
        )
        windows = chain.from_iterable(
            annotation.annotate(self.model, batch) for batch in window_batches(tokenized)
        )
        numbers = (number for number, document in enumerate(counted) for _ in document)
        picked = most_uncertain(zip(chain.from_iterable(windows), numbers, strict=True), count)
        for sentence, number in picked:
            sentence.document = number
        return [sentence for sentence, _ in picked]

    def log_probability(self, tokens: Tokens, tags: Sequence[str]) -> float:
        """The natural log of P(tokens, tags), which only a generative model has: `hmm` or `hmm3`."""
        if not hasattr(self.model, "log_probability"):
            raise ChaintagError(
                f"Only hmm and hmm3 give the probability of a sentence, not {self.info.tagger}. "
                "`annotate` with nbest gives that of its tags."
            )
        return self.model.log_probability(tokens, tags)

    def evaluate(
        self,
        source: Any = None,
        *,
        strict: bool = False,
        context: bool = True,
        predictions: str | PathLike[str] | None = None,
        html: str | PathLike[str] | None = None,
        threshold: float | None = None,
        force: bool = False,
        **read_options: Any,
    ) -> Evaluation:
        """Scores on gold data: a file, a folder, a `Corpus` or (tokens, tags) pairs.

        Args:
            source: by default the test data of the training run, else its dev data.
            strict: only `B-` starts an entity, as in seqeval's strict mode.
            context: False tags each sentence alone, as the SavedModel's `serving_default` does.
            predictions: a file for `token gold predicted` lines.
            html: a file for the report.
            threshold: score the tags at this threshold; the result's `trade` compares others.
            force: replace a file that is no earlier output of the same kind.
            read_options: the fields of `ReadOptions`. Those about labels default to the training run's.
        """
        from chaintag.evaluating import evaluate_tagger

        return evaluate_tagger(
            self.model,
            source,
            read_options,
            strict,
            context,
            predictions,
            html,
            threshold=threshold,
            force=force,
        )
