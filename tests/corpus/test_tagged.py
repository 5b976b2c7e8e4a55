"""CoNLL-U and column files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import DocBin

from spacy_bilstm.errors import InputError
from spacy_bilstm.training.reader import make_corpus
from tests.corpus.helpers import NLP, read
from tests.helpers import bilstm, fit, untrained

FRENCH = """# newdoc id = a
# text = Prix du café.
1 Prix prix NOUN _ Number=Sing 0 root _ _
2-3 du _ _ _ _ _ _ _ _
2 de de ADP _ _ 4 case _ _
3 le le DET _ Number=Sing 4 det _ _
3.1 est être AUX _ _ _ _ _ _
4 café café NOUN _ Number=Sing 1 nmod _ SpaceAfter=No
5 . . PUNCT _ _ 1 punct _ _

"""
CONLLU = "\n".join(
    s if s[:1] == "#" else s.replace(" ", "\t") for s in FRENCH.split("\n")
)
COLUMNS = "Zoë\tNNP\tB-PER\nsees\tVBZ\tO\n#\tSYM\tO\n\n#tag\tNN\tO\n\"\t''\tO\n"


def rows(docs):
    return [
        (t.text, t.tag_, t.pos_, str(t.morph), t.ent_iob_, t.ent_type_, t.is_sent_start)
        for doc in docs
        for t in doc
    ]


def test_conllu_keeps_gold_words_and_documents(write):
    first, second = read(write("a.conllu", CONLLU * 2))
    assert [(t.text, t.pos_, t.head.i) for t in first] == [
        ("Prix", "NOUN", 0),
        ("de", "ADP", 3),
        ("le", "DET", 3),
        ("café", "NOUN", 0),
        (".", "PUNCT", 0),
    ]
    assert second.text == "Prix de le café. "
    assert first.has_annotation("MORPH", require_complete=True)
    assert not first.has_annotation("TAG")


def test_missing_columns_stay_missing_and_sentences_whole(write):
    line = "{}\t{}\t_\t{}\t_\t_\t_\t_\t_\t_\n"
    sentence = line.format(1, "_", "NOUN") + line.format(2, "5 000", "_") + "\n"
    [doc] = read(write("a.conllu", sentence * 2))
    assert [[(t.text, t.pos_) for t in s] for s in doc.sents] == [
        [("_", "NOUN"), ("5 000", "")]
    ] * 2
    assert not doc.has_annotation("MORPH")
    assert not doc.has_annotation("DEP")


@pytest.mark.parametrize("convert", [False, True])
def test_a_model_learns_both_gold_words_and_real_tokens(
    write, tmp_path, convert, capsys
):
    path = write("a.conllu", CONLLU * 12)
    if convert:
        bilstm("convert", path, path := tmp_path / "a.spacy", "--lang", "fr")
    nlp = untrained("bilstm_tagger")
    examples = list(make_corpus(path)(nlp))
    assert "could not be aligned" in capsys.readouterr().out
    assert all(eg.reference[-2].head.text == "Prix" for eg in examples)
    fit(nlp, examples, 20)
    assert [t.pos_ for t in nlp("Prix du café.")] == ["NOUN", "ADP", "NOUN", "PUNCT"]
    assert [t.pos_ for t in nlp("Prix de le café.")][1:3] == ["ADP", "DET"]


def test_training_sees_each_sentence_once_alone_or_in_a_run(write):
    path = write("a.tsv", "".join(f"w{i}\tA\n.\tB\n\n" for i in range(100)))
    examples = list(make_corpus(path)(NLP))
    assert [t.text for eg in examples for t in eg.reference][::2] == [
        f"w{i}" for i in range(100)
    ]
    assert {2, 6} <= {len(example) for example in examples}
    examples[0].predicted[0].tag_ = "A"
    assert not any(eg.x.has_annotation("TAG") for eg in make_corpus(path)(NLP))
    path.write_text("a\tA\n\nb\tB\n")
    assert len(list(make_corpus(path, gold_preproc=True)(NLP))) == 2


@pytest.mark.parametrize(
    ("name", "clean"), [("a.conllu", CONLLU * 2), ("a.tsv", COLUMNS)]
)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("cp1252"),
        lambda text: ("\n" + text.replace("\n\n", "\n\t\n \n")).rstrip().encode(),
    ],
)
def test_files_as_people_save_them(write, name, clean, save):
    assert rows(read(write(name.upper(), save(clean)))) == rows(
        read(write(name, clean))
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", COLUMNS.replace("\t", " ")),
        ("a.tsv", COLUMNS.replace('"', '""""').replace("sees", '"sees"')),
        ("a.conll", "-DOCSTART- -X- O\n\n# id = 1\n" + COLUMNS),
        ("a.tsv", "My corpus\n Word \tPOS\tNER\n" + COLUMNS),
        ("a.csv", "word;tag;ner\n" + COLUMNS.replace("\t", ";").replace('"', '""""')),
    ],
)
def test_other_layouts_of_columns(write, name, text):
    expected = rows(read(write("clean.tsv", COLUMNS)))
    assert [row[0] for row in expected] == ["Zoë", "sees", "#", "#tag", '"']
    assert rows(read(write(name, text))) == expected


@pytest.mark.parametrize(
    "tags",
    [
        "I-A I-A B-A O I-B",
        "B-A I-A B-A O B-B",
        "B-A L-A U-A O U-B",
        "B-A E-A S-A O S-B",
    ],
)
def test_span_schemes(write, tags):
    [doc] = read(write("a.iob", "".join(f"w {tag}\n" for tag in tags.split())))
    assert [(e.start, e.end, e.label_) for e in doc.ents] == [
        (0, 2, "A"),
        (2, 3, "A"),
        (4, 5, "B"),
    ]


def test_universal_tags_in_columns_are_also_pos(write):
    assert read(write("a.tsv", "a\tDET\ncat\tNOUN\n"))[0][0].pos_ == "DET"
    assert read(write("b.tsv", "a\tDET\n.\t.\n"))[0][0].pos_ == ""


def test_a_folder_may_mix_formats(write, tmp_path):
    DocBin(docs=read(write("a.conllu", CONLLU))).to_disk(tmp_path / "b.spacy")
    write("more/c.tsv", COLUMNS)
    write("README.md", "About the data.")
    assert [doc[0].text for doc in read(tmp_path)] == ["Prix", "Prix", "Zoë"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.conllu", CONLLU.replace("\tprix", ""), "line 3: expected 10 columns"),
        ("a.conllu", CONLLU.replace("PUNCT", "."), "line 9: expected a Universal"),
        (
            "a.conllu",
            CONLLU.replace("\t4\tcase", "\t9\tcase"),
            "line 5: expected a head",
        ),
        ("a.conllu", CONLLU.replace("=Sing", ""), "line 3: expected Name=Value"),
        ("a.conllu", CONLLU.replace("2-3", "2-9"), "line 4: expected a range"),
        (
            "a.conllu",
            CONLLU.rstrip() + "\n" + CONLLU,
            "line 12: expected the word id 6",
        ),
        ("a.tsv", COLUMNS + "oops\n", "line 7: expected 3 columns"),
        ("a.tsv", COLUMNS + "a\tb\tPER\n", "line 7: expected O or a tag"),
        ("a.conllu", "", "is empty"),
        ("a.spacy", "text", "not a .spacy file"),
        ("a.txt", "Just some text.\n\nAnd some more.\n", "looks like plain text"),
    ],
)
def test_bad_files(write, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(write(name, text))


@given(st.sampled_from([("a.conllu", CONLLU), ("a.iob", COLUMNS)]), st.data())
def test_damage_gives_a_clear_error_or_spares_the_other_words(
    tmp_path_factory, file, data
):
    path, clean = tmp_path_factory.mktemp("damage") / file[0], (file[1] + "\n") * 3
    path.write_text(clean)
    expected = rows(read(path))
    at = data.draw(st.integers(0, len(file[1]) - 1))
    path.write_text(
        clean[:at] + data.draw(st.text("\t\n\0 #_-=|1x", max_size=2)) + clean[at + 1 :]
    )
    try:
        assert rows(read(path))[-9:] == expected[-9:]
    except InputError as error:
        assert file[0] in str(error)  # noqa: PT017


def test_the_reader_takes_the_settings_that_errors_name(write):
    path = write("a.jsonl", '{"tokens": ["Al", "left"], "ner_tags": [1, 0]}')
    with pytest.raises(InputError, match="in a config, label_names"):
        list(make_corpus(path)(NLP))
    [example] = make_corpus(path, label_names="O,B-PER", sheet=1, quotes=False)(NLP)
    assert example.reference.ents[0].label_ == "PER"
