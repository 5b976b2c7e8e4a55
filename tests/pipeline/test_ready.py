import re
import zlib
from pathlib import Path

import pytest
import spacy
from spacy.cli.info import info

import spacy_bilstm
from spacy_bilstm.models.encoding import BlockEncoder
from spacy_bilstm.models.shim import shim_of

FOLDER = Path(spacy_bilstm.__file__).parent / "en"
HEADS = ["bilstm_senter", "bilstm_tagger", "bilstm_lemmatizer", "bilstm_ner"]


@pytest.fixture(scope="module")
def nlp():
    return spacy.load("spacy_bilstm")


def find(doc, word):
    return next(token for token in doc if token.text == word)


def test_sentences_tags_lemmas_and_entities(nlp):
    doc = nlp("The children were feeding two giraffes.\nShe isn't in Oslo.")
    assert " ".join(t.pos_ for t in doc[:8]) == "DET NOUN AUX VERB NUM NOUN PUNCT SPACE"
    assert " ".join(t.lemma_ for t in doc[:6]) == "the child be feed two giraffe"
    assert (doc[1].tag_, str(doc[1].morph)) == ("NNS", "Number=Plur")
    assert [(e.text, e.label_) for e in doc.ents] == [
        ("two", "CARDINAL"),
        ("Oslo", "GPE"),
    ]
    assert len(list(doc.sents)) == 2
    assert len(nlp.get_pipe("bilstm_ner").labels) == 18


@pytest.mark.parametrize(
    ("text", "word", "lemma"),
    [
        ("I met Daniel today.", "Daniel", "Daniel"),
        ("The atomic bomb fell.", "atomic", "atomic"),
        ("Install the package.", "Install", "install"),
        ("You’re late and they’ll leave.", "’re", "be"),
        ("You’re late and they’ll leave.", "’ll", "will"),
        ("THE DOGS BARKED.", "DOGS", "dog"),
        ("The birds were singing.", "singing", "sing"),
        ("We bathed the puppy.", "bathed", "bathe"),
        ("She texted me.", "texted", "text"),
        ("Both inboxes are full.", "inboxes", "inbox"),
        ("The leaves fell.", "leaves", "leaf"),
        ("Those cacti grow.", "cacti", "cactus"),
        ("The geese were loud.", "geese", "goose"),
        ("Omar's my neighbour.", "'s", "be"),
        ("She's taken the bus.", "'s", "have"),
    ],
)
def test_lemmas(nlp, text, word, lemma):
    assert find(nlp(text), word).lemma_ == lemma


@pytest.mark.parametrize(
    ("text", "word", "pos"),
    [
        ("Omar's my neighbour.", "'s", "AUX"),
        ("Did the parcel ship?", "ship", "VERB"),
        ("The script stores the totals.", "stores", "VERB"),
        ("love it 😍", "😍", "SYM"),
    ],
)
def test_parts_of_speech(nlp, text, word, pos):
    assert find(nlp(text), word).pos_ == pos


@pytest.mark.parametrize(
    "sentences",
    [
        ["The shop shut. ", "“Come back later,” said the owner."],
        ["Capt. Okafor steered the boat."],
        ['"Is it ready?" she asked.'],
        ["We chose plan B. ", "It worked."],
        ["Shipping\n\n", "We send parcels daily."],
        ["We send parcels\ndaily to\nParis and Rome."],
    ],
)
def test_sentences(nlp, sentences):
    assert [s.text_with_ws for s in nlp("".join(sentences)).sents] == sentences


@pytest.mark.parametrize("name", ["bilstm_encoder", *HEADS])
def test_any_component_can_be_left_out(name, monkeypatch):
    nlp, calls = spacy.load("spacy_bilstm", exclude=name), []
    encode = BlockEncoder._encode
    monkeypatch.setattr(
        BlockEncoder, "_encode", lambda *a: calls.append(1) or encode(*a)
    )
    doc = nlp("Maria flew to Oslo. It rained.")
    fields = ["SENT_START", "TAG", "LEMMA", "ENT_IOB"]
    assert [doc.has_annotation(field) for field in fields] == [h != name for h in HEADS]
    assert len(calls) == 1


def test_its_components_work_by_themselves_in_another_pipeline(nlp, tmp_path):
    other = spacy.blank("en")
    for name in HEADS:
        other.add_pipe(name, source=nlp)
    other.to_disk(tmp_path)
    text = "The geese flew to Oslo. It rained."
    for pipeline in (other, spacy.load(tmp_path)):
        assert pipeline(text).to_json() == nlp(text).to_json()


def test_it_holds_no_address_number_or_link_of_its_training_text(nlp):
    forms = shim_of(nlp.get_pipe("bilstm_encoder").model).tables.forms
    assert len(forms) > 5000
    assert [form for form in forms if re.search(r"[\d@/.]", form)] == []
    saved = b"".join(path.read_bytes() for path in FOLDER.glob("bilstm_*/*"))
    assert not re.search(rb"[a-z]{3}@[a-z]{3,}\.[a-z]{2}|https?://|\d{3}-\d{4}", saved)


def test_spacy_info_finds_its_meta():
    assert info("spacy_bilstm")["pipeline"] == ["bilstm_encoder", *HEADS]


def test_it_leaves_room_in_a_wheel_of_twenty_megabytes():
    files = [path for path in FOLDER.rglob("*") if path.is_file()]
    assert sum(len(zlib.compress(file.read_bytes())) for file in files) < 19e6
