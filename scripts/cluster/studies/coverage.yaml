title: It's a "scan" for $HOME, $(id) and 100%
model:
  parameters:
    s: {value: 3, range: [0, 100]}
    b: {value: 3.1, range: [0.01, 80]}
  measurements:
    on: {follows: poisson(s + b)}
    off: {follows: poisson(4 * b)}
study:
  kind: coverage
  parameter: s
  scan: {s: [1, 2, 4, 8]}
  methods: [likelihood, wald]
  toys: 5e5
  keep: failed
