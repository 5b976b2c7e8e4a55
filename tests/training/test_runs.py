"""What `spacy train` does with a base, a teacher's labels, and no dev data."""

import json
import pickle
import random

import pytest
import spacy
import torch
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import load_config

from spacy_bilstm.corpus.items import Settings
from spacy_bilstm.errors import InputError
from spacy_bilstm.features.words import Words
from spacy_bilstm.training.checks import check_data
from spacy_bilstm.training.holdout import hold_out
from spacy_bilstm.training.reader import make_corpus
from spacy_bilstm.training.taught import TaughtCorpus
from tests.helpers import EXAMPLES, ROOT, spacy_train, untrained

BRIEF = {"training.max_steps": 20, "training.eval_frequency": 20}
CONLLU = {f"paths.{split}": EXAMPLES / f"{split}.conllu" for split in ("train", "dev")}
REVIEWS = (EXAMPLES / "train.csv").read_text()
QUESTIONS = "".join(f"Where is my {x}?,question\n" for x in ["parcel", "refund", "box"])


def test_a_new_class_and_a_correction_are_learned_from_a_base(saved, write, tmp_path):
    base = spacy.load(saved("bilstm_textcat"))
    odd = "I love this wonderful gadget"
    assert base(odd).cats["positive"] > 0.5
    path = write("all.csv", f"{REVIEWS}{QUESTIONS}{odd},negative\n")
    nlp = spacy_train(
        "textcat",
        tmp_path,
        small=False,
        paths__train=path,
        paths__dev=EXAMPLES / "train.csv",
        paths__base=saved("bilstm_textcat"),
    )
    assert nlp.get_pipe("bilstm_textcat").labels == ("negative", "positive", "question")
    assert nlp("Where is my kettle?").cats["question"] > 0.5
    assert nlp(odd).cats["negative"] > 0.5
    assert nlp.meta["performance"]["cats_accuracy"] > 0.95


def test_dev_and_taught_files_take_the_spellings_of_training_labels(write, tmp_path):
    shouted = REVIEWS.replace(",positive", ",POSITIVE")
    nlp = spacy_train(
        "textcat",
        tmp_path,
        paths__train=EXAMPLES / "train.csv",
        paths__dev=write("dev.csv", shouted),
        paths__taught=write("taught.csv", shouted),
    )
    assert nlp.get_pipe("bilstm_textcat").labels == ("negative", "positive")
    assert nlp.meta["performance"]["cats_accuracy"] > 0.95


@pytest.mark.parametrize("decoder", ["softmax", "crf", "lstm"])
def test_growing_changes_no_prediction(decoder, tmp_path):
    nlp = untrained("bilstm_tagger", head={"decoder": decoder})
    old = list(make_corpus(EXAMPLES / "train.conllu")(nlp))
    nlp.initialize(lambda: old)
    for _ in range(10):
        nlp.update(old, sgd=spacy.util.registry.optimizers.get("Adam.v1")(0.02))
    nlp.to_disk(tmp_path)
    grown = untrained("bilstm_tagger", head={"decoder": decoder}, encoder={"width": 5})
    gold = {"tags": ["NEW", "NN", "NN"], "morphs": ["Odd=Yes", "", ""]}
    new = [Example.from_dict(grown.make_doc("żółw żółw żuk"), gold)]
    tagger = grown.get_pipe("bilstm_tagger")
    tagger.initialize(lambda: new, nlp=grown, base=str(tmp_path))
    assert tagger.labels == (*nlp.get_pipe("bilstm_tagger").labels, "NEW")
    assert not tagger.unknown_words(grown.make_doc("żółw kettle")).any()
    grown.to_disk(tmp_path / "grown")
    text = "The żółw repairs old clocks in Oslo."
    rows = [
        x(text).to_array(["TAG", "MORPH"])
        for x in (nlp, spacy.load(tmp_path / "grown"))
    ]
    assert rows[0].tolist() == rows[1].tolist()


def test_a_base_with_no_such_component_lends_its_encoder(saved, tmp_path):
    paths = {f"paths.{split}": EXAMPLES / f"{split}.iob" for split in ("train", "dev")}
    base = saved("bilstm_tagger")
    nlp = spacy_train(
        "shared_encoder", tmp_path, small=False, paths__base=base, **paths | BRIEF
    )
    assert nlp.get_pipe("bilstm_encoder").model.get_dim("nO") == 40
    assert nlp.meta["performance"]["tag_acc"] > 0.7
    assert nlp("Maria sings.")[0].ent_iob


@pytest.mark.parametrize(
    ("language", "folder", "message"),
    [("fr", "", "--nlp.lang en"), ("en", "missing", "not a pipeline")],
)
def test_a_base_that_cannot_serve(saved, tmp_path, language, folder, message):
    base = saved("bilstm_tagger") / folder
    with pytest.raises(InputError, match=message):
        spacy_train("tagger", tmp_path, nlp__lang=language, paths__base=base, **CONLLU)


def test_a_sourced_component_accepts_new_labels(saved, write, tmp_path):
    config = load_config(ROOT / "configs" / "textcat.cfg")
    config["components"]["bilstm_textcat"] = {"source": str(saved("bilstm_textcat"))}
    config.to_disk(tmp_path / "more.cfg")
    path = str(write("all.csv", REVIEWS + QUESTIONS))
    overrides = {"paths.train": path, "paths.dev": path} | BRIEF
    train(tmp_path / "more.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.meta["performance"]["cats_accuracy"] > 0.95
    assert nlp("Where is my box?").cats["question"] > 0.5


def test_each_source_teaches_the_fields_that_it_has(tmp_path):
    nlp = spacy_train(
        "shared_encoder",
        tmp_path,
        paths__taught=EXAMPLES / "train.iob",
        training__max_epochs=12,
        training__optimizer__learn_rate__peak=0.02,
        training__eval_frequency=300,
        **CONLLU,
    )
    doc = nlp("Omar Haddad repairs old clocks.")
    assert [entity.text for entity in doc.ents] == ["Omar Haddad"]
    assert doc[2].pos_ == "VERB"


@pytest.mark.parametrize("n_workers", [1, 2])
def test_taught_files_come_back_as_they_were(tmp_path, monkeypatch, n_workers):
    monkeypatch.setattr(torch, "get_num_threads", lambda: n_workers)
    monkeypatch.setattr(random, "random", lambda: 1)
    vocab = spacy.blank("en").vocab
    attributes = ["ORTH", "SPACY", "TAG", "POS", "ENT_IOB", "ENT_TYPE", "SENT_START"]
    docs = [
        Doc(
            vocab,
            words=[f"w{n}", "\n", "runs"] * n,
            spaces=[False, False, True] * n,
            tags=[f"T{n}", "_SP", "V"] * n,
            pos=["NOUN", "SPACE", "VERB"] * n,
            ents=["B-X", "O", None] * n,
            sent_starts=[True, False, False] * n,
        )
        for n in (1, 100)
    ]
    for i, doc in enumerate(docs):
        DocBin(docs=[doc]).to_disk(tmp_path / f"{i}.spacy")
    taught = TaughtCorpus(tmp_path, spacy.blank("en"), Settings())
    assert taught.lengths == [3, 159, 141]
    assert taught.labels(spacy.attrs.TAG) == {"T1", "T100", "V"}
    assert taught.word_counts.occurrences == {"w1": 1, "w100": 100, "runs": 101}
    [example] = taught.read([0, 1, 2])
    expected = [row for doc in docs for row in doc.to_array(attributes).tolist()]
    assert example.reference.to_array(attributes).tolist() == expected
    assert Words([example.predicted], packed=True).lengths.tolist() == [2, 106, 94]


@pytest.mark.parametrize("config", ["textcat", "cbow"])
def test_a_tiny_run_with_no_dev_data_saves_no_word_of_a_single_text(
    config, write, tmp_path, capsys
):
    secrets = ["4111111111111111", "Quillfeather", "zed@example.org"]
    row = f"{' '.join(secrets * 3)},negative\n"
    path, out = write("train.csv", REVIEWS + row * 2), tmp_path / "out"
    nlp = spacy_train(config, out, paths__train=path, **BRIEF)
    said = capsys.readouterr().out
    assert said.index("trains on it all") < said.index("SCORE")
    saved = b"".join(f.read_bytes() for f in out.rglob("*") if f.is_file()).lower()
    assert [word for word in secrets if word.lower().encode() in saved] == []
    assert set(nlp("Great.").cats) == {"negative", "positive"}


def test_enough_texts_give_a_stable_held_out_share_and_keep_rare_classes():
    nlp = spacy.blank("en")
    docs = [nlp.make_doc(f"text {i % 900}") for i in range(1000)]
    for i, doc in enumerate(docs):
        doc.cats = {"rare" if 500 <= i < 515 else "common": 1.0}
    kept, held = hold_out(docs)
    assert 70 < len(held) < 130
    assert len(kept) + len(held) == len(docs)
    assert not {doc.text for doc in kept} & {doc.text for doc in held}
    assert not any("rare" in doc.cats for doc in held)
    assert {doc.text for doc in hold_out(docs[:700])[1]} <= {doc.text for doc in held}
    assert hold_out(docs[:300]) == (docs[:300], [])


def test_doubtful_data_gets_warnings():
    nlp = untrained("bilstm_ner")

    def example(text, tags):
        return Example.from_dict(nlp.make_doc(text), {"entities": tags})

    shared = example("Ann left for the coast", ["U-PER", "O", "O", "O", "O"])
    spaced = example("Bo  left", ["B-PER", "L-PER", "O"])
    spaced.reference.ents = [spacy.tokens.Span(spaced.reference, 0, 2, "PER")]
    said = "\n".join(
        check_data(nlp, [shared, spaced], [shared, example("Oslo", ["U-LOC"])])
    )
    for part in ["PER (2)", "only in the dev data: LOC", "1 dev texts", "whitespace"]:
        assert part in said


@pytest.mark.parametrize("config", ["tagger", "treebank"])
def test_a_field_that_the_data_lacks_does_not_lower_the_score(config, write, tmp_path):
    path = write("train.tsv", "cats\tN\npurr\tV\n\ndogs\tN\nbark\tV\n\n" * 5)
    settings = {"paths.train": path, "paths.dev": path, "training.eval_frequency": 40}
    spacy_train(
        config, tmp_path, training__logger__output_file=tmp_path / "log", **settings
    )
    assert json.loads((tmp_path / "log").read_text().splitlines()[-1])["score"] > 0.98


def test_a_sentence_splitter_is_scored_on_documents():
    config = load_config(
        ROOT / "configs" / "tagger.cfg", {k: str(v) for k, v in CONLLU.items()}
    )
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    nlp.add_pipe("senter")
    train, dev = spacy.util.resolve_dot_names(
        nlp.config.interpolate(), ["corpora.train", "corpora.dev"]
    )
    assert sum(map(len, train(nlp))) > 200
    assert max(len(list(example.reference.sents)) for example in dev(nlp)) > 1
    assert pickle.loads(pickle.dumps(nlp))._spacy_bilstm_run is None


def test_lemmas_are_learned_from_a_teacher_that_has_them(write, tmp_path):
    pairs = [("cats", "cat"), ("dogs", "dog"), ("hens", "hen"), ("owls", "owl")]
    nlp = spacy.blank("xx")
    docs = [Doc(nlp.vocab, [word], lemmas=[lemma]) for word, lemma in pairs * 2]
    DocBin(docs=docs).to_disk(tmp_path / "taught.spacy")
    settings = CONLLU | BRIEF | {"paths.taught": tmp_path / "taught.spacy"}
    nlp = spacy_train("treebank", tmp_path, nlp__lang="xx", **settings)
    assert nlp("pigs")[0].lemma_ == "pig"
