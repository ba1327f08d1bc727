title: Tails to a given precision; at some points the pilot promises too much, and a further round follows
model:
  parameters:
    s: {value: 6, range: [0, 120]}
    b: {value: 3.1, range: [0.01, 80]}
  measurements:
    on: {follows: poisson(s + b)}
    off: {follows: poisson(4 * b)}
study:
  kind: likelihood-ratio
  parameter: s
  scan: {s: {from: 1, to: 100, step: 1}}
  thresholds: [9]
  precision: 0.05
