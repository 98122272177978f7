"""Files that are no corpus, or one in a format that is not read: each is refused by its name."""

import re
from pathlib import PurePath

from chaintag.data_utils.formats.data_file import DataFile, Format
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.options import ReadOptions
from chaintag.errors import FileError

_NO_LABELS = "Give labelled data; in a folder of it, move this file elsewhere."
_EXPORT = "Export the labels as JSON, CoNLL or CSV."
_UNPACK = "Unpack it first."
_CONVERT = 'Convert it to JSON Lines such as {"text": "Ada left", "spans": [[0, 3, "PER"]]}.'
_AS_TSV = "Export it from INCEpTION as WebAnno TSV 3."
_SAVE = "Save it as .xlsx or CSV."

_BY_SUFFIX = {
    ".docx": f"a Word document. {_NO_LABELS}",
    ".odt": f"an OpenDocument text. {_NO_LABELS}",
    ".pptx": f"a presentation. {_NO_LABELS}",
    ".ods": f"an OpenDocument sheet. {_SAVE}",
    ".xlsb": f"a binary Excel workbook. {_SAVE}",
    ".numbers": f"a sheet of Numbers. {_SAVE}",
}
_BY_BYTES = {
    rb"%PDF-": f"a PDF document. {_NO_LABELS}",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP": f"an image. {_NO_LABELS}",
    rb"\xd0\xcf\x11\xe0": f"an old Office file, or one with a password. {_SAVE}",
    rb"\x1f\x8b": "a gzip file without .gz in its name. Add that, or unpack it.",
    rb"\x28\xb5\x2f\xfd": "a zstd file without .zst in its name. Add that, or unpack it.",
    rb"BZh[1-9]1AY|\xfd7zXZ": f"packed with bzip2 or xz. {_UNPACK}",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ][0 ]": f"a tar, 7z or RAR archive. {_UNPACK}",
    rb"SQLite format 3\0": f"an SQLite database. {_EXPORT} Prodigy does so with db-out.",
    rb"\x80[\x02-\x05][\x95\](}]": f"a Python pickle, which is never loaded. {_EXPORT}",
    rb"ARROW1|\xff\xff\xff\xff": "an Arrow table. Write it with Dataset.to_parquet or to_json.",
    rb"\xac\xed\0\x05": f"a serialized Java object, such as INCEpTION's own copy of a document. {_AS_TSV}",
    rb"\x93NUMPY": f"a NumPy array. {_EXPORT}",
}
_BY_TEXT = {
    r"\s*(?i:<!doctype html|<html[^>\n]*>\s*<)": "a web page. If it was a download, fetch the raw file.",
    r"(?s)\s*[<{\[].*(<infon key=|BioC\.dtd|\"infons\"\s*:)": "BioC. Download or save it as PubTator.",
    r"(?s)\s*(<.*<xmi:XMI|\{.*\"(%FEATURE_STRUCTURES|%TYPES|_referenced_fss)\")": f"a UIMA CAS. {_AS_TSV}",
    r"(?s)\s*<.*<(TEI|teiCorpus)\b": f"TEI XML. {_CONVERT}",
    r"(?s)\s*<.*<GateDocument\b": f"GATE XML. {_CONVERT}",
    r"(?s)\s*<.*<FoLiA\b": f"FoLiA XML. {_CONVERT}",
    r"\s*<\?xml\s|\s*<[\w:]+( [^>\n]*)?>(\s*\n\s*<[\w:]+[ >]|(<[\w:]+( [^>\n]*)?>){2})": f"XML. {_CONVERT}",
    r"\s*\{\s*\"cells\": \[\s*\{\s*\"(cell_type|attachments)\"": f"a Jupyter notebook. {_NO_LABELS}",
    r"version https://git-lfs": "a pointer of Git LFS. Fetch the data with git lfs pull.",
    r"(.*\n){0,5}\|.*\| *\n\|( *:?-{3,}:? *\|){2}": "a Markdown table. Save it as CSV or TSV.",
    r"\{\\rtf": "RTF. Save it as plain text.",
    r"(#.*\n|\s)*+\( ?(ROOT|TOP)? *\([A-Z][A-Z-]*\s+\(": "a treebank in brackets. Give it as word/TAG.",
    r"(\d+ \d+ *\n)?(\S+( -?\d\.\d[\de-]*){3,} *(\n|\Z)){2}": "a file of word vectors. Give it as --vectors.",
    r"T\d+\t\S+ \d+ \d+(;\d+ \d+)*\t": "brat's standoff without its text. Give NAME.ann beside NAME.txt.",
}
_ZIPPED_CAS = re.compile(r"\b(annotation|curation)[/\\][^/\\]+[/\\][^/\\]+\.zip$")


def refuse_binary(name: str, content: bytes) -> None:
    if _ZIPPED_CAS.search(name):
        raise FileError(name, None, f"this is a document of INCEpTION in UIMA's XMI. {_AS_TSV}")
    kinds = (kind for start, kind in _BY_BYTES.items() if re.match(start, content, re.DOTALL))
    if kind := _BY_SUFFIX.get(PurePath(name).suffix.lower()) or next(kinds, None):
        raise FileError(name, None, f"this is {kind}")


def _kind_of_text(file: DataFile) -> str | None:
    if {".yml", ".yaml"} & file.suffixes:
        if re.search(r"(?m)^type: *intent\b", file.head):
            return "Snips' YAML. Turn it into Snips' JSON with snips-nlu generate-dataset, and give that."
        return f"YAML without Rasa's nlu examples. {_NO_LABELS}"
    return next((kind for start, kind in _BY_TEXT.items() if re.match(start, file.head)), None)


def _refuse_text(file: DataFile, options: ReadOptions) -> RawCorpus:
    raise FileError(file.name, None, f"this is {_kind_of_text(file)}")


UNSUPPORTED = Format(None, _kind_of_text, _refuse_text)
