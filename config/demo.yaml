# The paper's protocol on the 8 × 8 digits that scikit-learn ships: one small table of each kind.
run: [demo1, demo2, demo3]

experiments:
  demo1:
    title: A small Table 1, on the digits that scikit-learn ships.
    reading: top-level
    departures: true
    layout: methods-down
    model: linear
    methods: [ova-sigmoid, ova-ramp, pc-sigmoid, pc-ramp]
    search:
      weight_decay: [1e-4, 1e-3, 1e-2, 1e-1, 1, 1e1, 1e2, 1e3, 1e4]
    trials: 5
    settings:
      - {dataset: digits, label: "3", train: 120, test: 50, classes: [1, 2, 3]}
      - {dataset: digits, label: "5", train: 120, test: 50, classes: [1, 2, 3, 4, 5]}

  demo2:
    title: A small Table 2, on the digits that scikit-learn ships.
    reading: top-level
    departures: true
    methods: [pc-sigmoid, pl, ml]
    headings: {pc-sigmoid: PC/S}
    trials: 5
    settings:
      - {dataset: digits, label: "1-5", train: 120, test: 50, classes: [0, 1, 2, 3, 4]}
      - {dataset: digits, label: "6-10", train: 120, test: 50, classes: [5, 6, 7, 8, 9]}

  demo3:
    title: A small Table 3, on the digits that scikit-learn ships.
    reading: top-level
    departures: true
    methods: [ol, cl, ol-cl]
    trials: 5
    settings:
      - {dataset: digits, label: "1-5", train: 120, ordinary: 24, test: 50, classes: [0, 1, 2, 3, 4]}
      - {dataset: digits, label: "6-10", train: 120, ordinary: 24, test: 50, classes: [5, 6, 7, 8, 9]}
