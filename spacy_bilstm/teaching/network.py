"""An encoder with one linear layer for each field."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..features.words import MISSING
from .hardware import has_bfloat16
from .pieces import Window
from .task import Task


class Network(nn.Module):
    def __init__(self, encoder: Any, task: Task, pad_id: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.exclusive = task.exclusive
        self.pad_id = pad_id
        self.dropout = nn.Dropout(0.1)
        width = encoder.config.hidden_size
        self.heads = nn.ModuleDict(
            {field: nn.Linear(width, n) for field, n in task.n_outputs.items()}
        )

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, windows: Sequence[Window]) -> dict[str, Tensor]:
        """Logits: for cats a row a window, and for other fields a row a word."""
        device = self.device
        lengths = np.array([len(window.ids) for window in windows])
        filled = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(filled.shape, self.pad_id)
        ids[filled] = np.concatenate([window.ids for window in windows])
        mask = torch.as_tensor(filled, device=device).long()
        with torch.autocast(device.type, torch.bfloat16, has_bfloat16(device)):
            output = self.encoder(
                input_ids=torch.as_tensor(ids, device=device), attention_mask=mask
            )
        states = output.last_hidden_state.float()
        means = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        rows = [i * lengths.max() + w.positions for i, w in enumerate(windows)]
        words = states.flatten(0, 1)[torch.as_tensor(np.concatenate(rows)).to(device)]
        return {
            field: head(self.dropout(means if field == "cats" else words))
            for field, head in self.heads.items()
        }

    def loss(self, windows: Sequence[Window], gold: Sequence[Mapping[str, Any]]) -> Any:
        """Summed over windows and words. `gold` has `Task.encode` of each text."""
        losses = []
        for field, logits in self(windows).items():
            if field == "cats":
                values = np.stack([gold[window.text][field] for window in windows])
                losses.append(self._cats_loss(logits, logits.new_tensor(values)))
            else:
                numbers = np.concatenate(
                    [gold[w.text][field][w.words] for w in windows]
                )
                targets = torch.as_tensor(numbers, device=logits.device)
                losses.append(
                    functional.cross_entropy(
                        logits, targets, ignore_index=MISSING, reduction="sum"
                    )
                )
        return sum(losses)

    def _cats_loss(self, logits: Tensor, values: Tensor) -> Tensor:
        targets = values.nan_to_num()
        if self.exclusive:
            return functional.cross_entropy(logits, targets, reduction="sum")
        return functional.binary_cross_entropy_with_logits(
            logits, targets, weight=(~values.isnan()).float(), reduction="sum"
        )
