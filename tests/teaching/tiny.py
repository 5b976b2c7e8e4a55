"""A tiny encoder with random weights, so that no test downloads one."""

import string

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from tests.helpers import EXAMPLES

POSITIONS = 34


def save_tiny_encoder(folder):
    """It knows the examples' words, and spells others out."""
    text = " ".join(path.read_text() for path in sorted(EXAMPLES.glob("train.*")))
    words = {
        w for w, _ in pre_tokenizers.BertPreTokenizer().pre_tokenize_str(text.lower())
    }
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *sorted(words | set(letters))]
    pieces += [f"##{letter}" for letter in letters]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        pad_token="[PAD]",
        unk_token="[UNK]",
        cls_token="[CLS]",
        sep_token="[SEP]",
    ).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=48,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=96,
        max_position_embeddings=POSITIONS,
        hidden_dropout_prob=0,
        attention_probs_dropout_prob=0,
    )
    model = BertModel(config)
    # Fitting leaves the pieces' table alone, so it must tell them apart as it is.
    torch.nn.init.normal_(model.get_input_embeddings().weight, std=0.1)
    model.half().save_pretrained(folder)
    return folder
