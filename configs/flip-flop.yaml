# Choosing between a limit and a central interval after seeing the data makes a 90% method cover only 85%.
title: What flip-flopping costs
model:
  parameters:
    mu: {value: 1, range: [0, .inf], label: μ}
  measurements:
    x: {follows: "gaussian(mu, 1)"}
study:
  kind: coverage
  scan: {mu: {from: 0, to: 6, step: 0.25}}
  methods: [flip-flop, feldman-cousins]
  level: 0.9
  toys: 20000
