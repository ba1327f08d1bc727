# A measurement one σ outside the physical region: Feldman and Cousins (physics/9711021, table X) give [0, 0.81].
title: The unified interval at a physical boundary
model:
  parameters:
    mu: {value: 1, range: [0, .inf], label: μ}
  measurements:
    x: {follows: "gaussian(mu, 1)", observed: -1}
study:
  kind: interval
  methods: [feldman-cousins]
  level: 0.9
  precision: 0.005
