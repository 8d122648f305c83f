# soil.csv is simulated. It holds exact waves of heat in a soil whose diffusivity is 4e-7 m²/s
# down to 0.15 m and 9e-7 m²/s below, with noise of 0.02 °C.
meta:
  sensors: {T0: 0, T4: 0.04, T8: 0.08, T12: 0.12, T18: 0.18, T24: 0.24, T32: 0.32, T40: 0.4}
assimilate:
  physics:
    pde: heat
    params: {diffusivity: 1.0e-6}
    learn: [diffusivity]
    maps: [diffusivity]
    mesh: {interval: [0, 0.4], elements: 32}
    boundary:
      left: {sensor: T0}
      right: {sensor: T40}
