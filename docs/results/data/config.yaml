name: moons
seed: 42
data:
  path: null
  sheet: null
  test_path: null
  test_sheet: null
  encoding: null
  separator: null
  decimal: null
  header: auto
  dates: null
  target: null
  task: auto
  positive: null
  id: null
  weight: null
  group: null
  time: null
  drop: []
  keep: []
  categorical: []
  numeric: []
  generator: moons
  rows: 600
  seed: 42
  noise: 0.25
  noise_features: 2
  label_noise: null
  imbalance: null
  features: null
  informative: null
  redundant: null
  classes: null
split:
  test: 0.25
  stratify: true
  shuffle: true
  seed: 42
  folds: null
model:
  name: null
  kind: forest
  trees: 200
  max_features: sqrt
  max_depth: null
  min_samples_split: 2
  min_samples_leaf: 1
  criterion: auto
  bootstrap: true
  sample_fraction: 1.0
  voting: soft
  class_weight: null
  calibration: null
  threshold: null
  interval: null
compare:
- name: null
  kind: tree
  max_features: all
  max_depth: null
  min_samples_split: 2
  min_samples_leaf: 1
  criterion: auto
  class_weight: null
  calibration: null
  threshold: null
  interval: null
metrics: []
sweep:
  grid:
    trees: [1, 2, 5, 10, 20, 50, 100, 200, 400]
  sample: null
  repeats: 5
  metric: accuracy
  variance: null
importance:
  repeats: 10
  method: permutation
  metric: accuracy
  rows: auto
  groups: auto
  group_threshold: 0.75
  per_class: false
  select: false
  dependence: 6
  shap: false
  shap_rows: 200
figures:
  formats: [svg]
  language: en
  dpi: 200
  font: null
  plane: [x1, x2]
  bootstrap: false
tuned: []
