# A search in two parameters. Beside the toys' own tail stands its extrapolation from the Euler
# characteristic (Vitells and Gross, arXiv:1105.4355), which reaches much further.
title: A search over mass and width
model:
  parameters:
    nsig: {value: 0, range: [0, 5000]}
    nbkg: {value: 20000, range: [0, 50000]}
    mass: {value: 150, fixed: true, unit: GeV}
    width: {value: 3, fixed: true, unit: GeV}
  channels:
    spectrum:
      observables:
        m: {range: [100, 200], bins: 64, unit: GeV}
      samples:
        signal: {yield: nsig, shape: "gaussian(m, mass, width)"}
        background: {yield: nbkg, shape: "exponential(m, -0.02)"}
study:
  kind: look-elsewhere
  h0: {nsig: 0}
  search:
    mass: {from: 120, to: 180, step: 1}
    width: [2, 2.5, 3.2, 4, 5]
  thresholds: [9, 14]
  toys: 10000
