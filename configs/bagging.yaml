# From one tree to bagging to a random forest, seen in their decision regions.
#   rf report bagging
name: bagging

data:
  generator: moons
  rows: 300
  noise: 0.25
  seed: 42

split:
  test: 0.3
  stratify: false
  repeats: 20   # on a single split of so few rows, one tree can win by luck

# Bagging, and in addition a random choice of features at each split.
model:
  kind: forest
  trees: 50
  max_features: sqrt

compare:
  - tree                        # all rows, all features
  - {kind: bagging, trees: 50}  # a bootstrap sample each, all features

sweep:
  grid:
    trees: [1, 2, 5, 10, 20, 50]
  metric: accuracy

figures:
  bootstrap: true   # how often three bags drew each row; about 36.8% are left out
  plane: [x1, x2]
