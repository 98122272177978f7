"""INCEpTION and WebAnno export a document once for each annotator, as annotation/DOCUMENT/ANNOTATOR.tsv."""

from pathlib import PurePath

from chaintag.data_utils.corpus import OUTSIDE, UNLABELLED
from chaintag.data_utils.formats.raw import RawCorpus
from chaintag.errors import FileError
from chaintag.wording import counted


def one_version_each(parts: list[RawCorpus], left_out: dict[str, list[str]]) -> list[RawCorpus]:
    """Of a document's versions, the only annotated one. Versions that disagree are a question."""
    documents: dict[tuple[PurePath, str], list[RawCorpus]] = {}
    for part in parts:
        if (folder := PurePath(part.file).parent).parent.name == "annotation":
            documents.setdefault((folder, "".join(part.tokens)), []).append(part)
    with_text = {folder for folder, text in documents if text}
    unused = set()
    for (folder, text), versions in documents.items():
        annotated = [part for part in versions if _tagged(part)]
        if any(part.tags != annotated[0].tags for part in annotated):
            shown = ", ".join(
                f"{PurePath(p.file).stem} ({counted(_tagged(p), 'tagged token')})" for p in annotated
            )
            message = (
                f"this document is not curated, and its annotators disagree: {shown}. Curate it and export "
                "again, or unzip the export and keep one annotator's file in each folder of annotation/."
            )
            raise FileError(folder, None, message)
        kept = (annotated or versions)[0] if text or folder not in with_text else None
        for part in (part for part in versions if part is not kept):
            unused.add(id(part))
            name = "/".join(PurePath(part.file).parts[-3:])
            left_out.setdefault("an empty or equal version of a document", []).append(name)
    return [part for part in parts if id(part) not in unused]


def _tagged(part: RawCorpus) -> int:
    return sum(tag not in (OUTSIDE, UNLABELLED, "_", "-") for tag in part.tags)
