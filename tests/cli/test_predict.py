import csv
import io
import json
import os
import signal
import subprocess
import sys
import time

import conllu
import pytest

from spacy_bilstm.prediction import inputs, job
from tests.helpers import EXAMPLES, bilstm


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def test_text_gives_a_table_from_the_ready_pipeline():
    lines = bilstm("predict", "--text", "The dogs barked \x1b[2J").splitlines()
    assert lines[0].split() == ["WORD", "TAG", "POS", "MORPH", "LEMMA"]
    assert lines[3].split() == ["dogs", "NNS", "NOUN", "Number=Plur", "dog"]
    assert "\x1b" not in "".join(lines)


@pytest.mark.parametrize("format", job.FORMATS)
def test_every_component_in_every_format(saved, kind, format):
    options = ["--format", format, "--probabilities", "--unknown"]
    output = bilstm(
        "predict", "-m", saved(kind), *options, stdin="Maria saw a gnu.\n\n"
    )
    assert "gnu" in output
    assert "prob" in output.lower()
    assert "unknown" in output.lower()


def test_conllu_is_valid_and_marks_what_was_asked_for():
    text = "It's a  zorbflax.\tWe left.\n\n"
    first, second = conllu.parse(
        bilstm("predict", "--probabilities", "--unknown", stdin=text)
    )
    assert [token["form"] for token in first] == ["It", "'s", "a", "zorbflax", "."]
    assert first[0]["misc"]["SpaceAfter"] == "No"
    assert [token["form"] for token in first if "Unknown" in token["misc"]] == [
        "zorbflax"
    ]
    assert 0.5 < float(first[2]["misc"]["TagProb"]) <= 1
    assert (second.metadata["text"], second[1]["lemma"]) == ("We left.", "leave")


def test_conllu_input_keeps_its_other_columns(saved, write):
    text = "# id = 7\n1-2\tThe lake\t_\t_\t_\t_\t_\t_\t_\t_\n"
    text += "1\tThe\tthe\tX\t_\t_\t2\tdet\t_\tA=b\n"
    text += "2\tlake\tlake\t_\t_\t_\t0\troot\t_\t_\n\n"
    output = bilstm("predict", "-m", saved("bilstm_tagger"), write("a.conllu", text))
    expected = text.replace("X\t_", "DET\tDT").replace(
        "\tlake\t_\t_\t_", "\tlake\tNOUN\tNN\tNumber=Sing"
    )
    assert output == expected


def test_csv_keeps_rows_and_columns_and_runs_no_formula(saved, write, tmp_path):
    source = write(
        "a.csv", "id;Text;predicted_label\n007;=1+1;x\n-5;;y\n3;I love this kettle.;z\n"
    )
    bilstm("predict", "-m", saved("bilstm_textcat"), source, "-o", tmp_path / "b.csv")
    table = list(csv.DictReader(io.StringIO((tmp_path / "b.csv").read_text())))
    assert [[*row.values()][:3] for row in table] == [
        ["007", "'=1+1", "x"],
        ["-5", "", "y"],
        ["3", "I love this kettle.", "z"],
    ]
    assert table[2]["predicted_label_new"] == "positive"


def test_entities_have_offsets(saved, write):
    source = write(
        "a.jsonl", '{"id": [1], "text": "The train from Oslo arrived late."}\n'
    )
    [row] = records(bilstm("predict", "-m", saved("bilstm_ner"), source))
    assert row["id"] == [1]
    assert row["predicted_entities"] == [
        {"text": "Oslo", "label": "LOC", "start": 15, "end": 19}
    ]


def test_processes_and_memory_zones_change_nothing(saved, monkeypatch):
    arguments = ["predict", "-m", saved("bilstm_encoder"), EXAMPLES / "train.iob"]
    expected = bilstm(*arguments)
    monkeypatch.setattr(inputs, "CHUNK_ITEMS", 3)
    monkeypatch.setattr(job, "MAX_NEW_STRINGS", -1)
    assert bilstm(*arguments, "--n-process", 2) == expected
    assert len(conllu.parse(expected)) == 40


def test_files_with_other_columns_go_to_a_folder_but_not_to_one_csv(
    saved, write, tmp_path
):
    write("in/a.csv", "text,x\none,1\n")
    write("in/b.csv", "text,y\ntwo,2\n")
    arguments = ["predict", "-m", saved("cbow_textcat"), tmp_path / "in", "-o"]
    assert "different columns" in bilstm(*arguments, tmp_path / "all.csv", fails=True)
    bilstm(*arguments, tmp_path / "out")
    assert (tmp_path / "out" / "b.csv").read_text().startswith("text,y,predicted_label")


def test_an_interrupted_run_leaves_the_earlier_output(saved, write, tmp_path):
    output = write("out/a.jsonl", "earlier")
    command = [
        "-m",
        "spacy",
        "bilstm",
        "predict",
        "-m",
        saved("cbow_textcat"),
        "-o",
        output,
    ]
    with subprocess.Popen([sys.executable, *command], stdin=subprocess.PIPE) as process:
        while len(os.listdir(output.parent)) == 1 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) != 0
    assert [path.read_text() for path in output.parent.iterdir()] == ["earlier"]


def test_a_cluster_survives_a_dying_worker_and_skips_finished_files(
    saved, write, tmp_path
):
    distributed = pytest.importorskip("distributed")
    for i in range(6):
        write(
            f"in/{i}.txt", "".join(f"I love kettle {i} no. {j}\n" for j in range(4000))
        )
    arguments = ["predict", "-m", saved("bilstm_tagger"), tmp_path / "in", "-o"]
    bilstm(*arguments, tmp_path / "serial")
    out, killed = tmp_path / "out", tmp_path / "killed"

    def die_in_the_middle_of_a_file():
        """The first worker to write a chunk is killed before it finishes the file."""
        import pathlib

        from spacy_bilstm.prediction import local

        def chunks(items, original=local.chunks):
            for i, chunk in enumerate(original(items)):
                if i == 2 and not pathlib.Path(killed).exists():
                    pathlib.Path(killed).touch()
                    os.kill(os.getpid(), signal.SIGKILL)
                yield chunk

        local.chunks = chunks

    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as cluster:
        with distributed.Client(cluster) as client:
            client.run(die_in_the_middle_of_a_file)
        arguments += [out, "--scheduler", cluster.scheduler_address]
        bilstm(*arguments)
        assert killed.exists()
        actual, expected = (
            {path.name: path.read_text() for path in folder.iterdir()}
            for folder in (out, tmp_path / "serial")
        )
        assert actual == expected
        (out / "0.txt.conllu").write_text("finished")
        (out / "1.txt.conllu").unlink()
        bilstm(*arguments)
    assert (out / "0.txt.conllu").read_text() == "finished"
    assert (out / "1.txt.conllu").read_text() == expected["1.txt.conllu"]
