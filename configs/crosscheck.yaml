# Our forest beside scikit-learn's, on the same rows. Needs: pip install 'rfcli[sklearn]'
#   rf report crosscheck
#
# The two draw different random numbers, so they agree in distribution and not row for row.
name: crosscheck

data:
  generator: clusters
  rows: 300
  features: 5
  informative: 3
  redundant: 1
  seed: 42

split:
  test: 0.3
  stratify: false

model:
  kind: forest
  trees: 50

compare:
  - {kind: sklearn, trees: 50}

sweep:
  grid:
    trees: [5, 10, 20, 30, 50]
  repeats: 5
  metric: accuracy
