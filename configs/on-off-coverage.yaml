# Feldman–Cousins with a profiled background is no longer exact. This scan over the signal and the
# background shows how near it comes: each toy is tested at its own fit of the background.
title: Coverage of the profiled Feldman–Cousins interval
model:
  parameters:
    s: {value: 6, range: [0, 120]}
    b: {value: 3, range: [0.01, 80]}
  measurements:
    on: {follows: "poisson(s + b)"}
    off: {follows: "poisson(4 * b)"}
study:
  kind: coverage
  parameter: s
  scan:
    s: {from: 0, to: 9.5, points: 20}
    b: [1, 2, 3, 4, 5]
  methods: [feldman-cousins, likelihood]
  level: 0.9
  toys: 10000
