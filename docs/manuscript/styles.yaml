# The styles of paper.tex. docs/tables.md describes each key.
experiments:
  table1:
    figure: true
    latex:
      float: table*
      caption: Test accuracy (%) on MNIST as classes are added, with its standard error.
      cell: plus-minus
      spread: se
      align: point

  table2:
    latex:
      caption:
        raw: 'The pairwise loss of \cite{ishida2017}, with $\ell(z) = 1/(1+e^z)$, against two baselines.'
      label: tab:baselines
      headings:
        pc-sigmoid: {raw: '$\overline{\mathcal{L}}_\mathrm{PC}$'}
        Win/tie/loss: Win/tie/loss against PL
      sizes: false
      align: point
      summary: [mean, rank]
      against: pl
      friedman: true

  table3:
    published: ishida2017
    latex: {float: longtable}

  alpha:
    figure: true
    latex: {float: none, spread: none, decimals: 2, emphasis: best, summary: [rank]}

  later_methods:
    published: liu2023
    latex: {template: own-table.tex.j2}
