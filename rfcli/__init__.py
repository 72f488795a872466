"""Random forests in pure NumPy, and the experiment runner built on them."""

__version__ = "0.1.0"
