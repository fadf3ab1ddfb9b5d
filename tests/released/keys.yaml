# The experiments whose released keys are in keys.json. Paths are relative to the folder own/.
datasets:
  rows: {source: csv, path: rows.csv, target: kind}
  sparse: {source: npz, path: sparse.npz}
models:
  d-128-K: {kind: mlp, hidden: 128}
  module: {kind: module, factory: "own_code:network"}
  d-20-K: {kind: mlp, hidden: 20}
methods:
  own: {risk: "own_code:loss"}
training: {steps: 30, batch_size: 32, learning_rate: 1e-2}
search: {weight_decay: [1e-4, 1e-1]}
experiments:
  every-method:
    reading: matched
    model: linear
    methods: [ova-sigmoid, ova-ramp, pc-sigmoid, pc-ramp, pl, ml, ol, ol-cl, fwd, ure-free, ure-nn, ure-ga, scl-nl,
              scl-exp, mcl-mae, mcl-exp, mcl-log, l-uw, l-w, op, op-w, cpe-i, cpe-f, scarce, own]
    trials: 1
    settings:
      - {dataset: digits, classes: [0, 1, 2, 3], train: 60, ordinary: 12, test: 40}
  every-model:
    reading: printed
    methods: [ol-cl]
    trials: 2
    settings:
      - {dataset: digits, classes: [4, 5, 6], train: 60, ordinary: 12, test: 40}
      - {dataset: digits, classes: [4, 5, 6], train: 60, ordinary: 12, test: 40, model: d-3-K}
      - {dataset: digits, classes: [4, 5, 6], train: 60, ordinary: 12, test: 40, model: d-20-K}
      - {dataset: digits, classes: [4, 5, 6], train: 60, ordinary: 12, test: 40, model: module}
  every-label-model:
    reading: matched
    model: linear
    methods: [pc-sigmoid, fwd]
    training: {epochs: 5, validate_every: epoch, standardise: unit, initialiser: uniform}
    trials: 1
    settings:
      - {dataset: digits, classes: [6, 7, 8, 9], train: 60, test: 40, label_model: {bias: strong, noise: 0.04}}
      - {dataset: digits, classes: [6, 7, 8, 9], train: 60, test: 40, label_model: {per_row: 2}}
      - {dataset: rows, train: 8, test: all}
  skipping-zeros:
    reading: matched
    methods: [pc-sigmoid]
    training: {validate_every: 10}
    trials: 1
    settings:
      - {dataset: sparse, train: 20, test: 10, model: linear}
      - {dataset: sparse, train: 20, test: 10, model: d-128-K, training: {steps: 450, learning_rate: 1e-4}}
