# snakemake report --cores 2 --configfile benchmarks/early_ga.yaml
run: [later_methods]
methods:
  early-ga: {risk: "benchmarks.early_ga:loss", varies: ure-ga, label: Early GA}
experiments:
  later_methods:
    title: GA on all of MNIST, with its authors' present and early formulas.
    methods: [ure-ga, early-ga]
    settings:
      - {dataset: mnist, label: linear, model: linear, train: all, test: all}
