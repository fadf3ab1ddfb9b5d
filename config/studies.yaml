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
  ml-shared: {varies: ml, risk: ml, loss: sigmoid, training: {shared_start: true}, label: One start for all decays}
  ml-uniform: {varies: ml, risk: ml, loss: sigmoid, training: {initialiser: uniform}, label: Uniform initial weights}
  pc-first: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {sample: first}, label: First rows of each class}
  pc-first-one-draw: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {sample: first, label_draw: once}, label: First rows and one draw of labels}
  pc-one-sample: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {sample: once}, label: One sample}
  pc-one-draw: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {sample: once, label_draw: once}, label: One sample and one draw of labels}
  pc-file: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {standardise: file}, label: Standardised by the whole file}
  pc-range: {varies: pc-sigmoid, risk: pc, loss: sigmoid, training: {standardise: range}, label: Scaled to a range}
  both-file: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.5, training: {standardise: file}, label: Standardised by the whole file}
  both-range: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.5, training: {standardise: range}, label: Scaled to a range}
  both-by-row: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.5, training: {standardise: rows}, label: Standardised by row}
  both-raw: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.5, training: {standardise: none}, label: Not standardised}
  both-first: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.5, training: {sample: first}, label: First rows of each class}
  both-shared: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.5, training: {shared_start: true}, label: One start for all decays}
  alpha-25: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.25, label: α = ¼}
  alpha-75: {varies: ol-cl, risk: pc, loss: sigmoid, alpha: 0.75, label: α = ¾}

experiments:
  # Opt-in, and trained by `snakemake --cores N report`. The rows were fixed before any result was seen.
  sensitivity:
    title: PC/S on three rows of Table 2, with one choice changed at a time.
    departures: true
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
    departures: true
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
    departures: true
    reading: matched
    layout: methods-down
    methods: [ol, ol-zero-one, ol-latest, ol-batch, ol-steps, ol-holdout, ol-decay]
    trials: 10
    settings: *rows-of-table3

  search-ml:
    title: Candidate explanations of the published ML column, on three rows of Table 2.
    departures: true
    reading: matched
    layout: methods-down
    methods: [ml, ml-own, ml-pc, ml-ova, ml-latest, ml-steps, ml-decay]
    trials: 20
    settings: *rows-of-table2

  # The one candidate that fitted the searched rows, on other rows and another seed. None fitted for ML.
  confirm-ol:
    title: The candidate for OL that fitted, on four other rows of Table 3.
    departures: true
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

  # What `reconstructed` leaves open. The candidates, both sets of rows and the seed were committed before any was
  # run. A candidate joins its confirmation only if it fits the searched rows, and a confirmation that has no
  # candidate is not run.
  search-ml-rest:
    title: Candidate explanations of the rest of the ML gap, on eight rows of Table 2.
    departures: true
    reading: reconstructed
    layout: methods-down
    methods: [ml, ml-pc, ml-ova, ml-shared, ml-uniform]
    trials: 20
    settings:
      - {dataset: waveform1, label: "1-3", train: 1226, test: 398, classes: [0, 1, 2]}
      - {dataset: satimage, label: "1-7", train: 415, test: 211, classes: [1, 2, 3, 4, 5, 7]}
      - {dataset: pendigits, label: "1-5", train: 719, test: 336, classes: [0, 1, 2, 3, 4]}
      - {dataset: pendigits, label: "even", train: 719, test: 336, classes: [0, 2, 4, 6, 8]}
      - {dataset: drive, label: "1-5", train: 3955, test: 1326, classes: [1, 2, 3, 4, 5]}
      - {dataset: letter, label: "1-5", train: 565, test: 171, classes: [A, B, C, D, E]}
      - {dataset: letter, label: "11-15", train: 556, test: 177, classes: [K, L, M, N, O]}
      - {dataset: usps, label: "1-5", train: 652, test: 166, classes: [0, 1, 2, 3, 4]}

  confirm-ml-rest:
    title: The candidates for ML that fitted, on ten other rows of Table 2.
    departures: true
    reading: reconstructed
    seed: 2019
    layout: methods-down
    methods: [ml, ml-pc]
    trials: 20
    settings:
      - {dataset: waveform2, label: "1-3", train: 1227, test: 408, classes: [0, 1, 2]}
      - {dataset: pendigits, label: "6-10", train: 719, test: 335, classes: [5, 6, 7, 8, 9]}
      - {dataset: pendigits, label: "odd", train: 719, test: 335, classes: [1, 3, 5, 7, 9]}
      - {dataset: pendigits, label: "1-10", train: 719, test: 335, classes: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {dataset: drive, label: "6-10", train: 3923, test: 1313, classes: [6, 7, 8, 9, 10]}
      - {dataset: letter, label: "6-10", train: 550, test: 178, classes: [F, G, H, I, J]}
      - {dataset: letter, label: "16-20", train: 550, test: 184, classes: [P, Q, R, S, T]}
      - {dataset: letter, label: "21-25", train: 585, test: 167, classes: [U, V, W, X, Y]}
      - {dataset: usps, label: "6-10", train: 542, test: 147, classes: [5, 6, 7, 8, 9]}
      - {dataset: usps, label: "odd", train: 542, test: 147, classes: [1, 3, 5, 7, 9]}

  search-drive:
    title: Candidate explanations of the gap on DRIVE, on two rows of Table 3.
    departures: true
    reading: reconstructed
    layout: methods-down
    methods: [ol-cl, both-file, both-range, both-by-row, both-raw, both-first, both-shared]
    trials: 10
    settings:
      - {dataset: drive, label: "1-5", train: 3901, ordinary: 780, test: 1305, classes: [1, 2, 3, 4, 5]}
      - {dataset: drive, label: "6-10", train: 3975, ordinary: 795, test: 1290, classes: [6, 7, 8, 9, 10]}

  # A candidate would apply to every row, so it must also leave two other data sets intact.
  confirm-drive:
    title: The candidates for DRIVE that fitted, on five other rows of Table 3.
    departures: true
    reading: reconstructed
    seed: 2019
    layout: methods-down
    methods: [ol-cl]
    trials: 10
    settings:
      - {dataset: drive, label: "even", train: 3941, ordinary: 657, test: 1314, classes: [1, 3, 5, 7, 9, 11]}
      - {dataset: drive, label: "odd", train: 3951, ordinary: 790, test: 1255, classes: [2, 4, 6, 8, 10]}
      - {dataset: drive, label: "1-10", train: 3967, ordinary: 397, test: 1292, classes: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
      - {dataset: pendigits, label: "6-10", train: 719, ordinary: 144, test: 335, classes: [5, 6, 7, 8, 9]}
      - {dataset: letter, label: "6-10", train: 550, ordinary: 110, test: 178, classes: [F, G, H, I, J]}

  search-mnist:
    title: Candidate explanations of the gaps in Table 1, with 3, 5 and 7 classes.
    departures: true
    reading: reconstructed
    layout: methods-down
    methods: [pc-sigmoid, pc-first, pc-first-one-draw, pc-one-sample, pc-one-draw, pc-file, pc-range]
    model: linear
    search: &decays-of-table1
      weight_decay: [1e-4, 1e-3, 1e-2, 1e-1, 1, 1e1, 1e2, 1e3, 1e4]
    trials: 5
    settings:
      - {dataset: mnist, label: "3", train: 500, test: 500, classes: [1, 2, 3]}
      - {dataset: mnist, label: "5", train: 500, test: 500, classes: [1, 2, 3, 4, 5]}
      - {dataset: mnist, label: "7", train: 500, test: 500, classes: [1, 2, 3, 4, 5, 6, 7]}

  confirm-mnist:
    title: The candidates for Table 1 that fitted, with 4, 6 and 8 classes.
    departures: true
    reading: reconstructed
    seed: 2019
    layout: methods-down
    methods: [pc-sigmoid, pc-range]
    model: linear
    search: *decays-of-table1
    trials: 5
    settings:
      - {dataset: mnist, label: "4", train: 500, test: 500, classes: [1, 2, 3, 4]}
      - {dataset: mnist, label: "6", train: 500, test: 500, classes: [1, 2, 3, 4, 5, 6]}
      - {dataset: mnist, label: "8", train: 500, test: 500, classes: [1, 2, 3, 4, 5, 6, 7, 8]}

  # From `printed` to `reconstructed`, a departure at a time. These hold only the columns that no reading has, and
  # the costly ones run fewer trials than the paper.
  layer-table2:
    title: Table 2 as printed, but with a shared hidden layer.
    departures: true
    reading: printed
    model: d-3-K
    methods: [pc-sigmoid, pl, ml]
    trials: 3
    settings: table2

  layer-table3:
    title: Table 3 as printed, but with a shared hidden layer.
    departures: true
    reading: printed
    model: d-3-K
    methods: [ol, cl, ol-cl]
    trials: 3
    settings: table3

  factor-table1:
    title: Table 1 as matched, but with the factor K-1 kept.
    departures: true
    reading: matched
    training: {class_factor: true}
    layout: methods-down
    model: linear
    methods: [ova-sigmoid, ova-ramp, pc-sigmoid, pc-ramp]
    search: *decays-of-table1
    trials: 5
    settings: table1

  factor-table2:
    title: PC/S of Table 2 as matched, but with the factor K-1 kept.
    departures: true
    reading: matched
    training: {class_factor: true}
    methods: [pc-sigmoid]
    trials: 3
    settings: table2

  factor-table3:
    title: CL and OL&CL of Table 3 as matched, but with the factor K-1 kept.
    departures: true
    reading: matched
    training: {class_factor: true}
    methods: [cl, ol-cl]
    trials: 3
    settings: table3

  summed-table3:
    title: OL of Table 3 as matched, but with the loss summed over the batch.
    departures: true
    reading: matched
    training: {loss_scale: 100}
    methods: [ol]
    trials: 10
    settings: table3

  # How much of the variance between trials comes from the sample of rows, and how much from the labels.
  variance-table1:
    title: PC/sigmoid of Table 1 with the sample, and then the labels too, kept for all trials.
    departures: true
    reading: reconstructed
    layout: methods-down
    model: linear
    methods: [pc-one-sample, pc-one-draw]
    search: *decays-of-table1
    trials: 5
    settings: table1

  variance-table2:
    title: PC/S of Table 2 with the sample, and then the labels too, kept for all trials.
    departures: true
    reading: reconstructed
    methods: [pc-one-sample, pc-one-draw]
    trials: 20
    settings: table2

# The studies of the report, by role. An empty list leaves a role out, and saves its training.
# If the rows or methods of Tables 1-3 are changed, they are reported without the comparison and the studies.
report:
  # The columns between two readings, with only some of the departures.
  steps: [layer-table2, layer-table3, factor-table1, factor-table2, factor-table3, summed-table3]
  # PC/sigmoid with `sample: once`, and with `label_draw: once` too.
  variance: [variance-table1, variance-table2]
  # A method, and variants that each change one choice.
  sensitivity: [sensitivity]
  # One method at several values of α.
  alpha: [alpha]
  # A published method, and candidate changes that might explain its gap.
  search: [search-ol, search-ml, search-ml-rest, search-drive, search-mnist]
  # The same method and the candidates that fitted, under the same reading, on other rows with another seed.
  confirmation: [confirm-ol, confirm-ml-rest, confirm-mnist]
