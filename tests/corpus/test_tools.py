"""The exports of annotation tools, of Hugging Face and for fastText."""

import json

import pyarrow
import pyarrow.parquet
import pytest
from spacy.tokens import DocBin

from spacy_bilstm.corpus.items import Summary
from spacy_bilstm.errors import InputError
from tests.corpus.helpers import (
    NLP,
    as_csv,
    as_jsonl,
    classes,
    entities,
    read,
    unlabelled,
)
from tests.helpers import bilstm

TEXT = "Nadia left.  Really."
SPAN = {"start": 0, "end": 5, "label": "PER"}
LABELS = {"start": 0, "end": 5, "text": "Nadia", "labels": ["PER"]}


def task(text, *values, **annotation):
    """One of Label Studio's."""
    results = [{"from_name": list(value)[-1], "value": value} for value in values]
    return {"data": {"text": text}, "annotations": [{"result": results, **annotation}]}


@pytest.mark.parametrize(
    "records",
    [
        [{"text": TEXT, "spans": [SPAN]}, {"text": "No one.", "spans": []}],
        [
            {"text": TEXT, "spans": [SPAN], "tokens": [{"id": 0}], "answer": "accept"},
            {"text": "Oslo", "spans": [SPAN], "answer": "reject"},
            {"text": "No one.", "answer": "accept"},
        ],
        [{"text": TEXT, "label": [[0, 5, "PER"]]}, {"text": "No one.", "label": []}],
        [{"data": TEXT, "label": [[0, 6, "PER"]]}, {"data": "No one.", "label": []}],
        [
            {
                "text": TEXT,
                "entities": [{"label": "PER", "start_offset": 0, "end_offset": 5}],
            },
            {"text": "No one.", "entities": [], "relations": []},
        ],
        [task(TEXT, LABELS), task("Oslo", was_cancelled=True), task("No one.")],
        [{"text": TEXT, "label": [LABELS]}, {"text": "No one."}],
        [[TEXT, {"entities": [[0, 5, "PER"]]}], ["No one.", {"entities": []}]],
    ],
)
@pytest.mark.parametrize("save", [lambda x: as_jsonl(*x), json.dumps])
def test_entities_by_offsets(write, records, save):
    first, second = read(path := write("a.json", save(records)))
    assert (first.text, first.cats) == (TEXT, {})
    assert [(span.text, span.label_) for span in first.ents] == [("Nadia", "PER")]
    assert {t.ent_iob_ for t in [*first[1:], *second]} == {"O"}
    assert not first.has_annotation("SENT_START")
    assert unlabelled(path)[0] == TEXT


def test_convert_keeps_entities_and_classes(write, tmp_path):
    write("in/a.csv", "text,label\nhi,greet\n")
    write("in/b.jsonl", as_jsonl({"text": TEXT, "cats": ["go"], "entities": [SPAN]}))
    bilstm("convert", tmp_path / "in", tmp_path / "a.spacy")
    first, second = DocBin().from_disk(tmp_path / "a.spacy").get_docs(NLP.vocab)
    assert not first.has_annotation("ENT_IOB")
    assert (second.cats, second.ents[0].text) == ({"go": 1, "greet": 0}, "Nadia")


def test_awkward_spans_are_kept_or_counted(write):
    spans = [[3, 7, "LOC"], [12, 20, "LOC"], [12, 15, "X"], [11, 12, "X"]]
    path = write("a.jsonl", as_jsonl({"text": "proOslo fan New York", "label": spans}))
    assert entities(path, summary := Summary()) == [
        ("Oslo", "LOC"),
        ("New York", "LOC"),
    ]
    assert read(path)[0].text == "proOslo fan New York"
    for part in [
        "entity: 1",
        "1: an entity that overlaps",
        "1: an entity with no text",
    ]:
        assert part in str(summary)


def test_offsets_are_checked(write):
    path = write(
        "a.json", json.dumps([task("😍 Nadia", LABELS | {"start": 3, "end": 8})])
    )
    assert entities(path) == [("Nadia", "PER")]
    for record in (task("Then Nadia", LABELS), {"text": "Al", "spans": [SPAN]}):
        with pytest.raises(InputError, match=r"line 1: .* offsets 0 to 5"):
            read(write("a.jsonl", as_jsonl(record)))


def test_prodigys_answers(write):
    answers = [
        ("a", "BILLING", "reject"),
        ("a", "BUG", "accept"),
        ("b", "BUG", "ignore"),
    ]
    answers += [("c", "BILLING", " Reject")]
    records = (dict(zip(["text", "label", "answer"], x, strict=True)) for x in answers)
    docs = read(write("a.jsonl", as_jsonl(*records)), summary := Summary())
    assert [doc.cats for doc in docs] == [{"BILLING": 0, "BUG": 1}, {"BILLING": 0}]
    assert "skipped 1: ignored" in str(summary)


def test_answers_count_whatever_holds_the_labels(write):
    records = [{"text": x, "cats": {"a": 1}, "answer": x} for x in ("accept", "reject")]
    assert classes(write("a.jsonl", as_jsonl(*records))) == [("accept", "a")]


def test_prodigys_choices_and_single_entities(write):
    choice = {"text": "a", "options": [{"id": "X"}, {"id": "Y"}], "accept": ["Y"]}
    records = [choice | {"answer": answer} for answer in ("accept", "reject")]
    assert [x.cats for x in read(write("a.jsonl", as_jsonl(*records)))] == [
        {"X": 0, "Y": 1}
    ]
    record = {
        "text": "Nadia Oslo",
        "spans": [SPAN],
        "_view_id": "ner",
        "answer": "accept",
    }
    [doc] = read(write("a.jsonl", as_jsonl(record)))
    assert [t.ent_iob_ for t in doc] == ["B", ""]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "__label__a __label__b x y\n__label__a z\nw __label__b\n"),
        ("a.csv", "id,text,label\n1,x y,a#b\n2,z,a\n3,w,b\n"),
        (
            "a.json",
            json.dumps(
                [
                    task(text, {"choices": [*labels]})
                    for text, labels in [("x y", "ab"), ("z", "a"), ("w", "b")]
                ]
                + [{"data": {"text": "not yet", "label": "a"}, "annotations": []}],
                indent=2,
            ),
        ),
        (
            "a.jsonl",
            as_jsonl(
                {"text": "x y", "sentiment": {"choices": ["a", "b"]}},
                {"text": "z", "sentiment": "a"},
                {"text": "w", "sentiment": "b"},
            ),
        ),
    ],
)
def test_classes(write, name, text):
    assert classes(write(name, text)) == [("x y", "a+b"), ("z", "a"), ("w", "b")]


def test_a_text_that_doccano_has_no_class_for_yet(write):
    records = [{"text": "x", "label": x, "Comments": []} for x in (["a"], [], ["b"])]
    assert classes(write("a.jsonl", as_jsonl(*records))) == [("x", "a"), ("x", "b")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_brat(write, tmp_path, newline):
    write("0.txt", "Hi.\nNadia left New\nYork.".replace("\n", newline))
    marks = (
        "T1\tPER 4 9\tNadia\nR1\tIn Arg1:T1 Arg2:T2\nT2\tLOC 15 18;19 23\tNew York\n"
    )
    write("0.ann", marks)
    write("1.txt", "No one.")
    write("1.ann", "")
    write("2.txt", "Not yet.")
    write("annotation.conf", "[entities]")
    expected = [("Nadia", "PER"), ("New\nYork", "LOC")]
    assert entities(tmp_path, summary := Summary()) == expected
    for part in ["2 texts", "2.txt", "annotation.conf", "not an entity"]:
        assert part in str(summary)
    assert entities(tmp_path / "0.ann") == entities(tmp_path / "0.txt") == expected
    assert len(unlabelled(tmp_path)) == 3


WORDS, TAGS = ["Nadia", "left"], ["B-PER", "O"]


@pytest.mark.parametrize(
    ("name", "text", "names"),
    [
        ("a.jsonl", as_jsonl({"tokens": WORDS, "ner_tags": TAGS}), None),
        ("a.jsonl", as_jsonl({"text": WORDS, "labels": TAGS}), None),
        (
            "a.jsonl",
            as_jsonl({"tokens": WORDS, "ner_tags": [1, 0], "pos_tags": [9, 7]}),
            "O,B-PER",
        ),
        ("a.csv", as_csv([["tokens", "tags"], [WORDS, TAGS]]), None),
        ("a.csv", "tokens,tags\n['Nadia' 'left'],[1 0]\n", "O,B-PER"),
    ],
)
def test_lists_of_tokens(write, name, text, names):
    [doc] = read(path := write(name, text), label_names=names)
    assert [(t.text, t.ent_iob_, t.tag_) for t in doc] == [
        ("Nadia", "B", ""),
        ("left", "O", ""),
    ]
    assert unlabelled(path) == [WORDS]


def test_a_list_of_tokens_beside_a_text_and_its_class(write):
    record = {"text": "Nadia left", "tokens": WORDS, "tags": TAGS, "label": "a"}
    assert classes(path := write("a.jsonl", as_jsonl(record))) == [("Nadia left", "a")]
    assert entities(path, label_column="tags") == [("Nadia", "PER")]


def test_parquet_with_the_names_of_its_labels(tmp_path):
    def save(columns, features):
        metadata = {"huggingface": json.dumps({"info": {"features": features}})}
        table = pyarrow.table(columns, metadata=metadata)
        pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
        return tmp_path / "a.parquet"

    path = save(
        {"text": ["x", "y"], "label": [1, -1]}, {"label": {"names": ["a", "b"]}}
    )
    assert classes(path) == [("x", "b")]
    features = {"ner_tags": {"feature": {"names": ["O", "B-PER"]}}}
    path = save({"tokens": [WORDS], "ner_tags": [[1, 0]]}, features)
    assert entities(path) == [("Nadia", "PER")]


def conllu(*sentences):
    return "".join(
        "".join(f"{i}\tw\t_\tX\t_\t_\t_\t_\t_\t{x}\n" for i, x in enumerate(extras, 1))
        + "\n"
        for extras in map(str.split, sentences)
    )


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (["NE=O", "NE=B-X|SpaceAfter=No NE=I-X NE=O", "_"], ["O", "B", "I", "O", ""]),
        (["_", "name=B-X _"], ["O", "B", "O"]),
        (["_ SpaceAfter=No"], ["", ""]),
    ],
)
def test_entities_in_conllu(write, sentences, expected):
    [doc] = read(write("a.conllu", conllu(*sentences)))
    assert [t.ent_iob_ for t in doc] == expected


def test_bare_tags_and_spaces_as_words(write):
    assert entities(write("a.txt", "New B\nYork I\nis O\n")) == [("New York", "ENTITY")]
    for text in ("Al\tB-X\n \tO\n\xa0\tO\nb\tO\n", "Al B-X\n  O\n\xa0 O\nb O\n"):
        assert [t.text for t in read(write("a.txt", text))[0]] == [
            "Al",
            " ",
            "\xa0",
            "b",
        ]
