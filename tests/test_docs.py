"""Run the code in the README and the manual.

A page's `python` and `sh` blocks run in order, in one folder that has the examples
and the configs. A `bash` block is only shown: it installs, or needs other data.
"""

import re
import shlex
import shutil

import pytest
from spacy.cli import app
from typer.testing import CliRunner

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
BRIEF = ["--training.max_steps", "10", "--training.eval_frequency", "10"]


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if BLOCK.search(p.read_text())],
    ids=lambda path: path.name,
)
def test_code_runs(page, tmp_path, monkeypatch):
    for name in ("examples", "configs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, str(page), "exec"), namespace)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = shlex.split(line, comments=True)
            if words[0] == "mkdir":
                (tmp_path / words[-1]).mkdir()
                continue
            assert words[:3] == ["python", "-m", "spacy"]
            extra = BRIEF * (words[3] == "train")
            result = CliRunner().invoke(app, words[3:] + extra, catch_exceptions=False)
            assert result.exit_code == 0, line + result.output


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
