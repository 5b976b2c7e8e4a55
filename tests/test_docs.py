"""Run the code in the README and the manual.

A page's `python` and `sh` blocks run in order, in one folder that has the examples
and the configs. A `bash` block is only shown: it installs, or needs other data.
"""

import re
import shlex
import shutil

import pytest
import spacy
from spacy.cli import app
from spacy.training import Example
from typer.testing import CliRunner

from tests.helpers import ROOT, fit

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
BRIEF = ["--training.max_steps", "10", "--training.eval_frequency", "10"]


def save_stand_in_for_spacys_pipeline(path):
    """It has the components that the manual's recipe must keep or replace."""
    nlp = spacy.blank("en")
    tok2vec = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    nlp.add_pipe("tok2vec")
    nlp.add_pipe("tagger", config={"model": {"tok2vec": tok2vec}})
    nlp.add_pipe("parser", config={"model": {"tok2vec": tok2vec}, "min_action_freq": 1})
    gold = {
        "tags": ["X"] * 7,
        "heads": [1, 3, 3, 3, 5, 3, 3],
        "deps": ["det", "nsubj", "aux", "ROOT", "nummod", "dobj", "punct"],
    }
    doc = nlp.make_doc("The children were feeding two giraffes.")
    fit(nlp, [Example.from_dict(doc, gold)], 20)
    nlp.add_pipe("attribute_ruler").add([[{}]], {"POS": "X", "MORPH": "Aspect=Prog"})
    nlp.to_disk(path)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if BLOCK.search(p.read_text())],
    ids=lambda path: path.name,
)
def test_code_runs(page, tmp_path, monkeypatch):
    for name in ("examples", "configs"):
        shutil.copytree(ROOT / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    if 'spacy.load("en_core_web_sm"' in page.read_text():
        save_stand_in_for_spacys_pipeline(tmp_path / "en_core_web_sm")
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
