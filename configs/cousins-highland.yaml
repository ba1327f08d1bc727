# An upper limit whose efficiency is uncertain by 10%: each toy draws it anew (BaBar report, 7.6).
title: An upper limit with an uncertain efficiency
model:
  parameters:
    s: {value: 1, range: [0, 60]}
    efficiency: {value: 1, fixed: true, range: [0.3, 1.7], prior: "gaussian(1, 0.1)"}
  measurements:
    n: {follows: "poisson(s * efficiency)", observed: 3}
study:
  kind: interval
  methods: [neyman-upper, bayes-upper]
  statistic: n
  nuisances: prior
  toys: exact
