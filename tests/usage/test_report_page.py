"""The HTML report as a browser shows it."""

from contextlib import ExitStack

import pytest

from chaintag.data_utils.corpus import Corpus, Sentence
from chaintag.data_utils.schemes import to_spans
from chaintag.model.core.info import ModelInfo
from chaintag.model.evaluation import evaluate_predictions
from chaintag.model.evaluation.report import render_report
from chaintag.model.tagging.annotation import Entity, TaggedSentence
from chaintag.model.training.splits import SAMPLE
from tests.browser import chromium, faint_text, lines_on_screen, open_page, scrolls_sideways

HOSTILE = '<!--</script><script>window.ran=1</script><img/src=x/onerror="window.ran=1">'


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def report(browser, tmp_path):
    """Opens the report for sentences such as "Ada/B-PER/O ran": a word, then its gold and predicted tags."""

    def show(sentences, **options):
        rows = [[(*word.split("/"), "O", "O")[:3] for word in sentence.split()] for sentence in sentences]
        columns = [list(map(list, zip(*row, strict=True))) for row in rows]
        gold = Corpus([[Sentence(words, tags)] for words, tags, _ in columns], "iob2")
        tagged = [
            TaggedSentence(words, tags, [0.9] * len(tags), [Entity("", "", 0, 0, 0.9)] * len(to_spans(tags)))
            for words, _, tags in columns
        ]
        result = evaluate_predictions(gold, [sentence.tags for sentence in tagged])
        path = tmp_path / "report.html"
        path.write_text(render_report(result, tagged, ModelInfo("toy", [], True, {}), "test"), "utf-8")
        return stack.enter_context(open_page(path.as_uri(), browser=browser, **options))

    with ExitStack() as stack:
        yield show


def listed(page):
    return page.locator("#error-list li:visible")


def kind_counts(page):
    return [int(text.replace(",", "")) for text in page.locator("#filter label b").all_inner_texts()]


def search(page, words):
    page.fill("input[type=search]", words)
    return page.inner_text("#shown")


def test_a_taggers_report_has_its_figures_and_keeps_text_as_text(browser, toy, tmp_path):
    toy.info.history = [{"epoch": epoch, "loss": 1 / epoch, "dev_score": epoch / 9} for epoch in (1, 2, 3)]
    gold = tmp_path / "<b>gold.conll"
    start = (SAMPLE / "dev.conll").read_text("utf-8")[:4000].rpartition("\n\n")[0]
    gold.write_text(f'{start}\n\n{HOSTILE} B-<i>"x\n', "utf-8")
    result = toy.evaluate(gold, html=tmp_path / "report.html")
    assert tmp_path.name not in (tmp_path / "report.html").read_text("utf-8")

    with open_page((tmp_path / "report.html").as_uri(), browser=browser) as page:
        errors = listed(page)
        assert f"{100 * result.f1:.2f}" in page.inner_text("#headline")
        assert "<b>gold.conll" in page.inner_text("h1")
        assert page.locator("#scores tbody th").count() == len(result.per_label)
        assert page.locator("#calibration circle").count() == 10
        assert page.locator("#training circle").count() == 6
        assert errors.count() == 50
        assert faint_text(page) == []
        page.click("#more")
        assert errors.count() == 100
        confidences = [float(note.split()[-1]) for note in errors.locator(".note").all_inner_texts()]
        assert confidences == sorted(confidences, reverse=True)

        page.check("input[value='wrong boundary']")
        assert errors.count() == min(result.mistake_counts()["wrong boundary"], 50)
        assert all(text.startswith("wrong boundary") for text in errors.all_inner_texts())
        page.check("input[name=kind][value='']")
        page.select_option("select", '<i>"x')
        assert HOSTILE in errors.locator(".gold mark").inner_text()
        assert f"· <b>gold.conll, line {len(start.splitlines()) + 2} ·" in errors.inner_text()
        assert (search(page, "nothing like this"), errors.count()) == ("No errors to show.", 0)
        assert (search(page, "WINDOW.RAN"), errors.count()) == ("Showing 1 of 1.", 1)

        assert page.evaluate("window.ran") is None and page.locator("img").count() == 0
        assert not scrolls_sideways(page)
        page.set_viewport_size({"width": 340, "height": 700})
        assert not scrolls_sideways(page)


def test_the_kind_buttons_count_what_they_would_list(report):
    page = report(["Ada/B-PER/O ran"] * 3 + ["Rome/B-LOC/O fell", "Ada/B-PER/B-LOC fell", "it fell/O/B-ORG"])
    assert kind_counts(page) == [6, 4, 1, 1, 0]
    page.select_option("select", "LOC")
    assert kind_counts(page) == [2, 1, 0, 1, 0]
    search(page, "ada")
    assert kind_counts(page) == [1, 0, 0, 1, 0]
    for button, count in zip(page.locator("input[name=kind]").all(), [1, 0, 0, 1, 0], strict=True):
        button.check()
        assert listed(page).count() == count


def test_a_search_finds_every_error_whatever_the_tokenizer_did(report):
    common = ["Ada/B-PER/O ran"] * 2100 + ["Zoe/B-PER/O ran"] * 70
    far = f"Bo/B-PER/O {'and so on ' * 20} until Saturday 's game , they did n't ( at 5 % )"
    page = report([*common, far, "東 京/B-LOC/O に", "Zoe\u0308/B-PER/O had a nap"])
    assert search(page, "zoe") == "Showing 50 of 70."
    for words in ("Saturday's game,", "saturday\u2019s", "Saturday 's", "didn't (at 5%)", "東京", "zoë"):
        assert search(page, words) == "Showing 1 of 1.", words
    assert search(page, "hada") == "No errors to show."

    search(page, "until")
    assert "until" in listed(page).inner_text()
    search(page, "Bo and")
    assert "until" not in listed(page).inner_text()
    listed(page).locator("button").first.click()
    assert "until" in listed(page).inner_text()


def test_the_other_entities_of_the_sentence_are_labelled_and_look_different(report):
    page = report(["Ada/B-PER/O left Rome/B-LOC/B-LOC for Oslo/B-LOC/B-ORG"])
    first = listed(page).first
    assert lines_on_screen(first.locator(".gold"), labels=True) == ["goldAdaPERleftRomeLOCforOsloLOC"]
    assert lines_on_screen(first.locator(".predicted"), labels=True) == ["predictedAdaleftRomeLOCforOsloORG"]
    look = "marks => marks.map(getComputedStyle).map(style => style.background + style.borderBottom)"
    assert len(set(first.locator(".gold mark").evaluate_all(look))) == 3


def test_a_hebrew_error_reads_from_the_right(report):
    page = report(["12/B-NUM/O דוד/B-PER/B-PER עף to Paris/B-LOC/B-LOC"])
    (line,) = lines_on_screen(listed(page).locator(".gold > [dir]"), labels=True)
    assert line == f"toParisLOC{'עף'[::-1]}PER{'דוד'[::-1]}NUM12"


def test_a_long_type_hides_no_column_and_a_phone_is_told_to_scroll(report):
    def hides_columns(page, section):
        return page.eval_on_selector(f"{section} .scroll", "frame => frame.scrollWidth > frame.clientWidth")

    types = ["LOC", "MISC", "ORG", "PER", "ADVERSE_DRUG_REACTION_REPORTED_BY_THE_PATIENT_IN_PERSON"]
    page = report([f"word/B-{label}/B-{other}" for label in types for other in types[1:]])
    assert not hides_columns(page, "#confusion") and not page.get_by_text("Scroll").count()

    page.set_viewport_size({"width": 375, "height": 700})
    assert not hides_columns(page, "#confusion") and not hides_columns(page, "#scores")
    page = report([f"word/B-TYPE{number}/O" for number in range(12)], width=375)
    assert hides_columns(page, "#confusion") and not scrolls_sideways(page)
    page.locator("#confusion").get_by_text("Scroll sideways for all 13 columns").wait_for(timeout=10_000)
