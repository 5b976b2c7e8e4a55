"""The compiled twin of `nn`, which predicts on a CPU.

Importing Numba is slow, so other packages import these modules on first use.
"""
