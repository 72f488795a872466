# Times to an event, of which about a third are censored: a curve and a risk score for each row.
#   rf report survival
#   rf report patients.csv --target days --event died     # the same for a table of your own
#
# The hazard rises with x1, steps up with x2 and peaks at x3 = 0. The other columns are noise.
name: survival

data:
  generator: lifetimes
  rows: 1000

model:
  kind: forest
  min_samples_leaf: 5    # the default for survival

sweep:
  grid:
    min_samples_leaf: [2, 5, 15, 40]
  repeats: 2
