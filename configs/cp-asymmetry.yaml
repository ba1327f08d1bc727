# A time-dependent CP fit, with a flavour tag, its dilution and a Gaussian resolution.
title: Pulls of a time-dependent CP fit
model:
  parameters:
    S: {value: 0.7, range: [-1.3, 1.3]}
    C: {value: 0, range: [-1, 1]}
    tau: {value: 1.52, range: [1, 2], unit: ps}
    dm: 0.507
    dilution: 0.6
  channels:
    tagged:
      observables:
        dt: {range: [-15, 15], unit: ps, label: Δt}
        tag: {values: [-1, 1]}
      events: 1500
      shape: smeared_mixing(dt, tau, dm, -tag * dilution * C, tag * dilution * S, 0, 0.7)
study:
  kind: pulls
  errors: profile             # pulls from the asymmetric errors
  parameter: [S, C]
  toys: 200
