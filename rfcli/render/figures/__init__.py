"""What every figure is drawn with."""

MAX_JOBS = 4
"""The most processes that draw. Each must import matplotlib first."""
