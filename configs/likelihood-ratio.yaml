# With a few events the profile likelihood ratio does not follow its asymptotic law. The sideband and the
# calibration are measurements like any other, so they fluctuate in the toys too.
title: The test statistic of a counting experiment
model:
  parameters:
    mu: {value: 1, range: [0, 20]}
    b: {value: 3.1, range: [0.01, 50]}
    eff: {value: 1, range: [0.3, 2]}
  measurements:
    n: {follows: "poisson(6 * mu * eff + b)", observed: 5}
    sideband: {follows: "poisson(4 * b)", observed: 12}
    calibration: {follows: "gaussian(eff, 0.1)", observed: 1}
study:
  kind: likelihood-ratio
  test: {mu: 1}
  statistic: t                # or q0, qmu, qtilde
  thresholds: [1, 4, 9]
  toys: 1e5
