# For ../sensors/rod.csv. Where should two thermocouples go, beside the one at the heater, if the first 2 cm are out of reach?
meta:
  sensors: {T1: 0, T2: 0.03, T3: 0.06, T4: 0.10, T5: 0.16}
assimilate:
  physics:
    pde: heat
    params: {diffusivity: 1.0e-4}
    learn: [diffusivity]
    mesh: {interval: [0, 0.3], elements: 30}
    boundary: {left: {sensor: T1}, right: {flux: 0}}
plan:
  keep: [T1]
  add: 2
  within: [[0.02, 0.3]]
