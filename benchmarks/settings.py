"""What each setting does to accuracy and speed, and the textbook models."""

from collections.abc import Iterator

import spacy

from . import corpora
from .runs import Bench, Run, percent, print_table
from .timing import words_a_second

# Keys are under the component's model; "tok2vec." is left out before the encoder's.
HEAD_KEYS = ("decoder", "pooling", "ngram_share", "label_smoothing")
SETTINGS = {
    "default": "",
    "words only": "characters=null lookups=false",
    "characters only": "words=false lookups=false",
    "no lookups": "lookups=false",
    "character BiLSTM": "characters=lstm",
    "concatenation": "combine=concat",
    "gate": "combine=gate",
    "one layer": "n_layers=1",
    "one-way LSTM": "bidirectional=false",
    "CRF": "decoder=crf",
    "LSTM decoder": "decoder=lstm",
    "frozen vectors": "vectors=frozen",
    "tuned vectors": "vectors=tuned",
    "tuned vectors, L2 pull": "vectors=tuned vectors_l2=0.1",
}
PLAIN = "characters=null lookups=false residual=false"
PLAIN_CLASSIFIER = (
    f"{PLAIN} ngram_share=0 pooling=final n_layers=2 hidden_width=256 layer_dropout=1"
)
TEXTBOOK = {
    "word tagger": (
        "tagger",
        corpora.EWT,
        f"{PLAIN} width=100 hidden_width=128 min_freq=2 training.dropout=0.25",
    ),
    "BiLSTM classifier": (
        "textcat",
        corpora.TWEETS,
        f"{PLAIN_CLASSIFIER} max_size=25000 min_freq=1 training.dropout=0.5",
    ),
    "one-way classifier": (
        "textcat",
        corpora.SUBJECTIVITY,
        f"{PLAIN_CLASSIFIER} bidirectional=false training.optimizer.L2=0.1 "
        "training.optimizer.grad_clip=5.0",
    ),
    "CBOW": ("cbow", corpora.SUBJECTIVITY, "ngram_share=0 width=50 min_freq=5"),
}
PIPES = {"tagger": "bilstm_tagger", "textcat": "bilstm_textcat", "cbow": "cbow_textcat"}


def overrides(config: str, settings: str) -> list[str]:
    arguments = []
    for key, value in (setting.split("=") for setting in settings.split()):
        if "." not in key:
            key = key if key in HEAD_KEYS else f"tok2vec.{key}"
            key = f"components.{PIPES[config]}.model.{key}"
        arguments += [f"--{key}", value]
    return arguments


def train_setting(bench: Bench, name: str) -> Run:
    """The default has the name of the accuracy benchmark's run, and so reuses it."""
    words = name.replace(",", "").split()
    return bench.ours(
        "tagger",
        corpora.EWT,
        name="-".join(["setting", *words]) if SETTINGS[name] else "",
        overrides=overrides("tagger", SETTINGS[name]),
    )


def dev_score(run: Run, key: str) -> str:
    return percent(spacy.util.load_meta(run.model / "meta.json")["performance"], key)


def settings_rows(bench: Bench, timed: bool) -> Iterator[list[str]]:
    docs = corpora.EWT.docs(bench.data, "dev")
    sentences = [[token.text for token in s] for doc in docs for s in doc.sents]
    runs = {name: train_setting(bench, name) for name in SETTINGS if bench.wants(name)}
    speeds = [""] * len(runs)
    if timed:
        # All in turns, so that a drift in the machine's speed favours none.
        models = [spacy.load(run.model) for run in runs.values()]
        speeds = [f"{round(s, -3):,.0f}" for s in words_a_second(models, sentences)]
    for (name, run), speed in zip(runs.items(), speeds, strict=True):
        shown = f"`{SETTINGS[name]}`" if SETTINGS[name] else ""
        yield [name, shown, dev_score(run, "pos_acc"), speed]


def textbook_rows(bench: Bench) -> Iterator[list[str]]:
    for name, (config, dataset, settings) in TEXTBOOK.items():
        if bench.wants(name):
            run = bench.ours(
                config,
                dataset,
                name="-".join(["textbook", *name.split()]),
                overrides=overrides(config, settings),
            )
            key = "pos_acc" if config == "tagger" else "cats_accuracy"
            test = percent(bench.evaluate(run, dataset, "test"), key)
            yield [name, f"{config}.cfg", f"`{settings}`", dataset.name, test]


def main() -> None:
    parser = Bench.parser(__doc__)
    parser.add_argument("--untimed", action="store_true", help="only train")
    arguments = parser.parse_args()
    bench = Bench.start(arguments)
    print_table(
        ["", "overrides", "dev UPOS", "words a second"],
        settings_rows(bench, not arguments.untimed),
    )
    print_table(
        ["", "config", "overrides", "corpus", "test accuracy"], textbook_rows(bench)
    )


if __name__ == "__main__":
    main()
