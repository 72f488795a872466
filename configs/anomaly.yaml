# Finding unusual rows with an isolation forest.
#   rf train anomaly
#
# The generator plants a few outliers and marks them. The model never sees the marks; they only
# score it. Your own table needs none:  rf train my.csv --task anomaly
name: anomaly

data:
  generator: outliers
  rows: 1000
  task: anomaly

split:
  test: 0           # search every row

model:
  kind: isolation
  trees: 200
  max_samples: 256  # rows per tree

sweep:
  grid:
    trees: [5, 10, 25, 50, 100, 200]
