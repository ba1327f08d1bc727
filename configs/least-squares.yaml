# On a sparse histogram, χ² with the observed counts as variances gives too few events, and Pearson's χ²
# too many. The likelihood gets the total right (BaBar report, 6.1.2).
title: Likelihood and least squares on a sparse histogram
model:
  parameters:
    total: {value: 100, range: [0, 1000]}
    slope: {value: -1, range: [-5, 2]}
  channels:
    decays:
      observables:
        t: {range: [0, 3], bins: 20, unit: ps}
      samples:
        signal: {yield: total, shape: "exponential(t, slope)"}
study:
  kind: pulls
  estimators: [likelihood, least-squares, pearson]
  toys: 5000
