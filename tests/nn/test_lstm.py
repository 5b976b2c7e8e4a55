import pytest
import torch

from spacy_bilstm.nn.lstm import StackedLSTM
from spacy_bilstm.nn.ragged import drop, final_states


def test_padding_gives_what_torchs_own_bilstm_gives_each_sequence_alone():
    ours = StackedLSTM(
        input_width=5, hidden_width=4, n_layers=1, bidirectional=True, residual=False
    )
    stock = torch.nn.LSTM(5, 4, bidirectional=True)
    forward, backward = (lstm.state_dict() for lstm in ours.directions()[0])
    stock.load_state_dict(forward | {f"{k}_reverse": v for k, v in backward.items()})
    x, lengths = torch.randn(9, 5), torch.tensor([2, 6, 1])
    alone = [stock(part) for part in x.split([2, 6, 1])]
    states = ours(x, lengths)
    torch.testing.assert_close(states, torch.cat([output for output, _ in alone]))
    finals = torch.stack([hidden.flatten() for _, (hidden, _) in alone])
    torch.testing.assert_close(final_states(states, lengths, 2), finals)


def test_dropout_has_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = drop(torch.ones(333, 333), 0.3)
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("share", "changed"), [(0.0, False), (1.0, True)])
def test_recurrent_dropout_drops_only_the_weights_between_steps(share, changed):
    lstm = StackedLSTM(
        input_width=5,
        hidden_width=4,
        n_layers=2,
        bidirectional=False,
        residual=True,
        layer_dropout=0.0,
        recurrent_dropout=share,
    )
    x, lengths = torch.randn(6, 5), torch.tensor([6])
    plain, dropped = lstm(x, lengths), lstm(x, lengths, 0.5)
    torch.testing.assert_close(dropped[0], plain[0])
    assert torch.allclose(dropped, plain) != changed
    dropped.sum().backward()
    assert (lstm.layers[0][0].weight_hh_l0.grad == 0).any() == changed
