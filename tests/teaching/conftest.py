import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_bilstm.teaching import fitting
from tests.helpers import bilstm
from tests.teaching.tiny import save_tiny_encoder


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return save_tiny_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(autouse=True)
def rates_for_random_weights(monkeypatch):
    for name in ("CLASS_RATE", "WORD_RATE", "HEAD_RATE"):
        monkeypatch.setattr(fitting, name, 0.01)


class Result:
    def __init__(self, printed, output):
        self.printed = printed
        files = sorted(output.glob("*.spacy")) if output.is_dir() else [output]
        self.docs = [
            doc for file in files for doc in DocBin().from_disk(file).get_docs(Vocab())
        ]
        self.texts = [doc.text for doc in self.docs]


@pytest.fixture
def teach(tmp_path, encoder):
    """Run the command. With `train`, it fits the tiny encoder, by default briefly."""

    def teach(*arguments, train=None, output="taught.spacy", fails=False, **options):
        stdin = options.pop("stdin", None)
        if train:
            defaults = {"teacher": encoder, "epochs": 1, "variations": 0}
            options = {"train": train} | defaults | options
        for name, value in options.items():
            if value is not None:
                arguments += (f"--{name.replace('_', '-')}", value)
        path = tmp_path / output
        printed = bilstm("teach", *arguments, "-o", path, stdin=stdin, fails=fails)
        return printed if fails else Result(printed, path)

    return teach
