title: A cheap toy, to measure what surrounds it
model:
  parameters:
    mu: {value: 0, range: [-10, 10]}
  measurements:
    x: {follows: "gaussian(mu, 1)", observed: 2}
study:
  kind: significance
  h0: {mu: 0}
  statistic: x
  toys: 1e8
