# config/README.md describes every key.
run: [table1, table2, table3]
reading: matched
seed: 2017
mirror: null # a folder or URL with the publishers' files
engine: auto
device: cpu
trials_per_job: null
statistics: {test: paired, level: 0.05}

# Defaults, as the paper prints them. A reading overrides these, an experiment the reading, a method the experiment.
search:
  weight_decay: [1e-7, 1e-4, 1e-1]
training:
  steps: 5000
  batch_size: 100
  validate_every: 1
  validation_fraction: 0.25
  validation: zero-one
  class_factor: true
  # The paper leaves these open.
  learning_rate: 1e-3
  betas: [0.9, 0.999]
  epsilon: 1e-8
  initialiser: normal
  shared_start: false
  decay_biases: true
  loss_scale: 1
  standardise: features
  ties: earliest

readings:
  printed: # the text, to the letter
    model: d-3-1
  matched: # three departures, inferred from the published numbers
    model: d-3-K
    training: {validation: hits, class_factor: false}

# Built in: mnist, usps, pendigits, satimage, letter, drive, waveform1, waveform2 and digits.
datasets: {}

models:
  linear: {kind: linear}
  d-3-1: {kind: mlp, hidden: 3, per_class: true}
  d-3-K: {kind: mlp, hidden: 3}
  d-500-K: {kind: mlp, hidden: 500}

methods:
  ova-sigmoid: {risk: ova, loss: sigmoid, label: OVA/sigmoid, heading: OVA, subheading: Sigmoid}
  ova-ramp: {risk: ova, loss: ramp, label: OVA/ramp, heading: OVA, subheading: Ramp}
  pc-sigmoid: {risk: pc, loss: sigmoid, label: PC/sigmoid, heading: PC, subheading: Sigmoid}
  pc-ramp: {risk: pc, loss: ramp, label: PC/ramp, heading: PC, subheading: Ramp}
  pl: {risk: pl, loss: squared-hinge, label: PL}
  ml: {risk: ml, loss: sigmoid, label: ML}
  ol: {risk: pc, loss: sigmoid, alpha: 1, label: OL, subheading: (α = 1)}
  cl: {risk: pc, loss: sigmoid, alpha: 0, label: CL, subheading: (α = 0)}
  ol-cl: {risk: pc, loss: sigmoid, alpha: 0.5, label: OL&CL, heading: OL & CL, subheading: (α = ½)}

  # Those that followed the paper (docs/methods.md).
  fwd: {risk: fwd, label: FWD}
  ure-free: {risk: ure-free, label: Free}
  ure-nn: {risk: ure-nn, label: NN}
  ure-ga: {risk: ure-ga, label: GA}
  scl-nl: {risk: scl-nl, label: SCL-NL}
  scl-exp: {risk: scl-exp, label: SCL-EXP}
  mcl-mae: {risk: mcl-mae, label: MCL-MAE}
  mcl-exp: {risk: mcl-exp, label: MCL-EXP}
  mcl-log: {risk: mcl-log, label: MCL-LOG}
  l-uw: {risk: l-uw, label: L-UW}
  l-w: {risk: l-w, label: L-W}
  op: {risk: op, label: OP}
  op-w: {risk: op-w, label: OP-W}
  cpe-i: {risk: cpe-i, label: CPE-I}
  cpe-f: {risk: cpe-f, label: CPE-F}
  scarce: {risk: scarce, label: SCARCE}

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
  table1:
    number: 1
    title: The four complementary losses on MNIST, with a linear model, as classes are added.
    layout: methods-down
    model: linear
    methods: [ova-sigmoid, ova-ramp, pc-sigmoid, pc-ramp]
    search:
      weight_decay: [1e-4, 1e-3, 1e-2, 1e-1, 1, 1e1, 1e2, 1e3, 1e4]
    trials: 5
    settings:
      - {dataset: mnist, label: "3", train: 500, test: 500, classes: [1, 2, 3]}
      - {dataset: mnist, label: "4", train: 500, test: 500, classes: [1, 2, 3, 4]}
      - {dataset: mnist, label: "5", train: 500, test: 500, classes: [1, 2, 3, 4, 5]}
      - {dataset: mnist, label: "6", train: 500, test: 500, classes: [1, 2, 3, 4, 5, 6]}
      - {dataset: mnist, label: "7", train: 500, test: 500, classes: [1, 2, 3, 4, 5, 6, 7]}
      - {dataset: mnist, label: "8", train: 500, test: 500, classes: [1, 2, 3, 4, 5, 6, 7, 8]}
      - {dataset: mnist, label: "9", train: 500, test: 500, classes: [1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {dataset: mnist, label: "10", train: 500, test: 500, classes: [1, 2, 3, 4, 5, 6, 7, 8, 9, 0]}

  table2:
    number: 2
    title: The pairwise loss with the sigmoid (PC/S) against the partial-label (PL) and multi-label (ML) baselines.
    methods: [pc-sigmoid, pl, ml]
    headings: {pc-sigmoid: PC/S}
    trials: 20
    settings:
      - {dataset: waveform1, label: "1-3", train: 1226, test: 398, classes: [0, 1, 2]}
      - {dataset: waveform2, label: "1-3", train: 1227, test: 408, classes: [0, 1, 2]}
      - {dataset: satimage, label: "1-7", train: 415, test: 211, classes: [1, 2, 3, 4, 5, 7]}
      - {dataset: pendigits, label: "1-5", train: 719, test: 336, classes: [0, 1, 2, 3, 4]}
      - {dataset: pendigits, label: "6-10", train: 719, test: 335, classes: [5, 6, 7, 8, 9]}
      - {dataset: pendigits, label: "even", train: 719, test: 336, classes: [0, 2, 4, 6, 8]}
      - {dataset: pendigits, label: "odd", train: 719, test: 335, classes: [1, 3, 5, 7, 9]}
      - {dataset: pendigits, label: "1-10", train: 719, test: 335, classes: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {dataset: drive, label: "1-5", train: 3955, test: 1326, classes: [1, 2, 3, 4, 5]}
      - {dataset: drive, label: "6-10", train: 3923, test: 1313, classes: [6, 7, 8, 9, 10]}
      - {dataset: drive, label: "even", train: 3925, test: 1283, classes: [1, 3, 5, 7, 9, 11]}
      - {dataset: drive, label: "odd", train: 3939, test: 1278, classes: [2, 4, 6, 8, 10]}
      - {dataset: drive, label: "1-10", train: 3925, test: 1269, classes: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
      - {dataset: letter, label: "1-5", train: 565, test: 171, classes: [A, B, C, D, E]}
      - {dataset: letter, label: "6-10", train: 550, test: 178, classes: [F, G, H, I, J]}
      - {dataset: letter, label: "11-15", train: 556, test: 177, classes: [K, L, M, N, O]}
      - {dataset: letter, label: "16-20", train: 550, test: 184, classes: [P, Q, R, S, T]}
      - {dataset: letter, label: "21-25", train: 585, test: 167, classes: [U, V, W, X, Y]}
      - {dataset: letter, label: "1-25", train: 550, test: 167, classes: [A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y]}
      - {dataset: usps, label: "1-5", train: 652, test: 166, classes: [0, 1, 2, 3, 4]}
      - {dataset: usps, label: "6-10", train: 542, test: 147, classes: [5, 6, 7, 8, 9]}
      - {dataset: usps, label: "even", train: 542, test: 147, classes: [0, 2, 4, 6, 8],
         note: "The paper prints 556 training rows, but the smallest class has 542, which we use."}
      - {dataset: usps, label: "odd", train: 542, test: 147, classes: [1, 3, 5, 7, 9]}
      - {dataset: usps, label: "1-10", train: 542, test: 127, classes: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}

  table3:
    number: 3
    title: Ordinary labels (OL), complementary labels (CL) and both, with the pairwise sigmoid loss.
    methods: [ol, cl, ol-cl]
    trials: 10
    settings:
      - {dataset: waveform1, label: "1-3", train: 1239, ordinary: 413, test: 408, classes: [0, 1, 2]}
      - {dataset: waveform2, label: "1-3", train: 1232, ordinary: 411, test: 411, classes: [0, 1, 2]}
      - {dataset: satimage, label: "1-7", train: 415, ordinary: 69, test: 211, classes: [1, 2, 3, 4, 5, 7]}
      - {dataset: pendigits, label: "1-5", train: 719, ordinary: 144, test: 336, classes: [0, 1, 2, 3, 4]}
      - {dataset: pendigits, label: "6-10", train: 719, ordinary: 144, test: 335, classes: [5, 6, 7, 8, 9]}
      - {dataset: pendigits, label: "even", train: 719, ordinary: 144, test: 336, classes: [0, 2, 4, 6, 8]}
      - {dataset: pendigits, label: "odd", train: 719, ordinary: 144, test: 335, classes: [1, 3, 5, 7, 9]}
      - {dataset: pendigits, label: "1-10", train: 719, ordinary: 72, test: 335, classes: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}
      - {dataset: drive, label: "1-5", train: 3901, ordinary: 780, test: 1305, classes: [1, 2, 3, 4, 5]}
      - {dataset: drive, label: "6-10", train: 3975, ordinary: 795, test: 1290, classes: [6, 7, 8, 9, 10]}
      - {dataset: drive, label: "even", train: 3941, ordinary: 657, test: 1314, classes: [1, 3, 5, 7, 9, 11]}
      - {dataset: drive, label: "odd", train: 3951, ordinary: 790, test: 1255, classes: [2, 4, 6, 8, 10]}
      - {dataset: drive, label: "1-10", train: 3967, ordinary: 397, test: 1292, classes: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}
      - {dataset: letter, label: "1-5", train: 565, ordinary: 113, test: 171, classes: [A, B, C, D, E]}
      - {dataset: letter, label: "6-10", train: 550, ordinary: 110, test: 178, classes: [F, G, H, I, J]}
      - {dataset: letter, label: "11-15", train: 556, ordinary: 111, test: 177, classes: [K, L, M, N, O]}
      - {dataset: letter, label: "16-20", train: 550, ordinary: 110, test: 184, classes: [P, Q, R, S, T]}
      - {dataset: letter, label: "21-25", train: 585, ordinary: 117, test: 167, classes: [U, V, W, X, Y]}
      - {dataset: letter, label: "1-25", train: 550, ordinary: 22, test: 167, classes: [A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P, Q, R, S, T, U, V, W, X, Y]}
      - {dataset: usps, label: "1-5", train: 652, ordinary: 130, test: 166, classes: [0, 1, 2, 3, 4]}
      - {dataset: usps, label: "6-10", train: 542, ordinary: 108, test: 147, classes: [5, 6, 7, 8, 9]}
      - {dataset: usps, label: "even", train: 542, ordinary: 108, test: 166, classes: [0, 2, 4, 6, 8]}
      - {dataset: usps, label: "odd", train: 556, ordinary: 111, test: 147, classes: [1, 3, 5, 7, 9]}
      - {dataset: usps, label: "1-10", train: 542, ordinary: 54, test: 147, classes: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}

  # Opt-in: snakemake --cores N everything
  everything:
    title: The paper's methods and losses on every data set, with all of its classes.
    methods: [ova-sigmoid, ova-ramp, pc-sigmoid, pc-ramp, pl, ml, ol, ol-cl]
    trials: 5
    settings:
      - {dataset: mnist, train: 500, ordinary: 50, test: 500}
      - {dataset: waveform1, train: 1239, ordinary: 413, test: 408}
      - {dataset: waveform2, train: 1232, ordinary: 411, test: 411}
      - {dataset: satimage, train: 415, ordinary: 69, test: 211}
      - {dataset: pendigits, train: 719, ordinary: 72, test: 335}
      - {dataset: drive, train: 3967, ordinary: 361, test: 1292}
      - {dataset: letter, train: 540, ordinary: 21, test: 167}
      - {dataset: usps, train: 542, ordinary: 54, test: 147}

  # Opt-in, with the hyperparameters that Liu et al. (2023) published.
  later_methods:
    title: The comparison of Liu et al. (2023) on all of MNIST, with a linear model and with d-500-K (mlp).
    reading: matched
    layout: methods-down
    methods: [pc-sigmoid, fwd, ure-ga, l-uw, l-w, op, op-w]
    headings: {pc-sigmoid: PC}
    search: {weight_decay: 1e-4}
    training: {epochs: 150, validate_every: epoch, batch_size: 256, learning_rate: 5e-5, validation_fraction: 0.1,
               class_factor: true, initialiser: uniform, standardise: unit}
    trials: 5
    settings:
      - {dataset: mnist, label: linear, model: linear, train: all, test: all}
      - {dataset: mnist, label: mlp, model: d-500-K, train: all, test: all, trials: 3}

  # Opt-in: the protocol and the ten-class rows of Table 2, with a linear model.
  label_models:
    title: Every method under uniform, biased and noisy labels, with a linear model and all ten classes.
    reading: matched
    layout: methods-down
    figure: true
    model: linear
    methods: [ova-sigmoid, ova-ramp, pc-sigmoid, pc-ramp, pl, ml, fwd, ure-free, ure-nn, ure-ga, scl-nl, scl-exp,
              mcl-mae, mcl-exp, mcl-log, l-uw, l-w, op, op-w, cpe-i, cpe-f, scarce]
    training: {validate_every: epoch}
    trials: 5
    settings:
      - {dataset: pendigits, label: uniform, train: 719, test: 335}
      - {dataset: pendigits, label: weak bias, train: 719, test: 335, label_model: {bias: weak}}
      - {dataset: pendigits, label: strong bias, train: 719, test: 335, label_model: {bias: strong}}
      - {dataset: pendigits, label: 4% noise, train: 719, test: 335, label_model: {noise: 0.04}}
      - {dataset: usps, label: uniform, train: 542, test: 127}
      - {dataset: usps, label: weak bias, train: 542, test: 127, label_model: {bias: weak}}
      - {dataset: usps, label: strong bias, train: 542, test: 127, label_model: {bias: strong}}
      - {dataset: usps, label: 4% noise, train: 542, test: 127, label_model: {noise: 0.04}}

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
