import itertools

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Adam

from spacy_bilstm.run import TrainingData, follow_step, step_of
from spacy_bilstm.training.batcher import make_batcher
from spacy_bilstm.training.plan import RunSize, plan_run
from spacy_bilstm.training.schedules import sized_decay, warmup_decay

VOCAB = spacy.blank("en").vocab
SIZE = {"words": 50, "min_examples": 1, "steps": 300, "min_epochs": 2}
SIZE |= {"max_epochs": 10, "max_steps": 0, "eval_frequency": 100}
TAGGER = RunSize(
    **SIZE | {"words": 800, "steps": 4000, "min_steps": 4000, "max_epochs": 40}
)


def corpus(n_examples):
    docs = [Doc(VOCAB, words=[str(i)] * 5) for i in range(n_examples)]
    return [Example(doc, doc) for doc in docs]


def run(examples, optimizer, **settings):
    """Each step's batch and rate, as `spacy train` would take them."""
    batcher = make_batcher(**SIZE | settings)
    for _ in range(batcher.size.max_epochs):
        for batch in batcher(examples):
            if batch:
                follow_step(optimizer, step_of(batch))
            yield batch, optimizer.learn_rate


@pytest.mark.parametrize(
    ("n_examples", "n_read"), [(1, 10), (30, 300), (500, 3000), (5000, 10_000)]
)
def test_the_run_is_sized_to_the_corpus_and_ends_on_an_evaluation(n_examples, n_read):
    examples = corpus(n_examples)
    optimizer = Adam(warmup_decay(peak=1.0, warmup=0.1))
    batches, rates = zip(*run(examples, optimizer), strict=True)
    assert len(batches) % 100 == 1
    assert sum(map(len, batches)) == n_read
    assert {id(eg) for batch in batches for eg in batch} == {*map(id, examples)}
    assert max(rates) == pytest.approx(1, abs=0.06)
    assert rates[-1] < 0.06
    assert not any(example.reference.user_data for example in examples)


@pytest.mark.parametrize("n_examples", [3, 40, 777])
def test_one_epoch_is_one_pass(n_examples):
    examples = corpus(n_examples)
    read = [eg for batch, _ in run(examples, Adam(), max_epochs=1) for eg in batch]
    assert sorted(map(id, read)) == sorted(map(id, examples))


def test_a_run_leaves_other_optimizers_alone():
    other, own = (Adam(warmup_decay(peak=1.0, warmup=0.1)) for _ in range(2))
    list(run(corpus(30), own))
    other.step_schedules()
    assert other.learn_rate == 0.25


@pytest.mark.parametrize(("n_examples", "decay"), [(1, 0.5), (5000, 0.1)])
def test_weight_decay_is_sized_to_the_run(n_examples, decay):
    optimizer = Adam(L2=sized_decay(total=100, most=0.5))
    next(run(corpus(n_examples), optimizer))
    assert pytest.approx(decay, rel=0.01) == optimizer.L2


def test_a_streamed_corpus_runs_to_max_steps():
    batcher = make_batcher(**SIZE | {"max_epochs": -1, "max_steps": 7})
    assert len(list(batcher(itertools.cycle(corpus(9))))) == 8


def sentences(n_words):
    return [range(20)] * (n_words // 20)


@pytest.mark.parametrize(("n_words", "batch"), [(20_000, 200), (200_000, 800)])
def test_a_small_treebank_gets_as_many_steps_as_a_large_one(n_words, batch):
    plan = plan_run(TAGGER, TrainingData(sentences(n_words)), on_gpu=False)
    assert (plan.batch_words, plan.n_steps) == (batch, 4000)


def test_a_gpu_takes_fewer_larger_and_longer_steps():
    plan = plan_run(TAGGER, TrainingData(sentences(200_000)), on_gpu=True)
    assert (plan.batch_words, plan.n_steps) == pytest.approx((5333, 600), abs=1)
    assert plan.rate_scale == pytest.approx(2.58, abs=0.01)


def test_many_taught_words_get_a_share_of_gold_and_little_dropout():
    class Taught(list):
        n_words = 18_000_000

    data = TrainingData(sentences(200_000), Taught(range(800_000)))
    plan = plan_run(TAGGER, data, on_gpu=False)
    assert (plan.gold_copies, plan.n_words) == (5, 47_500_000)
    assert 0.33 * plan.dropout_scale == pytest.approx(0.1, abs=0.01)


@pytest.mark.parametrize(("n_wrong", "is_repeated"), [(10, True), (600, False)])
def test_a_teachers_labels_do_not_make_common_mistakes_stand_out(n_wrong, is_repeated):
    class Taught(list):
        n_words = 2_000_000

    gold = corpus(1000)
    data = TrainingData(gold, Taught(range(100_000)), corrections=gold[:n_wrong])
    plan = plan_run(TAGGER, data, on_gpu=False)
    assert (plan.correction_copies >= plan.gold_copies) == is_repeated
