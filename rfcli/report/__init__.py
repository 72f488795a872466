"""Several results as one report, and stored runs checked or listed."""
