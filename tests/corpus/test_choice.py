"""Which format, header, columns, sheet and files are read, and the advice."""

import io
import re

import openpyxl
import pytest

from spacy_bilstm.corpus import choice, items
from spacy_bilstm.corpus.items import Settings, Summary
from spacy_bilstm.corpus.sources import read_standard_input
from spacy_bilstm.errors import InputError
from tests.corpus.helpers import classes, entities, read, unlabelled
from tests.helpers import bilstm


@pytest.mark.parametrize(
    "text",
    [
        "# sent_id = 1\n1\tNadia\tB-PER\t-\t-\n2\tleft\tO\t-\tann\n",
        "#\thttp://a.example\t[2009-10-17]\n1\tNadia\tB-PER\tB-LOC\n2\tleft\tO\tO\n",
        "0 Nadia B-PER\n1 left O\n",
        "doc1\tNadia\tB-PER\ndoc1\tleft\tO\n",
        "B-PER\tNadia\nO\tleft\n",
        "Nadia\t0\t5\tB-PER\nleft\t6\t10\tO\n",
        "Nadia\tB-PER\tB-NP\nleft\tO\tB-VP\n",
        "Nadia\tPER\nleft\tO\n.\tO\n",
        "id,token,ner\n1,Nadia,B-PER\n2,left,O\n",
        "Nadia,B-PER\nleft,O\n",
        "Nadia|B-PER left|O\n",
        "Nadia -X- _ B-PER\nleft -X- _ O\n",
    ],
)
@pytest.mark.parametrize("name", ["a.txt", "a.iob2"])
def test_the_words_are_found_in_any_column(write, name, text):
    [doc] = read(path := write(name, text))
    assert [(t.text, t.ent_type_) for t in doc[:2]] == [("Nadia", "PER"), ("left", "")]
    assert not doc.has_annotation("TAG")
    assert unlabelled(path)[0][:2] == ["Nadia", "left"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Sentence #,Word,Tag\nS: 1,Go,VB\n,on,RP\nS: 2,Stop,VB\n,it,PRP\n"),
        ("a.csv", "sentence,word,label\n7,Go,VB\n7,on,RP\n8,Stop,VB\n8,it,PRP\n"),
        ("a.tsv", "1\tGo\tgo\tVB\n2\ton\ton\tRP\n1\tStop\tstop\tVB\n2\tit\tit\tPRP\n"),
        ("a.txt", "Go|VB on|RP\nStop|VB it|PRP\n"),
    ],
)
def test_sentences_without_blank_lines(write, name, text):
    [doc] = read(write(name, text))
    assert [[t.tag_ for t in s] for s in doc.sents] == [["VB", "RP"], ["VB", "PRP"]]
    assert [t.text for t in doc] == ["Go", "on", "Stop", "it"]


@pytest.mark.parametrize(
    ("name", "text", "settings"),
    [
        ("a.tsv", "sentence\tlabel\n很好\t1\n太差了\t0\n", {}),
        ("a.txt", "sentence\tlabel\n很好\t1\n\n太差了\t0\n", {}),
        ("a.txt", "text,label\n很好,1\n太差了,0\n", {}),
        ("a.tsv", "很好\t1\n太差了\t0\n", {"text_column": "1", "label_column": "2"}),
        ("a.csv", "review,words,label\n很好,3,1\n太差了,2,0\n", {}),
        ("a.csv", "x,words,label\n很好,3,1\n太差了,2,0\n", {"text_column": "x"}),
        ("a.txt", "__label__1\t很好\n__label__0\t太差了\n", {}),
    ],
)
def test_short_texts_are_not_tagged_words(write, name, text, settings):
    path = write(name, text)
    assert classes(path, **settings) == [("很好", "1"), ("太差了", "0")]
    assert unlabelled(path, **settings) == ["很好", "太差了"]


@pytest.mark.parametrize("settings", [{}, {"text_column": "review"}])
def test_a_count_of_words_is_not_a_column_of_words(write, settings):
    path = write("a.csv", "review,words,label\nI love it,3,pos\nIt broke,2,neg\n")
    assert classes(path, **settings) == [("I love it", "pos"), ("It broke", "neg")]


@pytest.mark.parametrize(
    "text",
    [
        "iPhone 15\nPixel 8\nGalaxy S24\n\n",
        "iPhone 15\nPixel 8\n\nGalaxy S24\n",
        "Plan B\nVitamin E\nType O\n",
        "Boeing B-52\nLockheed U-2\n",
        "good food\nbad service\n\nnice view\n",
        "Thanks !\nHello there\n",
        "Title, author and year\nOne of them\nAnd one more\n",
        "good film .\nbad film .\n\nok then .\n",
        "Use __label__x for labels\n",
        "Home | News | Sport\nAbout | Contact\n",
        "[1] See above\n{sic} it said\n",
    ],
)
def test_lines_of_plain_text_stay_whole(write, text):
    assert unlabelled(write("a.txt", text)) == text.splitlines()


@pytest.mark.parametrize(
    "rows",
    [
        "1,I love it,praise\n2,How do I clean it,question\n3,Awful sound,complaint\n",
        "1,How do I clean it,question\n2,I love it,praise\n3,Awful sound,complaint\n",
        "1,I love it,praise\n\n2,How do I clean it,question\n3,Awful sound,comment\n",
    ],
)
@pytest.mark.parametrize("header", ["id,feedback,type\n", ""])
def test_a_value_is_not_taken_for_a_columns_name(write, header, rows):
    path = write("a.csv", header + rows)
    for reader in (classes, unlabelled):
        with pytest.raises(InputError, match="--text-column"):
            reader(path)
    text, label = ("feedback", "type") if header else ("2", "3")
    assert len(classes(path, text_column=text, label_column=label)) == 3
    assert len(unlabelled(path, text_column=text)) == 3


@pytest.mark.parametrize(
    "title", ["Export,2024-01-01\n", "Comment,by Ann\n\n", "Title\n", "sep=,\n"]
)
def test_titles_above_the_header(write, title):
    path = write("a.csv", title + "text,label\nso good,a\nso bad,b\n")
    assert classes(path) == [("so good", "a"), ("so bad", "b")]


@pytest.mark.parametrize("mark", ["1", "x"])
def test_a_label_that_first_appears_late(write, mark):
    rows = f"so so,{mark},\n" * 300 + f"last,,{mark}\n"
    assert classes(write("a.csv", "text,a,b\n" + rows))[-1] == ("last", "b")
    lines = '{"text": "so so", "a": 1}\n' * 300 + '{"text": "last", "b": 1}\n'
    assert classes(write("a.jsonl", lines))[-1] == ("last", "b")


def test_entities_that_first_appear_late(write):
    lines = '{"text": "no", "label": []}\n' * 300
    lines += '{"text": "Omar", "label": [[0, 4, "PER"]]}\n'
    assert entities(write("a.jsonl", lines)) == [("Omar", "PER")]
    lines = "a\tDT\t_\n\n" * 1100 + "Omar\tNNP\tB-PER\n"
    assert entities(write("a.tsv", lines)) == [("Omar", "PER")]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("name", ["a.xlsx", "a.xlsm"])
def test_a_legend_is_not_the_data(tmp_path, name):
    legend = [["label", "description"], ["a", "The good"], ["b", "The bad"]]
    data = [["text", "label"], ["so good", "a"]]
    path, summary = workbook(tmp_path / name, legend=legend, data=data), Summary()
    assert classes(path, summary) == [("so good", "a")]
    assert "another sheet ('legend'" in str(summary)
    data[0] = ["Satz", "Urteil"]
    workbook(path, legend=legend, data=data)
    with pytest.raises(InputError, match=r"several sheets.*--sheet"):
        classes(path)
    for settings in ({}, {"sheet": "data"}, {"sheet": "2"}):
        found = classes(path, text_column="Satz", label_column="Urteil", **settings)
        assert found == [("so good", "a")]


@pytest.mark.parametrize("pattern", ["{}.txt", "{}/1.txt", "{0}/{0}_1.txt"])
def test_a_class_may_be_called_license(write, tmp_path, pattern):
    names, summary = ["billing", "license", "refund"], Summary()
    for name in names:
        write(pattern.format(name), f"about my {name}")
    write("README.md", "About the data.")
    write("LICENSE", "Do as you like.")
    assert [label for _, label in classes(tmp_path, summary)] == names
    assert re.search(r"skipped 2: .*LICENSE, .*README\.md", str(summary))


@pytest.mark.parametrize(
    ("other", "text"),
    [("billing.txt", "MIT License\n\nCopyright (c) 2024"), ("a.txt", "Ours alone.")],
)
def test_a_licence_in_lower_case_is_skipped(write, tmp_path, other, text):
    write(other, "my bill" if other == "billing.txt" else "a\tDET\ncat\tNOUN\n")
    write("license.txt", text)
    assert len(read(tmp_path, summary := Summary())) == 1
    assert "license.txt" in str(summary)


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        (
            name,
            "ok\tSee you at noon\nspam\tWin a prize\n",
            "--text-column 2 --label-column 1",
        )
        for name in ("a.txt", "a.tsv", "collection")
    ]
    + [
        ("a.txt", "ok\tSee you at noon\n", "--text-column 2 --label-column 1"),
        ("a.txt", "good\tyes\nbad\tno\n", "--input-format columns"),
        ("a.tsv", "good\tyes\nbad\tno\n", "--text-column 1 --label-column 2"),
        ("a.tsv", "text\tlabel\nAl\tB-PER\nleft\tO\n", "--input-format columns"),
        ("a.csv", 'text,label\n"Hi" there,a\nso bad,b\n', "--no-quotes"),
        ("a.csv", "text,a,b\nhi,1,0\nho,0,1\nha,1,maybe\n", "--label-column a"),
        ("a.jsonl", '{"tokens": ["Al"], "ner_tags": [1]}', "--label-names O,B-PER"),
        (
            "a.txt",
            '{"text": "a", "label": 1, "title": 2}'.encode("utf-16-le"),
            "--encoding utf-16-le",
        ),
    ],
)
def test_advice_names_options_that_cure(write, tmp_path, name, text, options):
    arguments = ["convert", write(name, text), tmp_path / "out.spacy"]
    named = set(re.findall(r"--[a-z-]+", bilstm(*arguments, fails=True)))
    assert named >= {part for part in options.split() if part.startswith("--")}
    assert "--format" not in named
    assert "Wrote" in bilstm(*arguments, *options.split())


def test_the_summary_says_how_a_file_was_read(write):
    path = write("a.csv", "id;Review;label\n1;Costs £5;dear\n", "cp1252")
    for reader in (read, unlabelled):
        reader(path, summary := Summary())
        for part in ["table", "semicolons", "cp1252", "text: 'Review'", "'Costs £5'"]:
            assert part in str(summary)


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (None, "é b\n"),
        ("table", "text,id\né b,1\n"),
        ("jsonl", '{"text": "é b"}\n'),
        ("jsonl", '[\n{"text": "é b"}]\n'),
        ("columns", "é\tDET\nb\tNOUN\n"),
    ],
)
def test_standard_input(format, text):
    stream = io.TextIOWrapper(io.BytesIO(text.encode("utf-8-sig")), "ascii")
    settings = Settings(format=format, labelled=False)
    [item] = read_standard_input(stream, settings, Summary())
    assert (item.words if format == "columns" else item.text.split()) == ["é", "b"]


@pytest.mark.parametrize("separator", ",\t")
def test_empty_rows_and_emoji_make_no_sentences(write, separator):
    rows = "review,stars\n很好,A\n\n太差,B\n不错,A\n\n还行,B\n👍,A\n"
    path = write("a.csv" if separator == "," else "a.tsv", rows.replace(",", separator))
    assert unlabelled(path) == ["很好", "太差", "不错", "还行", "👍"]


def test_a_header_that_names_only_the_texts(write):
    assert unlabelled(write("a.csv", ",review\n0,so good\n1,bad\n")) == [
        "so good",
        "bad",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "the\tdet\ndog\tnoun\n\na\tdet\ncat\tnoun\n",
        "the\tr\ndog\tv\n\n" * 3,
        "the at\ndog nn\n. .\n\n" * 2,
    ],
)
def test_tags_in_lower_case(write, text):
    assert read(write("a.txt", text))[0][1].tag_ == text.split()[3]


@pytest.mark.parametrize(
    "text",
    [
        '{"version": 1, "rows": [{"text": "a b", "label": "x"}]}',
        '{"text": {"0": "a b"}, "label": {"0": "x"}}',
    ],
)
def test_records_within_one_object(write, text):
    assert classes(write("a.json", text)) == [("a b", "x")]


def test_a_table_among_the_texts_of_a_class(write, tmp_path):
    for name in ("a/1.txt", "b/1.txt", "b/2.csv"):
        write(name, "text\nhello there")
    with pytest.raises(InputError, match=r"2\.csv .*--input-format text"):
        read(tmp_path)
    assert len(read(tmp_path, format="text")) == 3


def test_each_format_can_be_chosen():
    assert set(items.FORMATS) == set(choice.FORMATS)
