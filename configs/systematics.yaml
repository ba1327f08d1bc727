# Fixed inputs with a prior are moved by ±1σ. A parameter that a measurement constrains gets a pull and an impact.
title: The systematic errors of a branching fraction
model:
  parameters:
    branching: {value: 2, range: [0, 20], label: branching fraction, unit: 10⁻⁵}
    background: {value: 120, range: [0, 1000]}
    produced: {value: 8.9, fixed: true, prior: "gaussian(8.9, 0.1)"}              # in units of 1e7
    tracking: {value: 0.62, fixed: true, prior: "split_gaussian(0.62, 0.03, 0.01)"}
    identification: {value: 0.85, fixed: true, prior: "gaussian(0.85, 0.02)"}
  measurements:
    n: {follows: "poisson(100 * branching * produced * tracking * identification + background)", observed: 1110}
    sideband: {follows: "poisson(0.5 * background)", observed: 63}
study:
  kind: systematics
  parameter: branching
  correlations:
    - {between: [tracking, identification], value: 0.4}
  bias: 0.01                  # found in simulation
