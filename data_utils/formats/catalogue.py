"""Every format, in the order in which they are asked whether a file is theirs."""

from chaintag.data_utils.formats import (
    columns,
    inline,
    json_files,
    record_sheets,
    sentence_lines,
    spreadsheets,
    standoff,
    treebanks,
    unsupported,
    webanno,
)
from chaintag.data_utils.formats.data_file import DataFile
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.data_utils.options import ReadOptions

# Those with the surest signs come first. Columns take what is left.
CATALOGUE = (
    standoff.BRAT,
    sentence_lines.PARALLEL,
    inline.RASA,
    inline.SGML,
    unsupported.UNSUPPORTED,
    json_files.JSON,
    json_files.PYTHON,
    webanno.WEBANNO,
    standoff.PUBTATOR,
    treebanks.CONLL2012,
    record_sheets.RECORD_SHEET,
    inline.INLINE,
    sentence_lines.TAGS_AFTER_TAB,
    treebanks.CONLLU,
    spreadsheets.TOKEN_SHEET,
    sentence_lines.SLASH,
    columns.COLUMNS,
)


def read_file(file: DataFile, options: ReadOptions) -> RawCorpus:
    """Of the formats that --input-format allows, the last reads whatever the others do not recognise."""
    if not file.labels and (not file.text or file.text.isspace()):
        return RawCorpus(file.name)
    *others, last = (each for each in CATALOGUE if options.input_format in (None, each.name))
    return next((each for each in others if each.recognises(file)), last).read(file, options)
