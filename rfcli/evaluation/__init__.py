"""Scoring models on held-out rows: intervals, cross-validation and sweeps."""
