from tests.browser import open_page, scrolls_sideways
from tests.running_server import running_server
from tests.toy_tagger import ToyTagger

HOSTILE = "😀😀 <script>window.ran=1</script> met <img/src=x/onerror=window.ran=1> &amp; Zoe\u0301\nin Rome"
WITHOUT_BADGES = """node => {
    const copy = node.cloneNode(true);
    copy.querySelectorAll("small").forEach(badge => badge.remove());
    return copy.textContent;
}"""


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


def test_the_page_highlights_entities_and_keeps_text_as_text():
    tagger = ToyTagger()
    tagger.info.tokenizer = "whitespace"  # keeps a whole HTML element in one token
    with running_server(tagger) as url, open_page(url, expected_errors=["413"]) as page:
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
        assert page.is_hidden("#result")

        page.set_viewport_size({"width": 320, "height": 600})
        submit(page, f"Ada {'x' * 300} Rome")
        page.click("summary")
        assert page.is_hidden("#error")
        assert not scrolls_sideways(page)


def test_plain_tags_are_shown_and_the_api_documentation_works_without_other_hosts():
    tagger = ToyTagger("plain")
    with running_server(tagger) as url, open_page(url) as page:
        settle(page)
        (sentence,) = tagger.tag_text(page.input_value("#text"))
        assert page.locator(".tag:visible").all_text_contents() == sentence.tags

        page.click("nav a")
        page.click("[data-path='/tag']")
        with page.expect_response("**/tag") as answer:
            page.click("button.execute")
        assert answer.value.json()["sentences"][0]["tokens"][:2] == ["Ada", "Lovelace"]
