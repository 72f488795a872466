# A forest irons out the variance of a single tree.
#   rf report rectangle
#
# The label is 1 inside a rectangle in x1 and x2, and one label in ten is flipped; x3 is noise.
# The true rule scores 0.920 on the test rows, so no model should be expected to beat that.
name: rectangle

data:
  generator: rectangle
  rows: 500
  seed: 42

split:
  test: 200        # the last 200 rows
  shuffle: false

model:
  kind: forest
  trees: 51        # odd, so that hard votes cannot tie
  criterion: gini
  max_depth: 8
  max_features: log2+1   # 2 of the 3
  voting: hard

# One tree on all rows and all features.
compare:
  - {kind: tree, max_depth: 8}

sweep:
  grid:            # two separate sweeps, not their product
    - trees: [1, 5, 11, 25, 51, 101]
    - max_depth: [4, 8, 20]
  repeats: 5
  metric: accuracy

# The drop in accuracy when a column of the test rows is shuffled.
importance:
  method: permutation
  metric: accuracy
  repeats: 10

figures:
  plane: [x1, x2]
