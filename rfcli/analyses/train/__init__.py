"""Fitting the model and those compared with it, and scoring them all."""
