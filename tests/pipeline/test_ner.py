import pytest
from spacy.tokens import Span
from spacy.training import Example

from tests.helpers import examples_for, fit, train, untrained


def entities(doc):
    return [(entity.text, entity.label_) for entity in doc.ents]


def test_overfits_and_spans_whitespace(trained):
    nlp = trained("bilstm_ner")
    assert nlp.evaluate(examples_for(nlp, "iob"))["ents_f"] > 0.98
    doc = nlp(" Omar \n Haddad repairs old clocks.")
    assert entities(doc) == [("Omar \n Haddad", "PER")]
    assert doc.has_annotation("ENT_IOB", require_complete=True)


def test_keeps_entities_and_blocks_that_were_set_before(trained):
    nlp = trained("bilstm_ner")
    doc = nlp.make_doc("Maria and Kenji Sato teaches music in Kyoto.")
    doc.set_ents([Span(doc, 3, 5, "ODD", kb_id="Q1")], blocked=[doc[:1]])
    doc = nlp(doc)
    assert entities(doc)[-2:] == [("Sato teaches", "ODD"), ("Kyoto", "LOC")]
    assert doc.ents[-2].kb_id_ == "Q1"
    assert doc[0].ent_type_ == ""


def test_even_an_untrained_model_gives_valid_spans_on_long_texts():
    doc = train("bilstm_ner", steps=0)(" ".join(f"w{i}" for i in range(1500)))
    assert doc.ents
    assert all(len({token.ent_type for token in entity}) == 1 for entity in doc.ents)
    assert sum(map(len, doc.ents)) == sum(token.ent_iob_ in "BI" for token in doc)


@pytest.mark.parametrize("miss_cost", [0.0, 2.0])
def test_missing_tags_are_not_taught_as_outside(miss_cost):
    nlp = untrained("bilstm_ner", head={"miss_cost": miss_cost})
    tags = [["U-PER", "O", None]] * 3 + [[None, "O", "U-LOC"]]
    examples = [
        Example.from_dict(nlp.make_doc("Ann in Rome"), {"entities": t}) for t in tags
    ]
    assert entities(fit(nlp, examples)("Ann in Rome")) == [
        ("Ann", "PER"),
        ("Rome", "LOC"),
    ]


@pytest.mark.parametrize("decoder", ["crf", "softmax"])
def test_entities_have_a_confidence(decoder):
    nlp = train("bilstm_ner", head={"decoder": decoder}, store_scores=True)
    doc = nlp.make_doc("Kenji Sato teaches music in Kyoto.")
    doc.set_ents([Span(doc, 3, 4, "ART")], default="unmodified")
    person, art, place = (entity._.confidence for entity in nlp(doc).ents)
    assert 0.5 < min(person, place) <= max(person, place) <= 1
    assert art is None
