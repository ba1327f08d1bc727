# Does the fit of a mass peak return what was put in, with the right errors? Each toy is drawn at the
# values below and refitted. A sound fit has pulls of mean 0 and width 1.
title: Pulls of an unbinned mass fit
model:
  parameters:
    nsig: {value: 300, range: [-200, 2000], label: signal yield}
    nbkg: {value: 1700, range: [0, 10000], label: background yield}
    mean: {value: 5.28, range: [5.2, 5.36], unit: GeV}
    sigma: {value: 0.02, range: [0.005, 0.06], unit: GeV}
    slope: {value: -2, range: [-10, 5], unit: GeV⁻¹}
  define:
    purity: nsig / (nsig + nbkg)
  channels:
    mass:
      observables:
        m: {range: [5.0, 5.6], unit: GeV}     # add `bins: 60` for a binned fit
      samples:
        signal:
          yield: nsig
          shape: gaussian(m, mean, sigma)
        background:
          yield: nbkg
          shape: exponential(m, slope)
study:
  kind: pulls
  derived: [purity]
  toys: 5000
