import json
import shutil
import zipfile
from importlib.metadata import distribution

import pytest
import spacy
from spacy.cli.package import package
from spacy.util import load_config, load_model_from_config, registry

from tests.helpers import ROOT, python

ENTRY_POINTS = distribution("spacy-bilstm").entry_points


@pytest.mark.parametrize(
    "name",
    [
        "architectures",
        "scorers",
        "readers",
        "batchers",
        "loggers",
        "callbacks",
        "factories",
    ],
)
def test_each_registered_name_has_an_entry_point(name):
    for entry_point in ENTRY_POINTS:
        entry_point.load()
    registered = getattr(registry, name).get_all()
    ours = {k for k, v in registered.items() if v.__module__.startswith("spacy_bilstm")}
    assert ours == ENTRY_POINTS.select(group=f"spacy_{name}").names


@pytest.mark.parametrize(
    "name", ["tagger", "ner", "textcat", "textcat_multilabel", "cbow"]
)
def test_add_pipe_has_the_defaults_of_the_config(name):
    config = load_config(ROOT / "configs" / f"{name}.cfg")
    filled = load_model_from_config(config, auto_fill=True).config
    [(factory, settings)] = filled["components"].items()
    nlp = spacy.blank("en")
    nlp.add_pipe(factory)
    assert nlp.config["components"][factory]["model"] == settings["model"]


def test_other_pipelines_import_almost_nothing_of_ours():
    code = (
        "import sys, spacy, torch; n = torch.get_num_threads(); spacy.blank('en');"
        "assert n == torch.get_num_threads(); print(*sys.modules)"
    )
    modules = python("-c", code).split()
    assert "spacy_bilstm.pipeline.factories" in modules
    assert not {"numba", "sklearn", "spacy_bilstm.models"} & set(modules)


def test_a_packaged_model_requires_the_plugin_and_loads(saved, trained, tmp_path):
    package(
        saved("bilstm_tagger"), tmp_path, name="demo", version="1.0", create_sdist=False
    )
    folder = tmp_path / "en_demo-1.0"
    [requirement] = json.loads((folder / "meta.json").read_text())["requirements"]
    assert requirement.replace("_", "-").startswith("spacy-bilstm>=")
    # Installing the package is what copies this file.
    shutil.copy(folder / "meta.json", folder / "en_demo")
    code = "import en_demo; print(*(t.tag_ for t in en_demo.load()('A dog barks')))"
    expected = [token.tag_ for token in trained("bilstm_tagger")("A dog barks")]
    assert python("-c", code, cwd=folder).split() == expected


def test_the_wheel_has_every_file(tmp_path):
    for name in ("spacy_bilstm", "configs"):
        shutil.copytree(
            ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        path.relative_to(tmp_path)
        .as_posix()
        .replace("configs/", "spacy_bilstm/configs/")
        for path in tmp_path.glob("*/**/*")
        if path.is_file()
    }
    python("-m", "build", "--wheel", "--no-isolation", cwd=tmp_path)
    [wheel] = tmp_path.glob("dist/*.whl")
    assert expected <= set(zipfile.ZipFile(wheel).namelist())
