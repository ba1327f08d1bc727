model:
  parameters: {mean: {value: 3}}
  measurements: {n: poisson(mean)}
