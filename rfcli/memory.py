"""Working with the memory allocator."""

from functools import cache

import numpy as np


@cache
def reuse_freed_memory() -> None:
    """Spare large temporaries their page faults, which can cost more than the work on them.

    glibc returns big blocks to the system, until it has seen a bigger one freed.
    """
    np.empty(31 << 20, np.uint8)
