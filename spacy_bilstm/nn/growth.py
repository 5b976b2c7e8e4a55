"""Carry weights over to a module with more labels, words or characters.

Call these under `torch.no_grad()`.
"""

from torch import nn

# How far a new label's logit starts below the mean of the old labels' logits.
NEW_LABEL_HANDICAP = 2.0


def copy_overlap(new: nn.Module, old: nn.Module) -> None:
    """Copy each of `old`'s weights into the first rows and columns of its namesake."""
    for name, weights in old.named_parameters():
        new.get_parameter(name)[tuple(map(slice, weights.shape))] = weights


def copy_labels(new: nn.Linear, rows: slice, old: nn.Linear, old_rows: slice) -> None:
    """Copy an output layer's rows. Further labels never win until they are trained."""
    weights, bias = old.weight[old_rows], old.bias[old_rows]
    new.weight[rows], new.bias[rows] = weights.mean(0), bias.mean() - NEW_LABEL_HANDICAP
    new.weight[rows][: len(bias)], new.bias[rows][: len(bias)] = weights, bias
