# A measurement beyond the physical region still bounds the parameter inside it (BaBar report, chapter 8).
title: A Bayesian lower bound on sin 2β
model:
  parameters:
    sin2beta: {value: 0.7, range: [-1, 1], label: sin 2β}
  measurements:
    x: {follows: "gaussian(sin2beta, 0.13)", observed: 1.12}
study:
  kind: interval
  methods: [bayes-lower]
  level: 0.95
  priors:                     # to compare with the flat one
    - 1 / sqrt(1 - sin2beta^2)      # flat in the angle
