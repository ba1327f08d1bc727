model:
  parameters: {mean: {value: 20}}
  measurements: {n: poisson(mean)}
