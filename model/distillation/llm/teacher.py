"""Has an LLM label passages: several at a time, and none that it has answered before."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from multiprocessing import TimeoutError as PoolTimeout
from multiprocessing.pool import ThreadPool
from typing import Any

from chaintag.data_utils.entity_strings import Entity, place_strings
from chaintag.errors import ChaintagError
from chaintag.model.distillation.answer_store import AnswerStore, checksum
from chaintag.model.distillation.llm.chat import CUT_OFF, Chat, Unanswered, Unusable
from chaintag.model.distillation.llm.endpoint import Endpoint
from chaintag.model.distillation.llm.prompt import Prompt, Strings, read_answer
from chaintag.model.training.provenance import short_name
from chaintag.progress import TIME_LEFT, progress_bar
from chaintag.wording import counted

log = logging.getLogger(__name__)

# {"entities": [...], "missing": N, "unknown": N}, or {"unusable": REASON}
Answer = dict[str, Any]

_MAX_TOKENS = 2048  # of an answer with its reasoning; one that was cut off gets four times as many
_MAX_FAILURES = 10  # in a row
_GRACE_SECONDS = 5  # for each answer that is under way when the run stops
_UNANSWERED = "not answered, which the next run asks again"


class LlmTeacher:
    def __init__(
        self,
        url: str,
        model: str,
        types: Mapping[str, str],
        examples: Sequence[tuple[str, Strings]],
        store: AnswerStore,
        parallel: int,
    ) -> None:
        self._endpoint, self._model, self._prompt = Endpoint(url), model, Prompt(types, examples)
        self._store, self._parallel, self._examples = store, parallel, len(examples)
        self._types = {name.casefold(): name for name in types}
        self._question = checksum([self._endpoint.url, model, self._prompt.opening])
        self.name = short_name(model)

    def entities(self, texts: Sequence[str], what: str) -> list[list[Entity] | None]:
        """Those of each text, or None for a text without a usable answer."""
        keys, kept = [checksum([self._question, text]) for text in texts], self._store.values
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in kept}
        if before := sum(key in kept for key in keys):
            log.info(f"Answers for {counted(before, 'passage')} of {what} are kept from before.")
        if new:
            self._ask_all(new, what, has_worked=any("entities" in kept.get(key, ()) for key in keys))
        answers = [kept.get(key, {"unusable": _UNANSWERED}) for key in keys]
        _report(answers)
        return [list(map(tuple, each["entities"])) if "entities" in each else None for each in answers]

    def _ask_all(self, texts: dict[str, str], what: str, has_worked: bool) -> None:
        self._store.create()
        chat = Chat(self._endpoint, self._model, self._prompt.schema)
        examples = f", each with {counted(self._examples, 'example')}," * bool(self._examples)
        size = counted(sum(map(len, texts.values())), "character")
        log.info(
            f"Sending {counted(len(texts), 'passage')} of {what} ({size}){examples} to {self._endpoint.host}."
        )
        failures = 0
        try:
            with (
                progress_bar("Asking", total=len(texts), bar_format=TIME_LEFT) as bar,
                closing(self._outcomes(chat, list(texts.items()))) as outcomes,
            ):
                for outcome in outcomes:
                    is_usable = isinstance(outcome, dict) and "entities" in outcome
                    has_worked, failures = has_worked or is_usable, 0 if is_usable else failures + 1
                    _stop_if_hopeless(outcome, failures, has_worked)
                    used = chat.input_tokens + chat.output_tokens
                    bar.set_description_str(f"Asking ({used:,} tokens used)" if used else "Asking", False)
                    bar.update()
        except BaseException:
            if has_worked:
                log.info("The answers so far are kept. The same command goes on from here.")
            raise
        finally:
            chat.close()
            if chat.input_tokens:
                log.info(f"Tokens used: {chat.input_tokens:,} of input, {chat.output_tokens:,} of output.")

    def _outcomes(
        self, chat: Chat, items: list[tuple[str, str]]
    ) -> Generator[Answer | Exception, None, None]:
        """As they come. The first request goes alone, so that a wrong key, model or URL costs only one."""

        def ask(item: tuple[str, str]) -> Answer | Exception:
            try:
                self._store.keep(item[0], answer := self._answer(chat, item[1]))
            except (ChaintagError, OSError) as error:
                return error
            return answer

        yield ask(items[0])
        # Its threads, unlike an executor's, do not hold up the exit for a server that hangs.
        with ThreadPool(min(self._parallel, len(items))) as pool:
            outcomes = pool.imap_unordered(ask, items[1:])
            try:
                yield from outcomes
            finally:
                chat.stop.set()
                with suppress(PoolTimeout, StopIteration):
                    while True:  # what is under way is paid for
                        outcomes.next(_GRACE_SECONDS)

    def _answer(self, chat: Chat, text: str) -> Answer:
        """The second try is at the server's own temperature, since a greedy one would only repeat itself."""
        reason = None
        for _ in range(2):
            max_tokens = _MAX_TOKENS * (4 if reason == CUT_OFF else 1)
            try:
                strings = read_answer(chat.ask(self._prompt.messages(text), max_tokens, reason is None))
            except Unusable as fault:
                reason = str(fault)
            else:
                typed = [(string, self._types.get(label.strip().casefold())) for string, label in strings]
                known = [(string, label) for string, label in typed if label]
                entities, missing = place_strings(text, known)
                return {"entities": entities, "missing": len(missing), "unknown": len(typed) - len(known)}
        return {"unusable": reason}


def _stop_if_hopeless(outcome: Answer | Exception, failures: int, has_worked: bool) -> None:
    if isinstance(outcome, Exception):
        if not isinstance(outcome, Unanswered) or not has_worked or failures >= _MAX_FAILURES:
            raise outcome
    elif failures >= _MAX_FAILURES and not has_worked:
        raise ChaintagError(
            f"None of the first {failures} answers could be used (the last was {outcome['unusable']}). "
            "Give another --teacher-model."
        )


def _report(answers: list[Answer]) -> None:
    if reasons := Counter(each["unusable"] for each in answers if "unusable" in each):
        listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        log.info(f"Left out {counted(reasons.total(), 'passage')} without a usable answer: {listed}.")
    for key, why in (("missing", "not in the text"), ("unknown", "of an unknown type")):
        if count := sum(each.get(key, 0) for each in answers):
            log.info(f"Dropped {counted(count, 'string')} {why}.")
