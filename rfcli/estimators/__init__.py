"""Forests for Python callers, with scikit-learn's names and defaults but no need for it."""
