"""Numba loops for prediction on a CPU.

Importing Numba is slow, so other packages import these modules on first use.
"""
