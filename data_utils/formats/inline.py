"""Entities marked in the text: an example a line, Rasa's YAML and Markdown, and MUC's SGML."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from chaintag.data_utils.formats.annotated_text import AnnotatedText, Place
from chaintag.data_utils.formats.columns import Layout
from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.markup import MARKDOWN, XML, Markup, find_markup
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.formats.sentence_lines import find_separator
from chaintag.data_utils.options import ReadOptions
from chaintag.data_utils.sources import unix_lines
from chaintag.errors import FileError

_BULLET = re.compile(r"\s*[-*+]\s+")
_SECTION = re.compile(r"^##\s*(intent|synonym|regex|lookup):", re.MULTILINE)
_NLU = re.compile(r"^nlu:[ \t]*(#.*)?$", re.MULTILINE)
_LISTED_SECTION = re.compile(_SECTION.pattern + r".*\n\s*[-*+] ", re.MULTILINE)
_COMMENT = re.compile(r"#+ |\s*<!--.*-->\s*$|```")
_ENTITY_TAG = r"(?:[be]_)?(?:ENAMEX|TIMEX[23]?|NUMEX|NE|PHI)\b"
_SGML = re.compile(
    rf"(?is)\s*<(?!{_ENTITY_TAG})(?:[?!]|\w+[^<>]*>\s*[<\n]).*<{_ENTITY_TAG}[^<>]*\btype=[^<>]*[^/]>[^<]"
)
_STRUCTURE = re.compile(
    rf"(?is)<(DOC(?:NO|ID|TYPE)|STORYID|SLUG|NWORDS|DD|AN|SO|CO|IN|G)\b[^<>]*>[^<]*</\1>|<(?!/?{_ENTITY_TAG})[\w/?!][^<>]*>"
)
_BREAK = "\ufdd2"  # a noncharacter, in place of such a tag


def _read_examples(examples: Iterable[tuple[int, str]], file: str, markup: Markup, note: str) -> RawCorpus:
    raw = RawCorpus(file, notes=[note])
    for line, example in examples:
        text, spans, error = markup.parse(example)
        raw.texts.append(AnnotatedText(text, spans, Place(line), convention="characters", error=error))
    return raw


def _markup(file: DataFile) -> Markup | None:
    if "##" in file.head and _LISTED_SECTION.search(file.head):
        return Markup(MARKDOWN, Counter())
    if not any(sign in file.head for sign in "[{<"):
        return None
    lines = file.head.split("\n")
    markup = find_markup([line for line in lines if line.strip() and not _COMMENT.match(line)])
    if markup and not (markup.style is MARKDOWN and "\t" not in file.head):
        # Features in columns, and brackets among words with tags, can look like markup.
        layout, rows = Layout(lines), [line for line in lines if line.strip()]
        words = (
            layout.width
            if layout.separator == " "
            else max(len(" ".join(row).split()) - len(row) for row in layout.rows or [[]])
        )
        is_grouped = (
            "\n\n" in file.head.strip() and len(layout.rows) > 0.9 * min(len(rows), 400) and words < 5
        )
        if (
            (layout.separator_fits and layout.entity_columns)
            or (is_grouped and len(rows) > 10)
            or find_separator(lines)
        ):
            return None
    return markup


def _read_lines(file: DataFile, options: ReadOptions) -> RawCorpus:
    """Beside the marked text, tabs may part an id or an intent."""
    markup = _markup(file) or Markup(MARKDOWN, Counter())
    examples = [(number, line.split("\t")) for number, line in _listed_examples(file)]
    width = Counter(len(cells) for _, cells in examples).most_common(1)[0][0] if examples else 1
    rows = [cells for _, cells in examples if len(cells) == width][:2000]
    marked = [at for at in range(width) if width == 1 or markup.style.found([cells[at] for cells in rows])]
    texts = (
        (number, "\n\n".join(cells[at] for at in marked) if len(cells) == width else " ".join(cells))
        for number, cells in examples
        if len(cells) == width or markup.style.found(cells) or number > examples[0][0]  # else a title
    )
    columns = f", in column {' and '.join(str(at + 1) for at in marked)}" * (width > 1)
    return _read_examples(
        texts, file.name, markup, f"an example a line, with {markup.style.example}{columns}"
    )


def _read_sgml(file: DataFile, options: ReadOptions) -> RawCorpus:
    """Other tags end a sentence. Where a document has none, as in OntoNotes, each line is one."""
    raw, markup, line = RawCorpus(file.name, notes=["SGML with inline entities"]), Markup(XML, Counter()), 1
    source = re.sub(r"(?i)<(b|(e))_(?=\w+ex\b)", lambda tag: "</" if tag[2] else "<", unix_lines(file.text))
    for document in re.split(r"(?i)(?=<(?:DOC|RECORD)[\s>])", source):
        text, spans, error = markup.parse(
            _STRUCTURE.sub(lambda tag: _BREAK + "\n" * tag[0].count("\n"), document)
        )
        lines = [(match.start(), number) for number, match in enumerate(re.finditer("(?m)^", text), line)]
        breaks = [match.start() for match in re.finditer(_BREAK, text)]
        has_structure = _BREAK in text.strip(_BREAK + " \t\n") or len(breaks) > 3
        text = re.sub(f"[{_BREAK}\n]" if has_structure else _BREAK, " ", text)
        item = AnnotatedText(text, spans, Place(line), {}, lines, convention="characters", error=error)
        item.sentence_starts = breaks if has_structure else list(dict(lines))
        raw.texts += [item] * bool(item.text.strip())
        line += document.count("\n")
    return raw


def _listed_examples(file: DataFile) -> Iterator[tuple[int, str]]:
    is_example = True
    for number, line in enumerate(file.lines, 1):
        if section := _SECTION.match(line):
            is_example = section[1] == "intent"
        elif is_example and line.strip() and not _COMMENT.match(line):
            yield number, _without_bullet(line)


def _without_bullet(line: str) -> str:
    bullet = _BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].strip()


def _rasa_examples(file: DataFile) -> Iterator[tuple[int, str]]:
    """Those of intents. Synonyms, patterns and lookup tables have `examples` too, but no sentences."""
    import yaml

    try:
        root = yaml.compose(file.text, yaml.BaseLoader)  # nodes know their lines, and nothing is constructed
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = (
            getattr(error, "problem_mark", None),
            getattr(error, "problem", "too deep or odd a value"),
        )
        raise FileError(
            file.name, mark and mark.line + 1, f"this is not valid YAML ({cause}). Mend it."
        ) from None
    seen = set()  # an alias repeats a node

    def fields(node: Any) -> dict[str, Any]:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}

    def items(node: Any) -> list[Any]:
        is_new = id(node) not in seen
        seen.add(id(node))
        return node.value if is_new and isinstance(node, yaml.SequenceNode) else []

    for block in map(fields, items(fields(root).get("nlu"))):
        examples: Any = block.get("examples") if "intent" in block else None
        if isinstance(examples, yaml.ScalarNode) and id(examples) not in seen:
            first = examples.start_mark.line + 1 + (examples.style == "|")
            lines = enumerate(examples.value.split("\n"), first)
            yield from ((number, _without_bullet(line)) for number, line in lines if _BULLET.match(line))
        for example in items(examples):
            if isinstance(text := fields(example).get("text", example), yaml.ScalarNode):
                yield text.start_mark.line + 1 + (text.style == "|"), text.value.strip()


RASA = Format(
    "inline",
    lambda file: "nlu:" in file.head and _NLU.search(file.head),
    lambda file, options: _read_examples(
        _rasa_examples(file), file.name, Markup(MARKDOWN, Counter()), "Rasa's examples of intents"
    ),
)
SGML = Format("inline", lambda file: _SGML.match(file.head), _read_sgml)
INLINE = Format("inline", _markup, _read_lines)
