# The interval at ΔlnL = ½ is meant to hold a Poisson mean 68.27% of the time. It does not: counts are
# discrete, so its coverage jumps about (Lyons, Physics Today 65(7) 45, figure 3). Feldman–Cousins never falls short.
title: Coverage of intervals for a Poisson mean
model:
  parameters:
    mu: {value: 1, range: [0, 100], label: μ}
  measurements:
    n:
      follows: poisson(mu)
study:
  kind: coverage
  scan: {mu: {from: 0.02, to: 20, step: 0.02}}
  methods: [likelihood, feldman-cousins]
  toys: exact          # sums over the counts; write a number, such as 1e4, to draw toys instead
