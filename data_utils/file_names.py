"""What a name says about a file in a folder or an archive: that it is no data, or half of a pair."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

NOT_DATA = "no data, by its name"
_NEVER_TEXT = re.compile(
    r"[.~].*|(readme|licen[cs]e|copying|changelog)(\..*)?|.*(\.bak|~)"
    r"|__macosx|__pycache__|_success|_(common_)?metadata|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)
# Notes, and what brat, Hugging Face, Rasa and the releases of ATIS and SNIPS keep beside the data.
_NEVER_TAGGED = re.compile(
    r".*\.(md|conf)|dataset_(infos?|dict)\.json|(config|domain|rules|stories)\.ya?ml|(intent|slot)_label\.txt",
    re.IGNORECASE,
)
_PROJECT = re.compile(r"exportedproject[0-9]*\.json")
_PARALLEL = re.compile(r"(.*\.|)(words|tags)(\.txt(?:\.gz|\.zst)?)")
_SEQUENCES = re.compile(r"(.*[._-]|)seq\.(?:in|out)((?:\.gz|\.zst)?)")


def is_data(name: str, prose: bool = False) -> bool:
    """Whether a file or folder of this name may hold tagged data; with `prose`, any text."""
    return not (_NEVER_TEXT.fullmatch(name) or (not prose and _NEVER_TAGGED.fullmatch(name)))


def parallel_files(path: Path, exists: Callable[[Path], bool] = Path.exists) -> tuple[Path, Path] | None:
    """`NAME.words.txt` and `NAME.tags.txt`, given either of them."""
    match = _PARALLEL.fullmatch(path.name)
    if not match:
        return None
    words, tags = (path.with_name(f"{match[1]}{part}{match[3]}") for part in ("words", "tags"))
    return (words, tags) if match[1] or (exists(words) and exists(tags)) else None


def file_pair(path: Path, exists: Callable[[Path], bool] = Path.exists) -> tuple[Path, Path] | None:
    """The file of the text and the file of its labels, given either of them."""
    if match := _SEQUENCES.fullmatch(path.name):
        words, tags = (path.with_name(f"{match[1]}seq.{part}{match[2]}") for part in ("in", "out"))
        return words, tags
    if path.suffix in (".txt", ".ann") and all(map(exists, (path.with_suffix(s) for s in (".txt", ".ann")))):
        return path.with_suffix(".txt"), path.with_suffix(".ann")
    return parallel_files(path, exists)


def fold_pairs(files: Sequence[Path]) -> tuple[list[Path], dict[Path, str]]:
    """The files to read, with a pair under the name of its text; and why each other one is left out."""
    present = set(files)
    brat_folders = {file.parent for file in files if file.suffix == ".ann"}
    kept: dict[Path, None] = {}
    left_out = _unused_in_projects(files)
    for file in (file for file in files if file not in left_out):
        if pair := file_pair(file, present.__contains__):
            kept[pair[0]] = None
        elif file.suffix == ".txt" and file.parent in brat_folders:
            left_out[file] = "a text without its .ann"
        elif file.name.endswith("label") and file.with_name(f"{file.name[:-5]}seq.in") in present:
            left_out[file] = "labels of whole sentences"
        else:
            kept[file] = None
    return list(kept), left_out


def _unused_in_projects(files: Sequence[Path]) -> dict[Path, str]:
    """INCEpTION exports a document several times. Its curated version counts, or else the annotators'."""
    unused = {}
    roots = {file.parent for file in files if _PROJECT.fullmatch(file.name)}
    versions = [file for file in files if file.parent.parent.name in ("annotation", "curation")]
    curated = {file.parent for file in versions if file.parent.parent.name == "curation"}
    counting = {
        file
        for file in versions
        if file.stem != "INITIAL_CAS"
        if file.parent in curated or file.parents[2] / "curation" / file.parent.name not in curated
    }
    for file in sorted(
        {*versions, *(file for file in files if not roots.isdisjoint(file.parents))} - counting
    ):
        unused[file] = "INCEpTION's own files, and further versions of a document"
    return unused
