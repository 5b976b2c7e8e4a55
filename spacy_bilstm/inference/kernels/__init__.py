"""Numba loops. They release the GIL, and know nothing of torch or of Docs."""
