# rod.csv is simulated. It holds the exact solution for an insulated rod with a diffusivity of 3.4e-5 m²/s whose
# left end follows 40 + 6 sin(2πt/400) + 2 sin(2πt/130) °C, with noise of 0.03 °C and offsets of up to 0.25 °C.
meta:
  sensors: {T1: 0, T2: 0.03, T3: 0.06, T4: 0.10, T5: 0.16}
assimilate:
  physics:
    pde: heat
    params: {diffusivity: 1.0e-4}
    learn: [diffusivity]
    mesh: {interval: [0, 0.3], elements: 30}
    boundary:
      left: {sensor: T1}
      right: {flux: 0}
  holdout: [T3]
  steps: 20
