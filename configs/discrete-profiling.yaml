# The background's form is unknown, so each fit takes the best of three, with a penalty for each of
# their parameters (Dauncey et al., arXiv:1408.6865). Toys are drawn from the first.
title: A background chosen by discrete profiling
model:
  parameters:
    nsig: {value: 100, range: [-500, 1000]}
    nbkg: {value: 5000, range: [0, 20000]}
    slope: {value: -0.03, range: [-0.2, 0.1]}
    index: {value: -4, range: [-12, 2]}
    c1: {value: -0.6, range: [-1.5, 1]}
    c2: {value: 0.1, range: [-1, 1]}
  channels:
    diphoton:
      observables:
        m: {range: [110, 160], bins: 50, unit: GeV}
      samples:
        signal: {yield: nsig, shape: "gaussian(m, 125, 1.5)"}
        background:
          yield: nbkg
          shapes:
            exponential: exponential(m, slope)
            power: power_law(m, index)
            parabola: chebyshev(m, c1, c2)
study:
  kind: pulls
  parameter: nsig
  toys: 2000
