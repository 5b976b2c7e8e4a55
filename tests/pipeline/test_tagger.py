import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example

from spacy_bilstm.errors import InputError
from tests.helpers import annotations, examples_for, fit, train, untrained


def example(nlp, text, **gold):
    return Example.from_dict(nlp.make_doc(text), gold)


@pytest.mark.parametrize("decoder", ["softmax", "crf", "lstm"])
def test_overfits_and_stores_scores_that_survive_saving(decoder, tmp_path):
    nlp = train("bilstm_tagger", head={"decoder": decoder}, store_scores=True)
    scores = nlp.evaluate(examples_for(nlp, "conllu"))
    assert min(scores[key] for key in ("tag_acc", "pos_acc", "morph_acc")) > 0.98
    nlp.to_disk(tmp_path)
    texts = ["The kettle\nboils.", "Maria sings. " * 200]
    docs = list(spacy.load(tmp_path).pipe(texts, n_process=2))
    data = DocBin(docs=docs, store_user_data=True).to_bytes()
    for doc in DocBin().from_bytes(data).get_docs(nlp.vocab):
        for token, alone in zip(doc, nlp(doc.text), strict=True):
            assert token.tag_ == alone.tag_
            assert sum(token._.tag_scores.values()) == pytest.approx(1, abs=1e-4)
            assert token._.tag_scores == pytest.approx(alone._.tag_scores, abs=1e-4)
    assert docs[0][0]._.tag_scores["DT"] > 0.5


def test_whitespace_is_space_and_changes_no_neighbour(trained):
    nlp = trained("bilstm_tagger")
    spaced = nlp("  Time \n\n flies\tlike  an arrow . ")
    assert {(t.tag_, t.pos_) for t in spaced if t.is_space} == {("_SP", "SPACE")}
    rows = zip(spaced, annotations(spaced)["tokens"], strict=True)
    plain = annotations(nlp("Time flies like an arrow ."))["tokens"]
    assert [row for token, row in rows if not token.is_space] == plain


@pytest.mark.parametrize(("overwrite", "tag"), [(False, "X"), (True, "DT")])
def test_overwrite(saved, overwrite, tag):
    config = {"components.bilstm_tagger.overwrite": overwrite}
    nlp = spacy.load(saved("bilstm_tagger"), config=config)
    doc = nlp(
        Doc(nlp.vocab, words=["The", "kettle"], tags=["X", ""], lemmas=["a", "b"])
    )
    assert [(t.tag_, t.lemma_) for t in doc] == [(tag, "a"), ("NN", "b")]


def test_learns_only_the_fields_and_words_that_are_annotated():
    nlp = untrained("bilstm_tagger")
    examples = [
        example(nlp, "cats purr", pos=["NOUN", ""]),
        example(nlp, "cats purr", pos=["", "VERB"]),
        example(nlp, "dogs bark"),
    ]
    doc = fit(nlp, examples)("cats purr")
    assert [token.pos_ for token in doc] == ["NOUN", "VERB"]
    assert not doc.has_annotation("TAG")
    assert not doc.has_annotation("MORPH")


def test_a_label_of_the_dev_data_alone_is_a_miss(trained):
    nlp = trained("bilstm_tagger")
    scores = nlp.evaluate([example(nlp, "THE gnu", tags=["DT", "NEW"])])
    assert scores["tag_acc_unknown"] == 0
    scores = nlp.evaluate([example(nlp, "The gnu", tags=["DT", "NEW"])])
    assert scores["tag_acc"] == pytest.approx(0.5)


def test_labels_can_be_added_before_and_after_training():
    nlp = untrained("bilstm_tagger")
    tagger = nlp.get_pipe("bilstm_tagger")
    assert [tagger.add_label(label) for label in "BAB"] == [1, 1, 0]
    with pytest.raises(InputError, match="Pass all of it"):
        nlp.initialize()
    nlp.initialize(lambda: [example(nlp, "cats purr")])
    assert tagger.label_data == {"tag": ["A", "B"]}
    assert tagger.add_label("D") == 1
    fit(nlp, [example(nlp, "x", tags=["C"])], initialize=False)
    assert tagger.labels == tuple("ABDC")
    assert nlp("x")[0].tag_ == "C"


def test_it_says_when_another_tagger_has_left_it_nothing_to_do(saved):
    nlp = spacy.load(saved("bilstm_tagger"))
    with pytest.warns(UserWarning, match="overwrite"):
        nlp(Doc(nlp.vocab, words=["The", "kettle"], tags=["X", "X"]))
