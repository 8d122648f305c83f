# Dye goes once round a ring, and spreads.
simulate:
  physics:
    pde: advection-diffusion
    params: {velocity: 1, diffusivity: 0.0025}
    mesh: {interval: [0, 1], elements: 128, periodic: true}
  initial: exp(-(x - 0.5)^2 / 0.01)
  dt: 0.02
  steps: 50
