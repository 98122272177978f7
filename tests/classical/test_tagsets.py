import pytest

from chaintag.data_utils.reading import read_corpus
from chaintag.data_utils.tagsets import UNIVERSAL_TAGS, brown_to_universal, penn_to_universal, to_universal
from chaintag.errors import ChaintagError


def mapped(tags):
    return " ".join(to_universal(read_corpus([(["w"] * len(tags.split()), tags.split())])).sentences[0].tags)


@pytest.mark.parametrize(
    ("brown", "penn", "universal"),
    [
        ("PPS", "PRP", "PRON"),
        ("PPSS", "PRP", "PRON"),
        ("PPO", "PRP", "PRON"),
        ("PP$", "PRP$", "DET"),
        ("PP$$", None, "PRON"),
    ],
)
def test_the_pronouns_of_the_lecture(brown, penn, universal):
    assert brown_to_universal(brown) == universal
    assert penn is None or penn_to_universal(penn) == universal


def test_there_are_twelve():
    assert " ".join(sorted(UNIVERSAL_TAGS)) == ". ADJ ADP ADV CONJ DET NOUN NUM PRON PRT VERB X"


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("at np$-tl nns-tl-hl bez* ---hl * fw-in+nn", "DET NOUN NOUN VERB . ADV X"),
        ("PPS+BEZ MD+HV VB+PPO CD$ WDT+DO+PPS PPSS+BER-N", "PRT VERB VERB NOUN X PRT"),
        ("DT NNP VBZ JJ|RB -LRB- ? EX", "DET NOUN VERB ADJ . ? DET"),
        ("EX UH NN", "DET X NOUN"),
        ("ex uh nn", "PRT PRT NOUN"),
        ("EX UH AT", "PRT PRT DET"),
        ("DET NOUN .", "DET NOUN ."),
    ],
)
def test_the_tag_set_is_found_and_mapped(tags, expected):
    assert mapped(tags) == expected


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ("NNP VBP NNN", "Penn's, which lack 'NNN'"),
        ("PROPN AUX", "lack 'AUX', 'PROPN'"),
        ("B-PER O", "entity tags"),
    ],
)
def test_other_tags_are_refused(tags, message):
    with pytest.raises(ChaintagError, match=message):
        mapped(tags)
