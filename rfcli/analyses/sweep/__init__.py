"""Scoring many settings, and naming the best."""
