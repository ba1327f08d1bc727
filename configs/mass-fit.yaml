# A binned fit to observed data, with Hessian errors, profile intervals and plots. The counts are a toy.
title: A peak on a falling spectrum
model:
  parameters:
    nsig: {value: 50, range: [0, 1000], label: signal yield}
    mass: {value: 125, range: [115, 135], unit: GeV}
    nbkg: {value: 1000, range: [0, 5000], label: background yield}
    slope: {value: -0.03, range: [-0.2, 0.1], unit: GeV⁻¹}
  channels:
    spectrum:
      observables:
        m: {range: [100, 160], bins: 30, unit: GeV}
      samples:
        signal: {yield: nsig, shape: "gaussian(m, mass, 2)"}
        background: {yield: nbkg, shape: "exponential(m, slope)"}
      data:                   # or a file of events: CSV, Parquet, Arrow or ROOT
        counts: [76, 84, 60, 52, 55, 56, 50, 40, 45, 45, 36, 60, 53, 43, 39,
                 28, 20, 22, 18, 23, 23, 18, 8, 17, 18, 18, 18, 13, 17, 9]
study:
  kind: fit
