import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_bilstm.errors import InputError
from spacy_bilstm.lemmas import annotator
from spacy_bilstm.lemmas.edits import find_edit

NAME = "bilstm_lemmatizer"
FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASED = FIXTURES / "format-1" / NAME
# Each token is word/POS/lemma, or word/POS if it is its own lemma.
TREEBANK = [
    "The/DET/the cats/NOUN/cat walked/VERB/walk home/NOUN",
    "Birds/NOUN/bird jumped/VERB/jump over/ADP boxes/NOUN/box with/ADP foxes/NOUN/fox",
    "THE/DET/the CARS/NOUN/car STOPPED/VERB/stop",
    "James/PROPN saw/VERB/see a/DET saw/NOUN",
    "Daniel/PROPN went/VERB/go to/ADP Paris/PROPN",
    "They/PRON/they 're/AUX/be singing/VERB/sing songs/NOUN/song",
    "She/PRON/she 's/AUX/have asked/VERB/ask us/PRON/we",
    "She/PRON/she 's/AUX/be a/DET cook/NOUN",
    "We/PRON/we paid/VERB/pay 3,000/NUM/3000 or/CCONJ 12,500/NUM/12500",
    "gemacht/VERB/machen gesagt/VERB/sagen gelacht/VERB/lachen",
] * 4


def parse(vocab, line, *, lemmas=False):
    tokens = [token.split("/") for token in line.split()]
    return Doc(
        vocab,
        words=[token[0] for token in tokens],
        pos=[token[1] if token[1:] else "" for token in tokens],
        lemmas=[(token[2:] or token)[0] for token in tokens] if lemmas else None,
    )


def examples(nlp, lines):
    docs = [parse(nlp.vocab, line, lemmas=True) for line in lines]
    return [Example(Doc(nlp.vocab, words=[t.text for t in doc]), doc) for doc in docs]


def trained(lines, language="xx", **settings):
    nlp = spacy.blank(language)
    component = nlp.add_pipe(NAME)
    component.initialize(lambda: examples(nlp, lines), nlp=nlp, **settings)
    return nlp


def lemmas(nlp, line):
    return " ".join(token.lemma_ for token in nlp(parse(nlp.vocab, line)))


@pytest.fixture(scope="module")
def nlp():
    return trained(TREEBANK)


@pytest.fixture(scope="module")
def saved():
    """A lemmatizer that was trained on TREEBANK. Never regenerate its file."""
    nlp = spacy.blank("xx")
    nlp.add_pipe(NAME).from_disk(FIXTURES / "lemmatizer-format-2")
    return nlp


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("dogs/NOUN barked/VERB", "dog bark"),
        ("dogs barked", "dog bark"),
        ("THE/DET DOGS/NOUN BARKED/VERB", "the dog bark"),
        ("Dogs/NOUN WENT/VERB to/ADP Athens/PROPN", "dog go to Athens"),
        ("saw/VERB saw/NOUN", "see saw"),
        ("they/PRON ’re/AUX ’RE/AUX o’clock/ADV", "they be be o'clock"),
        ("he/PRON ’s/AUX jumped/VERB", "he have jump"),
        ("he/PRON 'S/AUX a/DET cat/NOUN", "he be a cat"),
        ("1,250,000/NUM 7,5/NUM", "1250000 7,5"),
        ("gefragt/VERB", "fragen"),
        ("went/NOUN", "go"),
        ("underwent/VERB", "underwent"),
        (f"{'A' * 70}s/NOUN", f"{'A' * 70}s"),
    ],
)
def test_lemmas(nlp, saved, line, expected):
    assert lemmas(nlp, line) == expected
    assert lemmas(saved, line) == expected


@pytest.mark.parametrize(
    ("word", "lemma", "edit"),
    [
        ("flies", "fly", (0, 3, "", "y")),
        ("gemacht", "machen", (2, 1, "", "en")),
        ("was", "be", (0, 3, "", "be")),
    ],
)
def test_an_edit_keeps_the_stem(word, lemma, edit):
    assert find_edit(word, lemma) == edit
    assert find_edit(word, lemma).apply(word) == lemma


def test_turkish_capitals():
    nlp = trained(["Evler/NOUN/ev Kediler/NOUN/kedi İller/NOUN/il"], "az")
    assert lemmas(nlp, "İPLER/NOUN Işık/NOUN") == "ip ışık"


def test_the_dictionary_gives_irregular_forms_and_outvotes_one_odd_lemma():
    odd = ["bathed/VERB/bath", "manger/NOUN/manager", "the/DET manager/NOUN"]
    odd += ["he/PRON leaves/VERB/leave"] * 3
    nlp = trained([*TREEBANK, *odd], "en")
    line = "geese/NOUN cacti/NOUN leaves/NOUN inboxes/NOUN bathed/VERB manger/NOUN"
    assert lemmas(nlp, line) == "goose cactus leaf inbox bathe manger"
    assert len(nlp.get_pipe(NAME).to_bytes()) < 1.5e6


def test_one_odd_lemma_is_no_rule():
    nlp = trained([*TREEBANK, "Cats/NOUN/Cats Install/VERB/Install tinks/NOUN/the"])
    assert lemmas(nlp, "cats/NOUN install/VERB stinks/NOUN") == "cat install stink"


@pytest.mark.parametrize("lemma", ["omar@mail", "www.omar.org", "omar5551234"])
def test_no_edit_adds_an_address_a_link_or_a_number(lemma):
    nlp = trained([*TREEBANK, *[f"Omar/PROPN/{lemma}"] * 3])
    assert lemmas(nlp, "Omar/PROPN") == "Omar"


@pytest.mark.parametrize(("text_ids", "is_kept"), [("ab", True), ("aa", False)])
def test_added_letters_are_saved_only_if_several_texts_have_them(text_ids, is_kept):
    class Part(Example):
        pass

    nlp = spacy.blank("xx")
    parts = examples(nlp, ["zq/NOUN/quizzical xylophonist/NOUN"] * 2)
    parts = [Part(part.x, part.y) for part in parts]
    for part, text_id in zip(parts, text_ids, strict=True):
        part.text_id = text_id
    nlp.add_pipe(NAME).initialize(lambda: examples(nlp, TREEBANK) + parts)
    data = nlp.get_pipe(NAME).to_bytes()
    assert (b"quizzical" in data) == is_kept
    assert b"xylophonist" not in data


def test_whitespace_empty_docs_and_lemmas_that_are_set(nlp):
    words = ["\n\n", "cats", "cats", " "]
    doc = Doc(nlp.vocab, words=words, lemmas=["", "kept", "", ""])
    empty, doc = nlp.pipe([Doc(nlp.vocab), doc])
    assert (len(empty), len(nlp(""))) == (0, 0)
    assert [token.lemma_ for token in doc] == ["\n\n", "kept", "cat", " "]
    other = spacy.blank("xx").add_pipe(NAME, config={"overwrite": True})
    assert other.from_bytes(nlp.get_pipe(NAME).to_bytes())(doc)[1].lemma_ == "cat"


def test_context_stops_at_the_end_of_a_doc(nlp):
    for following in ("asked/VERB us/PRON", "a/DET cook/NOUN"):
        docs = [parse(nlp.vocab, line) for line in ("she/PRON 's/AUX", following)]
        first, _ = nlp.pipe(docs)
        assert f"she {first[1].lemma_}" == lemmas(nlp, "she/PRON 's/AUX")


def test_other_vocabularies(nlp):
    other = spacy.blank("xx")
    other.add_pipe(NAME, source=nlp)
    vocabs = [nlp.vocab, other.vocab, Vocab()]
    docs = other.get_pipe(NAME).pipe(parse(v, "Frogs/NOUN went/VERB") for v in vocabs)
    assert [[t.lemma_ for t in doc] for doc in docs] == [["frog", "go"]] * 3


def test_memory_zones_leave_nothing_behind(nlp):
    n_strings = len(nlp.vocab.strings)
    for _ in range(2):
        with nlp.memory_zone():
            assert nlp("gnus")[0].lemma_ == "gnu"
    assert len(nlp.vocab.strings) == n_strings


def test_threads_share_a_cache_that_overflows(nlp, monkeypatch):
    monkeypatch.setattr(annotator, "MAX_CACHED", 16)
    copy = pickle.loads(pickle.dumps(nlp))
    stems = [[f"w{i}n{j}t" for j in range(30)] for i in range(40)]
    docs = [parse(copy.vocab, " ".join(f"{s}s/NOUN" for s in row)) for row in stems]
    with ThreadPoolExecutor(4) as pool:
        assert [[t.lemma_ for t in doc] for doc in pool.map(copy, docs)] == stems
    assert copy.get_pipe(NAME)._annotator._index.size <= 16


def test_saves_and_loads_without_numba(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert lemmas(spacy.load(tmp_path), "dogs/NOUN went/VERB") == "dog go"
    code = "import spacy, sys; spacy.load(sys.argv[1]); print('numba' in sys.modules)"
    assert (
        subprocess.check_output([sys.executable, "-c", code, tmp_path]).strip()
        == b"False"
    )


def test_a_damaged_file_is_named(nlp, tmp_path):
    (tmp_path / "model").write_bytes(nlp.get_pipe(NAME).to_bytes()[:-9])
    with pytest.raises(InputError, match="model: it is truncated"):
        spacy.blank("xx").add_pipe(NAME).from_disk(tmp_path)


def test_new_data_adds_to_a_base(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    new = ["mice/NOUN/mouse news/NOUN talossa/NOUN/talo autossa/NOUN/auto"] * 2
    line = "went/VERB dogs/NOUN mice/NOUN news/NOUN koulussa/NOUN"
    assert lemmas(trained(new, base=tmp_path), line) == "go dog mouse news koulu"
    kept = trained([], base=tmp_path).get_pipe(NAME)
    assert kept.to_bytes() == nlp.get_pipe(NAME).to_bytes()


def test_a_base_with_no_lemmatizer_is_ignored(tmp_path):
    spacy.blank("xx").to_disk(tmp_path)
    assert trained(TREEBANK, base=tmp_path).to_bytes() == trained(TREEBANK).to_bytes()


def test_with_no_lemmas_english_has_rules():
    nlp = spacy.blank("en")
    nlp.add_pipe(NAME)
    nlp.initialize()
    assert lemmas(nlp, "geese/NOUN barked/VERB") == "goose bark"


def test_with_no_lemmas_another_language_fails_unless_something_else_trains():
    nlp = spacy.blank("fi")
    component = nlp.add_pipe(NAME)
    with pytest.raises(InputError, match="not initialized"):
        nlp("talossa")
    with pytest.raises(InputError, match="has no lemmas"):
        nlp.initialize()
    with pytest.raises(InputError, match="has no lemmas"):
        nlp.initialize(lambda: examples(nlp, ["talossa/NOUN/_ _/SYM/_"]))
    nlp.add_pipe("senter")
    with pytest.warns(UserWarning, match="will set none"):
        component.initialize(list, nlp=nlp)
    component.from_bytes(component.to_bytes())
    assert not component(nlp.make_doc("talossa")).has_annotation("LEMMA")


def test_scores(nlp):
    gold = examples(nlp, ["cats/NOUN/cat dogs/NOUN/hound"])
    assert nlp.evaluate(gold)["lemma_acc"] == 0.5
    no_gold = [Example(nlp("cats"), nlp.make_doc("cats"))]
    assert nlp.get_pipe(NAME).score(no_gold) == {}


def test_a_released_rule_lemmatizer_gives_the_same_lemmas(tmp_path):
    expected = json.loads((RELEASED / "lemmas.json").read_text())
    opened = spacy.load(RELEASED, exclude=["tokenizer"])
    opened.to_disk(tmp_path)
    from_bytes = spacy.blank("en")
    from_bytes.add_pipe(NAME).from_bytes((RELEASED / "component.bin").read_bytes())
    for nlp in (opened, spacy.load(tmp_path), from_bytes):
        doc = nlp(Doc(nlp.vocab, **expected["doc"]))
        assert [token.lemma_ for token in doc] == expected["lemmas"]


def test_new_data_adds_to_a_released_rule_lemmatizer(tmp_path):
    spacy.load(RELEASED, exclude=["tokenizer"]).to_disk(tmp_path)
    nlp = trained(["gnus/NOUN kine/NOUN/cow"] * 2, "en", base=tmp_path)
    assert lemmas(nlp, "was/AUX trees/NOUN gnus/NOUN kine/NOUN") == "be tree gnus cow"
