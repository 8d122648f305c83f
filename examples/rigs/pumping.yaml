# pumping.csv is simulated, in metres and days: Theis's solution for 800 m³ a day, with T = 450 and S = 2e-4, and noise of 4 mm.
meta:
  sensors: {near: 30, far: 90}
assimilate:
  physics:
    pde: heat
    params: {diffusivity: T / S, T: 100, S: 1.0e-3, Q: 800}
    learn: [T, S]
    mesh: {interval: [0.2, 20000], geometry: radial, spacing: geometric}
    boundary:
      left: {flux: -Q / (2 * pi * 0.2 * S)}  # the well's screen
      right: {value: 0}                      # further than the cone ever reaches
  start: 0
  initial: 0
