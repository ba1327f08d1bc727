# A binned fit to observed data, with Hessian errors, profile intervals and plots. The counts are made up.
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
        counts: [74, 61, 66, 55, 60, 49, 52, 43, 47, 40, 44, 55, 66, 51, 33,
                 27, 29, 22, 26, 19, 23, 17, 21, 15, 18, 12, 16, 11, 14, 10]
study:
  kind: fit
