import re
import shutil
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("page", "expected"),
    [("tagging.md", "Paris LOC 0."), ("evaluation.md", "all types"), ("redaction.md", "[PATIENT_ID_1]")],
)
def test_the_python_examples_run(page, expected, hmm_folder, tmp_path, monkeypatch, capsys):
    shutil.copytree(hmm_folder, tmp_path / "saved")
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        exec(example, {})
    assert expected in capsys.readouterr().out
