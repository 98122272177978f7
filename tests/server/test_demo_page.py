from contextlib import ExitStack

import numpy as np
import pytest

from chaintag.tagger import Tagger
from tests.browser import chromium, faint_text, lines_on_screen, open_page, scrolls_sideways
from tests.running_server import GatedModel, running_server
from tests.toy_tagger import ToyModel, ToyTagger

HOSTILE = "😀😀 <script>window.ran=1</script> met <img/src=x/onerror=window.ran=1> &amp; Zoe\u0301\nin Rome"
WITHOUT_BADGES = """node => {
    const copy = node.cloneNode(true);
    copy.querySelectorAll("small").forEach(badge => badge.remove());
    return copy.textContent;
}"""


class NameModel(ToyModel):
    """Takes the words that it is given for people's names, and no others."""

    def __init__(self, *names):
        super().__init__("iob2")
        self.names = names

    def emissions(self, window):
        rows = {False: [99, 0, 0, 0, 0], True: [0, 0, 0, 50, 99]}
        return np.array([rows[word in self.names] for words in window for word in words], float)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    tagger = Tagger(NameModel("John", "Smith", "London", "Paris", "דוד", "לוי"))
    with running_server(tagger) as url, open_page(url, browser=browser) as opened:
        settle(opened)
        yield opened


def settle(page):
    page.wait_for_selector("#result[aria-busy=false]", state="attached")


def submit(page, text):
    page.fill("#text", text)
    page.click("#submit")
    settle(page)


def assert_shows(page, tagger, text):
    entities = [entity for sentence in tagger.tag_text(text) for entity in sentence.entities]
    assert entities
    assert page.locator("mark > span").all_text_contents() == [entity.text for entity in entities]
    badges = [f"{entity.label} {entity.confidence:.0%}".replace("100%", ">99%") for entity in entities]
    assert page.locator("mark > small").all_text_contents() == badges
    assert page.eval_on_selector("#tagged", WITHOUT_BADGES) == text


def test_the_page_highlights_entities_and_keeps_text_as_text(browser):
    tagger = ToyTagger()
    tagger.info.tokenizer = "whitespace"  # keeps a whole HTML element in one token
    with running_server(tagger) as url, open_page(url, expected_errors=["413"], browser=browser) as page:
        settle(page)
        examples = page.locator("#examples button").all()
        assert len(examples) == 3
        for example in examples:
            example.click()
            settle(page)
            assert_shows(page, tagger, example.text_content())

        submit(page, HOSTILE)
        assert_shows(page, tagger, HOSTILE)
        assert page.locator(".word").all_text_contents() == HOSTILE.split()
        assert page.locator("#result script, #result img").count() == 0
        assert page.evaluate("window.ran") is None

        submit(page, "a" * 100_001)
        assert "limit is 100,000" in page.inner_text("#error")
        assert "`" not in page.inner_text("#error")
        assert page.is_hidden("#result")

        page.set_viewport_size({"width": 320, "height": 600})
        submit(page, f"Ada {'x' * 300} Rome")
        page.click("summary")
        assert page.is_hidden("#error")
        assert not scrolls_sideways(page)


def test_plain_tags_are_shown_and_the_api_documentation_works_without_other_hosts(browser):
    tagger = ToyTagger("plain")
    with running_server(tagger) as url, open_page(url, browser=browser) as page:
        settle(page)
        (sentence,) = tagger.tag_text(page.input_value("#text"))
        assert page.locator(".tag:visible").all_text_contents() == sentence.tags

        page.click("nav a")
        page.click("[data-path='/tag']")
        with page.expect_response("**/tag") as answer:
            page.click("button.execute")
        assert answer.value.json()["sentences"][0]["tokens"][:2] == ["Ada", "Lovelace"]


def test_each_line_reads_in_its_own_direction(page):
    submit(page, "דוד לוי עף.\n\nJohn Smith flew from London to Paris.\nאמר from London to Paris מחר")
    name, badge = "דודלוי"[::-1], "PER>99%"
    assert lines_on_screen(page.locator("#tagged"), labels=True) == [
        f".{'עף'[::-1]}{badge}{name}",
        f"JohnSmith{badge}flewfromLondon{badge}toParis{badge}.",
        f"{'מחר'[::-1]}fromLondon{badge}toParis{badge}{'אמר'[::-1]}",
    ]
    submit(page, "12 דוד עף")
    page.click("summary")
    edges = [word.bounding_box()["x"] for word in page.locator(".word").all()]
    assert len(edges) == 3 and edges == sorted(edges, reverse=True)


def test_a_name_across_a_line_break_keeps_the_lines_as_typed(page):
    start = "late in the evening of the second day we met our old friend John"
    submit(page, f"{start}\nSmith at the station.")
    assert page.locator("mark > span").all_text_contents() == ["John\nSmith"]
    assert lines_on_screen(page.locator("#tagged")) == [start.replace(" ", ""), "Smithatthestation."]


def test_an_empty_box_gets_a_message_and_an_edit_outdates_the_result(page):
    page.fill("#text", "Something else")
    assert "Edited" in page.inner_text("form")
    submit(page, " \n")
    assert page.is_visible("#error") and "no text" in page.inner_text("#error")


def test_a_slow_server_shows_as_work(browser):
    model = GatedModel()
    with running_server(Tagger(model)) as url, open_page(url, browser=browser) as page:
        settle(page)
        page.clock.install()
        model.pause()
        try:
            page.click("#submit")
            page.get_by_text("Tagging…").wait_for(timeout=10_000)
            page.clock.fast_forward(6000)
            assert page.get_by_text("Still waiting").is_visible()
        finally:
            model.gate.set()
        settle(page)
        assert page.inner_text("#status") == ""


def test_the_result_is_shown_for_the_model_that_gave_it(browser):
    with ExitStack() as first:
        url = first.enter_context(running_server(ToyTagger()))
        with open_page(url, browser=browser) as page:
            settle(page)
            first.close()
            tagger = ToyTagger("plain")
            with running_server(tagger, port=int(url.rpartition(":")[2])):
                submit(page, "Ada ran")
                assert page.inner_text("#model") == "toy · 3 tags"
                assert page.locator(".tag:visible").all_text_contents() == tagger.tag([["Ada", "ran"]])[0]


def test_the_users_text_outlives_back_reload_and_examples(page):
    def assert_holds(text):
        settle(page)
        assert page.input_value("#text") == page.eval_on_selector("#tagged", WITHOUT_BADGES) == text

    mine = "my note on Paris\nand more"
    submit(page, mine)
    page.goto(page.url + "health")
    page.go_back()
    assert_holds(mine)
    page.reload()
    assert_holds(mine)

    first, second = page.locator("#examples button").all()[:2]
    first.click()
    second.click()
    page.fill("#text", "an example, edited")
    first.click()
    page.reload()
    for text in ("an example, edited", mine, "an example, edited"):
        page.click("#restore")
        assert_holds(text)


def test_all_text_has_contrast_in_every_hue(page):
    page.click("summary")
    page.evaluate("""() => {
        for (const node of [document.querySelector("mark"), document.querySelector(".token:not(.outside)")])
            for (let hue = 0; hue < 360; hue += 15)
                node.parentNode.appendChild(node.cloneNode(true)).style.setProperty("--hue", hue);
    }""")
    assert faint_text(page) == []


def test_on_a_phone_the_refusal_of_a_long_text_is_in_view(browser):
    phone = {"width": 360, "height": 640, "expected_errors": ["413"], "browser": browser}
    with running_server(ToyTagger()) as url, open_page(url, **phone) as page:
        settle(page)
        submit(page, "Anna ran home. " * 7000)
        box = page.locator("#error").bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= 640
