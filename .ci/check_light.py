"""Use the light install, in a folder with a neural model in saved/ and a classical one in hmm/."""

import json
import re
import subprocess
import sys
import urllib.request
from importlib.util import find_spec
from pathlib import Path

import chaintag

MOST_MEGABYTES = 300
TEXT = "Maria Lopez lives in Berlin."
COMMAND = str(Path(sys.executable).with_name("chaintag"))


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([COMMAND, *map(str, arguments)], input=TEXT, capture_output=True, text=True)


def served_sentences() -> object:
    with subprocess.Popen([COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(match[0] for line in server.stderr if (match := re.search(r"http://[\d.:]+", line)))
            body, headers = json.dumps({"text": TEXT}).encode(), {"Content-Type": "application/json"}
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open(urllib.request.Request(f"{url}/tag", body, headers), timeout=60) as answer:
                return json.load(answer)["sentences"]
        finally:
            server.terminate()


files = (path for path in Path(sys.prefix).rglob("*") if path.is_file() and not path.is_symlink())
megabytes = sum(path.stat().st_size for path in files) / 1e6
print(f"The light install, with pip and bytecode, is {megabytes:.0f} MB.")
assert megabytes < MOST_MEGABYTES
assert not any(map(find_spec, ("tensorflow", "keras", "numba", "scipy")))

tagger = chaintag.load("saved")
sentences = [sentence.to_json() for sentence in tagger.tag_text(TEXT)]
assert sentences[0]["entities"]
assert served_sentences() == sentences
assert "Berlin" in run("tag").stdout
assert tagger.mask(f"{TEXT} Use +44 20 7946 0958.", threshold=0.02).count("[") > 1

dev = Path(chaintag.__file__).parent / "data_utils" / "sample" / "dev.conll"
assert abs(tagger.evaluate(dev).f1 - tagger.info.scores["dev"]["f1"]) < 0.01
run("evaluate", "--html", "light.html").check_returncode()

for arguments, fix in [
    (["train", "--output", "new"], "pip install ."),
    (["train", "--output", "new", "--tagger", "crf"], '"./light[decoders]"'),
    (["tag", "--model", sys.argv[1]], "pip install ."),  # a model of format 1
    (["tag", "--model", "hmm"], '"./light[decoders]"'),
    (["tag", "--nbest", "2", "--output-format", "jsonl"], '"./light[decoders]"'),
]:
    refused = run(*arguments)
    assert refused.returncode == 2 and refused.stderr.rstrip().endswith(fix), (arguments, refused.stderr)
assert not list(Path().glob("new*"))
