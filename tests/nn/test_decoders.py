from itertools import product

import pytest
import torch

from spacy_bilstm.features.biluo import allowed_transitions
from spacy_bilstm.inference.search import make_search
from spacy_bilstm.nn.decoders import CRF, BeamDecoder, Softmax, SpanSoftmax

LENGTHS = torch.tensor([3, 1, 4, 2])
N_LABELS = 3


@pytest.fixture
def scores():
    torch.manual_seed(0)
    return torch.randn(int(LENGTHS.sum()), N_LABELS)


def make(name):
    decoder = {
        "softmax": Softmax(label_smoothing=0),
        "crf": CRF(n_labels=N_LABELS),
        "lstm": BeamDecoder(n_labels=N_LABELS, beam_width=81, label_smoothing=0),
    }[name]
    for weights in decoder.parameters():
        torch.nn.init.normal_(weights, std=0.5)
    return decoder.requires_grad_(False)


def decode(decoder, scores):
    return torch.from_numpy(make_search(decoder)(scores.numpy(), LENGTHS.numpy()))


def all_paths(scores):
    return torch.tensor(list(product(range(N_LABELS), repeat=len(scores))))


def crf_chances(crf, scores):
    paths = all_paths(scores)
    edged = torch.nn.functional.pad(paths, (1, 1), value=N_LABELS)
    totals = scores[torch.arange(len(scores)), paths].sum(1)
    return paths, (
        totals + crf.transitions[edged[:, :-1], edged[:, 1:]].sum(1)
    ).softmax(0)


def test_crf_agrees_with_enumeration(scores):
    crf = make("crf")
    gold = torch.tensor([0, -1, 2, 1, -1, -1, 0, 1, -1, -1])
    best, marginals, loss = [], [], 0
    for part, labels in zip(
        scores.split([*LENGTHS]), gold.split([*LENGTHS]), strict=True
    ):
        paths, chances = crf_chances(crf, part)
        best.append(paths[chances.argmax()])
        marginals.append((torch.eye(N_LABELS)[paths] * chances[:, None, None]).sum(0))
        loss -= chances[((paths == labels) | (labels < 0)).all(1)].sum().log()
    decoded = decode(crf, scores)
    assert decoded.tolist() == torch.cat(best).tolist()
    with torch.inference_mode():
        found = crf.probabilities(scores, LENGTHS, decoded)
    torch.testing.assert_close(found, torch.cat(marginals))
    torch.testing.assert_close(crf.loss(scores, LENGTHS, gold), loss)


def test_a_wide_beam_agrees_with_enumeration(scores):
    # Weak scores leave the choice to the history, where a greedy search goes wrong.
    decoder, best, scores = make("lstm"), [], scores / 10
    for part in scores.split([*LENGTHS]):
        paths, length = all_paths(part), torch.tensor([len(part)])
        losses = torch.stack([decoder.loss(part, length, path) for path in paths])
        assert (-losses).exp().sum() == pytest.approx(1, abs=1e-4)
        best += paths[losses.argmin()].tolist()
    assert decode(decoder, scores).tolist() == best
    decoder.beam_width = 1
    greedy = decode(decoder, scores)
    assert decoder.probabilities(scores, LENGTHS, greedy).argmax(1).equal(greedy)
    assert greedy.tolist() != best


@pytest.mark.parametrize("name", ["softmax", "crf", "lstm"])
def test_missing_labels_teach_nothing(name, scores):
    loss = make(name).loss(scores.requires_grad_(), LENGTHS, torch.full((10,), -1))
    loss.backward()
    assert loss.item() == 0
    assert scores.grad.abs().max() < 1e-6


def test_the_search_for_spans_finds_what_viterbi_does():
    torch.manual_seed(0)
    lengths = torch.tensor([1, 2, 30, 7, 60]).numpy()
    scores = 3 * torch.randn(100, 13).numpy()
    scores[5, 1:] = -float("inf")
    crf = CRF(n_labels=13, allowed=torch.from_numpy(allowed_transitions(3)))
    found = make_search(SpanSoftmax(miss_cost=0))(scores, lengths)
    assert found.tolist() == make_search(crf)(scores, lengths).tolist()
