# Observed and expected CLs limits at each mass. Add `cls` to the methods for limits from toys. The counts are a toy.
title: Upper limits against mass
model:
  parameters:
    nsig: {value: 20, range: [0, 1000], label: signal yield}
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
  kind: interval
  parameter: nsig
  methods: [cls-asymptotic]
  scan: {mass: {from: 106, to: 154, step: 1}}
