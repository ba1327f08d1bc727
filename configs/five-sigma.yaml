# Plain toys would need about a billion draws for this p-value. Asking for a precision lets the engine
# draw from a mixture and reweight, which takes some thousands.
title: The significance of an excess over a sideband
model:
  parameters:
    s: {value: 15, range: [0, 100]}
    b: {value: 3.1, range: [0.01, 80]}
  measurements:
    on: {follows: "poisson(s + b)", observed: 19}
    off: {follows: "poisson(4 * b)", observed: 12}
study:
  kind: significance
  h0: {s: 0}
  h1: {s: 15}                 # optional: adds p1, CLs, the power and the expected significance
  precision: 0.03
