"""The links, headings, files and definitions that the docs name exist."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
FOLDERS = ("chaintag", "model", "data_utils", "glove", "benchmarks", "tests", "examples", "docs")
SOURCES = [
    f"/{path.relative_to(ROOT).as_posix()}" for each in FOLDERS for path in (ROOT / each).rglob("*.py")
]

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@each_page
def test_named_files_exist(page):
    if page.name == "CHANGELOG.md":
        pytest.skip("It names the files of earlier releases.")
    text = prose(page)
    # A Python file may be named by the end of its path. `model.py` is a user's own.
    names = set(re.findall(r"`([\w/]+\.py)`", text)) - {"model.py"}
    missing = [
        name
        for name in names
        if not (ROOT / name).exists() and not any(source.endswith(f"/{name}") for source in SOURCES)
    ]
    paths = re.findall(rf"`((?:{'|'.join(FOLDERS)})/[^` ]*)`", text)
    modules = re.findall(r"-m (benchmarks\.\w+|chaintag\.[\w.]+)", page.read_text("utf-8"))
    paths += [f"{module.replace('.', '/')}.py" for module in modules]
    assert missing + [path for path in paths if not any(ROOT.glob(path))] == []


def test_the_equations_page_names_real_definitions():
    page = ROOT / "docs/equations.md"
    named = re.findall(r"`([\w.]+)` in\s\[\w+\.py\]\((.*?)\)", prose(page))
    assert len(named) > 20
    for name, path in named:
        source = (page.parent / path).read_text("utf-8")
        for part in name.split("."):
            assert re.search(rf"\b(class|def) {part}\b", source), f"{name} is not in {path}"
