# A large ATLAS search: 33 bins, 328 parameters.
model:
  import: atlas_3l_offshell.json
study:
  kind: likelihood-ratio
  truth: {mu_SIG: 1}
  test: {mu_SIG: 1}
  statistic: qtilde
  nuisances: profiled
  toys: 2000
