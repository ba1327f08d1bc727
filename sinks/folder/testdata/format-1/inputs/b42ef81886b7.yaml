title: A run folder of format 1
model:
  parameters:
    mu: {value: 1, range: [-10, 10]}
  measurements:
    x: {follows: "gaussian(mu, 1)"}
study:
  kind: pulls
  toys: 60
