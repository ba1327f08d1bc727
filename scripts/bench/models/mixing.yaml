title: A tagged, smeared decay with mixing
model:
  parameters:
    events: 1000
    size: {value: 1, range: [0, 10]}
    lifetime: {value: 1.5, range: [0.5, 3]}
    sine: {value: 0.4, range: [-1, 1]}
    dm: {value: 0.5, range: [0.1, 2]}
  channels:
    all:
      observables: {t: {range: [-12, 12]}, tag: {values: [-1, 1]}}
      samples:
        signal: {yield: size * events, shape: "smeared_mixing(t, lifetime, dm, 0, tag * sine, 0, 0.7)"}
study: {kind: pulls}
