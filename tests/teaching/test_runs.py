"""What a run reads, leaves out, keeps and refuses."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import spacy
import torch
import transformers

from spacy_bilstm.corpus.docs import MULTIWORDS, read_docs
from spacy_bilstm.corpus.items import Settings, Summary
from spacy_bilstm.teaching import hardware, inputs
from spacy_bilstm.teaching.choosing import choose_encoder
from spacy_bilstm.teaching.fitted import FittedTeacher
from spacy_bilstm.teaching.network import Network
from spacy_bilstm.training.holdout import hold_out
from tests.helpers import EXAMPLES

CSV, IOB = EXAMPLES / "train.csv", EXAMPLES / "train.iob"
TEXTS = [f"Kettle number {n} broke, sadly." for n in range(30)]


@pytest.fixture
def texts(write):
    return write("new.txt", "\n".join(TEXTS))


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_a_teacher_is_reused_until_its_data_or_settings_change(
    teach, texts, write, encoder, tmp_path
):
    train = write("train.csv", CSV.read_text())
    own = shutil.copytree(encoder, tmp_path / "own")

    def fits(**options):
        return "Fitting" in teach(texts, train=train, teacher=own, **options).printed

    assert fits()
    assert not fits(output="more.spacy")
    assert fits(epochs=2)
    assert fits(seed=1)
    assert fits(dev=EXAMPLES / "dev.csv")
    write("train.csv", CSV.read_text().replace(",positive", ",negative", 1))
    assert fits(dev=EXAMPLES / "dev.csv")
    write("own/config.json", (own / "config.json").read_text().replace("gelu", "relu"))
    assert fits(dev=EXAMPLES / "dev.csv")
    assert not fits(dev=EXAMPLES / "dev.csv")


def test_a_kept_teacher_labels_alike_without_its_training_data(teach, texts, tmp_path):
    first = teach(texts, train=IOB, epochs=5)
    [kept] = (tmp_path / ".teachers").iterdir()
    assert f"Kept the teacher in {kept}" in first.printed
    second = teach(texts, teacher=kept)
    assert [d.to_json() for d in second.docs] == [d.to_json() for d in first.docs]
    (kept / "heads.pt").write_bytes(b"damaged")
    assert "delete it and fit it again" in teach(texts, teacher=kept, fails=True)


def test_an_interrupted_run_goes_on_from_its_shards(
    teach, texts, monkeypatch, tmp_path
):
    monkeypatch.setattr(inputs, "CHUNK_CHARACTERS", 200)
    label, seen, stop = FittedTeacher.label, [], {TEXTS[20]}

    def spy(self, docs, advance):
        if stop.intersection(doc.text for doc in docs):
            raise KeyboardInterrupt
        seen.extend(doc.text for doc in docs if doc.text in TEXTS)
        return label(self, docs, advance)

    monkeypatch.setattr(FittedTeacher, "label", spy)
    teach(texts, train=CSV, output="shards", fails=True)
    assert len(list((tmp_path / "shards").iterdir())) == 2
    stop.clear()
    result = teach(texts, train=CSV, output="shards")
    assert "Fitting" not in result.printed
    assert result.texts == seen == TEXTS
    refusal = teach(texts, train=CSV, output="shards", seed=1, fails=True)
    assert "not from this teacher" in refusal


def test_the_vocabulary_does_not_grow_with_the_input(teach, write, monkeypatch):
    monkeypatch.setattr(inputs, "CHUNK_CHARACTERS", 100)
    label, sizes = FittedTeacher.label, []

    def spy(self, docs, advance):
        sizes.append(len(self.nlp.vocab.strings))
        return label(self, docs, advance)

    monkeypatch.setattr(FittedTeacher, "label", spy)
    words = [f"word{n}" for n in range(1000, 1260)]
    assert (
        teach(write("new.txt", "\n".join(words)), train=IOB, output="out").texts
        == words
    )
    assert max(sizes[2:]) - min(sizes[2:]) < 30


def test_dev_texts_are_left_out_and_counted(teach, write):
    dev = write("dev.csv", "text,label\nIt is fine.,positive\nIt broke!,negative\n")
    new = write("new.txt", "it is  FINE .\nIt is fine now.\n\nIt broke!\n")
    result = teach(new, train=CSV, dev=dev)
    assert result.texts == ["It is fine now."]
    assert "left out 2 that are also in the dev data" in result.printed
    assert f"score on {dev}: cats_accuracy" in result.printed


def test_dev_sentences_are_left_out_however_they_are_tokenized(teach, write):
    rows = [("1-2", "Au", "_"), (1, "À", "ADP"), (2, "le", "DET"), (3, "lit", "NOUN")]
    lines = [f"{n}\t{word}\t_\t{pos}" + "\t_" * 6 for n, word, pos in rows]
    other = "1\tOui\t_\tINTJ" + "\t_" * 6
    dev = write("dev.conllu", "\n".join([other, "", *lines, "", ""]))
    new = write("new.txt", "Au lit\nAu bain\n")
    result = teach(new, dev, train=EXAMPLES / "train.conllu", dev=dev)
    assert result.texts == ["Au bain"]
    assert "left out 3" in result.printed
    # Where they are kept, a student can still see how the words are written.
    [doc] = teach(dev, train=IOB).docs
    assert doc.user_data == {MULTIWORDS: ((1, 3, "Au"),)}


def test_held_out_labels_are_not_fitted_to(teach, texts, write):
    # The label is a coin toss, so only a teacher that saw a text could know it.
    words = sorted({w for w in IOB.read_text().lower().split() if w.isalpha()})[:100]
    rows = [f"{word},{'ab'[n % 2]}" for n, word in enumerate(words)]
    train = write("train.csv", "\n".join(["text,label", *rows]))
    result = teach(train, train=train, epochs=100)
    right = sum(doc.cats["ab"[n % 2]] for n, doc in enumerate(result.docs))
    assert 90 <= right < 100
    assert f"10 texts held out from {train}: cats_accuracy {10 * (right - 90)}" in (
        result.printed
    )


def test_dev_labels_take_the_teachers_spelling(teach, texts, write, saved):
    dev = write("dev.csv", CSV.read_text().replace(",positive", ",Positive"))
    for options in ({"train": CSV, "epochs": 20}, {"teacher": saved("bilstm_textcat")}):
        assert "cats_accuracy 100.0" in teach(texts, dev=dev, **options).printed


def test_what_a_student_holds_out_is_not_taught(teach, write):
    rows = [f"text {n},{'ab'[n % 2]}" for n in range(600)]
    train = write("train.csv", "\n".join(["text,label", *rows]))
    docs = list(read_docs(train, spacy.blank("en"), Settings(), Summary()))
    kept, held = hold_out(docs)
    result = teach(train, train=train, variations=200)
    assert f"score on {len(held)} texts held out" in result.printed
    assert result.texts[: len(kept)] == [doc.text for doc in kept]
    assert not {doc[1].text for doc in held} & set(" ".join(result.texts).split())


@pytest.mark.parametrize("train", [CSV, IOB])
def test_variations_make_up_for_little_text(teach, write, train):
    result = teach(train=train, variations=None)
    assert f"Made {len(result.docs)} variations" in result.printed
    assert len(set(result.texts)) == len(result.texts) >= 40
    assert not set(result.texts) & set(teach(train, train=train).texts)
    assert all(doc.cats or doc.has_annotation("ENT_IOB") for doc in result.docs)
    plenty = write("new.txt", "\n".join(TEXTS * 20))
    assert teach(plenty, train=train, variations=None).texts == TEXTS * 20


def test_unlabelled_files_may_have_other_columns(teach, write):
    rows = [f"{n % 2},{n},note {n},text number {n}" for n in range(10)]
    options = {"train": write("train.csv", "\n".join(rows))}
    options |= {"text_column": 4, "label_column": 1}
    alike, lines = write("a.csv", ",7,x,one text\n"), write("b.txt", "Yes, this one\n")
    assert teach(alike, lines, **options).texts == ["one text", "Yes, this one"]
    other = write("c.csv", "body,id\nanother text,1\n")
    assert "--unlabelled-text-column" in teach(other, **options, fails=True)
    assert teach(other, **options, unlabelled_text_column="body").texts == [
        "another text"
    ]


def test_unlabelled_tables_need_no_label_column(teach, write):
    train = write("train.csv", "body,mood\nIt broke.,bad\nIt works.,good\n")
    new = write("new.jsonl", '{"body": "It leaks."}')
    result = teach(new, train=train, text_column="body", label_column="mood")
    assert result.texts == ["It leaks."]
    assert "no labels to score the teacher on" in result.printed


def test_standard_input(teach):
    assert teach("-", train=CSV, stdin="It broke.\nÇa va.\n").texts == [
        "It broke.",
        "Ça va.",
    ]


def test_the_default_encoder_suits_the_language():
    assert choose_encoder(None, "en") == "FacebookAI/roberta-base"
    assert choose_encoder(None, "fr") == "FacebookAI/xlm-roberta-base"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--train, or a spaCy pipeline"),
        ({"teacher": "roberta-base"}, "pass labels to fit it to as --train"),
        ({"train": CSV, "teacher": "spacy_bilstm"}, "is a spaCy pipeline"),
        ({"train": CSV, "teacher": EXAMPLES}, "as a Hugging Face encoder"),
        ({"train": CSV, "output": "taught.csv"}, ".spacy file or a folder"),
        ({"train": CSV, "output": "new.txt/taught.spacy"}, "lie inside"),
        ({"train": CSV, "output": CSV.with_name("dev.csv") / "out"}, "Can't write in"),
        ({"train": CSV, "only": "ents"}, "the teacher does not give"),
        ({"train": CSV, "gpu_id": 99}, "no GPU 99"),
        ({"train": CSV, "lang": "klingon"}, "can't load the language"),
        ({"train": CSV, "dev": Path("absent.csv")}, "does not exist"),
    ],
)
def test_mistakes_are_named_before_fitting(teach, texts, tmp_path, options, message):
    assert message in teach(texts, **options, fails=True)
    assert list(tmp_path.iterdir()) == [texts]


def test_a_pipeline_is_not_asked_for_entities_that_it_lacks(teach, texts, saved):
    printed = teach(texts, teacher=saved("bilstm_tagger"), only="ents", fails=True)
    assert "the teacher does not give" in printed


def test_one_class_is_refused(teach, texts, write):
    train = write("train.csv", "text,label\nIt broke.,bad\nIt leaks.,bad\n")
    assert "the same class" in teach(texts, train=train, fails=True)


def test_a_failed_download(teach, texts, monkeypatch):
    offline = failing(OSError("We couldn't connect."))
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", offline)
    printed = teach(texts, train=CSV, teacher=None, fails=True)
    assert "Could not download the teacher 'FacebookAI/roberta-base'" in printed


def test_only_fitted_teachers_need_the_extra(teach, texts, saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert "the 'teach' extra" in teach(texts, train=CSV, fails=True)
    assert teach(texts, teacher=saved("bilstm_textcat")).texts == TEXTS


def test_too_little_memory_is_foreseen(teach, texts, monkeypatch):
    monkeypatch.setattr(hardware, "available_memory", lambda: 1000)
    assert "more memory" in teach(texts, train=CSV, fails=True)


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        torch.OutOfMemoryError("CUDA out of memory."),
        RuntimeError("DefaultCPUAllocator: can't allocate memory"),
    ],
)
def test_running_out_of_memory(teach, texts, monkeypatch, error):
    monkeypatch.setattr(Network, "forward", failing(error))
    assert "ran out of memory" in teach(texts, train=CSV, fails=True)


def test_code_in_a_models_folder_is_not_run(teach, texts, encoder, write, tmp_path):
    own = shutil.copytree(encoder, tmp_path / "own")
    config = json.loads((own / "config.json").read_text())
    classes = {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}
    write(
        "own/config.json",
        json.dumps(config | {"model_type": "custom", "auto_map": classes}),
    )
    write("own/custom.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert "never run" in teach(texts, train=CSV, teacher=own, stdin="y\n", fails=True)
    assert not (tmp_path / "ran").exists()
