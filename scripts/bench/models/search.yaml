title: An unbinned search over 51 masses
model:
  parameters:
    events: 1000
    signal: {value: 0.2, range: [0, 10]}
    rest: {value: 0.8, range: [0, 10]}
    mean: 125
    sigma: 1.7
    slope: {value: -0.03, range: [-1, 1]}
  channels:
    all:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events, shape: "gaussian(x, mean, sigma)"}
        rest: {yield: rest * events, shape: "exponential(x, slope)"}
study: {kind: look-elsewhere, h0: {signal: 0}, search: {mean: {from: 105, to: 155, step: 1}}}
