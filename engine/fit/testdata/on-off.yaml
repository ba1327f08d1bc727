model:
  parameters: {s: {value: 10, range: [0, 100]}, b: {value: 10, range: [0, 100]}}
  measurements:
    peak: {follows: poisson(s + b), observed: 25}
    sideband: {follows: poisson(2 * b), observed: 18}
