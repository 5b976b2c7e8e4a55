"""Train configs/ready.cfg, and write the result to spacy_bilstm/en."""

import argparse
import shutil
from pathlib import Path

import spacy
import torch
from spacy.cli.train import train
from spacy.language import Language

from spacy_bilstm.models.storage import round_to_bytes

ROOT = Path(__file__).resolve().parent.parent
META = {
    "name": "bilstm",
    "version": "0.2.0",
    "spacy_version": ">=3.8.0,<4.0.0",
    "description": "English sentences, tags, morphology, lemmas and entities.",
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
            "name": "Open English text, model-labelled by a fine-tuned roberta-base "
            "and by en_core_web_trf",
            "license": "Various; see en/LICENSE",
        },
        {
            "name": "spacy-lookups-data, with tables from WordNet 3.0",
            "url": "https://github.com/explosion/spacy-lookups-data",
            "license": "MIT; WordNet 3.0 licence",
            "author": "Explosion; Princeton University",
        },
    ],
}


def round_weights(nlp: Language) -> None:
    """Weights that 8 or 16 bits hold exactly are saved in that much space."""
    for _, component in nlp.pipeline:
        module = component.shim.module if hasattr(component, "shim") else None
        for layer in module.half().float().modules() if module else ():
            if isinstance(layer, torch.nn.Embedding) and layer.sparse:
                table = layer.weight.detach().numpy()
                table[...] = round_to_bytes(table)


def write_package(nlp: Language, package: Path) -> None:
    config = nlp.config
    config["paths"] = dict.fromkeys(config["paths"])
    nlp.meta = {"labels": nlp.meta["labels"], **META}
    # The tokenizer and the vocabulary are those of a blank English pipeline.
    for old in (package / "en").glob("bilstm_*"):
        shutil.rmtree(old)
    nlp.to_disk(package / "en", exclude=["tokenizer", "vocab"])
    (package / "en" / "meta.json").replace(package / "meta.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("treebank", type=Path, help="the folder of UD English-EWT")
    parser.add_argument("taught", type=Path, help="the folder of the teachers' labels")
    parser.add_argument("--gpu-id", type=int, default=-1)
    parser.add_argument(
        "--run",
        type=Path,
        default=Path("runs/ready"),
        help="where to train; a run that is there already is used as it is",
    )
    parser.add_argument("--package", type=Path, default=ROOT / "spacy_bilstm")
    arguments = parser.parse_args()
    # The dev data has no entities, so its best step need not be the best for them.
    trained = arguments.run / "model-last"
    if not trained.exists():
        paths = {"paths.taught": str(arguments.taught)}
        for split in ("train", "dev"):
            [file] = arguments.treebank.glob(f"*{split}.conllu")
            paths[f"paths.{split}"] = str(file)
        config = ROOT / "configs" / "ready.cfg"
        train(config, arguments.run, use_gpu=arguments.gpu_id, overrides=paths)
        spacy.require_cpu()
    nlp = spacy.load(trained)
    round_weights(nlp)
    write_package(nlp, arguments.package)


if __name__ == "__main__":
    main()
