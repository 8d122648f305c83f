# borehole.csv is simulated, in SI units: the cylinder-source solution for a borehole 120 m deep, with k = 2.4 and a
# resistance of 0.1, and noise of 0.02 K. The log starts two hours after the heater, which is later turned down.
meta:
  sensors: {fluid: 0.07}
  inputs: {power: heater}
assimilate:
  physics:
    pde: heat
    params: {diffusivity: k / capacity, k: 1, resistance: 0.2, capacity: 2.2e+6, depth: 120, ground: 11}
    learn: [k, resistance]
    mesh: {interval: [0.07, 5], geometry: radial, spacing: geometric}
    boundary:
      left: {flux: power / (2 * pi * 0.07 * depth * capacity)}
      right: {value: ground}
  start: 0
  initial: ground
  reads: {fluid: u + resistance * power / depth}
  steps: 24
  inputs: {power: [[259200, 0]]}  # the forecast is for the heater switched off
