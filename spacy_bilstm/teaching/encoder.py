"""Load a Hugging Face encoder, without running any code that comes with it."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..errors import InputError, import_extra

# Longer windows cost more for each piece, and leave fewer in a batch.
MAX_WINDOW = 256


def load_encoder(name: str) -> tuple[Any, Any]:
    """The model, in float32 whatever was stored, and its tokenizer."""
    transformers = import_extra("transformers", "teach")
    # It would list the unused weights of the head that the model was pretrained with.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        model, report = transformers.AutoModel.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False
        )
    except (MemoryError, torch.OutOfMemoryError):
        raise
    # The hub's client and each format of weights have errors of their own.
    except Exception as error:
        raise InputError(_explain(name, error)) from None
    if model.config.is_encoder_decoder or model.main_input_name != "input_ids":
        raise InputError(f"{name} is not a text encoder, such as BERT or RoBERTa.")
    if any("pooler" not in key for key in report["missing_keys"]):
        raise InputError(f"{name} lacks some of the weights of its encoder.")
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name} has no usable tokenizer. It needs a tokenizer.json.")
    return model, tokenizer


def window_size(model: Any, tokenizer: Any) -> int:
    # RoBERTa and its kin reserve two of their positions.
    positions = getattr(model.config, "max_position_embeddings", 0) - 2
    limits = (MAX_WINDOW, tokenizer.model_max_length, positions)
    return int(min(limit for limit in limits if limit > 0))


def split_layers(model: Any) -> tuple[nn.Module, nn.Module]:
    """The lower and the upper half. If layers share weights, all count as upper."""
    depth = model.config.num_hidden_layers
    lists = [m for m in model.modules() if isinstance(m, nn.ModuleList)]
    stacks = [layers for layers in lists if len(layers) == depth]
    lower = nn.ModuleList(layers[: depth // 2] for layers in stacks)
    upper = nn.ModuleList(layers[depth // 2 :] for layers in stacks)
    return lower, upper or model


def _explain(name: str, error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return (
            f"{name} needs code from its own repository, which is never run. Choose "
            "an encoder that transformers supports itself."
        )
    cause = str(error).strip().partition("\n")[0]
    if Path(name).exists():
        return f"Could not load {name} as a Hugging Face encoder. {cause}"
    return (
        f"Could not download the teacher {name!r}. Check its name and the network, "
        f"or pass a folder that holds the model as --teacher. {cause}"
    )
