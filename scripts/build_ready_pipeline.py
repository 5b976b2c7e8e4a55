"""Rebuild spacy_bilstm/en from the UD English-EWT treebank."""

import argparse
import shutil
import tempfile
from pathlib import Path

import spacy
from spacy.cli.train import train
from spacy.language import Language

from spacy_bilstm.corpus.items import Settings
from spacy_bilstm.training.reader import Corpus

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / "spacy_bilstm" / "en"
META = {
    "name": "bilstm_ewt",
    "version": "0.1.0",
    "description": "English tags, parts of speech, morphology, lemmas and sentences.",
    "license": "CC BY-SA 4.0",
    "sources": [
        {
            "name": "UD English-EWT 2.16",
            "url": "https://github.com/UniversalDependencies/UD_English-EWT",
            "license": "CC BY-SA 4.0",
            "author": "Silveira, Dozat, de Marneffe, Bowman, Connor, Bauer, Manning "
            "and UD contributors",
        },
        {
            "name": "spacy-lookups-data, with tables from WordNet 3.0",
            "url": "https://github.com/explosion/spacy-lookups-data",
            "license": "MIT; WordNet 3.0 licence",
            "author": "Explosion; Princeton University",
        },
    ],
}


def find_split(treebank: Path, split: str) -> Path:
    [path] = treebank.glob(f"*{split}.conllu")
    return path


def assemble(trained: Language, treebank: Path) -> Language:
    tagger = trained.get_pipe("bilstm_tagger")
    for node in tagger.model.walk():  # type: ignore[attr-defined]
        for shim in node.shims:
            # Weights that float16 holds exactly are saved in half the space.
            shim.module.half().float()
    lemmatizer = trained.add_pipe("bilstm_lemmatizer")
    corpus = Corpus(find_split(treebank, "train"), Settings(), gold_preproc=True)
    lemmatizer.initialize(lambda: corpus(trained))  # type: ignore[attr-defined]
    # A new pipeline leaves behind the treebank's strings and the training paths.
    nlp = spacy.blank("en", meta=META)
    nlp.add_pipe("sentencizer")
    for name, component in trained.pipeline:
        config = trained.config.interpolate()["components"][name]
        copy = nlp.add_pipe(config.pop("factory"), config=config)
        copy.from_bytes(component.to_bytes(exclude=["vocab"]))  # type: ignore[attr-defined]
    return nlp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path, help="the folder of CoNLL-U files")
    parser.add_argument("--tagger", type=Path, help="a model trained with tagger.cfg")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.tagger is None:
            paths = {
                f"paths.{split}": str(find_split(arguments.treebank, split))
                for split in ("train", "dev")
            }
            train(ROOT / "configs" / "tagger.cfg", folder, overrides=paths)
        trained = spacy.load(arguments.tagger or Path(folder, "model-best"))
        built = Path(folder, "en")
        assemble(trained, arguments.treebank).to_disk(
            built, exclude=["tokenizer", "vocab"]
        )
        shutil.copytree(built, TARGET, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
