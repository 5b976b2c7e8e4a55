"""The linear model that votes beside a classifier's network.

Its problems are convex, so they are solved outright, and have no schedule to tune.
"""
