"""Lemmas from words and their analyses. Numba is imported on first use."""
