"""Tables, JSON Lines and folders of labelled texts."""

import json

import openpyxl
import pytest

from spacy_bilstm.corpus import text_file
from spacy_bilstm.corpus.docs import read_docs
from spacy_bilstm.corpus.formats import xlsx
from spacy_bilstm.corpus.items import Settings, Summary
from spacy_bilstm.errors import InputError
from tests.corpus.helpers import NLP, as_csv, classes

DATA = [
    ('Café, "naïve"; £5', "NA"),
    ("two\nlines", "None"),
    (" padded ", "007"),
    ("null", "1"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "top",
    [[["text", "label"]], [["Reviews of 2024"], [], ["", ""], [" TEXT ", " Label"]]],
)
def test_tables_as_people_save_them(write, encoding, separator, top):
    text = as_csv([*top, *DATA[:2], ["", ""], *DATA[2:]], delimiter=separator)
    assert classes(write("a.CSV", text, encoding)) == DATA


def test_xlsx(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["Title"],
        [],
        ["Review", "Class"],
        *DATA[:2],
        [" padded ", 7],
        ["null", 1.0],
    ]:
        book.active.append(row)
    book.active["B6"].number_format = "000"
    book.create_sheet("notes").append(["by the sales team"])
    book.save(tmp_path / "a.xlsx")
    assert classes(tmp_path / "a.xlsx") == DATA
    book["notes"].append(["text", "label"])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        classes(tmp_path / "a.xlsx")


def test_an_accent_far_into_a_file(write):
    text = "text,label\n" + f"{'plain ' * 2000},a\n" * 100 + "café,b\n"
    assert classes(write("a.csv", text, "cp1252"))[-1] == ("café", "b")


def test_a_tsv_with_raw_quotes(write):
    text = 'text\tlabel\n"Oh no\ta\nhe said"\tb\n"Hi" there\ta\n'
    assert classes(write("a.tsv", text)) == [
        ('"Oh no', "a"),
        ('he said"', "b"),
        ('"Hi" there', "a"),
    ]


@pytest.mark.parametrize("header", ["", "Label,Note,Text\n"])
def test_columns_by_number(write, header):
    path = write("a.csv", header + "0,x,bad day\n4,x,good day\n")
    assert classes(path, text_column="3", label_column="1") == [
        ("bad day", "0"),
        ("good day", "4"),
    ]


def test_an_unusual_header_over_numbered_columns_is_asked_about(write):
    path = write("a.csv", "Satz,Urteil\n" + "so gut,ja\nzu alt,nein\n" * 6)
    with pytest.raises(InputError, match="--header"):
        classes(path, text_column="1", label_column="2")
    by_name = classes(path, text_column="satz", label_column="URTEIL")
    assert classes(path, text_column="1", label_column="2", header=True) == by_name
    assert len(by_name) == 12


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'text,labels\nx,"a, b"\ny,a\nw,b\nz,\n'),
        ("a.csv", "text,labels\nx,a|b\ny,a\nw,b\nz,\n"),
        ("a.csv", "text,labels\nx,\"['a', 'b']\"\ny,['a']\nw,['b']\nz,[]\n"),
        ("a.csv", "id,text,a,b\n1,x,1,1\n2,y,1,0\n3,w,0,1\n4,z,0,0\n"),
        ("a.csv", "text,a,b\nx,x,x\ny,x,\nw,,x\nz,,\n"),
        (
            "a.jsonl",
            "".join(
                json.dumps({"text": text, "labels": [*labels]}) + "\n"
                for text, labels in [("x", "ab"), ("y", "a"), ("w", "b"), ("z", "")]
            ),
        ),
    ],
)
def test_several_labels(write, name, text):
    assert classes(write(name, text)) == [
        ("x", "a+b"),
        ("y", "a"),
        ("w", "b"),
        ("z", ""),
    ]


def test_a_blank_among_zeros_is_a_missing_label(write):
    docs = read_docs(
        write("a.csv", "text,a,b\nx,1,\ny,0,1\n"), NLP, Settings(), Summary()
    )
    assert [doc.cats for doc in docs] == [{"a": 1}, {"a": 0, "b": 1}]


def test_a_comma_may_be_part_of_a_label(write):
    path = write("a.csv", 'text,label\nx,"Arts, Culture"\ny,Sport\n')
    assert classes(path) == [("x", "Arts, Culture"), ("y", "Sport")]


def test_a_folder_or_a_file_a_class(write, tmp_path):
    write("folders/neg/1.txt", "bad\nfilm")
    write("folders/pos/1.txt", "good")
    write("folders/pos/.DS_Store", b"\0")
    assert classes(tmp_path / "folders") == [("bad\nfilm", "neg"), ("good", "pos")]
    write("files/polarity.neg", "bad one\n\ndull \x85 film\n")
    write("files/polarity.pos", "good one\n")
    write("files/README.txt", "About.")
    expected = [("bad one", "neg"), ("dull \x85 film", "neg"), ("good one", "pos")]
    assert classes(tmp_path / "files") == expected


def test_the_summary_counts_labels_and_skipped_rows(write):
    summary = Summary()
    classes(write("a.csv", "text,label\nx,a\n,a\ny,\nz,a\nw,a.\n"), summary)
    assert "'a.' read as the label 'a': 1" in str(summary)
    for part in ["3 texts", "a (3)", "skipped 1: no text", "no label", "a.csv, line 4"]:
        assert part in str(summary)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "0,bad day\n4,good day\n", "no header.*--text-column"),
        ("a.csv", "title,body,label\na,b,c\n", "several columns.*--text-column"),
        ("a.csv", "text,stars\na,5\n", "--label-column"),
        ("a.csv", "text,label\na,b\nwell, no,c\n", "line 3: expected 2 columns"),
        ("a.csv", 'text,label\n"open,b\nnext,c\n', "line 2: .*quote"),
        ("a.csv", 'text,label\nx,"a,b"\ny,"a,c"\n', "--label-separator"),
        ("a.csv", f"text,label\n{'x' * 1_000_001},a\n", "line 2: .*1,000,000"),
        ("a.csv", "text,label\n", "empty"),
        ("a.csv", b"PK\3\4\0\0", "binary"),
        (
            "a.jsonl",
            '{"text": "a", "label": 1}\n{"text"\n',
            "line 2: expected one JSON",
        ),
        ("a.jsonl", '{"text": "\\ud83d", "label": 1}\n', "line 1"),
        ("a.xlsx", "text,label", "not a readable xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_or_ambiguous_files(write, name, content, message):
    with pytest.raises(InputError, match=message):
        classes(write(name, content))


def test_limits_on_lines_and_workbooks(write, tmp_path, monkeypatch):
    monkeypatch.setattr(text_file, "MAX_LINE", 50)
    monkeypatch.setattr(xlsx, "MAX_BYTES", 50)
    openpyxl.Workbook().save(tmp_path / "a.xlsx")
    for path in (write("a.jsonl", "x" * 51), tmp_path / "a.xlsx"):
        with pytest.raises(InputError, match="over the limit of 50"):
            classes(path)
