"""The PyTorch modules.

Sequences are laid end to end, as (items, ...), with their lengths in a tensor on
the CPU, so that no step waits for a GPU to learn a shape. Dropout is an argument,
not a mode, so threads can share a module.
"""
