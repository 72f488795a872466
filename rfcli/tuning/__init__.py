"""Trying many settings with as few fits as can serve them, and choosing the best."""
