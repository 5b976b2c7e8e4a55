import zlib
from pathlib import Path

import pytest
import spacy

import spacy_bilstm


@pytest.fixture(scope="module")
def nlp():
    return spacy.load("spacy_bilstm")


def test_tags_lemmas_and_sentences(nlp):
    doc = nlp("The children were feeding two giraffes.\nShe isn't here.")
    assert [t.pos_ for t in doc[:8]] == [
        "DET",
        "NOUN",
        "AUX",
        "VERB",
        "NUM",
        "NOUN",
        "PUNCT",
        "SPACE",
    ]
    assert [t.lemma_ for t in doc[:6]] == [
        "the",
        "child",
        "be",
        "feed",
        "two",
        "giraffe",
    ]
    assert (doc[1].tag_, str(doc[1].morph)) == ("NNS", "Number=Plur")
    assert len(list(doc.sents)) == 2


def test_components_can_be_left_out():
    nlp = spacy.load(
        "spacy_bilstm", exclude="bilstm_lemmatizer", disable=["sentencizer"]
    )
    assert nlp.pipe_names == ["bilstm_tagger"]


def test_fits_in_eight_megabytes():
    files = [
        p for p in (Path(spacy_bilstm.__file__).parent / "en").rglob("*") if p.is_file()
    ]
    assert sum(len(zlib.compress(file.read_bytes())) for file in files) < 8e6
