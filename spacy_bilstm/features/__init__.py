"""Docs to arrays."""
