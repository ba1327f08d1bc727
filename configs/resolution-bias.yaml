# The toys have a wide tail that the fitted model lacks, so the fit loses signal. The scan of the true
# yield shows the loss as a slope below 1.
title: Bias from a resolution model without a tail
model:
  parameters:
    nsig: {value: 300, range: [-200, 3000], label: signal yield}
    nbkg: {value: 1700, range: [0, 10000]}
    sigma: {value: 0.02, range: [0.005, 0.06], unit: GeV}
  channels:
    mass:
      observables: &observables
        m: {range: [5.0, 5.6], unit: GeV}
      samples:
        signal: {yield: nsig, shape: "gaussian(m, 5.28, sigma)"}
        background: &background {yield: nbkg, shape: "exponential(m, -2)"}
study:
  kind: pulls
  parameter: nsig
  scan: {nsig: [200, 400, 600, 800]}
  toys: 1000
  generate:                   # the model that the toys come from
    parameters: {nsig: 300, nbkg: 1700, sigma: 0.02}
    channels:
      mass:
        observables: *observables
        samples:
          signal:
            yield: nsig
            shape: 0.8 * gaussian(m, 5.28, sigma) + 0.2 * gaussian(m, 5.28, 4 * sigma)
          background: *background
