# Predicting a quantity, with an interval for each row and a verdict on each feature.
#   rf report regression
#
# Friedman's first problem: y depends on x1 to x5, and the other columns are noise.
name: regression

data:
  generator: friedman1
  rows: 1000

model:
  kind: forest
  interval: 0.9     # adds low and high to predictions.csv

compare: [tree, linear]

sweep:
  grid:             # two keys in one grid give a heat map
    max_features: [third, 0.6, all]
    min_samples_leaf: [1, 3, 10]
  repeats: 2

importance:
  select: true      # confirmed, tentative or rejected, against shuffled copies
