# An excess somewhere in a spectrum is less surprising than one at a mass named beforehand. The global
# p-value is the chance of one as large anywhere on the grid. The counts are made up.
title: The global significance of a bump
model:
  parameters:
    nsig: {value: 0, range: [0, 1000]}
    nbkg: {value: 1000, range: [0, 5000]}
    slope: {value: -0.03, range: [-0.2, 0.1]}
    mass: {value: 125, fixed: true, unit: GeV}
  channels:
    spectrum:
      observables:
        m: {range: [100, 160], bins: 30, unit: GeV}
      samples:
        signal: {yield: nsig, shape: "gaussian(m, mass, 2)"}
        background: {yield: nbkg, shape: "exponential(m, slope)"}
      data:
        counts: [74, 61, 66, 55, 60, 49, 52, 43, 47, 40, 44, 55, 66, 51, 33,
                 27, 29, 22, 26, 19, 23, 17, 21, 15, 18, 12, 16, 11, 14, 10]
study:
  kind: look-elsewhere
  h0: {nsig: 0}
  search: {mass: {from: 104, to: 156, step: 1}}
  precision: 0.05
