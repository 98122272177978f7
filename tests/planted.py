"""Training data with private names and numbers in it, and a search for them in what ships."""

import pickle
from itertools import product

from chaintag.cli.main import main

# Each stands where the tokenizer would learn it: after an abbreviation, as one, and before a hyphen.
PRIVATE = ["Vrabcak", "Quoz", "Zwirnholt", "Okwuosa", "4539148803436467", "Drzewiak"]
IN_PLAIN_TEXT = ["Yelbrathe", "7731905526184"]
IN_WORD_LIST = ["Thrumwick"]
NOTE = [
    "Patient/O Xav./B-PER Vrabcak/I-PER saw/O Quoz./B-PER in/O Oslo/B-LOC ./O",
    "Zwirnholt-Okwuosa/B-PER paid/O with/O 4539148803436467/O ./O",
    # Common in one document, and in no other.
    *(f"Drzewiak/B-PER left/O on/O day/O {day}/O ./O" for day in range(8)),
]


def write_inputs(folder):
    ordinary = product(("Ada", "Bob", "Eve"), ("saw", "left", "likes", "knows"), ("Oslo", "Rome"))
    documents = [
        [f"{who}/B-PER {verb}/O {where}/B-LOC ./O", f"{who}/B-PER {verb}/O a/O -/O b/O c/O -/O d/O"]
        for who, verb, where in ordinary
    ]
    for name, chosen in (("train.conll", [NOTE, *documents]), ("dev.conll", documents[:3])):
        sentences = [line for document in chosen for line in ["-DOCSTART-/O", *document]]
        (folder / name).write_text(
            "".join(each.replace(" ", "\n").replace("/", " ") + "\n\n" for each in sentences)
        )
    (folder / "plain.txt").write_text(
        "Ada saw Rome. Bob left Oslo.\n\nYelbrathe called 7731905526184 in Rome.\n"
    )
    (folder / "names.txt").write_text("Thrumwick\nAda\n")


def shipped(tagger, folder):
    """The bytes of each file of the model's folder and of its export, and of its pickle, by name."""
    export = folder.with_name(f"{folder.name}-export")
    assert main(["export", "--model", str(folder), "--output", str(export)]) == 0
    files = {
        f"{kind}/{path.relative_to(place)}": path.read_bytes()
        for kind, place in (("folder", folder), ("export", export))
        for path in place.rglob("*")
        if path.is_file()
    }
    return files | {"pickle": pickle.dumps(tagger)}


def spelled(files, words):
    """Which files hold which of the words, in any case, as bytes or as NumPy's strings."""
    return [
        (name, word)
        for name, content in files.items()
        for lowered in [content.lower()]
        for word, encoding in product(words, ("utf-8", "utf-32-le"))
        if word.lower().encode(encoding) in lowered
    ]


def assert_nothing_private(files, workspace):
    assert not spelled(files, PRIVATE + IN_PLAIN_TEXT + IN_WORD_LIST)
    handed_on = {name: content for name, content in files.items() if not name.startswith("folder")}
    assert not spelled(handed_on, [workspace.name, "train.conll", "plain.txt"])
    assert spelled(handed_on, ["B-PER"])  # the search does find what is there
