# Ten events on a known background of 3: Feldman and Cousins (physics/9711021, table IV) give [2.63, 13.50].
# For another entry, try --set model.measurements.n.observed=4 --set model.parameters.b=2
title: The unified interval for a Poisson signal
model:
  parameters:
    s: {value: 1, range: [0, .inf]}
    b: 3
  measurements:
    n: {follows: "poisson(s + b)", observed: 10}
study:
  kind: interval
  methods: [feldman-cousins, likelihood, bayes-shortest]
  level: 0.9
  belt: {s: {from: 0, to: 16, step: 0.1}}
  toys: exact
