# Identifying one track is a test of two simple hypotheses on one event (BaBar report, 6.2).
title: Kaon or pion, from one Cherenkov angle
model:
  parameters:
    angle: {value: 820, unit: mrad}
  measurements:
    measured: {follows: "gaussian(angle, 2.5)", observed: 813.5}
study:
  kind: significance
  h0: {angle: 820}            # a pion
  h1: {angle: 811}            # a kaon
  statistic: ratio
  prior_odds: 0.15            # kaons for each pion
  select: [0.5, 0.9]          # cuts on the probability of being a kaon
  toys: 1e5
