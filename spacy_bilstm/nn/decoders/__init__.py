"""Decoders turn each word's label scores into a sequence of labels."""

from .base import Decoder
from .beam import BeamDecoder
from .crf import CRF
from .softmax import Softmax, SpanSoftmax

__all__ = ["CRF", "BeamDecoder", "Decoder", "Softmax", "SpanSoftmax"]
