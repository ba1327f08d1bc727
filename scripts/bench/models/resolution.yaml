title: A resolution for each event
model:
  parameters:
    events: 1000
    signal: {value: 0.2, range: [0, 10]}
    rest: {value: 0.8, range: [0, 10]}
    mean: {value: 125, range: [120, 130]}
    sigma: {value: 1.7, range: [0.5, 5]}
    slope: {value: -0.03, range: [-1, 1]}
  channels:
    all:
      observables: {x: {range: [100, 160]}, e: {range: [0.5, 2]}}
      samples:
        signal: {yield: signal * events, shape: "gaussian(x, mean, sigma * e) * uniform(e)"}
        rest: {yield: rest * events, shape: "exponential(x, slope) * uniform(e)"}
study: {kind: pulls}
