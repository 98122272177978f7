"""The redaction benchmark counts what it says."""

from benchmarks import redaction
from benchmarks.redaction import Text

ITEM = Text("It ended. Maria Keller wrote to a@b.org", [(10, 22, "PERSON"), (32, 39, "EMAIL_ADDRESS")])


def test_an_entity_leaks_unless_it_is_masked_whole():
    counts = redaction.tally([ITEM], [[(0, 2), (10, 21), (32, 39)]])
    assert (counts["left PER"], counts["left EMAIL"], counts["masked others"], counts["others"]) == (
        1,
        0,
        1,
        4,
    )


def test_each_form_changes_the_text_and_keeps_the_other_words():
    for form in (*redaction.FORMS, redaction.LINKED, redaction.UNSPACED):
        item = redaction.disguised(ITEM, form)
        assert item.text != ITEM.text and item.text[slice(*item.spans[-1][:2])] == "a@b.org"
        assert redaction.tally([item], [[]])["others"] == 4


def test_it_runs(hmm_folder, capsys):
    redaction.compare({"pii": [ITEM] * 200}, hmm_folder, None, 0.02)
    (row,) = (line for line in capsys.readouterr().out.splitlines() if "chaintag, pii: EMAIL" in line)
    assert "100 %" in row
