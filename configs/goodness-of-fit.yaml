# With so few events a χ² table misleads, so the p-values come from refitted toys (BaBar report, 6.1.3).
title: Goodness of fit of a sparse histogram
model:
  parameters:
    total: {value: 20, range: [0, 200]}
    slope: {value: -1, range: [-6, 4]}
  channels:
    decays:
      observables:
        t: {range: [0, 3], bins: 12, unit: ps}
      samples:
        signal: {yield: total, shape: "exponential(t, slope)"}
      data: {counts: [6, 1, 5, 0, 3, 0, 0, 4, 0, 1, 0, 0]}
study:
  kind: goodness-of-fit
  statistics: [saturated, pearson]    # for unbinned events: ks, ad
  toys: 20000
