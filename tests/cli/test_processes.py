"""`predict` on several processes, and when one is stopped."""

import os
import signal
import subprocess
import sys
import time

import conllu
import psutil
import pytest

from spacy_bilstm.prediction import inputs, job, local
from tests.cli.helpers import contents
from tests.helpers import EXAMPLES, bilstm


def wait_until(is_done):
    deadline = time.monotonic() + 120
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_processes_and_memory_zones_change_nothing(saved, monkeypatch):
    arguments = ["predict", "-m", saved("bilstm_encoder"), EXAMPLES / "train.iob"]
    expected = bilstm(*arguments)
    monkeypatch.setattr(inputs, "CHUNK_ITEMS", 3)
    monkeypatch.setattr(job, "MAX_NEW_STRINGS", -1)
    assert bilstm(*arguments, "--n-process", 2) == expected
    assert len(conllu.parse(expected)) == 40


def test_one_pool_serves_all_files_up_to_a_bad_one(saved, write, tmp_path, monkeypatch):
    for i in range(20):
        write(f"in/{i:02}.jsonl", f'{{"text": "kettle {i}"}}\n' * (i % 3 + 1))
    write("in/last.jsonl", '{"text": "fine"}\n' * 3000 + "broken\n")
    pools = []

    class Pool(local.ProcessPoolExecutor):
        def __init__(self, *arguments, **settings):
            super().__init__(*arguments, **settings)
            pools.append(self)

    monkeypatch.setattr(local, "ProcessPoolExecutor", Pool)
    arguments = ["predict", "-m", saved("cbow_textcat"), tmp_path / "in", "--n-process"]
    for n in (1, 2):
        assert "line 3001" in bilstm(*arguments, n, "-o", tmp_path / str(n), fails=True)
    assert len(pools) == 1
    assert len(contents(tmp_path / "1")) == 20
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def die(items):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_dead_worker_is_reported_with_its_file(saved, write, monkeypatch):
    class Pool(local.ProcessPoolExecutor):
        def submit(self, _, chunk):
            return super().submit(die, chunk)

    monkeypatch.setattr(local, "ProcessPoolExecutor", Pool)
    source = write("a.txt", "one\n")
    model = saved("cbow_textcat")
    told = bilstm("predict", "-m", model, source, "--n-process", 2, fails=True)
    assert f"died while making standard output from {source}" in told


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_the_earlier_output_and_no_worker(
    saved, write, tmp_path, stop
):
    output = write("a.jsonl", "earlier")
    arguments = ["predict", "-m", saved("cbow_textcat"), "-o", output]
    command = [sys.executable, "-m", "spacy", "bilstm", *arguments, "--n-process", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(b"a text\n" * 20_000)
        process.stdin.flush()
        parent = psutil.Process(process.pid)
        wait_until(lambda: sum(map(len, contents(tmp_path).values())) > 1000)
        workers = parent.children(recursive=True)
        process.send_signal(stop)
        assert process.wait(30) != 0
    assert len(workers) >= 2
    wait_until(lambda: not any(map(is_running, workers)))
    assert output.read_text() == "earlier"
    if stop == signal.SIGKILL:
        assert len(contents(tmp_path)) == 2
        bilstm(*arguments, stdin="again")
    assert list(tmp_path.iterdir()) == [output]
