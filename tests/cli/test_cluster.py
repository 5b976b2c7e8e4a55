"""`predict` on a Dask cluster, which the tests start on the loopback address."""

import os
import shutil
import signal

import pytest

from spacy_bilstm.prediction import cluster, journal
from tests.cli.helpers import contents, messages
from tests.helpers import bilstm

distributed = pytest.importorskip("distributed")
LOCAL = {
    "host": "127.0.0.1",
    "threads_per_worker": 1,
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}


@pytest.fixture(scope="module")
def address():
    settings = {"processes": False, "protocol": "tcp://", **LOCAL}
    with distributed.LocalCluster(n_workers=1, **settings) as started:
        yield started.scheduler_address


def outputs(folder):
    return {k: v for k, v in contents(folder).items() if k != journal.NAME}


def test_a_rerun_redoes_what_is_stale_and_says_what_a_local_run_says(
    address, saved, write, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(saved("cbow_textcat"), "model")
    first = write("in/a.csv", "id,text\n1,I love it\n2,\n")
    write("in/b.csv", "id,text\n3,It broke\n")
    write("in/README.md", "About these texts")

    def n_skipped(*options):
        arguments = ["predict", "-m", "model", "in", "--format=conllu", *options, "-o"]
        told = messages(*arguments, "out", "--scheduler", address).split("\n")
        n = int(told.pop(0).split()[1]) if told[0].startswith("Skipping") else 0
        assert "\n".join(told) == messages(*arguments, "local")
        assert told[0] == "Read in: 3 texts"
        assert sum("skipped 1" in line for line in told) == 2
        assert outputs(tmp_path / "out") == outputs(tmp_path / "local")
        return n

    assert n_skipped() == 0
    written = os.stat("out/a.csv.conllu").st_mtime_ns
    assert n_skipped() == 2
    assert os.stat("out/a.csv.conllu").st_mtime_ns == written

    before = first.stat()
    first.write_text(first.read_text().replace("love", "hate"))
    os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert n_skipped() == 1
    os.unlink("out/a.csv.conllu")
    write("out/b.csv.conllu", "from another run")
    assert n_skipped() == 0
    shutil.rmtree("model")
    shutil.copytree(saved("bilstm_textcat"), "model")
    assert n_skipped() == 0
    assert n_skipped("--top", 2) == 0
    assert n_skipped("--top", 2, "--text-column", "text") == 0


def test_each_bad_file_is_named_and_the_others_are_finished(
    address, saved, write, tmp_path
):
    for name, end in {"a": "broken", "b": "", "c": "broken"}.items():
        write(f"in/{name}.jsonl", '{"text": "fine"}\n' * 3000 + end)
    arguments = ["predict", "-m", saved("cbow_textcat"), tmp_path / "in", "-o"]
    told = bilstm(*arguments, tmp_path / "out", "--scheduler", address, fails=True)
    assert all(f"{name}.jsonl, line 3001" in told for name in "ac")
    assert list(outputs(tmp_path / "out")) == ["b.jsonl"]


def test_it_says_that_it_waits_for_workers_and_survives_a_dying_one(
    saved, write, tmp_path, monkeypatch
):
    write("in/a.txt", "I love this kettle\n" * 3000)
    arguments = ["predict", "-m", saved("cbow_textcat"), tmp_path / "in", "-o"]
    bilstm(*arguments, tmp_path / "local")
    killed = tmp_path / "killed"

    class DieInTheMiddleOfAFile(distributed.WorkerPlugin):
        def setup(self, worker):
            from spacy_bilstm.prediction import local

            def chunks(items, original=local.chunks):
                for i, chunk in enumerate(original(items)):
                    if i == 2 and not killed.exists():
                        killed.touch()
                        os.kill(os.getpid(), signal.SIGKILL)
                    yield chunk

            local.chunks = chunks

    with distributed.LocalCluster(n_workers=0, **LOCAL) as started:
        with distributed.Client(started) as client:
            client.register_plugin(DieInTheMiddleOfAFile())

        def start_a_worker_when_asked(_, message):
            if "has no workers" in message:
                started.scale(1)

        monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.1)
        monkeypatch.setattr(cluster.Messages, "tell", start_a_worker_when_asked)
        bilstm(*arguments, tmp_path / "out", "--scheduler", started.scheduler_address)
    assert killed.exists()
    assert outputs(tmp_path / "out") == outputs(tmp_path / "local")
