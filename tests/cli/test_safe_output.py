"""No command harms an input or an earlier output."""

import errno
import os
import sys
from functools import partial
from pathlib import Path

import pytest
from spacy.cli import app

from spacy_bilstm.errors import InputError
from spacy_bilstm.output import atomic_path
from tests.cli.helpers import contents
from tests.helpers import bilstm

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev")


@pytest.fixture
def files(write, tmp_path, monkeypatch):
    write("new/data/a.csv", "text\nnew\n")
    write("data/a.csv", "text\nold\n")
    monkeypatch.chdir(tmp_path)


def redirected(monkeypatch, capsys, arguments, **streams):
    """Run a command that fails, with real files as its streams. Return its message."""
    with monkeypatch.context() as patch:
        for name, stream in streams.items():
            patch.setattr(sys, name, stream)
        with pytest.raises(SystemExit, match="1"):
            app(["bilstm", *map(str, arguments)])
    return capsys.readouterr().err


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    "arguments",
    [
        "new data -o .",
        "data new -o .",
        "new data/a.csv -o .",
        "new -o alias",
        "links -o data/a.csv",
        "data -o hard.csv",
    ],
)
def test_no_output_replaces_any_input(saved, tmp_path, arguments):
    os.symlink("new", "alias")
    os.mkdir("links")
    os.symlink("../data/a.csv", "links/b.csv")
    os.link("data/a.csv", "hard.csv")
    before = contents(tmp_path)
    command = ["predict", "-m", saved("cbow_textcat"), *arguments.split()]
    assert "would overwrite" in bilstm(*command, fails=True)
    assert contents(tmp_path) == before


def test_no_output_goes_into_the_model(saved):
    model = saved("cbow_textcat")
    options = ["-o", model / "meta.json", "--format", "jsonl"]
    assert "would overwrite" in bilstm("predict", "-m", model, *options, fails=True)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("arguments", "modes"),
    [
        ("-o data/a.csv", {"stdin": "r"}),
        ("new - -o .", {"stdin": "r"}),
        ("data", {"stdout": "a"}),
        ("", {"stdin": "r", "stdout": "a"}),
    ],
)
def test_a_file_behind_a_stream_counts_too(
    saved, monkeypatch, capsys, request, arguments, modes
):
    streams = {name: Path("data/a.csv").open(mode) for name, mode in modes.items()}  # noqa: SIM115
    for stream in streams.values():
        request.addfinalizer(stream.close)
    command = ["predict", "-m", saved("cbow_textcat"), *arguments.split()]
    assert "would overwrite" in redirected(monkeypatch, capsys, command, **streams)
    assert Path("data/a.csv").read_text() == "text\nold\n"


@needs_linux
@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("mode", ["ab", "wb"])
def test_a_descriptor_is_added_to(saved, mode):
    with open("all.csv", mode, buffering=0) as file:
        # /dev/stdout is such a link.
        os.symlink(f"/proc/self/fd/{file.fileno()}", "stdout")
        file.write(b"before\n")
        bilstm("predict", "-m", saved("cbow_textcat"), "data", "-o", "stdout")
        with atomic_path(Path(f"/dev/fd/{file.fileno()}")) as draft:
            draft.write_text("between\n")
        file.write(b"after\n")
    lines = Path("all.csv").read_text().splitlines()
    firsts = [line.split(",")[0] for line in lines]
    assert firsts == ["before", "text", "old", "between", "after"]


@needs_linux
@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("format", ["csv", "xlsx", "spacy"])
def test_a_full_device_is_named(saved, monkeypatch, capsys, format):
    command = ["predict", "-m", saved("cbow_textcat"), "data", "--format", format]
    told = bilstm(*command, "-o", "/dev/full", fails=True)
    assert "Can't write /dev/full: No space left" in told
    with open("/dev/full", "w") as full:
        told = redirected(monkeypatch, capsys, command, stdout=full)
    assert "Can't write standard output: No space left" in told


def test_a_full_disk_names_the_output_and_keeps_the_earlier_one(write, tmp_path):
    path = write("a.csv", "earlier")
    with pytest.raises(InputError, match=r"a\.csv: No space"), atomic_path(path):
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(tmp_path) == {"a.csv": b"earlier"}


def test_the_work_on_files_grows_in_step_with_their_number(
    saved, write, tmp_path, monkeypatch
):
    """It counts the files that are looked at, in listings and one by one."""
    model = saved("cbow_textcat")
    looks, list_folder = [], os.listdir

    def counted(call, path=".", **settings):
        looks.append(1 if "stat" in call.__name__ else len(list_folder(path)))
        return call(path, **settings)

    for name in ("scandir", "listdir", "stat", "lstat"):
        monkeypatch.setattr(os, name, partial(counted, getattr(os, name)))

    def count(n_files):
        for i in range(n_files):
            folder = write(f"in{n_files}/{i}.txt", "a text").parent
        looks.clear()
        bilstm("predict", "-m", model, folder, "-o", tmp_path / f"out{n_files}")
        return sum(looks)

    count(1)
    one, some, many = count(2), count(22), count(202)
    assert many - one < 11 * (some - one)
