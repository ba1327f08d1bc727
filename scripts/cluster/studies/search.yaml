title: A bump anywhere in a spectrum
model:
  parameters:
    nsig: {value: 0, range: [0, 200]}
    nbkg: {value: 200, range: [10, 1000]}
    mass: 5
  channels:
    spectrum:
      observables:
        x: {range: [0, 10], bins: 20}
      samples:
        signal: {yield: nsig, shape: "gaussian(x, mass, 0.4)"}
        background: {yield: nbkg, shape: uniform(x)}
      data: the events.csv # written by test-cluster
study:
  kind: look-elsewhere
  h0: {nsig: 0}
  search: {mass: {from: 1, to: 9, step: 0.25}}
  toys: 2e4
