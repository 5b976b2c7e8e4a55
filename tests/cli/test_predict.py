"""What `predict` writes, in each format."""

import csv
import io
import json

import conllu
import openpyxl
import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_bilstm.corpus.docs import read_docs
from spacy_bilstm.corpus.items import Settings, Summary
from spacy_bilstm.prediction import inputs, spreadsheets
from tests.cli.helpers import messages, records
from tests.helpers import EXAMPLES, bilstm, examples_for, fit, untrained


def test_text_gives_a_table_from_the_ready_pipeline():
    lines = bilstm("predict", "--text", "The dogs barked \x1b[2J").splitlines()
    assert lines[0].split() == ["WORD", "TAG", "POS", "MORPH", "LEMMA", "ENTITY"]
    assert lines[3].split() == ["dogs", "NNS", "NOUN", "Number=Plur", "dog", "O"]
    assert "\x1b" not in "".join(lines)


@pytest.mark.parametrize("format", ["table", "conllu", "jsonl", "csv"])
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


@pytest.fixture
def blank_with(tmp_path):
    """Saves a pipeline of one of spaCy's own components."""

    def save(factory, prepare=lambda nlp, component: None, **config):
        nlp = spacy.blank("en")
        prepare(nlp, nlp.add_pipe(factory, config=config))
        nlp.to_disk(tmp_path / factory)
        return tmp_path / factory

    return save


def rows(path):
    if path.suffix == ".xlsx":
        sheet = openpyxl.load_workbook(path).active
        return [[cell or "" for cell in row] for row in sheet.values]
    return list(csv.reader(io.StringIO(path.read_text())))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("chunk_items", [1, 1000])
def test_rows_with_other_keys_make_one_table(
    saved, write, tmp_path, monkeypatch, suffix, chunk_items
):
    monkeypatch.setattr(inputs, "CHUNK_ITEMS", chunk_items)
    lines = [
        {"id": "a", "text": "one"},
        {"text": "two", "id": "b"},
        {"text": "three"},
        {"predicted_label": "mine", "text": "four", "id": "d"},
    ]
    first = write("a.jsonl", "\n".join(map(json.dumps, lines)))
    second = write("b.csv", "text,y\nfive,2\n")
    output = tmp_path / f"all.{suffix}"
    bilstm("predict", "-m", saved("cbow_textcat"), first, second, "-o", output)
    table = rows(output)
    assert [row[:4] for row in table] == [
        ["id", "text", "predicted_label", "y"],
        ["a", "one", "", ""],
        ["b", "two", "", ""],
        ["", "three", "", ""],
        ["d", "four", "mine", ""],
        ["", "five", "", "2"],
    ]
    assert table[0][4:] == ["predicted_label_new", "predicted_probability"]
    assert all(row[4] and float(row[5]) for row in table[1:])


def test_xlsx_has_texts_as_text_and_numbers_as_numbers(saved, write, tmp_path):
    texts = ["=1+1", "#N/A", "007", "-5", "a\x1bb", "_x0041_"]
    lines = [json.dumps({"=id": 10**17 + 1, "n": 3, "text": text}) for text in texts]
    source, output = write("a.jsonl", "\n".join(lines)), tmp_path / "a.xlsx"
    bilstm("predict", "-m", saved("cbow_textcat"), source, "-o", output)
    header, *body = openpyxl.load_workbook(output).active.rows
    assert {cell.data_type for cell in header} == {"s"}
    assert {"".join(cell.data_type for cell in row) for row in body} == {"snssn"}
    assert body[0][0].value == "100000000000000001"
    assert [openpyxl.utils.escape.unescape(row[2].value) for row in body][:5] == texts[
        :5
    ]


def test_what_xlsx_cannot_hold_is_refused(saved, tmp_path, monkeypatch):
    arguments = ["predict", "-m", saved("cbow_textcat"), "-o", tmp_path / "a.xlsx"]
    assert "32,767 characters" in bilstm(*arguments, stdin="long " * 7000, fails=True)
    monkeypatch.setattr(spreadsheets, "MAX_ROWS", 2)
    assert "at most 2 rows" in bilstm(*arguments, stdin="a\nb\n", fails=True)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("n_process", [1, 2])
def test_spacy_output_has_the_docs_and_the_rows(
    trained, saved, write, tmp_path, n_process
):
    texts = ["The train from  Oslo arrived late.", ""]
    lines = [json.dumps({"id": 7, "big": 10**30, "text": text}) for text in texts]
    source, output = write("a.jsonl", "\n".join(lines)), tmp_path / "a.spacy"
    model = saved("bilstm_encoder")
    bilstm("predict", "-m", model, source, "-o", output, "--n-process", n_process)
    docs = list(DocBin().from_disk(output).get_docs(spacy.blank("en").vocab))
    expected = trained("bilstm_encoder").pipe(texts)
    assert [doc.to_json() for doc in docs] == [doc.to_json() for doc in expected]
    assert docs[0].user_data["row"] == {"id": 7, "big": str(10**30), "text": texts[0]}


def test_an_empty_input_gives_files_that_open(saved, tmp_path):
    for name in ("a.xlsx", "a.spacy"):
        bilstm("predict", "-m", saved("cbow_textcat"), "-o", tmp_path / name, stdin="")
    assert rows(tmp_path / "a.xlsx") == []
    assert len(DocBin().from_disk(tmp_path / "a.spacy")) == 0


def test_empty_texts_that_conllu_cannot_hold_are_counted(saved, write):
    source = write("a.csv", "id,text\n1,Hello\n2,\n3, \n")
    told = messages("predict", "-m", saved("bilstm_tagger"), source, "--format=conllu")
    assert "skipped 2: an empty text" in told
    assert f"{source}, line 3" in told


def test_conllu_sorts_features_ignoring_case(blank_with):
    def prepare(nlp, morphologizer):
        morphologizer.add_label("Case=Acc|NumType=Card|Number=Ptan|POS=NUM")
        nlp.initialize()

    output = bilstm(
        "predict", "-m", blank_with("morphologizer", prepare), stdin="1960s"
    )
    assert "\tCase=Acc|Number=Ptan|NumType=Card\t" in output


def test_conllu_grows_in_step_with_a_row(blank_with, write):
    model = blank_with("sentencizer")
    sizes = []
    for n in (100, 1000):
        row = {"notes": "x" * 10 * n, "id": 7, "text": "It works. " * n}
        source = write("a.jsonl", json.dumps(row))
        output = bilstm("predict", "-m", model, source, "--format", "conllu")
        sizes.append(len(output))
    assert sizes[1] < 10.5 * sizes[0]
    sentences = conllu.parse(output)
    assert [s.metadata["id"] for s in sentences] == ["7"] * 1000
    assert sentences[0].metadata["notes"] == row["notes"]


def test_predicting_on_conllu_output_again_adds_nothing(saved, write):
    arguments = [
        "predict",
        "-m",
        saved("bilstm_textcat"),
        "--format=conllu",
        "--unknown",
    ]
    once = bilstm(*arguments, stdin="I love this zorb.\n")
    twice = bilstm(*arguments, write("a.conllu", once))
    assert sorted(twice.splitlines()) == sorted(once.splitlines())


def test_a_sentence_splitter_alone(blank_with, tmp_path):
    arguments = ["predict", "-m", blank_with("sentencizer")]
    text = " Hi there.  Go\tnow!"
    [row] = records(bilstm(*arguments, "--text", text, "--format", "jsonl"))
    assert row["predicted_sentence"] == [1, 1, 1, 2, 2, 2]
    assert row["predicted_sentences"] == [
        {"text": "Hi there.", "start": 1, "end": 10},
        {"text": "Go\tnow!", "start": 12, "end": 19},
    ]
    assert ".\n\nGo" in bilstm(*arguments, "--text", text)
    DocBin(docs=[spacy.blank("en")(text)]).to_disk(tmp_path / "a.spacy")
    for given in (["--text", text], [tmp_path / "a.spacy"]):
        sentences = conllu.parse(bilstm(*arguments, *given, "--format", "conllu"))
        assert [s.metadata["text"] for s in sentences] == ["Hi there.", "Go now!"]


def test_adjacent_entities_and_those_with_whitespace(blank_with):
    def prepare(nlp, ruler):
        ruler.add_patterns(
            [{"label": "A", "pattern": text} for text in ("Oslo", "New  York")]
        )

    model = blank_with("entity_ruler", prepare)
    options = ["--format", "jsonl"]
    stdin = "Oslo Oslo\n\nin New  York\n"
    found = records(bilstm("predict", "-m", model, *options, stdin=stdin))
    assert [row["predicted_entity"] for row in found] == [
        ["B-A", "B-A"],
        [],
        ["O", "B-A", "I-A"],
    ]
    assert [[e["text"] for e in row["predicted_entities"]] for row in found] == [
        ["Oslo", "Oslo"],
        [],
        ["New  York"],
    ]


@pytest.mark.parametrize("kind", ["textcat", "bilstm_textcat"])
@pytest.mark.parametrize("suffix", ["", "_multilabel"])
def test_a_text_gets_a_class_and_an_empty_one_does_not(saved, blank_with, kind, suffix):
    def prepare(nlp, _):
        nlp.initialize(lambda: examples_for(nlp, "csv"))

    kind += suffix
    model = saved(kind) if "bilstm" in kind else blank_with(kind, prepare)
    stdin = "I love it\n\n \t\n"
    full, *empty = records(
        bilstm("predict", "-m", model, "--probabilities", stdin=stdin)
    )
    cats = spacy.load(model)("I love it").cats
    assert full["predicted_probability_positive"] == round(cats["positive"], 4)
    if suffix:
        assert full["predicted_labels"] == [k for k, v in cats.items() if v >= 0.5]
    else:
        assert full["predicted_label"] == max(cats, key=cats.get)
    for row in empty:
        assert row.keys() == full.keys()
        assert [v for k, v in row.items() if k != "text" and v not in (None, [])] == []


@pytest.mark.parametrize("kind", ["bilstm_textcat", "bilstm_textcat_multilabel"])
def test_top_and_min_probability(trained, saved, kind):
    text = "The zebra is a kettle."
    cats = trained(kind)(text).cats
    best, second = sorted(cats, key=cats.get, reverse=True)[:2]

    def predict(*options):
        [row] = records(bilstm("predict", "-m", saved(kind), *options, stdin=text))
        return {name.removeprefix("predicted_"): value for name, value in row.items()}

    row = predict("--top", 2)
    assert row["top_labels"] == [best, second]
    assert row["top_probabilities"] == pytest.approx(
        [cats[best], cats[second]], abs=1e-4
    )
    assert predict("--top", 1)["top_labels"] == [best]
    row = predict("--top", 9, "--min-probability", (cats[best] + cats[second]) / 2)
    assert row["top_labels"] == [best] == row.get("labels", [row.get("label")])
    row = predict("--min-probability", (cats[best] + 1) / 2)
    assert row.get("labels") == [] or (row["label"], bool(row["probability"])) == (
        None,
        True,
    )


def test_a_dash_among_files_is_standard_input(saved, write, tmp_path):
    source = write("s.txt", "from a file\n")
    arguments = ["predict", "-m", saved("cbow_textcat"), source, "-"]
    found = records(bilstm(*arguments, stdin="from a pipe\n"))
    assert [(row["file"], row["text"]) for row in found] == [
        (str(source), "from a file"),
        ("standard input", "from a pipe"),
    ]
    bilstm(*arguments, "-o", tmp_path / "out", stdin="from a pipe\n")
    assert "from a pipe" in (tmp_path / "out" / "stdin.jsonl").read_text()


def test_it_says_how_each_input_was_read(saved, write):
    table = write("a.csv", "id;text\n1;Café crème, £3\n", "cp1252")
    folder = write("in/a.txt", "one\ntwo\n").parent
    write("in/b.txt", "three\n")
    write("in/README.md", "About these texts")
    told = messages("predict", "-m", saved("cbow_textcat"), table, folder)
    _, first, second = told.split("Read ")
    assert first.startswith(f"{table}: 1 text")
    assert all(part in first for part in ("table", "text: 'text'", "1252", "Café"))
    assert second.startswith(f"{folder}: 3 texts")
    assert all(part in second for part in ("2 files as", "'one'", "README.md"))


def test_the_models_language_decides_among_code_pages(write, tmp_path):
    nlp = spacy.blank("tr")
    nlp.add_pipe("sentencizer")
    nlp.to_disk(tmp_path / "tr")
    text = "Bu ışık çok güzel, değil mi?"
    source = write("a.txt", text, "cp1254")
    assert text in bilstm("predict", "-m", tmp_path / "tr", source)


@pytest.mark.parametrize("format", ["jsonl", "csv", "conllu"])
def test_a_list_of_tokens_keeps_its_other_columns(saved, write, format):
    row = {
        "id": "row-7",
        "tokens": ["Oslo", " ", "won"],
        "ner_tags": ["B-LOC", "O", "O"],
    }
    source = write("a.jsonl", json.dumps(row))
    output = bilstm("predict", "-m", saved("bilstm_ner"), source, "--format", format)
    assert "row-7" in output


def test_our_sentence_splitter_alone(tmp_path):
    nlp = untrained("bilstm_senter")
    docs = list(read_docs(EXAMPLES / "train.conllu", nlp, Settings(), Summary()))
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in docs]
    fit(nlp, examples).to_disk(tmp_path / "model")
    arguments = ["predict", "-m", tmp_path / "model", "--probabilities"]
    sentences = conllu.parse(bilstm(*arguments, stdin=f"\n{docs[0].text}"))
    assert [s.metadata["text"] for s in sentences] == [s.text for s in docs[0].sents]
    assert float(sentences[1][0]["misc"]["SentProb"]) > 0.5
    data = EXAMPLES / "train.conllu"
    printed = bilstm("report", tmp_path / "model", data, "-o", tmp_path / "a.html")
    assert "100.00 on 36" in printed.split("Sentence starts")[1]
