# 200 bins, each with its own background parameter.
model:
  import: many-bins.json
study:
  kind: likelihood-ratio
  truth: {mu: 1}
  test: {mu: 1}
  statistic: qtilde
  nuisances: profiled
  toys: 20000
