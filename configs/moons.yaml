# The full evaluation of a forest: every metric, out-of-bag error, importance and decision regions.
#   rf report moons
#
# Two interleaved half circles in x1 and x2, and two columns of pure noise.
name: moons

data:
  generator: moons
  rows: 600
  noise: 0.25
  noise_features: 2
  seed: 42

split:
  test: 0.25
  stratify: true
  seed: 42

model:
  kind: forest
  trees: 200
  max_features: sqrt

# With scikit-learn installed, [tree, sklearn] sets its forest beside ours.
compare: [tree]

sweep:
  grid:
    trees: [1, 2, 5, 10, 20, 50, 100, 200, 400]
  repeats: 5
  metric: accuracy

# The drop in accuracy when a column of the test rows is shuffled.
importance:
  method: permutation
  metric: accuracy
  repeats: 10

figures:
  plane: [x1, x2]
