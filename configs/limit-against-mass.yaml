# Observed and expected CLs limits at each mass. Add `cls` to the methods for limits from toys. The counts are made up.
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
        counts: [74, 61, 66, 55, 60, 49, 52, 43, 47, 40, 44, 55, 66, 51, 33,
                 27, 29, 22, 26, 19, 23, 17, 21, 15, 18, 12, 16, 11, 14, 10]
study:
  kind: interval
  parameter: nsig
  methods: [cls-asymptotic]
  scan: {mass: {from: 106, to: 154, step: 1}}
