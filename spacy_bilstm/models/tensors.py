"""Move data between thinc's arrays and torch's tensors."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..arrays import Ints
from ..nn.ragged import upload


def as_tensor(array: Any, device: torch.device | None = None) -> Tensor:
    """Share an array's memory. thinc's `xp2torch` would make CuPy warn."""
    if isinstance(array, np.ndarray):
        array = torch.from_numpy(array)
    elif not isinstance(array, Tensor):
        array = torch.from_dlpack(array)
    tensor: Tensor = array if device is None else array.to(device)
    return tensor


def send(arrays: dict[str, Ints], device: torch.device) -> dict[str, Tensor]:
    """Move integer arrays to a device in one transfer."""
    flat = np.concatenate([array.ravel() for array in arrays.values()], dtype=np.int64)
    parts = upload(torch.from_numpy(flat), device).split(
        [array.size for array in arrays.values()]
    )
    return {
        name: part.view(array.shape)
        for (name, array), part in zip(arrays.items(), parts, strict=True)
    }
