"""The analyses, a folder each. Its `section.py` ends with the `Analysis` that ties it together."""

ANALYSES = ("data", "train", "importance", "sweep", "predict", "impute")
"""In the order in which a report shows them."""
