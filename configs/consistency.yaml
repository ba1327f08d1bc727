# Two selections share some of their events. Do their results agree? (BaBar report, 6.3.3)
title: The consistency of two overlapping selections
model:
  parameters:
    rate: {value: 200, range: [0, 2000]}
  measurements:
    only_tight: {follows: "poisson(0.05 * rate)", observed: 14}
    only_loose: {follows: "poisson(0.25 * rate)", observed: 39}
    both: {follows: "poisson(0.35 * rate)", observed: 78}
study:
  kind: consistency
  analyses:
    - estimate: (only_tight + both) / 0.4
    - {estimate: (only_loose + both) / 0.6, systematic: 4}
  checks: 5                   # how many such comparisons were made
  toys: 1e5
