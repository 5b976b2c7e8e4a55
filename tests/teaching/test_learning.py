"""A fitted teacher learns each kind of label, and writes it back."""

import csv
import re

import pytest
import spacy

from spacy_bilstm.teaching import fitted, hardware, network
from tests.helpers import EXAMPLES, annotations, bilstm
from tests.teaching.conftest import Result

CSV, CONLLU, IOB = (EXAMPLES / f"train.{suffix}" for suffix in ("csv", "conllu", "iob"))


def gold_docs(path, tmp_path):
    bilstm("convert", path, tmp_path / "gold.spacy")
    return Result("", tmp_path / "gold.spacy").docs


def agreement(docs, gold, read):
    values = [[read(token) for doc in side for token in doc] for side in (docs, gold)]
    return sum(a == b for a, b in zip(*values, strict=True)) / len(values[0])


def check_classes(teach, **options):
    rows = list(csv.DictReader(CSV.read_text().splitlines()))
    result = teach(CSV, train=CSV, dev=EXAMPLES / "dev.csv", epochs=20, **options)
    assert result.texts == [row["text"] for row in rows]
    for doc, row in zip(result.docs, rows, strict=True):
        assert doc.cats == {
            k: float(k == row["label"]) for k in ("negative", "positive")
        }
        assert not any(map(doc.has_annotation, ["TAG", "POS", "MORPH", "ENT_IOB"]))


def test_classes(teach):
    check_classes(teach)


def test_bfloat16_learns_too(teach, monkeypatch):
    monkeypatch.setattr(fitted, "gains_from_int16", lambda device: False)
    monkeypatch.setattr(network, "has_bfloat16", lambda device: True)
    check_classes(teach)


@pytest.mark.gpu
def test_on_a_gpu(teach, gpu):
    check_classes(teach, gpu_id=0)
    check_classes(teach, gpu_id=0)
    assert teach(IOB, train=IOB, epochs=30, gpu_id=0).docs[0].ents


@pytest.mark.parametrize(
    ("features", "expected"),
    [({"avx2": True, "avx512f": True}, False), ({"avx512bf16": True}, True)],
)
def test_bfloat16_only_where_the_processor_has_it(monkeypatch, features, expected):
    monkeypatch.setattr(hardware, "get_host_cpu_features", lambda: features)
    assert hardware.has_bfloat16(hardware.choose_device(-1)) == expected


def test_several_labels(teach, write):
    labels = {"kettle": "k", "trees": "t", "kettle trees": "k;t", "sound": ""}
    rows = [f"{t} {n},{label}" for n in range(8) for t, label in labels.items()]
    train = write("train.csv", "\n".join(["text,label", *rows]))
    result = teach(write("new.txt", "\n".join(labels)), train=train, epochs=40)
    assert [doc.cats for doc in result.docs] == [
        {name: float(name in true) for name in "kt"} for true in labels.values()
    ]
    assert "cats_micro_f 100.0" in result.printed


def test_single_labels_can_be_declared_independent(teach):
    result = teach(CSV, "--multilabel", train=CSV)
    assert "cats_micro_f" in result.printed


def test_tags_features_and_sentences(teach, write, tmp_path):
    gold = gold_docs(CONLLU, tmp_path)
    raw = write("raw.txt", "\n".join(doc.text for doc in gold))
    result = teach(raw, train=CONLLU, dev=EXAMPLES / "dev.conllu", epochs=100)
    for name in ("tag_", "pos_", "morph", "is_sent_start"):
        assert agreement(result.docs, gold, lambda t, n=name: str(getattr(t, n))) > 0.9
    for doc in result.docs:
        assert not doc.cats
        assert not any(map(doc.has_annotation, ["LEMMA", "DEP", "ENT_IOB"]))
    assert re.search(
        r"tag_acc \d.*pos_acc \d.*morph_acc \d.*sents_f \d", result.printed
    )


def test_entities(teach, tmp_path):
    gold = gold_docs(IOB, tmp_path)
    result = teach(IOB, train=IOB, dev=EXAMPLES / "dev.iob", epochs=40)
    assert agreement(result.docs, gold, lambda t: (t.ent_iob_, t.ent_type_)) > 0.97
    assert "ents_f" in result.printed


def test_an_unsure_teacher_gives_valid_entities(teach, write):
    text = "Omar  Haddad\t repairs \u200b old clocks in New Delhi. " * 30
    [doc] = teach(write("new.txt", text), train=IOB).docs
    assert doc.text == text
    assert doc.has_annotation("ENT_IOB", require_complete=True)
    assert not doc.has_annotation("MORPH")
    for entity in doc.ents:
        assert not (entity[0].is_space)
        assert not (entity[-1].is_space)
        assert not any(token.is_sent_start for token in entity[1:])


def test_the_whole_of_a_long_text_is_read(teach, write):
    filler = "the " * 40
    rows = [
        f"{filler}{w} {w} {w} {n},{w}" for n in range(6) for w in ("kettle", "trees")
    ]
    train = write("train.csv", "\n".join(["text,label", *rows]))
    texts = write("new.txt", f"{filler}kettle kettle kettle\n{filler}trees trees trees")
    docs = teach(texts, train=train, epochs=30).docs
    assert [doc.cats["kettle"] for doc in docs] == [1, 0]


def test_tokenized_input_keeps_words_and_sentences_and_loses_labels(teach, tmp_path):
    gold = gold_docs(CONLLU, tmp_path)
    for path in (CONLLU, tmp_path / "gold.spacy"):
        docs = teach(path, train=IOB).docs
        assert agreement(docs, gold, lambda t: (t.text_with_ws, t.is_sent_start)) == 1
        assert not any(doc.has_annotation(a) for doc in docs for a in ("POS", "LEMMA"))


def test_a_pipeline_labels_with_what_it_predicts(teach, write, saved, kind):
    texts = ["Maria planted three trees in New Delhi.", "I love  it."]
    result = teach(write("new.txt", "\n".join(texts)), teacher=saved(kind))
    predicted = spacy.load(saved(kind)).pipe(texts)
    for doc, expected in zip(result.docs, predicted, strict=True):
        assert annotations(doc)["tokens"] == annotations(expected)["tokens"]
        assert doc.cats == {label: round(p) for label, p in expected.cats.items()}


def test_two_teachers_label_the_same_tokens(teach, write, saved, tmp_path):
    texts = write("new.txt", "Maria planted three trees in New Delhi. Omar sang.")
    [tagged] = teach(texts, train=CONLLU, epochs=10, output="tagged.spacy").docs
    [entities] = teach(texts, teacher=saved("bilstm_ner")).docs
    options = {"teacher": saved("bilstm_ner"), "only": "ents"}
    [both] = teach(tmp_path / "tagged.spacy", "--keep-labels", **options).docs
    assert (
        agreement([both], [tagged], lambda t: (t.tag_, str(t.morph), t.is_sent_start))
        == 1
    )
    assert both.ents
    assert [(e.text, e.label_) for e in both.ents] == [
        (e.text, e.label_) for e in entities.ents
    ]


def test_only_the_named_fields_are_written(teach, write):
    [doc] = teach(write("new.txt", "It broke."), train=CONLLU, only="pos").docs
    assert doc.has_annotation("POS", require_complete=True)
    assert not any(map(doc.has_annotation, ["TAG", "MORPH"]))
