# Out-of-bag accuracy tracks test accuracy, at no cost in rows; training accuracy does not.
#   rf report oob
name: oob

data:
  generator: clusters
  rows: 500
  features: 10
  informative: 5
  redundant: 2     # mixtures of the informative ones; the other 3 are noise
  seed: 42

split:
  test: 0.3
  stratify: false

model:
  kind: forest
  trees: 150

sweep:
  grid:
    trees: [5, 10, 20, 30, 50, 75, 100, 150]
  repeats: 5
  metric: accuracy
