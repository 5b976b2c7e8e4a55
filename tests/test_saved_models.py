"""Models saved by earlier releases must keep opening. Never regenerate a fixture.

For a new format version, add a folder with `python -m tests.test_saved_models`.
"""

import json

import numpy as np
import pytest
import spacy
from spacy.strings import hash_string

from spacy_bilstm.models.shim import shim_of
from spacy_bilstm.models.storage import FORMAT_VERSION
from spacy_bilstm.training.reader import make_corpus
from tests.helpers import (
    EXAMPLES,
    KINDS,
    ROOT,
    SUFFIXES,
    add_vectors,
    annotations,
    assert_same,
    examples_for,
    fit,
    untrained,
)

FIXTURES = ROOT / "tests" / "fixtures"
TEXTS = ["Maria planted three trees in Lisbon.", "I love this kettle,  but it broke."]
TINY = {"width": 8, "hidden_width": 4, "character_width": 8}
VARIANTS = {kind: (kind, {}, TINY) for kind in KINDS} | {
    "bilstm_encoder": (
        "bilstm_encoder",
        {},
        TINY | {"hidden_width": 20, "n_layers": 1},
    ),
    "tagger_crf": (
        "bilstm_tagger",
        {"decoder": "crf"},
        TINY | {"vectors": "tuned", "lookups": True, "width": 4},
    ),
    "bilstm_senter": ("bilstm_senter", {}, TINY),
    "ner_softmax": ("bilstm_ner", {"decoder": "softmax"}, TINY),
    "tagger_beam": (
        "bilstm_tagger",
        {"decoder": "lstm"},
        TINY | {"characters": "lstm", "combine": "gate"},
    ),
}


@pytest.mark.parametrize(
    "path", sorted(FIXTURES.glob("format-*/*")), ids=lambda p: p.name
)
def test_opens_and_predicts_as_it_did(path):
    expected = json.loads((path / "expected.json").read_text())
    docs = list(spacy.load(path, exclude=["tokenizer"]).pipe(TEXTS))
    assert_same(docs, expected)


def test_a_saved_sentence_splitter_still_splits():
    nlp = spacy.load(FIXTURES / "format-2" / "bilstm_senter", exclude=["tokenizer"])
    assert [len(s) for s in nlp("The kettle boils. Maria sings.").sents] == [4, 3]


@pytest.mark.parametrize("kind", KINDS)
def test_a_format_1_model_is_saved_again_whole(kind, tmp_path):
    path = FIXTURES / "format-1" / kind
    spacy.load(path, exclude=["tokenizer"]).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert_same(nlp.pipe(TEXTS), json.loads((path / "expected.json").read_text()))
    unknown = nlp.pipeline[-1][1].unknown_words(nlp.make_doc("The zyxwv"))
    assert unknown.tolist() == [False, True]


def test_a_classifier_saved_with_the_former_default_pooling_fits_the_present_one():
    path = FIXTURES / "format-1" / "bilstm_textcat"
    default = {"components.bilstm_textcat.model.pooling": None}
    docs = list(spacy.load(path, exclude=["tokenizer"], config=default).pipe(TEXTS))
    assert_same(docs, json.loads((path / "expected.json").read_text()))


def test_the_current_format_has_fixtures():
    assert {p.name for p in (FIXTURES / f"format-{FORMAT_VERSION}").iterdir()} >= {
        *KINDS
    }


def shrink_lookups(nlp):
    """Keep the entries of the test's words, and the one that sets the table's size."""
    encoder = nlp.pipeline[0][1].model.get_ref("tok2vec")
    lookups = shim_of(encoder).tables.lookups
    words = [token.text for text in TEXTS for token in nlp.make_doc(text)]
    hashes = [hash_string(f(w)) % 2**32 for w in words for f in (str.lower, str.title)]
    keep = np.isin(lookups["keys"], hashes)
    keep[lookups["clusters"].argmax()] = True
    lookups.update({name: column[keep] for name, column in lookups.items()})


if __name__ == "__main__":
    folder = FIXTURES / f"format-{FORMAT_VERSION}"
    folder.mkdir()
    for name, (kind, head, encoder) in VARIANTS.items():
        nlp = untrained(kind, head=head, encoder=encoder)
        has_vectors = "vectors" in encoder
        examples = examples_for(nlp, SUFFIXES.get(kind, "iob"))
        if kind == "bilstm_senter":
            examples = list(make_corpus(EXAMPLES / "train.conllu")(nlp))
        fit(add_vectors(nlp) if has_vectors else nlp, examples, 80)
        if "lookups" in encoder:
            shrink_lookups(nlp)
        data = nlp.to_bytes(exclude=["strings"])
        nlp = spacy.util.load_model_from_config(nlp.config).from_bytes(data)
        nlp.to_disk(
            folder / name, exclude=["tokenizer"] + ["vocab"] * (not has_vectors)
        )
        expected = [annotations(doc) for doc in nlp.pipe(TEXTS)]
        (folder / name / "expected.json").write_text(json.dumps(expected) + "\n")
