"""`convert`, `config` and `neighbours`, and what all commands do on a mistake."""

from collections import Counter

import pytest
import spacy
from spacy.cli.evaluate import evaluate
from spacy.tokens import DocBin

from spacy_bilstm.analysis.neighbours import character_embeddings
from tests.helpers import EXAMPLES, ROOT, bilstm


def test_convert_then_evaluate(saved, tmp_path):
    printed = bilstm("convert", EXAMPLES / "train.conllu", tmp_path / "a.spacy")
    assert "40 sentences" in printed
    scores = evaluate(saved("bilstm_tagger"), tmp_path / "a.spacy", gold_preproc=True)
    assert scores["pos_acc"] > 0.98


def test_split_is_seeded_and_stratified_and_leaks_no_repeat(write, tmp_path):
    lines = [f"text {i},{'rare' if i < 10 else 'common'}\n" for i in range(100)]
    source = write("a.csv", "text,label\n" + "".join(lines * 2))

    def split(seed):
        bilstm("convert", source, tmp_path / "parts", "--split", "--seed", seed)
        paths = (
            tmp_path / "parts" / f"{part}.spacy" for part in ("train", "dev", "test")
        )
        vocab = spacy.blank("en").vocab
        return [
            [
                (doc.text, doc.cats["rare"])
                for doc in DocBin().from_disk(path).get_docs(vocab)
            ]
            for path in paths
        ]

    parts = split(1)
    assert [Counter(rare for _, rare in part) for part in parts] == [
        {0: 144, 1: 16},
        {0: 18, 1: 2},
        {0: 18, 1: 2},
    ]
    assert sum(len(set(part)) for part in parts) == 100
    assert parts == split(1) != split(2)


def test_config_does_not_replace_a_changed_file(tmp_path):
    path = tmp_path / "a.cfg"
    bilstm("config", "ner", path)
    assert path.read_text() == (ROOT / "configs" / "ner.cfg").read_text()
    assert "--force" in bilstm("config", "cbow", path, fails=True)
    assert "'tagger'" in bilstm("config", "nope", path, fails=True)


def test_neighbours_of_an_unseen_word(trained):
    arguments = ["spacy_bilstm", "quickly", "painteds", "-n", 3]
    lines = bilstm("neighbours", *arguments).split("\n")
    assert (lines[0], lines[4]) == ("quickly", "painteds")
    assert "quickly" not in lines[1]
    assert lines[1].endswith("ly")
    assert character_embeddings(trained("bilstm_tagger"), ["a", "🦓"]).shape == (2, 24)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("convert missing.csv a.spacy", "does not exist"),
        ("convert good.csv a.spacy --lang qq", "language 'qq'"),
        ("convert good.csv a.spacy --encoding klingon", "not an encoding"),
        ("convert good.csv bad.csv", "end in .spacy"),
        ("convert old.spacy old.spacy", "would overwrite"),
        ("convert bad.csv old.spacy", "line 3002"),
        ("predict good.csv --output good.csv", "would overwrite"),
        ("predict bad.csv --output old.spacy --format csv", "line 3002"),
        ("predict --text a --model nowhere", "not a folder or an installed package"),
        ("predict --text a --model .", "meta.json"),
        ("predict good.csv --output a.pdf", "--format"),
        ("predict good.csv --top 2", "need a text classifier"),
        ("predict good.csv --min-probability 80", "0 to 1"),
        ("predict good.csv --min-probability nan", "0 to 1"),
        ("predict - -", "only once"),
        ("predict good.csv --output good.csv/a.csv", "good.csv"),
        ("predict good.csv --output old.spacy/a.csv", "Can't write old.spacy/a.csv"),
        ("report spacy_bilstm good.csv", "no labels of a kind"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(
    write, tmp_path, monkeypatch, command, message
):
    write("good.csv", "text,label\na,b\n")
    write("bad.csv", "text,label\n" + "a,b\n" * 3000 + "a,b,c\n")
    write("old.spacy", "earlier output")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.chdir(tmp_path)
    assert message in bilstm(*command.split(), fails=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
