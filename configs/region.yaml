# A confidence region in two parameters, one of them near its physical boundary.
title: A Feldman–Cousins region
model:
  parameters:
    a: {value: 1, range: [0, .inf]}
    b: {value: 1}
  measurements:
    x:
      follows: gaussian([a, b], [1, 0.5])
      correlation: [[1, 0.6], [0.6, 1]]
      observed: [0.4, 1.2]
study:
  kind: interval
  parameter: [a, b]
  methods: [feldman-cousins, likelihood]
  level: 0.9
  toys: 10000
