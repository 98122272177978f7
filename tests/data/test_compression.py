import json
from compression import zstd

import pytest

from chaintag import ChaintagError
from chaintag.cli.main import main
from chaintag.data_utils.sources import read_bytes
from chaintag.glove import load_vectors
from chaintag.model.tagging.documents import named_format

CORPUS = "Zoë\tB-PER\nsings\tO\n\nLima\tB-LOC\nsleeps\tO\n\n".encode()


def test_convert_reads_and_writes_zst(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.conll.ZST").write_bytes(zstd.compress(CORPUS[:9]) + zstd.compress(CORPUS[9:]))
    assert main(["convert", "a.conll.ZST", "b.jsonl.zst"]) == 0
    first = zstd.decompress((tmp_path / "b.jsonl.zst").read_bytes()).splitlines()[0]
    assert json.loads(first)["tokens"] == ["Zoë", "sings"]
    assert main(["convert", "b.jsonl.zst", "c.words.txt.zst"]) == 0
    assert zstd.decompress((tmp_path / "c.tags.txt.zst").read_bytes()) == b"B-PER O\nB-LOC O\n"
    assert named_format(tmp_path / "b.JSONL.zst") == "json"


def test_a_long_window_is_read(tmp_path):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(CORPUS) + packer.flush()
    with pytest.raises(zstd.ZstdError, match="memory"):
        zstd.decompress(packed)
    (tmp_path / "a.zst").write_bytes(packed)
    assert read_bytes(tmp_path / "a.zst") == CORPUS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.zst", zstd.compress(CORPUS)[:-5], "no whole zstd file"),
        ("a.zst", CORPUS, "no whole zstd file"),
        ("a.conll", zstd.compress(CORPUS), "without .zst in its name"),
        ("a.zst", zstd.compress(b"\n" * 1_000_000) * 100, "unpacks to more than"),
    ],
    ids=["cut", "plain", "unnamed", "bomb"],
)
def test_a_faulty_file_gets_a_message(name, content, message, tmp_path, capsys):
    (tmp_path / name).write_bytes(content)
    assert main(["check", str(tmp_path / name)]) == 2
    assert message in capsys.readouterr().err


def test_word_vectors(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINTAG_CACHE", str(tmp_path / "cache"))
    packed = zstd.compress(b"paris 1 2\nlima 3 4\n")
    (tmp_path / "v.vec.zst").write_bytes(packed)
    vectors = load_vectors(tmp_path / "v.vec.zst")
    assert (vectors.words, vectors.matrix.tolist()) == (["paris", "lima"], [[1, 2], [3, 4]])
    for damaged in (packed[:-3], b"paris 1 2\n"):
        (tmp_path / "v.vec.zst").write_bytes(damaged)
        with pytest.raises(ChaintagError, match="cut short or damaged"):
            load_vectors(tmp_path / "v.vec.zst")
