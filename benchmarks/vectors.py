"""Loading word vectors: the first load against gensim, and later loads from the cache."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import Table, existing, make_parser, peak_memory_mb, pin_to_cores, timed

# gensim has no build for Python 3.14, so it runs in an interpreter of its own.
GENSIM = """
import json, sys, time
import numpy as np
from gensim.models import KeyedVectors

start = time.perf_counter()
vectors = KeyedVectors.load_word2vec_format(sys.argv[1], no_header=sys.argv[2] == "False")
print(json.dumps([time.perf_counter() - start, vectors.key_to_index]))
np.save(sys.argv[3], vectors.vectors)
"""


def load_in_new_process(path: Path) -> None:
    code = "import sys; from chaintag.glove import load_vectors; load_vectors(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, path], check=True)


def main() -> None:
    parser = make_parser(__doc__, data=False, vectors=True)
    parser.add_argument("--file", default="glove.6B.100d.txt", help="a text file in the --vectors folder")
    parser.add_argument("--gensim-python", required=True, help="an interpreter with gensim")
    args = parser.parse_args()
    path = existing(args.vectors / args.file)
    pin_to_cores(1)
    with path.open("rb") as file:
        has_header = len(file.readline().split()) == 2
        while file.read(1 << 20):  # both loaders find the file in the system's page cache
            pass

    table = Table(f"Loading {path.name}, one core; chaintag's times include starting Python")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CHAINTAG_CACHE"] = cache
        first, _ = timed(lambda: load_in_new_process(path))
        table.add("chaintag, first load", first, "s")
        table.add("chaintag, peak memory", peak_memory_mb(children=True), "MB")
        table.add("chaintag, later loads", timed(lambda: load_in_new_process(path), 3)[0], "s", at_most=1)

        from chaintag.glove import load_vectors

        saved = Path(cache, "gensim.npy")
        command = [args.gensim_python, "-c", GENSIM, path, str(has_header), saved]
        seconds, peer_rows = json.loads(subprocess.check_output(command))
        peer = np.load(saved)
        table.add("gensim, load_word2vec_format", seconds, "s")
        table.add("first load against gensim", seconds / first, "x", at_least=2)
        ours = load_vectors(path)
        differing = sum(
            word not in ours.rows or bool((ours.matrix[ours.rows[word]] != peer[row]).any())
            for word, row in peer_rows.items()
        )
        table.add("words whose vector differs from gensim's", differing, at_most=0)


if __name__ == "__main__":
    main()
