"""The engine's tuning constants. They change its speed and memory, and never a result.

A cell is one entry of an array, such as one draw of one candidate. "Timed" means that values were
compared in paired runs of `tests.benchmarks.fitting` or `using`, on the machine of performance.md.
`tests.benchmarks.constants` halves and doubles each one, to check them on another.
"""

# Sized to the caches, or to bound memory.

CELLS_IN_CACHE = 1 << 16
"""For plain passes over a large array: 512 KB of float64, the size of a core's second cache."""
CELLS_IN_A_LOT = 3 << 16
"""The candidates that are sorted or counted in one call. Timed."""
BLOCK_CELLS = 1 << 20
"""The most in a block of nodes. Timed."""
ROWS_PER_BATCH = 1_250_000
"""Over all trees of a batch. More share the cost of each call, but pass scikit-learn's memory."""
LEAF_DRAWS_AT_ONCE = 1 << 15
"""Summarising leaves keeps several temporaries alive, so it takes half of `CELLS_IN_CACHE`."""
NODE_VALUES_AT_ONCE = 1 << 21
"""Holds the dense values of inner nodes to 16 MB."""
MOST_VALUES = 1 << 19
"""The distinct values that are kept, and sent to workers: 4 MB. More are read from the table."""

# Where the fixed cost of more NumPy calls equals the work that they save. All timed.

CELLS_WORTH_A_BLOCK = 40_000
"""The padding at which nodes are parted into two blocks."""
CELLS_WORTH_A_SEARCH = 25_000
"""The saving for which some candidates are counted apart from the others."""
CELLS_WORTH_BANDS = 40_000
"""A level smaller than this is not scheduled by size. Bands gain 6% to 14% on real tables."""
CELLS_WORTH_A_LEVEL = 30_000
"""A band with less left goes along with the next."""
BAND_RATIO = 4
"""The largest size in a band, over the smallest."""
DRAWS_WORTH_A_CALL = 2500
"""From here on, a call for each column is cheaper than adding its offset to every row."""
FEWEST_DRAWS_TO_COUNT = 5
"""Shorter lists are quicker to sort."""
LONGEST_NETWORK = 16
"""Up to this length, a sorting network over all lists beats `sort` on each."""
LONGEST_SIDE_BY_SIDE = 64
FEWEST_SIDE_BY_SIDE = 150
"""Lists lie side by side where they are at most that long, and at least this many."""
MOST_CLASSES_IN_TURN = 5
"""Up to this many are summed one by one, which gains 17% with three classes and entropy."""
UFUNC_BUFFER = 1024
"""NumPy copies broadcast lists that are shorter than its buffer, so a small one is quicker."""

# Screening gains 7% to 18% on 100,000 rows or more of continuous features, and nothing on adult or
# diamonds. Its limits were timed.

FEWEST_DRAWS_TO_SCREEN = 1500
CELLS_WORTH_SCREENING = 60_000
CELLS_WORTH_A_SORT = 10_000
BINS_PER_ROOT = 2.5
"""Bins cost their number, and open ones their draws, so the root of the draws balances them."""

# Prediction. All timed.

PAIRS_AT_ONCE = 1 << 17
"""Pairs of a tree and a row that step down together."""
CELLS_PER_TILE = 1 << 18
ROWS_PER_TILE = 1 << 14
FIRST_STEPS = (3, 1)
"""The first checks for finished pairs come early, for shallow trees."""
STEPS_BETWEEN_CHECKS = 4
PAIRS_WORTH_THREADS = 100_000

# Rough rates, read off the benchmarks. They decide only whether work is shared with workers.

SECONDS_TO_RANK_A_CELL = 3e-8
SECONDS_TO_SEARCH_A_CELL = 8e-9
SECONDS_WORTH_A_JOB = 0.002

# Boosting.

HISTOGRAM_CELLS = 32_000
"""Added to histograms, or scored, in one call. Timed."""
HISTOGRAM_ROWS = 1 << 17
"""Over all the trees that grow in step. Timed."""
HISTOGRAM_BINS = 1 << 23
"""Over all their open nodes: 64 MB."""
