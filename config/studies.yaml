# The smaller experiments behind the report on the paper (docs/reproduction.md).
methods:
  # For the report. Each of these changes one choice of the method that it varies.
  pc-rate: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {learning_rate: 1e-2}, label: Learning rate 0.01}
  pc-betas: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {betas: [0.5, 0.99]}, label: Betas 0.5 and 0.99}
  pc-epsilon: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {epsilon: 1e-4}, label: Epsilon 0.0001}
  pc-uniform: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {initialiser: uniform}, label: Uniform initial weights}
  pc-shared: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {shared_start: true}, label: One start for all decays}
  pc-free-biases: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {decay_biases: false}, label: No decay on biases}
  pc-summed: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {loss_scale: 100}, label: Loss summed over the batch}
  pc-by-row: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {standardise: rows}, label: Standardised by row}
  pc-latest: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {ties: latest}, label: Latest of tied steps}
  pc-per-class: {varies: pc-sigmoid, risk: pc, loss: sigmoid, model: d-3-1, label: Printed network}
  pc-zero-one: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {validation: zero-one}, label: Printed validation score}
  pc-factor: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {class_factor: true}, label: Printed factor K-1}
  ol-zero-one: {varies: ol, risk: pc, loss: sigmoid, alpha: 1, training: {validation: zero-one}, label: Printed validation score}
  ol-latest: {varies: ol, risk: pc, loss: sigmoid, alpha: 1, training: {ties: latest}, label: Latest of tied steps}
  ol-batch: {varies: ol, risk: pc, loss: sigmoid, alpha: 1, training: {batch_size: 20}, label: Batches of 20}
  ol-steps: {varies: ol, risk: pc, loss: sigmoid, alpha: 1, training: {steps: 1000}, label: 1000 steps}
  ol-holdout: {varies: ol, risk: pc, loss: sigmoid, alpha: 1, training: {validation_fraction: 0.75}, label: Three quarters held out}
  ol-decay: {varies: ol, risk: pc, loss: sigmoid, alpha: 1, search: {weight_decay: 1e-1}, label: Decay fixed at 0.1}
  ml-own: {varies: ml, risk: ml, loss: sigmoid, training: {validation: zero-one-ml}, label: Zero-one ML validation}
  ml-pc: {varies: ml, risk: ml, loss: sigmoid, training: {validation: zero-one-pc}, label: Zero-one PC validation}
  ml-ova: {varies: ml, risk: ml, loss: sigmoid, training: {validation: zero-one-ova}, label: Zero-one OVA validation}
  ml-latest: {varies: ml, risk: ml, loss: sigmoid, training: {ties: latest}, label: Latest of tied steps}
  ml-steps: {varies: ml, risk: ml, loss: sigmoid, training: {steps: 1000}, label: 1000 steps}
  ml-decay: {varies: ml, risk: ml, loss: sigmoid, search: {weight_decay: 1e-1}, label: Decay fixed at 0.1}
  alpha-25: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.25, label: α = ¼}
  alpha-75: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.75, label: α = ¾}

experiments:
  # Opt-in, and trained by `snakemake --cores N report`. The rows were fixed before any result was seen.
  sensitivity:
    title: PC/S on three rows of Table 2, with one choice changed at a time.
    reading: matched
    layout: methods-down
    methods: [pc-sigmoid, pc-rate, pc-betas, pc-epsilon, pc-uniform, pc-free-biases, pc-summed, pc-by-row, pc-latest,
              pc-shared, pc-per-class, pc-zero-one, pc-factor]
    headings: {pc-sigmoid: PC/S}
    trials: 10
    settings: &rows-of-table2
      - {dataset: satimage, label: "1-7", train: 415, test: 211, classes: [1, 2, 3, 4, 5, 7]}
      - {dataset: pendigits, label: "1-5", train: 719, test: 336, classes: [0, 1, 2, 3, 4]}
      - {dataset: letter, label: "1-5", train: 565, test: 171, classes: [A, B, C, D, E]}

  alpha:
    title: Three rows of Table 3, with α from 0 to 1.
    reading: matched
    layout: methods-down
    methods: [cl, alpha-25, ol-cl, alpha-75, ol]
    trials: 10
    settings: &rows-of-table3
      - {dataset: satimage, label: "1-7", train: 415, ordinary: 69, test: 211, classes: [1, 2, 3, 4, 5, 7]}
      - {dataset: pendigits, label: "1-5", train: 719, ordinary: 144, test: 336, classes: [0, 1, 2, 3, 4]}
      - {dataset: letter, label: "1-5", train: 565, ordinary: 113, test: 171, classes: [A, B, C, D, E]}

  search-ol:
    title: Candidate explanations of the published OL column, on three rows of Table 3.
    reading: matched
    layout: methods-down
    methods: [ol, ol-zero-one, ol-latest, ol-batch, ol-steps, ol-holdout, ol-decay]
    trials: 10
    settings: *rows-of-table3

  search-ml:
    title: Candidate explanations of the published ML column, on three rows of Table 2.
    reading: matched
    layout: methods-down
    methods: [ml, ml-own, ml-pc, ml-ova, ml-latest, ml-steps, ml-decay]
    trials: 20
    settings: *rows-of-table2

  # The one candidate that fitted the searched rows, on other rows and another seed. None fitted for ML.
  confirm-ol:
    title: The candidate for OL that fitted, on four other rows of Table 3.
    reading: matched
    seed: 2018
    layout: methods-down
    methods: [ol, ol-holdout]
    trials: 10
    settings:
      - {dataset: waveform1, label: "1-3", train: 1239, ordinary: 413, test: 408, classes: [0, 1, 2]}
      - {dataset: pendigits, label: "1-10", train: 719, ordinary: 72, test: 335, classes: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {dataset: letter, label: "6-10", train: 550, ordinary: 110, test: 178, classes: [F, G, H, I, J]}
      - {dataset: usps, label: "1-5", train: 652, ordinary: 130, test: 166, classes: [0, 1, 2, 3, 4]}

report:
  sensitivity: [sensitivity]
  alpha: [alpha]
  search: [search-ol, search-ml]
  confirmation: [confirm-ol]
