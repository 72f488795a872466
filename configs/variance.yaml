# Why a forest works: the mean of B trees, each of variance s2 and correlated by rho, has variance
#   rho * s2 + (1 - rho) * s2 / B
# More trees remove only the second term. Fewer features per split lower rho, and so the first.
#   rf sweep variance
name: variance

data:
  generator: friedman1   # a generator is needed, to draw many training sets
  rows: 300

model:
  kind: forest
  trees: 50

compare: []

sweep:
  grid:
    max_features: [1, third, all]
  repeats: 3
  variance:
    training_sets: 30
    trees: 50
    max_features: [1, third, all]
    test_points: 200
