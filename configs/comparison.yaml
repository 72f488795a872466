# Is a forest the right model here? Its neighbours on the same rows, with paired intervals.
#   rf train comparison
#
# To ask this of your own table:  rf train my.csv --target y --set compare=tree,linear,boosting
name: comparison

data:
  generator: waveform   # three classes of noisy waves, 21 features
  rows: 1500

model:
  kind: forest

# Each entry starts from its kind's defaults, and takes nothing from `model`.
compare:
  - tree
  - linear
  - extra_trees
  - boosting
  - {kind: adaboost, max_depth: 2}

sweep:
  grid:
    trees: [5, 20, 50, 200]
  repeats: 3
