# An excess somewhere in a spectrum is less surprising than one at a mass named beforehand. The global
# p-value is the chance of one as large anywhere on the grid. The counts are a toy.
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
        counts: [76, 84, 60, 52, 55, 56, 50, 40, 45, 45, 36, 60, 53, 43, 39,
                 28, 20, 22, 18, 23, 23, 18, 8, 17, 18, 18, 18, 13, 17, 9]
study:
  kind: look-elsewhere
  h0: {nsig: 0}
  search: {mass: {from: 104, to: 156, step: 1}}
  precision: 0.05
