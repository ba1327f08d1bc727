title: Ten channels, with 22 parameters
model:
  parameters:
    events: 1000
    signal: {value: 0.2, range: [0, 10]}
    mean: {value: 125, range: [120, 130]}
    rest0: {value: 0.8, range: [0, 10]}
    slope0: {value: -0.03, range: [-1, 1]}
    rest1: {value: 0.8, range: [0, 10]}
    slope1: {value: -0.03, range: [-1, 1]}
    rest2: {value: 0.8, range: [0, 10]}
    slope2: {value: -0.03, range: [-1, 1]}
    rest3: {value: 0.8, range: [0, 10]}
    slope3: {value: -0.03, range: [-1, 1]}
    rest4: {value: 0.8, range: [0, 10]}
    slope4: {value: -0.03, range: [-1, 1]}
    rest5: {value: 0.8, range: [0, 10]}
    slope5: {value: -0.03, range: [-1, 1]}
    rest6: {value: 0.8, range: [0, 10]}
    slope6: {value: -0.03, range: [-1, 1]}
    rest7: {value: 0.8, range: [0, 10]}
    slope7: {value: -0.03, range: [-1, 1]}
    rest8: {value: 0.8, range: [0, 10]}
    slope8: {value: -0.03, range: [-1, 1]}
    rest9: {value: 0.8, range: [0, 10]}
    slope9: {value: -0.03, range: [-1, 1]}
  channels:
    c0:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.0)"}
        rest: {yield: rest0 * events / 10, shape: "exponential(x, slope0)"}
    c1:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.1)"}
        rest: {yield: rest1 * events / 10, shape: "exponential(x, slope1)"}
    c2:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.2)"}
        rest: {yield: rest2 * events / 10, shape: "exponential(x, slope2)"}
    c3:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.3)"}
        rest: {yield: rest3 * events / 10, shape: "exponential(x, slope3)"}
    c4:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.4)"}
        rest: {yield: rest4 * events / 10, shape: "exponential(x, slope4)"}
    c5:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.5)"}
        rest: {yield: rest5 * events / 10, shape: "exponential(x, slope5)"}
    c6:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.6)"}
        rest: {yield: rest6 * events / 10, shape: "exponential(x, slope6)"}
    c7:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.7)"}
        rest: {yield: rest7 * events / 10, shape: "exponential(x, slope7)"}
    c8:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.8)"}
        rest: {yield: rest8 * events / 10, shape: "exponential(x, slope8)"}
    c9:
      observables: {x: {range: [100, 160]}}
      samples:
        signal: {yield: signal * events / 10, shape: "gaussian(x, mean, 1.9)"}
        rest: {yield: rest9 * events / 10, shape: "exponential(x, slope9)"}
study: {kind: pulls}
