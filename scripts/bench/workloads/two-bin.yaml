# The smallest HistFactory model: 2 bins, 3 parameters.
model:
  import: pyhf_two_bin.json
study:
  kind: likelihood-ratio
  truth: {mu: 1}
  test: {mu: 1}
  statistic: qtilde
  nuisances: profiled
  toys: 1000000
