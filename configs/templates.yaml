# Histogram templates with systematics, with the meaning that they have in HistFactory. For a published
# likelihood, the whole model is one line: `model: {import: workspace.json}` or `{import: card.txt}`.
title: CLs for a template model
model:
  parameters:
    mu: {value: 1, range: [0, 10], label: μ}
  channels:
    signal_region:
      observables:
        met: {edges: [200, 300, 400, 600], unit: GeV}
      samples:
        signal:
          template: [2, 4, 6]
          scale: mu
          systematics:
            lumi: {up: 1.02, down: 0.98}
        background:
          template: {counts: [40, 14, 4], errors: [2, 1.2, 0.7]}    # errors of the simulation
          systematics:
            lumi: {up: 1.02, down: 0.98}
            jes: {up: [43, 16, 5], down: [38, 12.5, 3.3]}
      data: {counts: [42, 13, 3]}
study:
  kind: exclusion
  test: {mu: 1}
  methods: [cls, cls-asymptotic]
  toys: 20000
