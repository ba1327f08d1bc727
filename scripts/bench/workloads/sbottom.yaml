# A published ATLAS search: 6 bins, 64 parameters.
model:
  import: atlas_sbottom_A.json
study:
  kind: likelihood-ratio
  truth: {mu_SIG: 1}
  test: {mu_SIG: 1}
  statistic: qtilde
  nuisances: profiled
  toys: 10000
