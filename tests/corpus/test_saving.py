"""However a file was saved, it reads the same or is refused."""

import bz2
import gzip
import importlib
import json
import lzma

import pyarrow
import pyarrow.parquet
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_bilstm.corpus import text_file
from spacy_bilstm.corpus.docs import read_docs
from spacy_bilstm.corpus.items import Settings, Summary
from spacy_bilstm.errors import InputError
from tests.corpus.helpers import NLP, as_csv, as_jsonl, classes, read, unlabelled
from tests.helpers import bilstm

SAMPLES = {
    "a.csv": "text,label\nZoë left,a\n",
    "a.tsv": "Zoë\tB-PER\nleft\tO\n",
    "a.iob": "Zoë|B-PER left|O\n",
    "a.conllu": "1\tZoë\t_\tX\t_\t_\t_\t_\t_\tNE=B-PER\n",
    "a.jsonl": '{"text": "Zoë left", "label": [[0, 3, "PER"]]}\n',
    "a.json": '[\n{"text": "Zoë left",\n"label": "a"}\n]\n',
    "a.txt": "__label__a Zoë left\n",
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        (".gz", lambda text: gzip.compress(text.encode("cp1252"))),
        (".xz", lambda text: lzma.compress(text.encode())),
        (".BZ2", lambda text: bz2.compress(text.encode("utf-16"))),
        ("", lambda text: f"\n{text}\n".replace("\n", "\r\n").encode("utf-8-sig")),
        ("", lambda text: text.strip().replace("\n", "\r").encode()),
    ],
)
def test_copies_read_the_same(write, name, suffix, save):
    [clean] = read(write(name, SAMPLES[name]))
    [copy] = read(write(name.upper() + suffix, save(SAMPLES[name])))
    assert clean[0].text == "Zoë"
    assert copy.to_json() == clean.to_json()


def test_packed_files_are_checked(write, monkeypatch):
    packed = gzip.compress(b"text,label\n" + b"x" * 99 + b",a\n")
    for content in (packed[:-9], b"text"):
        with pytest.raises(InputError, match=r"a\.csv\.gz is damaged"):
            read(write("a.csv.gz", content))
    monkeypatch.setattr(text_file, "MAX_LINE", 50)
    with pytest.raises(InputError, match="line 2: over the limit"):
        read(write("a.csv.gz", packed))


@pytest.mark.parametrize("odd", ["£5", "naïve", "à", "“so”", "£££", "…", "Ærø", "ñ"])
@pytest.mark.parametrize("n_rows", [1, 30])
def test_windows_1252(write, odd, n_rows):
    text = f"it is {odd} now"
    path = write("a.csv", "text,label\n" + f"{text},a\n" * n_rows, "cp1252")
    assert classes(path) == [(text, "a")] * n_rows


@pytest.mark.parametrize(
    ("lang", "encoding"),
    [
        *[("ru", "cp1251"), ("ru", "koi8-r"), ("el", "cp1253"), ("zh", "gbk")],
        *[("ja", "shift_jis"), ("ja", "euc_jp"), ("ko", "euc_kr")],
    ],
)
def test_other_scripts_are_never_garbled(write, lang, encoding):
    sentences = importlib.import_module(f"spacy.lang.{lang}.examples").sentences
    sentences = [" ".join(sentence.split()) for sentence in sentences]
    texts = [x.encode(encoding, "ignore").decode(encoding) for x in sentences * 30][:30]
    assert unlabelled(write("a.txt", "\n".join(texts), encoding)) == texts
    short = [text[:4] for text in texts]
    try:
        assert unlabelled(write("a.txt", "\n".join(short), encoding)) == short
    except InputError as error:
        assert "--encoding" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("lang", "encoding", "text"),
    [("tr", "cp1254", "Işık çok sağlam"), ("pl", "cp1250", "Łódź jest piękna")],
)
def test_the_language_chooses_the_latin_code_page(write, lang, encoding, text):
    path = write("a.csv", f"text,label\n{text},a\n", encoding)
    [doc] = read_docs(path, spacy.blank(lang), Settings(), Summary())
    assert doc.text == text


def test_utf8_is_always_utf8(write):
    rows = "text,label\n<meta charset=windows-1252>,a\ncafé,b\n"
    assert classes(write("a.csv", rows))[1] == ("café", "b")
    filler = b"plain,a\n" * 20_000
    for content, line in [
        (rows.encode() + b"it\x92s,a\n", 4),
        (rows.encode() + b"\x93caf\xe9\x94 \xe0 \xa35,a\n", 4),
        (b"text,label\nit\x92s,a\n" + filler + "Zoë,b\n".encode(), 2),
    ]:
        with pytest.raises(InputError, match=f"line {line}: .*utf-8.*--encoding"):
            read(write("a.csv", content))


@pytest.mark.parametrize("text", ["one\ttwo\nthree", "a\nb\tc", "a\tb\nc\nd", "a\n"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_quoted_tsv_cell_with_tabs_and_line_breaks(write, text, order):
    rows = [("text", "label"), (text, "pos"), ("fine", "neg")]
    path = write("a.tsv", as_csv([row[::order] for row in rows], delimiter="\t"))
    assert classes(path) == rows[1:]


def test_a_quote_that_may_swallow_rows_is_asked_about(write):
    path = write("a.tsv", 'text\n"It starts\nsecond row\nthird row 5"\n')
    with pytest.raises(InputError, match=r"line 2: .*--no-quotes"):
        unlabelled(path)
    assert len(unlabelled(path, quotes=False)) == 3
    assert len(unlabelled(path, quotes=True)) == 1
    path = write("a.tsv", 'label\ttext\na\t"It starts\nb\tit is 5"\nb\tso\na\tno\n')
    assert len(classes(path)) == 4


@pytest.mark.parametrize("header", ["id, text, label", "id,text,label"])
def test_spaces_after_commas(write, header):
    path = write("a.csv", f'{header}\n1, "a, b", pos\n2, c, neg\n')
    assert classes(path) == [("a, b", "pos"), ("c", "neg")]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "1.0", "1.0", "1.5"], ["1", "1", "1", "1.5"]),
        (["Spam", "spam", "spam"], ["spam"] * 3),
        (["pos.", "ｐｏｓ", "pos"], ["pos"] * 3),
        (["é", "é", "e\u0301"], ["é"] * 3),
        (["['joy' 'love']", "['joy']", "love"], ["joy+love", "joy", "love"]),
        (["[joy, love]", "[joy]"], ["joy+love", "joy"]),
        (["('joy', 'love')", "[np.str_('joy')]"], ["joy+love", "joy"]),
    ],
)
def test_spellings_of_a_label(write, cells, expected):
    path = write("a.csv", as_csv([("text", "label"), *(("x y", c) for c in cells)]))
    assert [label for _, label in classes(path)] == expected


def test_label_names_name_numbers_and_keep_spellings_apart(write):
    path = write("a.csv", "text,label\nx,a\ny,A\nz,1\nw,-1\n")
    assert classes(path, label_names="a,A") == [("x", "a"), ("y", "A"), ("z", "A")]


def test_known_labels_decide_the_spelling(write):
    path = write("a.csv", "text,label\nw,spam\nx,1\ny,ham\nz,new\n")
    read_as = classes(path, known_labels=("Spam", "1.0", "ham", "HAM", "absent"))
    assert [label for _, label in read_as] == ["Spam", "1.0", "ham", "new"]


def test_nan_is_no_label(write):
    lines = '{"text": "x", "label": NaN}\n{"text": "y", "label": "a"}\n'
    assert read(write("a.jsonl", lines))[0].cats == {"a": 1}


def test_repeats_of_a_text_stay_in_one_part(write, tmp_path):
    forms = ["text {}", " text {}", "Text  {} "]
    rows = [(form.format(i), "ab"[i % 2]) for i in range(40) for form in forms]
    path = write("a.csv", as_csv([("text", "label"), *rows]))
    bilstm("convert", path, tmp_path / "out", "--split")
    parts = [
        {doc.text.split()[1] for doc in DocBin().from_disk(part).get_docs(NLP.vocab)}
        for part in (tmp_path / "out").iterdir()
    ]
    assert sorted(map(len, parts)) == [4, 4, 32]


CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")
TEXTS = st.text(CHARACTERS | st.sampled_from('ab ,;"\t\n')).filter(str.strip)
ENCODINGS = st.sampled_from(["utf-8", "utf-16"])


@given(
    st.lists(st.tuples(TEXTS, st.sampled_from(["a", "NA", "1.0"])), min_size=1),
    ENCODINGS,
    st.sampled_from(",;\t|"),
)
def test_random_tables_are_read_back(tmp_path_factory, table, encoding, separator):
    folder = tmp_path_factory.mktemp("tables")
    text = as_csv([("text", "label"), *table], delimiter=separator)
    records = [{"text": text, "label": label} for text, label in table]
    (folder / "a.csv").write_bytes(text.encode(encoding))
    (folder / "b.jsonl").write_bytes(as_jsonl(*records).encode(encoding))
    (folder / "c.json").write_bytes(json.dumps(records, indent=1).encode(encoding))
    pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist(records), folder / "d.parquet"
    )
    assert classes(folder) == table * 4


@given(st.lists(st.tuples(TEXTS, TEXTS.map(str.strip)), min_size=1), ENCODINGS)
def test_random_spans_are_read_back(tmp_path_factory, pieces, encoding):
    text, spans = "", []
    for gap, name in pieces:
        spans.append((len(text + gap), len(text := text + gap + name), "X"))
    folder = tmp_path_factory.mktemp("spans")
    values = [
        {"start": i, "end": j, "text": text[i:j], "labels": ["X"]} for i, j, _ in spans
    ]
    files = {
        "doccano.jsonl": as_jsonl({"text": text, "label": spans}),
        "prodigy.jsonl": as_jsonl({"text": text, "spans": values, "answer": "accept"}),
        "studio.csv": as_csv([("text", "label"), (text, json.dumps(values))]),
        "brat.txt": text,
        "brat.ann": "".join(f"T1\tX {i} {j}\n" for i, j, _ in spans),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content.encode(encoding))
    for name in files:
        [doc] = read(folder / name)
        assert doc.text == text
        assert [(x.start_char, x.end_char, x.label_) for x in doc.ents] == spans
