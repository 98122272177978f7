"""The Node example's `tagText`, against Python."""

import json
import shutil
import subprocess

import pytest

import chaintag
from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.tokenizing import split_sentences
from chaintag.integrations.tokenizer_rules import tokenizer_rules
from tests.integrations.conftest import NEURAL, ROOT
from tests.text.texts import ODD_WORDS, TOKENIZERS, random_texts

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

_TOKENIZE = """
import { makeTokenizer } from "./tokenizer.mjs";
const answer = input.map(([rules, texts]) => texts.map(makeTokenizer(rules)));
"""
_TAG = """
import { loadTagger } from "./tag-text.mjs";
const { tagText } = await loadTagger(input[0]), answer = await Promise.all(input[1].map(tagText));
"""
_MORE_WORDS = ["&#150;", "&#x1F600;", "&amp;lt;", "&notes;", "%FF%BC", "\ud83d", "東京に行きました。", "[a]"]


def in_node(program, folder, value):
    script = f"""const input = JSON.parse((await import("node:fs")).readFileSync(0, "utf8"));
    {program} console.log(JSON.stringify(answer));"""
    command = ["node", "--input-type=module", "--eval", script]
    return json.loads(subprocess.check_output(command, input=json.dumps(value).encode(), cwd=folder))


def with_units(text, /, start, end, **others):
    """Offsets as JavaScript counts them."""
    start, end = (len(text[:at].encode("utf-16-le", "surrogatepass")) // 2 for at in (start, end))
    return {"start": start, "end": end, **others}


def test_tokens_and_sentences_are_pythons():
    texts = [*random_texts(120, more_words=[*ODD_WORDS, *_MORE_WORDS]), "a b " * 600, "=" * 20_001]
    cases = [(tokenizer_rules(each), texts) for each in TOKENIZERS]
    for tokenizer, found in zip(
        TOKENIZERS, in_node(_TOKENIZE, ROOT / "examples" / "node", cases), strict=True
    ):
        for text, sentences in zip(texts, found, strict=True):
            expected = split_sentences(text, tokenizer)
            assert sentences == [[with_units(text, **token._asdict()) for token in each] for each in expected]


def test_tag_text_gives_pythons_entities(node_example, command, tmp_path):
    command("export", "--model", NEURAL, "--output", tmp_path)
    documents = read_corpus(ROOT / "data_utils" / "sample" / "test.conll").token_documents()
    texts = ["\n".join(" ".join(tokens) for tokens in document) for document in documents]
    texts += ["", " \n<br>", "😀 Maria M&uuml;ller flew to Ber-\nlin.", " ".join(texts * 3)]
    found = in_node(_TAG, node_example, [str(tmp_path), texts])
    assert sum(map(len, found)) > 100
    for text, entities, sentences in zip(texts, found, chaintag.load(NEURAL).tag_texts(texts), strict=True):
        assert entities == [
            with_units(
                text,
                each.start,
                each.end,
                label=each.label,
                confidence=pytest.approx(each.confidence, abs=1e-4),
            )
            | {"text": each.text}
            for sentence in sentences
            for each in sentence.entities
        ]
